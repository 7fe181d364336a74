"""Hide or draw part of an image, and let the model fill in the rest."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import ipywidgets as ui
import numpy as np
import torch

from boltzbook.errors import BoltzbookError, require_choice
from boltzbook.kernels import Rng
from boltzbook.sampling import gibbs, start
from boltzbook.widgets import app
from boltzbook.widgets.frames import Frame, Picture
from boltzbook.widgets.pixels import GAP, GUESSED, paint, tile
from boltzbook.widgets.scene import Scene
from boltzbook.widgets.sketch import Sketch
from boltzbook.widgets.subjects import Source, Sources, ignores_pixels, subject, subjects

CHAINS = 12
OFF, ON, UNKNOWN, NO_CELL = "01? "  # the letters of a drawing
TOOLS = {"pen": ON, "background": OFF, "eraser": UNKNOWN}
#: Which pixels to hide, by their place from the left and from the top, each from 0 to 1.
PARTS: dict[str, Callable[[Any, Any], Any]] = {
    "bottom half": lambda x, y: y > 0.5,
    "top half": lambda x, y: y < 0.5,
    "left half": lambda x, y: x < 0.5,
    "right half": lambda x, y: x > 0.5,
    "middle": lambda x, y: (abs(x - 0.5) < 0.25) & (abs(y - 0.5) < 0.25),
    "everything": lambda x, y: x > 0,
    "nothing": lambda x, y: x < 0,
}


def hidden_part(image: Any, places: np.ndarray, part: str) -> str:
    """The drawing of a binary image that has this part unknown."""
    height, width = places.shape
    y, x = np.indices(places.shape) + 0.5
    cells = np.where(np.asarray(image).ravel()[places], ON, OFF)
    cells[PARTS[part](x / width, y / height)] = UNKNOWN
    cells[places == GAP] = NO_CELL
    return "".join(cells.ravel())


def read_drawing(drawing: str, places: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    """Which visible units a drawing gives, and which of those are on: two bool rows (1, D)."""
    if len(drawing) != places.size or set(drawing) - {OFF, ON, UNKNOWN, NO_CELL}:
        raise BoltzbookError(f"a drawing for this model is {places.size} letters: 0, 1 or ?")
    used = places.ravel() != GAP
    cells = np.array(list(drawing))[used][places.ravel()[used].argsort()][None]
    return torch.from_numpy(np.isin(cells, (OFF, ON))), torch.from_numpy(cells == ON)


class Completion(Scene):
    """Chains that hold the known pixels of `drawing`, or without one, of a partly hidden image."""

    def __init__(
        self,
        model: Source = "mnist-drbn",
        *,
        image: int = 0,
        hide: str = "bottom half",
        drawing: str = "",
        seed: int = 0,
        sweeps: int = 100,
        images: Any = None,
    ) -> None:
        super().__init__(sweeps)
        self.subject, self.rng = subject(model, ignores_pixels, images), Rng(seed)
        self.subject.require_image(image)
        require_choice("hide", hide, PARTS)
        if drawing:
            read_drawing(drawing, self.subject.layouts[0])
        self.image, self.hide, self.drawing = image, hide, drawing

    def work(self) -> Iterator[None]:
        s = self.subject
        if not self.drawing:
            yield from s.gather()
            self.drawing = hidden_part(s.image(self.image), s.layouts[0], self.hide)
        self.known, self.given = read_drawing(self.drawing, s.layouts[0])
        states = start(s.model, self.given.repeat(CHAINS, 1), self.rng)  # as `inpaint` starts
        self.probabilities = states[0].float()
        for self.done in count():
            yield
            chains = gibbs(s.model, states, self.rng, clamp={0: (self.known, self.given)})
            states, self.probabilities = chains.states, chains.means[0]

    @property
    def disputed(self) -> int:
        """How many pixels are probably on in some completions and probably off in others."""
        on = self.probabilities > 0.5
        return int((on.any(0) & ~on.all(0)).sum())

    def draw(self) -> Frame:
        s, places = self.subject, self.subject.layouts[0]
        guessed = (~self.known[0].numpy()[places] & (places != GAP))[..., None]
        rows = torch.cat([self.given.float(), self.probabilities.mean(0, True), self.probabilities])
        rgb = np.where(guessed, paint(rows, places, GUESSED), paint(rows, places))
        return Frame(
            f"{s.name}. Sweep {self.done:,}, with {int(self.known.sum()):,} of "
            f"{self.known.numel():,} pixels held",
            [
                [
                    Picture.of(f"{CHAINS} completions", tile(rgb[2:], 4), 396, 300),
                    Picture.of("given, and mean", tile(rgb[:2], 1), 100, 200),
                ]
            ],
            "Black and white pixels are held as given. Blue ones are unknown: they start off, and "
            f"turn amber as the probability of being on rises, in {CHAINS} independent chains. "
            + s.origin,
        )


class _SketchApp(app.App):
    """The canvas shows the scene's drawing, which may have to wait for the model's samples."""

    def refresh(self) -> None:
        super().refresh()
        sketch, scene = self.controls["drawing"], self.scene
        assert isinstance(scene, Completion)
        with self.quietly(), sketch.hold_sync():
            sketch.columns, sketch.value = scene.subject.layouts[0].shape[1], scene.drawing


def completion(models: Sources = None, *, images: Any = None) -> app.App:
    """Draw on an image or erase part of it with the mouse, and watch the model complete it."""
    sketch = Sketch(letters="".join(TOOLS.values()))
    controls = {
        "model": app.model_menu(subjects(models, ignores_pixels, images, "mnist-drbn")),
        "image": app.image_slider(),
        "hide": app.menu("Hide", list(PARTS)),
        "seed": app.seed_slider(),
        "drawing": sketch,
    }
    tool, brush = app.menu("Tool", TOOLS), app.slider("Brush", sketch.brush, 1, 10)
    ui.jsdlink((tool, "index"), (sketch, "tool"))  # in the browser, so as not to wait for a kernel
    ui.jsdlink((brush, "value"), (sketch, "brush"))
    extras = [tool, brush, app.button("Undo all", lambda: setattr(sketch, "value", ""))]

    def adjust(changed: str) -> None:
        app.fit_images(controls)
        if changed in ("model", "image", "hide"):
            sketch.value = ""

    return _SketchApp(
        Completion, controls, adjust=adjust, stride=lambda: 1, extras=extras, beside=[sketch]
    )
