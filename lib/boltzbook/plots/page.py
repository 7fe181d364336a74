"""Shows a results notebook's tables and figures, and writes them to a folder if it has one."""

import io
from pathlib import Path
from typing import NamedTuple

import matplotlib.pyplot as plt
import PIL.Image
from IPython.display import Image, display
from matplotlib.figure import Figure

from boltzbook.files import write_atomically
from boltzbook.results import Folder
from boltzbook.tables import Table


class Drawing(NamedTuple):
    """A figure, or None if there was nothing to draw, and the words that sum it up."""

    figure: Figure | None
    summary: str


class Page:
    """Its files in `folder` are named `<prefix>-<name>`. The same results give the same bytes."""

    def __init__(self, prefix: str, folder: Folder = None) -> None:
        self.prefix, self.folder = prefix, folder

    def table(self, name: str, table: Table) -> None:
        self._write(f"{name}.md", table.markdown().encode())
        self._write(f"{name}.tex", table.latex().encode())
        display(table)

    def figure(self, name: str, drawing: Drawing) -> None:
        if drawing.figure is not None:
            content = _png(drawing.figure)
            self._write(f"{name}.png", content)
            display(Image(content))
        print(drawing.summary)

    def _write(self, name: str, content: bytes) -> None:
        if self.folder is not None:
            write_atomically(Path(self.folder, f"{self.prefix}-{name}"), content)


def _png(figure: Figure) -> bytes:
    """Close the figure, and give its file. A sheet of grey pictures needs few colours."""
    drawn, small = io.BytesIO(), io.BytesIO()
    figure.savefig(drawn, format="png", metadata={"Software": None})
    plt.close(figure)
    if not figure.images:
        return drawn.getvalue()
    PIL.Image.open(drawn).convert("RGB").quantize(32).save(small, format="png")
    return small.getvalue()
