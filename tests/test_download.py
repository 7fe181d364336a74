"""Downloads, against a loopback server whose mirrors fail in the ways that real ones do."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from boltzbook.data import download
from boltzbook.data.datasets import available, load_dataset
from boltzbook.errors import BoltzbookError

FILES = {f"part{n}.bin": bytes([n]) * 5000 for n in range(3)}
FAULTS = ["404", "html", "half", "empty", "hangup", "silent"]


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        _, kind, name = self.path.split("/")
        if kind == "silent":
            self.server.finished.wait()
        if kind in ("silent", "hangup"):
            return
        if kind == "404" or (kind == "patchy" and name == "part1.bin"):
            return self.send_error(404)
        body = {"html": b"<html>Moved</html>", "empty": b""}.get(kind, FILES[name])
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:2500] if kind == "half" else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.delenv("BOLTZBOOK_DATA", raising=False)
    monkeypatch.setenv("BOLTZBOOK_OFFLINE", "1")
    return tmp_path / "cache" / "mnist"


@pytest.fixture
def mirrors(cache, monkeypatch):
    """`mirrors("404", "good")` makes those the only mirrors, and gives the list of requests."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Mirror)
    server.requests, server.finished = [], threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    digests = {name: hashlib.sha256(body).hexdigest() for name, body in FILES.items()}
    monkeypatch.setattr(download, "checksums", lambda folder: digests)
    monkeypatch.setattr(download, "MIRRORS", {})
    monkeypatch.setenv("BOLTZBOOK_OFFLINE", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def use(*kinds):
        download.MIRRORS["mnist"] = [f"http://127.0.0.1:{server.server_port}/{k}/" for k in kinds]
        if "silent" in kinds:
            monkeypatch.setattr(download, "TIMEOUT", (3, 0.7))
        return server.requests

    yield use
    server.finished.set()
    server.shutdown()
    server.server_close()


def contents(paths):
    return {path.name: path.read_bytes() for path in paths}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_mirror_is_tried_once_and_then_the_next(mirrors, cache, fault):
    requests = mirrors(fault, "good")
    assert contents(download.fetch("mnist").values()) == FILES == contents(cache.iterdir())
    assert len(requests) == 1 + len(FILES)


@pytest.mark.parametrize("fault", FAULTS)
def test_when_all_fail_nothing_is_cached_and_the_error_says_what_to_do(mirrors, cache, fault):
    mirrors(fault)
    with pytest.raises(
        BoltzbookError, match=r"Get part0\.bin, part1\.bin, part2\.bin from"
    ) as error:
        download.fetch("mnist")
    assert f"put them in {cache}" in str(error.value)
    assert list(cache.iterdir()) == []


def test_a_refused_connection_moves_on(mirrors):
    mirrors("good")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        download.MIRRORS["mnist"].insert(0, f"http://127.0.0.1:{closed.getsockname()[1]}/")
        assert available("mnist")


def test_files_are_fetched_once_unless_the_cached_copy_is_damaged(mirrors, cache):
    requests = mirrors("patchy", "good")
    download.fetch("mnist")
    assert "/good/part0.bin" not in requests
    requests.clear()
    (cache / "part1.bin").write_bytes(b"damaged")
    assert contents(download.fetch("mnist").values()) == FILES
    assert requests == ["/patchy/part1.bin", "/good/part1.bin"]


def test_offline_asks_no_mirror(mirrors, monkeypatch):
    requests = mirrors("good")
    monkeypatch.setenv("BOLTZBOOK_OFFLINE", "1")
    assert not available("mnist")
    assert requests == []


def test_the_users_folder_is_used_first_and_never_written(mirrors, tmp_path, monkeypatch):
    mirrors("good")
    own = tmp_path / "own" / "mnist"
    own.mkdir(parents=True)
    monkeypatch.setenv("BOLTZBOOK_DATA", str(own.parent))
    (own / "part0.bin").write_bytes(FILES["part0.bin"])
    paths = download.fetch("mnist")
    assert contents(paths.values()) == FILES
    assert list(own.iterdir()) == [paths["part0.bin"]]

    (own / "part0.bin").write_bytes(b"something else")
    with pytest.raises(BoltzbookError, match=r"part0\.bin is damaged"):
        download.fetch("mnist")
    assert contents(own.iterdir()) == {"part0.bin": b"something else"}


def test_a_missing_data_set_says_how_to_get_it(cache):
    with pytest.raises(BoltzbookError, match=r"OFFLINE.*horse001\.jpg to horse328\.jpg from https"):
        load_dataset("horses")


def test_every_folder_with_mirrors_has_checksums():
    counts = {folder: len(download.checksums(folder)) for folder in download.MIRRORS}
    assert list(counts.values()) == [4, 1, 328, 2]
