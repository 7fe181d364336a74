"""Grids of images: data, samples and filters."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from boltzbook.models import Model

Shape = Sequence[int] | None
_INCHES = 0.5  # for each image
_GREY = plt.get_cmap("gray").with_extremes(bad="white")
_SIGNED = plt.get_cmap("RdBu_r").with_extremes(bad="0.6")


def montage(images: Any, shape: Shape = None, columns: int = 10) -> np.ndarray:
    """(N, D) rows as one 2-D array of tiles, with NaN between them.

    Without a `shape`, square images are assumed, and other rows are shown as strips.
    """
    rows = np.asarray(images.detach().cpu() if hasattr(images, "detach") else images, np.float32)
    if shape is None and rows.ndim == 3:
        shape = rows.shape[1:]
    rows = rows.reshape(len(rows), -1)
    side = math.isqrt(rows.shape[1])
    height, width = (shape or ((side, side) if side**2 == rows.shape[1] else (1, rows.shape[1])))[
        :2
    ]
    columns = min(columns, len(rows))
    lines = math.ceil(len(rows) / columns)
    tiles = np.full((lines * columns, height + 1, width + 1), np.nan, np.float32)
    tiles[: len(rows), :height, :width] = rows.reshape(len(rows), height, width, -1).mean(3)
    sheet = tiles.reshape(lines, columns, height + 1, width + 1).swapaxes(1, 2)
    return sheet.reshape(lines * (height + 1), -1)[:-1, :-1]


def show_images(
    images: Any,
    shape: Shape = None,
    *,
    columns: int = 10,
    title: str = "",
    caption: str = "",
    signed: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """A grid of images, from black (0) to white (1), or if `signed` from blue (-1) to red (1)."""
    sheet = montage(images, shape, columns)
    caption = _wrap(caption, _INCHES * min(columns, len(images)))
    if ax is None:
        width = max(3.0, _INCHES * min(columns, len(images)))
        height = width * sheet.shape[0] / sheet.shape[1] + _text_height(title, caption)
        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    _draw(ax, sheet, signed)
    ax.set_title(title)
    ax.set_xlabel(caption, fontsize=8)
    return ax


def show_rows(
    rows: Mapping[str, Any], shape: Shape = None, *, title: str = "", caption: str = ""
) -> Figure:
    """One labelled row of images for each entry."""
    columns = max(len(images) for images in rows.values())
    sheets = [montage(images, shape, columns) for images in rows.values()]
    width = _INCHES * columns + 1.3
    caption = _wrap(caption, width)
    size = (width, (_INCHES + 0.08) * len(rows) + _text_height(title, caption))
    figure, axes = plt.subplots(len(rows), squeeze=False, figsize=size, layout="constrained")
    for ax, label, sheet in zip(axes[:, 0], rows, sheets, strict=True):
        _draw(ax, sheet, signed=False)
        ax.set_anchor("W")
        ax.set_ylabel(label, rotation=0, ha="right", va="center")
    axes[0, 0].set_title(title)
    if caption:
        figure.supxlabel(caption, fontsize=8)
    return figure


def filter_images(model: Model, n: int = 40) -> np.ndarray:
    """The weights into the first n units or filters of layer 1, each scaled to reach 1 or -1.

    They are (n, height, width) if the model knows the shape of its images, and otherwise rows.
    """
    connection = model.connections[0]
    filters = connection.weight.T[:n].detach().cpu().numpy()
    filters = filters / np.abs(filters).max(1, keepdims=True).clip(1e-12)
    shape = getattr(connection, "size", model.shape)
    return filters.reshape(len(filters), *shape[:2], -1).mean(3) if shape else filters


def show_filters(
    model: Model, n: int = 40, *, columns: int = 10, title: str = "", ax: Axes | None = None
) -> Axes:
    """`filter_images` as a grid."""
    filters = filter_images(model, n)
    caption = f"First {len(filters)} filters, each on its own scale: red excites, blue inhibits."
    return show_images(filters, columns=columns, title=title, caption=caption, signed=True, ax=ax)


def _draw(ax: Axes, sheet: np.ndarray, signed: bool) -> None:
    colours, lowest = (_SIGNED, -1) if signed else (_GREY, 0)
    ax.imshow(sheet, cmap=colours, vmin=lowest, vmax=1, interpolation="auto")
    ax.set(xticks=[], yticks=[], frame_on=False)


def _wrap(caption: str, inches: float) -> str:
    return "\n".join(textwrap.fill(line, int(17 * max(inches, 3))) for line in caption.split("\n"))


def _text_height(title: str, caption: str) -> float:
    return 0.12 + 0.22 * len(title.splitlines()) + 0.15 * len(caption.splitlines())
