"""The model that a widget shows, however it was named, and images to try it on."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from boltzbook.data.datasets import Dataset, load_dataset
from boltzbook.data.rows import as_rows, image_shape
from boltzbook.errors import BoltzbookError, require_count
from boltzbook.kernels import Rng
from boltzbook.models import DAE, DBM, DBN, Model, load, pretrained, pretrained_names
from boltzbook.sampling import gibbs, noise
from boltzbook.widgets.frames import WIDTH, Picture
from boltzbook.widgets.pixels import layout, paint, tile

MOST_IMAGES = 500
OWN_SAMPLES, OWN_SWEEPS = 40, 200  # for a model that comes with no images

#: Says why a widget cannot show a model, or gives "" if it can.
Objection = Callable[[Model], str]


def has_no_chain(model: Model) -> str:
    return "an autoencoder defines no distribution to sample" if isinstance(model, DAE) else ""


def ignores_pixels(model: Model) -> str:
    blind = isinstance(model, DBN) and model.depth > 1
    return "a DBN's chain never looks at the image" if blind else has_no_chain(model)


def has_no_energy(model: Model) -> str:
    return "" if isinstance(model, DBM) else "only an RBM or a DBM has one energy for all layers"


class Subject:
    """A copy of a model on the CPU, its name, and `images` with a sentence on their `origin`."""

    def __init__(self, source: "Source", images: Any = None, name: str | None = None) -> None:
        model, own_name = _open(source)
        self.name = own_name if name is None else str(name)
        self.model = model.to("cpu").to(torch.float32)
        D = model.sizes[0]
        shapes = [model.shape, None if images is None else image_shape(images)]
        shape = next((s for s in shapes if s and math.prod(s) == D), (D,))
        self.layouts = [layout(s) for s in (shape, *(c.above for c in model.connections))]
        self.images: Tensor | None = None
        self.origin = f"Images are the model's own samples, {OWN_SWEEPS} sweeps from noise."
        if images is not None:
            self.images, self.origin = as_rows(images, D)[:MOST_IMAGES].cpu(), ""
        elif isinstance(source, str) and source.startswith("mnist-") and _is_shipped(source):
            self.images, self.origin = _digits().test > 0.5, f"Digits from {_digits().credit}."
        self.count = OWN_SAMPLES if self.images is None else len(self.images)
        if len(shape) == 1:
            self.origin += f" The {D} visible units are drawn in rows of {len(self.layouts[0][0])}."
        self.means: list[list[Tensor]] = []  # kept for the unit explorer, by chunk and layer

    def __str__(self) -> str:
        return self.name if self.name == repr(self.model) else f"{self.name}: {self.model!r}"

    def gather(self) -> Iterator[None]:
        """Draw the model's own samples if there are no images yet, pausing after each sweep.

        A caller may give up part way, and the next carries on from there.
        """
        while self.images is None:
            self.images = next(self._sampling)
            yield

    def image(self, number: int) -> Tensor:
        """One of the gathered images, as a binary row (1, D)."""
        assert self.images is not None
        return self.images[number : number + 1] > 0.5

    def require_image(self, number: int) -> None:
        require_count("image", number, least=0)
        if number >= self.count:
            raise BoltzbookError(f"image must be from 0 to {self.count - 1}, not {number}")

    def picture(self, title: str, values: Any, layer: int = 0, side: int = 112) -> Picture:
        """One layer's values, `side` pixels high or so."""
        rgb = paint(np.asarray(values).ravel(), self.layouts[layer])
        return Picture.of(title, rgb, side if layer else 2 * side, side)

    def strip(self, title: str, rows: Any, width: int = WIDTH, side: int = 64) -> Picture:
        """Visible rows next to one another."""
        return Picture.of(title, tile(paint(rows, self.layouts[0]), len(rows)), width, side)

    @cached_property
    def _sampling(self) -> Iterator[Tensor | None]:
        rng = Rng(0, stream=(1,))
        states = noise(self.model, OWN_SAMPLES, rng)
        for _ in range(OWN_SWEEPS):
            yield None
            chains = gibbs(self.model, states, rng)
            states = chains.states
        yield chains.means[0] > 0.5


#: A shipped model's name, a checkpoint's path or a model.
Source = str | os.PathLike[str] | Model | Subject
#: One of these, a list of them, or a dict that gives each a name.
Sources = Source | Sequence[Source] | Mapping[str, Source] | None


def subject(
    source: Source, objection: Objection, images: Any = None, name: str | None = None
) -> Subject:
    """The source as a subject, if the widget can show it."""
    found = source if isinstance(source, Subject) else Subject(source, images, name)
    if reason := objection(found.model):
        raise BoltzbookError(f"this widget cannot show {found}, because {reason}")
    return found


def subjects(
    sources: Sources, objection: Objection, images: Any = None, first: str = "mnist-dbm"
) -> list[Subject]:
    """The sources as subjects. None stands for every shipped model that suits, `first` first."""
    if sources is None and images is None:
        names = sorted(pretrained_names(), key=lambda n: (n != first, not n.startswith("mnist")))
        found = [s for s in map(Subject, names) if not objection(s.model)]
    elif isinstance(sources, Mapping):
        found = [subject(source, objection, images, name) for name, source in sources.items()]
    else:
        listed = (
            sources
            if isinstance(sources, list | tuple)
            else [first if sources is None else sources]
        )
        found = [subject(source, objection, images) for source in listed]  # type: ignore[arg-type]
    if not found:
        raise BoltzbookError("there is no model to show: give a checkpoint's path or a model")
    return found


def _open(source: Any) -> tuple[Model, str]:
    if isinstance(source, Model):
        return source, repr(source)
    if isinstance(source, str) and _is_shipped(source):
        return pretrained(source), source
    if not isinstance(source, str | os.PathLike):
        raise BoltzbookError(
            "give a shipped model's name, a checkpoint's path or a model, "
            f"not {type(source).__name__}"
        )
    path = Path(source).expanduser()
    if not path.is_file():
        raise BoltzbookError(
            f"{source} is neither a checkpoint file nor a shipped model "
            f"({', '.join(pretrained_names())})"
        )
    return load(path), path.name


def _is_shipped(name: str) -> bool:
    return name in pretrained_names()


@cache
def _digits() -> Dataset:
    return load_dataset("mnist5k")
