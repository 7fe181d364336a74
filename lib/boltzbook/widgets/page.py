"""A frame as HTML. Charts are SVG, which takes a millisecond where matplotlib takes a hundred."""

from base64 import b64encode
from collections.abc import Callable
from html import escape
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from boltzbook.plots import COLOURS
from boltzbook.widgets.frames import Chart, Frame, Panel, Picture

_LEFT, _RIGHT, _TOP, _BOTTOM = 66, 16, 8, 36  # a chart's margins


def as_html(frame: Frame) -> str:
    """The frame, with all its text escaped."""
    rows = "".join(f'<div class="bb-row">{"".join(map(_panel, row))}</div>' for row in frame.rows)
    return (
        f'<p class="bb-status">{escape(frame.status)}</p>{rows}'
        f'<p class="bb-caption">{escape(frame.caption)}</p>'
    )


def _panel(panel: Panel) -> str:
    if isinstance(panel, Picture):
        body = (
            f'<img src="data:image/png;base64,{b64encode(panel.png).decode()}" '
            f'alt="{escape(panel.title)}" width="{panel.width}" height="{panel.height}"'
            f"{'' if panel.smooth else ' class=bb-pixels'}>"
        )
    elif isinstance(panel, Chart):
        body = _svg(panel)
    else:
        body = panel.cells.to_html(index=False, border=0, escape=True)
    return f"<figure><figcaption>{escape(panel.title)}</figcaption>{body}</figure>"


def _svg(chart: Chart) -> str:
    points = [np.array(line, float) for line in chart.lines.values()]
    points = [p[:, np.isfinite(p).all(0)] for p in points]
    xs, ys = np.hstack([np.empty((2, 0)), *points])
    right, bottom = chart.width - _RIGHT, chart.height - _BOTTOM
    x_ticks, across = _axis(np.append(xs, chart.x_span), _LEFT, right)
    y_ticks, down = _axis(np.append(ys, chart.y_span), bottom, _TOP)
    parts = [_text(across(x), bottom + 15, f"{x:,g}") for x in x_ticks]
    for y in y_ticks:
        parts.append(f'<path class="bb-grid" d="M{_LEFT} {down(y):.1f}H{right}"/>')
        parts.append(_text(_LEFT - 5, down(y) + 4, f"{y:,g}", "end"))
    parts.append(_text((_LEFT + right) / 2, chart.height - 4, chart.x_label))
    parts.append(f'<g transform="rotate(-90)">{_text(-bottom / 2, 11, chart.y_label)}</g>')
    legend = ""
    for name, (x, y), colour in zip(chart.lines, points, cycle(COLOURS.values()), strict=False):
        dots = [f"{a:.1f},{b:.1f}" for a, b in zip(across(x), down(y), strict=True)]
        parts.append(f'<polyline stroke="{colour}" points="{" ".join(dots)}"/>')
        if dots:
            parts.append(f'<circle fill="{colour}" r="3" transform="translate({dots[-1]})"/>')
        legend += f'<span><b style="color:{colour}">━</b> {escape(name)}</span> '
    return (
        f'<svg role="img" aria-label="{escape(chart.title)}" width="{chart.width}" '
        f'height="{chart.height}">{"".join(parts)}</svg>'
    ) + (f'<div class="bb-legend">{legend}</div>' if len(points) > 1 else "")


def _axis(values: np.ndarray, start: int, end: int) -> tuple[np.ndarray, Callable[[Any], Any]]:
    """Round ticks that enclose the values, and the map from a value to its place."""
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    margin = 0.5 if high - low <= 1e-4 * abs(high) else 0
    locator = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10])
    ticks = np.round(locator.tick_values(low - margin, high + margin), 12) + 0.0  # no "-0"
    return ticks, lambda v: start + (end - start) * (v - ticks[0]) / (ticks[-1] - ticks[0])


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
