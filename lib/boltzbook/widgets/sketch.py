"""A canvas to draw on with the mouse."""

import anywidget
import traitlets

from boltzbook.widgets.app import STATIC


class Sketch(anywidget.AnyWidget):
    """`value` has a letter for each cell, row by row. A stroke sets cells to `letters[tool]`."""

    _esm = (STATIC / "sketch.js").read_text(encoding="utf-8")
    value = traitlets.Unicode("").tag(sync=True)
    columns = traitlets.Int(1).tag(sync=True)
    letters = traitlets.Unicode("").tag(sync=True)
    tool = traitlets.Int(0).tag(sync=True)
    brush = traitlets.Int(2).tag(sync=True)  # its width, in cells
