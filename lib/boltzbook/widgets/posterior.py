"""Mean-field inference, one sweep at a time."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from boltzbook.errors import require_choice
from boltzbook.evaluation.marginal import variational_bound
from boltzbook.kernels import Rng
from boltzbook.models import DBM, States
from boltzbook.sampling.mean_field import mean_field, update_order
from boltzbook.widgets import app
from boltzbook.widgets.frames import Chart, Frame, Panel
from boltzbook.widgets.scene import Scene
from boltzbook.widgets.subjects import Source, Sources, has_no_energy, subject, subjects

GUESSES = ("random means", "an upward pass")
SWEEPS = 30
_SMALLEST = 1e-6  # a change below this is rounding


def mean_field_sweep(model: DBM, mu: States, random_start: bool) -> States:
    """The means after updating each hidden layer once. Cho et al., Eq. 3."""
    mu = list(mu)
    for l in update_order(model, random_start):
        if l:  # the image stays
            mu[l] = model.conditional(mu, l)
    return mu


class MeanFieldSteps(Scene):
    """The posterior of one image. `means` and `bounds` have an entry for each sweep, from 0."""

    def __init__(
        self,
        model: Source = "mnist-dbm",
        *,
        image: int = 0,
        begin: str = "random means",
        seed: int = 0,
        sweeps: int = SWEEPS,
        images: Any = None,
    ) -> None:
        super().__init__(sweeps)
        self.subject, self.rng = subject(model, has_no_energy, images), Rng(seed)
        self.subject.require_image(image)
        require_choice("begin", begin, GUESSES)
        assert isinstance(self.subject.model, DBM)
        self.model, self.image, self.begin = self.subject.model, image, begin
        self.means: list[States] = []
        self.bounds: list[float] = []
        self.changes: list[float] = []  # the largest in any mean, from sweep 1 on

    def work(self) -> Iterator[None]:
        yield from self.subject.gather()
        v = self.subject.image(self.image)
        if self.begin == "random means":
            mu = [v, *(self.rng.uniform(1, n) for n in self.model.sizes[1:])]
        else:
            mu = mean_field(self.model, v, sweeps=0, tolerance=0)
        for self.done in count():
            self.means.append(mu)
            self.bounds.append(float(variational_bound(self.model, mu)))
            yield
            old, mu = mu, mean_field_sweep(self.model, mu, self.begin == "random means")
            moves = (float((a - b).abs().max()) for a, b in zip(mu[1:], old[1:], strict=True))
            self.changes.append(max(moves))

    def draw(self) -> Frame:
        s, n = self.subject, min(self.done, self.sweeps)
        mu = self.means[n]
        pictures: list[Panel] = [
            s.picture(f"layer {l}: means" if l else f"image {self.image}", x, l)
            for l, x in enumerate(mu)
        ]
        pictures.append(s.picture("redrawn from layer 1", self.model.conditional(mu, 0)))
        span, sweeps = (0, max(SWEEPS, n)), np.arange(n + 1)
        bound = {"bound": (sweeps, self.bounds[: n + 1])}
        change = {"change": (sweeps[1:], np.log10(np.clip(self.changes[:n], _SMALLEST, 1)))}
        charts: list[Panel] = [
            Chart("the bound, −E + entropy", "sweep", "nats", bound, span),
            Chart("the largest change in a mean", "sweep", "log10 change", change, span, (-6, 0)),
        ]
        return Frame(
            f"{s}. Sweep {n} from {self.begin}: bound {self.bounds[n]:,.2f} nats",
            [pictures, charts],
            "Means run from black (0) to white (1); the last picture is the pixels' probabilities "
            "given those of layer 1. The bound is on log p(v) + log Z: subtract log Z, a constant, "
            f"for a bound on the log-likelihood. {s.origin}",
        )


def mean_field_steps(models: Sources = None, *, images: Any = None) -> app.App:
    """A slider over the sweeps of mean field in an RBM or a DBM, with the bound that they raise."""
    controls = {
        "model": app.model_menu(subjects(models, has_no_energy, images)),
        "image": app.image_slider(),
        "begin": app.menu("Start from", GUESSES),
        "seed": app.seed_slider(),
        "sweeps": app.stops("Sweep", range(SWEEPS + 1), 0, wide=True),
    }
    return app.App(
        MeanFieldSteps,
        controls,
        live={"sweeps"},
        adjust=lambda changed: app.fit_images(controls),
        stride=lambda: 1,
    )
