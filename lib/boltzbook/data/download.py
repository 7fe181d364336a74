"""Where the data sets' files come from: the user's folder, the cache, or a mirror.

`registry.txt` lists every file, as `folder/name`, with its SHA-256.
"""

import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

from boltzbook.errors import BoltzbookError

_RAW = "https://raw.githubusercontent.com"

#: For each folder, the addresses to try, in order.
MIRRORS = {
    "mnist": [
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
        f"{_RAW}/fgnt/mnist/ae608a02b796c9ee908c082585a5f006fe05258e/",
    ],
    "caltech101_silhouettes": [
        "https://people.cs.umass.edu/~marlin/data/",
        f"{_RAW}/YingzhenLi/vae_renyi_divergence/5df877dd78410d90a523c22846b01ff0c6a3a424"
        "/data/silhouettes/",
        f"{_RAW}/markezorvaldez/rbm-experiment/df8ff2ee56ee8791f9eb5dd1910d1d272ca677eb/",
    ],
    "weizmann_horses": [
        f"{_RAW}/shenshutao/image_segmentation/2653401d6ea617026895aac17059eb57e017abcb"
        "/weizmann_horse_db/figure_ground/",
    ],
    # Ruslan Salakhutdinov's RBM, from http://www.utstat.toronto.edu/~rsalakhu/rbm_ais.html
    "reference_rbm": [
        f"{_RAW}/ElternalEnVy/tensorflow_rbm/fd49e6fd5789984aaf66f348f7880dfa45410bd7/data/mnist/",
    ],
}

TIMEOUT = (3.0, 10.0)  # seconds to connect, and seconds of silence, before the next mirror


def checksums(folder: str) -> dict[str, str]:
    """The SHA-256 of each of a folder's files, in name order."""
    lines = files(__package__).joinpath("registry.txt").read_text("ascii").splitlines()
    entries = (line.replace("/", " ").split() for line in lines)
    return {name: digest for parent, name, digest in entries if parent == folder}


def fetch(folder: str) -> dict[str, Path]:
    """The verified path of each of a folder's files, by name, downloading what is missing.

    `BOLTZBOOK_DATA` is looked in first and never written to.
    """
    from platformdirs import user_cache_path

    cache = user_cache_path("boltzbook") / folder
    own = os.environ.get("BOLTZBOOK_DATA")
    paths, missing = {}, {}
    for name, digest in checksums(folder).items():
        if own and (path := Path(own).expanduser() / folder / name).is_file():
            if not _matches(path, digest):
                raise BoltzbookError(
                    f"{path} is damaged or is another file (its SHA-256 should be {digest}): "
                    f"replace it with {MIRRORS[folder][0]}{name}, or move it away"
                )
        elif not _matches(path := cache / name, digest):
            missing[name] = digest
        paths[name] = path
    if missing:
        _download(folder, missing, cache)
    return paths


def _matches(path: Path, digest: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == digest


def _download(folder: str, missing: dict[str, str], cache: Path) -> None:
    """Take from each mirror in turn what the ones before it did not give."""
    if os.environ.get("BOLTZBOOK_OFFLINE", "") not in ("", "0"):
        cause = "BOLTZBOOK_OFFLINE forbids downloads"
    else:
        print(f"Downloading {folder} to {cache}", file=sys.stderr)
        for mirror in MIRRORS[folder]:
            try:
                return _download_from(mirror, missing, cache)
            except ValueError:
                cause = "the last mirror sent another file than the one expected"
            except OSError as error:  # requests' errors too, which have no strerror
                cause = f"the last download failed: {error.strerror or type(error).__name__}"
        missing = {name: d for name, d in missing.items() if not _matches(cache / name, d)}
    first, *rest = missing
    names = f"{first} to {rest[-1]}" if len(rest) > 3 else ", ".join(missing)
    raise BoltzbookError(
        f"{folder} is not on this machine, and {cause}. Get {names} from {MIRRORS[folder][0]} "
        f"and put {'them' if rest else 'it'} in {cache}, or in $BOLTZBOOK_DATA/{folder}"
    )


def _download_from(mirror: str, missing: dict[str, str], cache: Path) -> None:
    """pooch gives a file its name only once its checksum is right."""
    import pooch

    pooch.get_logger().setLevel("WARNING")  # or it prints a line for each of 328 horses
    downloader = pooch.HTTPDownloader(timeout=TIMEOUT, chunk_size=1 << 16)

    def retrieve(name: str) -> None:
        pooch.retrieve(mirror + name, missing[name], name, cache, downloader=downloader)

    first, *rest = missing
    retrieve(first)  # alone, so that a dead mirror costs one timeout
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(retrieve, rest))
