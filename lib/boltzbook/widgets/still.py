"""A frame as a matplotlib figure, for readers who have no kernel."""

import textwrap

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from boltzbook.widgets.frames import WIDTH, Chart, Frame, Panel, Picture

_DPI = 100
_SPACE, _TITLE, _STATUS, _LINE = 14, 20, 24, 15  # pixels
_LETTER = 6.2  # the mean width of a letter of a title or caption


def as_figure(frame: Frame) -> Figure:
    """The panels where the widget puts them."""
    places, bottom = _arrange(frame)
    caption = textwrap.wrap(frame.caption, int(WIDTH / _LETTER))
    height = bottom + _LINE * len(caption) + _SPACE
    with plt.rc_context({"text.parse_math": False, "font.size": 8, "axes.titlesize": 8}):
        figure = plt.figure(figsize=(WIDTH / _DPI, height / _DPI), dpi=_DPI, layout="none")
        figure.text(0, 1, frame.status, va="top", size=9, weight="bold")
        figure.text(0, 1 - bottom / height, "\n".join(caption), va="top", color="0.25")
        for panel, x, y in places:
            figure.text(x / WIDTH, 1 - (y - 5) / height, panel.title)
            left, below = (62, 38) if isinstance(panel, Chart) else (0, 0)  # room for labels
            box = (x + left, height - y - panel.height + below)
            size = (panel.width - left, panel.height - below)
            ax = figure.add_axes(
                (box[0] / WIDTH, box[1] / height, size[0] / WIDTH, size[1] / height)
            )
            _draw(ax, panel)
    return figure


def _arrange(frame: Frame) -> tuple[list[tuple[Panel, float, float]], float]:
    """Each panel's top left corner, and the bottom of the last row."""
    places: list[tuple[Panel, float, float]] = []
    bottom = float(_STATUS)
    for row in frame.rows:
        x, top = 0.0, bottom
        for panel in row:
            width = max(panel.width, _LETTER * len(panel.title))
            if x and x + width > WIDTH:
                x, top = 0, bottom
            places.append((panel, x, top + _TITLE))
            x, bottom = x + width + _SPACE, max(bottom, top + _TITLE + panel.height + _SPACE / 2)
    return places, bottom


def _draw(ax: Axes, panel: Panel) -> None:
    if isinstance(panel, Chart):
        for name, (x, y) in panel.lines.items():
            ax.plot(x, y, label=name, linewidth=1.2, marker="o", markevery=[-1], markersize=4)
        ax.update_datalim([(x, 0) for x in panel.x_span], updatey=False)
        ax.update_datalim([(0, y) for y in panel.y_span], updatex=False)
        ax.autoscale_view()
        ax.set(xlabel=panel.x_label, ylabel=panel.y_label)
        if len(panel.lines) > 1:
            ax.legend(fontsize=7, frameon=True)
        return
    ax.set_axis_off()
    if isinstance(panel, Picture):
        ax.imshow(panel.pixels(), interpolation="auto" if panel.smooth else "nearest")
    else:
        table = ax.table(panel.cells, cellLoc="left", colLoc="left", edges="B", bbox=Bbox.unit())  # type: ignore[arg-type]
        table.auto_set_font_size(False)
        table.auto_set_column_width(range(panel.cells.shape[1]))
        for (_, column), cell in table.get_celld().items():
            cell.set(edgecolor="0.8", visible=column >= 0)  # column -1 is the index
