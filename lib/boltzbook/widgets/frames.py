"""What a widget shows at one moment: rows of pictures, charts and tables, over a caption."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from PIL import Image

WIDTH = 780  # of a frame, in screen pixels; longer rows wrap


@dataclass(frozen=True)
class Picture:
    """A PNG, and the size to show it at. Unless it is `smooth`, its pixels stay square."""

    title: str
    png: bytes = field(repr=False)
    width: int
    height: int
    smooth: bool = False

    @classmethod
    def of(cls, title: str, rgb: np.ndarray, width: int, height: int) -> "Picture":
        """These pixels, as large as fits in `width` by `height`."""
        Image.fromarray(rgb).save(file := io.BytesIO(), "PNG", compress_level=1)
        zoom = min(height / rgb.shape[0], width / rgb.shape[1])
        zoom = int(zoom) if 2 <= zoom < 4 else zoom  # where uneven pixels would show
        rows, columns = (max(1, round(zoom * n)) for n in rgb.shape[:2])
        return cls(title, file.getvalue(), columns, rows)

    def pixels(self) -> np.ndarray:
        """(height, width, 3) bytes, before any zoom."""
        return np.asarray(Image.open(io.BytesIO(self.png)).convert("RGB"))


@dataclass(frozen=True)
class Chart:
    """Lines, as name: (x, y). The axes also reach the values in `x_span` and `y_span`."""

    title: str
    x_label: str
    y_label: str
    lines: Mapping[str, tuple[ArrayLike, ArrayLike]]
    x_span: tuple[float, ...] = ()
    y_span: tuple[float, ...] = ()
    width: int = 380
    height: int = 200


@dataclass(frozen=True)
class Table:
    """Cells of text."""

    title: str
    cells: pd.DataFrame
    width: int = WIDTH

    @property
    def height(self) -> int:
        return 20 * (len(self.cells) + 1)


Panel = Picture | Chart | Table


@dataclass(frozen=True)
class Frame:
    """`status` is one line that changes as the scene runs; `caption` says what the panels are."""

    status: str
    rows: list[list[Panel]] = field(default_factory=list)
    caption: str = ""
