"""One Gibbs chain, with every layer in view."""

import math
from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import Any

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError, require_choice
from boltzbook.kernels import Rng
from boltzbook.sampling import gibbs, noise, start
from boltzbook.widgets import app
from boltzbook.widgets.frames import Frame, Panel
from boltzbook.widgets.scene import Scene
from boltzbook.widgets.subjects import Source, Sources, has_no_chain, subject, subjects

STARTS = ("noise", "image")
TEMPERATURES = (0.25, 0.5, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.5, 2.0, 3.0, 5.0)
TRAIL, APART = 12, 10  # earlier images that stay in view, and the sweeps between them


class LiveChain(Scene):
    """A chain from `begin`, "noise" or "image". Its `temperature` may change as it runs."""

    def __init__(
        self,
        model: Source = "mnist-dbm",
        *,
        begin: str = "noise",
        image: int = 0,
        temperature: float = 1.0,
        seed: int = 0,
        sweeps: int = 0,
        images: Any = None,
    ) -> None:
        super().__init__(sweeps)
        self.subject, self.rng = subject(model, has_no_chain, images), Rng(seed)
        require_choice("begin", begin, STARTS)
        self.subject.require_image(image)
        if not (isinstance(temperature, int | float) and 0 < temperature < math.inf):
            raise BoltzbookError(f"temperature must be a number above 0, not {temperature!r}")
        self.begin, self.image, self.temperature = begin, image, float(temperature)
        self.trail: deque[Tensor] = deque(maxlen=TRAIL)

    def work(self) -> Iterator[None]:
        model = self.subject.model
        if self.begin == "image":
            yield from self.subject.gather()
            self.states = start(model, self.subject.image(self.image), self.rng)
        else:
            self.states = noise(model, 1, self.rng)
        self.probabilities = self.states[0].float()
        for self.done in count():
            if self.done % APART == 0:
                self.trail.append(self.probabilities)
            yield
            chains = gibbs(model, self.states, self.rng, beta=1 / self.temperature)
            self.states, self.probabilities = chains.states, chains.means[0]

    def draw(self) -> Frame:
        s = self.subject
        layers: list[Panel] = [s.picture("pixels: probabilities", self.probabilities, side=140)]
        for l, x in enumerate(self.states):
            title = f"{f'layer {l}' if l else 'pixels'}: {x.float().mean():.0%} on"
            layers.append(s.picture(title, x, l, side=140))
        last = self.done // APART * APART
        span = f"sweeps {last - APART * (len(self.trail) - 1):,} to {last:,}"
        trail = s.strip(f"probabilities, {APART} apart: {span}", torch.cat(list(self.trail)))
        origin = "noise" if self.begin == "noise" else f"image {self.image}"
        return Frame(
            f"{s}. Sweep {self.done:,} from {origin}, temperature {self.temperature:g}",
            [layers, [trail]],
            "Left, the probabilities that the pixels were last drawn from; then the binary state "
            "of every layer, white for on. A convolutional layer is one tile for each feature map; "
            "the units of a dense one are in no particular order. "
            + (s.origin if self.begin == "image" else ""),
        )


def live_chain(models: Sources = None, *, images: Any = None) -> app.App:
    """Play, pause and step one chain, with a choice of model, start, seed and temperature."""
    controls = {
        "model": app.model_menu(subjects(models, has_no_chain, images)),
        "begin": app.menu("Start from", STARTS),
        "image": app.image_slider(),
        "seed": app.seed_slider(),
        "temperature": app.stops("Temperature", TEMPERATURES, 1.0),
    }
    stride = app.stops("Step size", (1, 2, 5, 10, 20, 50), 1)

    def adjust(changed: str) -> None:
        app.fit_images(controls)
        controls["image"].disabled = controls["begin"].value == "noise"

    return app.App(
        LiveChain,
        controls,
        live={"temperature"},
        adjust=adjust,
        stride=lambda: stride.value,
        extras=[stride],
    )
