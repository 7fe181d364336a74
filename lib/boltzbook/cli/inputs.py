"""The DATA and FILE arguments of `train`, `evaluate` and `sample`, and what they name."""

from __future__ import annotations

import argparse
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import boltzbook as bb
from boltzbook.errors import BoltzbookError

if TYPE_CHECKING:
    from torch import Tensor

    from boltzbook.models import Model

_FILE_OPTIONS = ("key", "axis", "recursive", "drop_columns", "size", "scale", "threshold", "invert")


class Data(NamedTuple):
    rows: Tensor  # (N, D): bool if binary, otherwise float32
    shape: tuple[int, ...] | None
    name: str
    split: str
    binarize: str
    train: Tensor | None = None  # a named data set's training split

    @property
    def source(self) -> dict[str, str]:
        """What a checkpoint remembers of its training data."""
        return {"data": self.name, "split": self.split, "binarize": self.binarize}

    def __str__(self) -> str:
        return describe_source(self.source)


def describe_source(source: dict[str, str]) -> str:
    name, split, binarize = (source.get(key, "unknown") for key in ("data", "split", "binarize"))
    return f"{name} (split: {split}; binarisation: {binarize})"


def add_data(parser: argparse.ArgumentParser, split: str) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        help="mnist, mnist5k, caltech101 or horses; or your own .npy, .npz, .mat, idx, CSV or TSV "
        "file, or folder of images",
    )
    parser.set_defaults(default_split=split)
    add = parser.add_argument_group("for a named data set").add_argument
    add("--split", choices=["train", "valid", "test"], help=f"default: {split}")
    add("--binarize", choices=["threshold", "sample"], help="of MNIST (default: threshold)")
    add = parser.add_argument_group("for your own files").add_argument
    add("--size", type=int, nargs="+", metavar="N", help="resize to a side, or a height and width")
    add("--scale", type=float, metavar="X", help="the value that means 1, such as 255")
    add("--threshold", type=float, metavar="X", help="values above X become 1, and the rest 0")
    add("--invert", action="store_true", default=None, help="for dark shapes on a light ground")
    add("--key", metavar="NAME", help="which array of an .npz or .mat file")
    add(
        "--drop-columns",
        type=lambda text: int(text) if re.fullmatch(r"-?\d+", text) else text,
        nargs="*",
        metavar="COLUMN",
        help="names, or positions from 0, of label and index columns; give none to keep all",
    )
    add("--axis", type=int, help="the axis that counts the examples; -1 for (height, width, N)")
    add("--recursive", action="store_true", default=None, help="read subfolders too")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a checkpoint, or the name of a shipped model: mnist-dbm, ..."
    )


def get_data(arguments: argparse.Namespace) -> Data:
    from boltzbook.data.datasets import NAMES

    name: str = arguments.data
    options = {k: v for k in _FILE_OPTIONS if (v := getattr(arguments, k)) is not None}
    for_named = arguments.split or arguments.binarize
    if name in NAMES:
        if options or (Path(name).exists() and not for_named):
            raise BoltzbookError(
                f"{name} names a built-in data set. For files of your own, write ./{name}; for "
                f"the built-in set, give --split {arguments.default_split} and no file options"
            )
        return _named(name, arguments.split or arguments.default_split, arguments.binarize)
    if not name or not Path(name).expanduser().exists():
        raise BoltzbookError(f"{name!r} is not a file, a folder or one of {', '.join(NAMES)}")
    if for_named:
        raise BoltzbookError(
            "--split and --binarize are for the named data sets; for your files, see --threshold"
        )
    return _own(Path(name), options)


def get_model(arguments: argparse.Namespace) -> Model:
    from boltzbook.models.checkpoint import pretrained_names

    if Path(arguments.file).is_file():
        return bb.load(arguments.file, get_device(arguments))
    if arguments.file not in pretrained_names():
        raise BoltzbookError(
            f"{arguments.file!r} is neither a checkpoint file nor a shipped model "
            f"({', '.join(pretrained_names()) or 'none is installed'})"
        )
    return bb.pretrained(arguments.file, get_device(arguments))


def get_device(arguments: argparse.Namespace) -> str:
    import torch

    if arguments.device == "cuda" and not torch.cuda.is_available():
        raise BoltzbookError("torch finds no CUDA device here: leave out --device")
    return arguments.device


def _named(name: str, split: str, binarize: str | None) -> Data:
    from boltzbook.data.rows import as_rows

    data = bb.load_dataset(name, binarize or "threshold")
    return Data(as_rows(getattr(data, split)), data.shape, name, split, data.binarize, data.train)


def _own(path: Path, options: dict[str, Any]) -> Data:
    from boltzbook.data.readers import read_rows
    from boltzbook.data.readers.raw import flag

    rows, shape = read_rows(path, **options)
    if "threshold" in options:
        binarize = f"threshold {options['threshold']:g}"
    else:
        binarize = "sample" if rows.is_floating_point() else "none"
    # Without its folder, as the name goes into the checkpoint, which may be passed on.
    words = [shlex.quote(path.resolve().name), *(flag(*pair) for pair in options.items())]
    return Data(rows, shape, " ".join(words), "all", binarize)
