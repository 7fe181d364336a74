"""What a hidden unit responds to, and what the model draws when that unit is held."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError, require_count
from boltzbook.kernels import Rng
from boltzbook.models import Model
from boltzbook.sampling import features, gibbs, start
from boltzbook.widgets import app
from boltzbook.widgets.frames import Frame, Picture
from boltzbook.widgets.pixels import paint_signed
from boltzbook.widgets.scene import Scene
from boltzbook.widgets.subjects import Source, Sources, has_no_chain, subject, subjects

CHAINS, SHOWN = 10, 10  # chains for each treatment; images at each end of the ranking
_CHUNK = 20  # images that are encoded between two pauses


def channels(model: Model, layer: int) -> int:
    """How many units a hidden layer has or, if it is convolutional, how many feature maps."""
    return model.connections[layer - 1].above[-1]


def projection(model: Model, layer: int, unit: int) -> Tensor:
    """The weights of a unit, or of a map's middle unit, multiplied down to the pixels: (D,)."""
    y = torch.zeros(model.connections[layer - 1].above)
    y[(*(n // 2 for n in y.shape[:-1]), unit)] = 1
    y = y.view(1, -1)
    for connection in reversed(model.connections[:layer]):
        y = connection.down(y)
    return y[0]


def most_alike(means: Tensor, unit: int, n: int) -> Tensor:
    """The unit, then the n - 1 others whose columns of `means` correlate best with its own."""
    centred = torch.nn.functional.normalize(means - means.mean(0), dim=0)
    correlation = centred.T @ centred[:, unit]
    correlation[unit] = 2
    return correlation.argsort(descending=True, stable=True)[:n]


class _SharedRng(Rng):
    """Draws all three treatments by the same random numbers, so that only the clamp parts them."""

    def bernoulli(self, p: Tensor) -> Tensor:
        return self.uniform(len(p) // 3, p.shape[1]).repeat(3, 1) < p


class UnitExplorer(Scene):
    """One unit of a hidden layer, counting from 0. `group` units like it are held together."""

    def __init__(
        self,
        model: Source = "mnist-dbm",
        *,
        layer: int = 1,
        unit: int = 0,
        group: int = 1,
        seed: int = 0,
        sweeps: int = 50,
        images: Any = None,
    ) -> None:
        super().__init__(sweeps)
        self.subject, self.rng = subject(model, has_no_chain, images), _SharedRng(seed)
        for name, value, least in (("layer", layer, 1), ("unit", unit, 0), ("group", group, 1)):
            require_count(name, value, least)
        if layer > self.subject.model.depth or unit >= channels(self.subject.model, layer):
            raise BoltzbookError(f"{self.subject} has no unit {unit} in a hidden layer {layer}")
        self.layer, self.unit, self.group, self.seed = layer, unit, group, seed

    def work(self) -> Iterator[None]:
        s, model, layer = self.subject, self.subject.model, self.layer
        yield from s.gather()
        assert s.images is not None
        while (n := len(s.means)) * _CHUNK < s.count:
            s.means.append(_channel_means(model, s.images[n * _CHUNK : (n + 1) * _CHUNK]))
            yield
        means = torch.cat([chunk[layer - 1] for chunk in s.means])
        self.activity, self.held = means[:, self.unit], most_alike(means, self.unit, self.group)
        mask = torch.zeros(model.connections[layer - 1].above, dtype=torch.bool)
        mask[..., self.held] = True
        treatment = torch.arange(3).repeat_interleave(CHAINS)[:, None]  # free, on, off
        clamp = {layer: (mask.view(1, -1) & (treatment > 0), treatment == 1)}
        rows = Rng(self.seed).permutation(s.count).repeat(CHAINS)[:CHAINS]
        states = start(model, s.images[rows].repeat(3, 1), self.rng)
        states[layer] = torch.where(*clamp[layer], states[layer])
        self.probabilities = states[0].float().view(3, CHAINS, -1)
        self.total = torch.zeros(model.sizes[0])
        for self.done in count():
            self.states = states
            yield
            chains = gibbs(model, states, self.rng, clamp=clamp)
            states, self.probabilities = chains.states, chains.means[0].view(3, CHAINS, -1)
            self.total += (self.probabilities[1] - self.probabilities[2]).mean(0)

    @property
    def effect(self) -> Tensor:
        """Each pixel's probability with the units on, less that with them off, over the run."""
        return self.total / max(self.done, 1)

    def draw(self) -> Frame:
        s, places = self.subject, self.subject.layouts[0]
        assert s.images is not None
        maps = len(s.model.connections[self.layer - 1].above) == 3
        what = "feature map" if maps else "unit"
        order = self.activity.argsort(descending=True, stable=True)

        def ranked(word: str, rows: Tensor) -> Picture:
            first, last = self.activity[rows[[0, -1]]]
            title = f"the images that excite it {word}: mean activity {first:.2f} to {last:.2f}"
            return s.strip(title, s.images[rows])  # type: ignore[index]

        def signed(title: str, values: Tensor) -> Picture:
            return Picture.of(title, paint_signed(values, places), 128, 64)

        weights = signed("its weights", projection(s.model, self.layer, self.unit))
        free, on, off = self.probabilities
        group = f"{len(self.held)} {what}{'s' * (len(self.held) > 1)}"
        return Frame(
            f"{s}. Layer {self.layer}, {what} {self.unit}. Sweep {self.done:,}",
            [
                [ranked("most", order[:SHOWN]), weights],
                [ranked("least", order.flip(0)[:SHOWN])],
                [s.strip("samples, nothing held", free)],
                [
                    s.strip(f"samples, {group} held on", on),
                    signed(f"on less off: up to {self.effect.abs().max():.2f}", self.effect),
                ],
                [s.strip(f"samples, {group} held off", off)],
            ],
            "Red is positive and blue negative, each picture on its own scale. Weights are "
            "multiplied down to the pixels, ignoring the sigmoids"
            + (", from the map's middle unit. " if maps else ". ")
            + "Samples are probabilities; the three chains of a column began at the same image and "
            f"use the same random numbers. A group is this {what} and those most correlated with "
            f"it. On less off is a mean over the chains and sweeps. {s.origin}",
        )


def _channel_means(model: Model, images: Tensor) -> list[Tensor]:
    """Each hidden layer's means, averaged over the positions of a feature map."""
    layers = enumerate(features(model, images, sweeps=10), 1)
    return [mu.view(len(mu), -1, channels(model, l)).mean(1) for l, mu in layers]


def unit_explorer(models: Sources = None, *, images: Any = None) -> app.App:
    """Choose a layer and a unit, see what excites it, and see samples with it held on and off."""
    controls = {
        "model": app.model_menu(subjects(models, has_no_chain, images)),
        "layer": app.slider("Layer", 1, 1, 1),
        "group": app.stops("Group size", (1, 2, 5, 10, 20, 50, 100), 1),
        "unit": app.slider("Unit", 0, 0, 0, wide=True),
        "seed": app.seed_slider(),
    }

    def adjust(changed: str) -> None:
        model = controls["model"].value.model
        controls["layer"].max = model.depth
        controls["unit"].max = channels(model, controls["layer"].value) - 1

    return app.App(UnitExplorer, controls, adjust=adjust, stride=lambda: 1)
