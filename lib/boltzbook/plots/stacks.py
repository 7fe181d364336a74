"""Our drawings of Figures 1 to 3 of Hu et al.: the ways to stack RBMs, and a DRBN's training."""

from collections.abc import Sequence
from itertools import pairwise

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from boltzbook.plots.style import COLOURS

Place = tuple[float, float]
_UP, _DOWN, _USED = COLOURS["blue"], COLOURS["red"], "#ffe2a8"


def three_stacks() -> Figure:
    """An RBM, a DBN and a DBM. A plain line is a term of an energy; an arrow, a conditional."""
    figure, axes = plt.subplots(1, 3, figsize=(7, 2.8), sharey=True)
    links = {"RBM": ["-"], "DBN": ["<|-", "<|-", "-"], "DBM": ["-", "-", "-"]}
    for ax, (title, styles) in zip(axes, links.items(), strict=True):
        for l, style in enumerate(styles):
            _link(ax, (0, l), (0, l + 1), style, _UP if style == "-" else _DOWN)
            ax.text(0.12, l + 0.5, "energy" if style == "-" else "sigmoid", va="center", size=8)
        for l in range(len(styles) + 1):
            _layer(ax, (0, l), f"$h^{{({l})}}$" if l else "$v$", padding=8)
        ax.set(title=title, xlim=(-1, 1), ylim=(-0.3, 3.3))
        ax.set_axis_off()
    return figure


def drbn_figure(depth: int = 3, cycles: int = 2) -> Figure:
    """A DRBN, and the passes of one update with PCD(`cycles`, N). Shaded states enter the loss."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.3), width_ratios=(1, 3.4))
    for l in range(depth):
        _link(left, (-0.15, l + 0.05), (-0.15, l + 0.95), "-|>", _UP, gap=7)
        _link(left, (0.15, l + 0.05), (0.15, l + 0.95), "<|-", _DOWN, gap=7)
        left.text(0.35, l + 0.5, f"RBM {l}", va="center")
    for l in range(depth + 1):
        _layer(left, (0, l), f"$x^{{({l})}}$", padding=6)
    left.set(title="(a) the network", xlim=(-0.8, 1.1))

    _walk(right, [(-1.8, l) for l in range(depth + 1)], used=range(depth))
    heights = [*range(depth), *range(depth, 0, -1)] * cycles + [0]
    _walk(right, list(enumerate(heights)), used=range(len(heights) - depth, len(heights)))
    last = len(heights) - 1
    for x, label in {-1.8: "data", 0: "particle", last: "kept for the\nnext update"}.items():
        right.text(x, -0.3, label, ha="center", va="top")
    right.set(title=f"(b) one update, with k = {cycles}", xlim=(-2.6, last + 1))
    for ax in (left, right):
        ax.set_ylim(-0.8, depth + 0.3)
        ax.set_axis_off()
    return figure


def _walk(ax: Axes, places: Sequence[Place], used: range) -> None:
    for start, end in pairwise(places):
        _link(ax, start, end, "-|>", _UP if end[1] > start[1] else _DOWN)
    for step, place in enumerate(places):
        _layer(ax, place, f"$x^{{({place[1]})}}$", fill=_USED if step in used else "white")


def _layer(ax: Axes, place: Place, label: str, padding: int = 0, fill: str = "white") -> None:
    box = {"boxstyle": "round", "facecolor": fill}
    ax.text(*place, " " * padding + label + " " * padding, ha="center", va="center", bbox=box)


def _link(ax: Axes, start: Place, end: Place, style: str, colour: str, gap: int = 11) -> None:
    line = {"arrowstyle": style, "color": colour, "lw": 1.5, "shrinkA": gap, "shrinkB": gap}
    ax.annotate("", end, start, arrowprops=line)
