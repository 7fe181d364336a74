"""Boltzmann machines drawn as graphs, and the steps of two-stage pretraining."""

from collections.abc import Sequence
from itertools import pairwise, product

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from boltzbook.plots.style import COLOURS

_DATA, _BORROWED, _FREE = COLOURS["grey"], COLOURS["orange"], "white"


def draw_machine(sizes: Sequence[int], *, folded: bool = False, ax: Axes | None = None) -> Axes:
    """Layers of units, each joined to the next. `folded` puts the even layers in one row."""
    if ax is None:
        ax = plt.subplots(figsize=(3, 0.7 * len(sizes) + 0.2))[1]
    places = _folded(sizes) if folded else _stacked(sizes)
    for l, (below, above) in enumerate(pairwise(places)):
        _join(ax, below, above, COLOURS["green" if l % 2 else "blue"])
    for l, units in enumerate(places):
        _units(ax, units, _FREE if l else _DATA)
        if folded:
            _label(ax, units.mean(0), l, (0, 16 if l % 2 else -16))
        else:
            _label(ax, units[0], l, (-22, 0))
    ax.margins(0.2, 0.5 if folded else 0.15)
    ax.set_axis_off()
    return ax


def two_stage_figure(sizes: Sequence[int] = (5, 4, 3, 4, 3)) -> Figure:
    """Stage 1, stage 2 and finetuning, side by side: our drawing of Cho et al., Figure 1."""
    figure, axes = plt.subplots(1, 3, figsize=(8, 3.6), sharex=True, sharey=True)
    places = _stacked(sizes)
    for below, above in pairwise(places[::2]):
        start, end = below.mean(0), above.mean(0)
        arrow = {"arrowstyle": "simple", "color": _BORROWED, "shrinkA": 12, "shrinkB": 12}
        axes[0].annotate("", end, start, arrowprops=arrow)
        axes[0].text(0.3, (start[1] + end[1]) / 2, "DAE or RBM", va="center")
    for ax in axes[1:]:
        for below, above in pairwise(places):
            _join(ax, below, above, COLOURS["blue"])
    fills = [(_BORROWED, None), (_BORROWED, _FREE), (_FREE, _FREE)]  # of even and odd layers
    titles = ["Stage 1: learn codes", "Stage 2: fit the DBM to them", "Finetuning: let go"]
    for ax, fill, title in zip(axes, fills, titles, strict=True):
        for l, units in enumerate(places):
            if colour := fill[l % 2] if l else _DATA:
                _units(ax, units, colour)
                _label(ax, units[0], l, (-22, 0))
        ax.set_title(title)
        ax.margins(0.25, 0.08)
        ax.set_axis_off()
    key = {"given by the data": _DATA, "given by stage 1": _BORROWED, "inferred by the DBM": _FREE}
    marks = [Line2D([], [], ls="", marker="o", ms=10, mec="black", mfc=c) for c in key.values()]
    figure.legend(marks, key, loc="outside lower center", ncols=3)
    return figure


def _row(n: int, centre: float, height: float) -> np.ndarray:
    """The (n, 2) places of a layer's units."""
    return np.stack([centre + np.arange(n) - (n - 1) / 2, np.full(n, height)], axis=1)


def _stacked(sizes: Sequence[int]) -> list[np.ndarray]:
    return [_row(n, 0, l) for l, n in enumerate(sizes)]


def _folded(sizes: Sequence[int]) -> list[np.ndarray]:
    return [_row(n, l * (max(sizes) + 1) / 2, l % 2) for l, n in enumerate(sizes)]


def _join(ax: Axes, below: np.ndarray, above: np.ndarray, colour: str) -> None:
    for ends in product(below, above):
        ax.plot(*np.transpose(ends), color=colour, linewidth=0.6, zorder=1)


def _units(ax: Axes, places: np.ndarray, fill: str) -> None:
    ax.scatter(places[:, 0], places[:, 1], s=170, color=fill, edgecolors="black", zorder=2)


def _label(ax: Axes, place: np.ndarray, l: int, offset: tuple[float, float]) -> None:
    name, point = f"$h^{{({l})}}$" if l else "$v$", (place[0], place[1])
    ax.annotate(name, point, offset, textcoords="offset points", ha="center", va="center")
