"""What every format's reader returns, and the limits that they all keep."""

import gzip
import math
import shlex
from collections.abc import Sequence
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from boltzbook.errors import BoltzbookError

MAX_VALUES = 2_000_000_000  # 2.5 million images of 28x28
MAX_IMAGE_PIXELS = 80_000_000
MAX_TEXT_BYTES = 1_000_000_000


class Raw(NamedTuple):
    """A file's numbers in the file's own units."""

    values: np.ndarray
    white: float | None = None  # the value that means 1, if the format says


def check_size(shape: Sequence[int]) -> None:
    """Refuse an array by the shape that its header claims, before any of it is read."""
    if math.prod(map(int, shape)) > MAX_VALUES:
        raise BoltzbookError(
            f"shape {tuple(shape)} is past the limit of {MAX_VALUES:,} values: "
            "use fewer or smaller images"
        )


def open_bytes(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def flag(name: str, value: object) -> str:
    """An option as it is typed in a shell."""
    words = [] if value is True else value if isinstance(value, list) else [value]
    return shlex.join(["--" + name.replace("_", "-"), *map(str, words)])


def option(name: str, value: object) -> str:
    """How to give an option, in Python and on the command line, for use in a message."""
    return f"{name}={value!r} ({flag(name, value)})"
