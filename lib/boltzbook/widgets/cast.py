"""The walk of CAST's fast chains through the temperatures, in a model that stays fixed."""

from collections import deque
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import torch

from boltzbook.kernels import Rng
from boltzbook.sampling import CAST, start
from boltzbook.widgets import app
from boltzbook.widgets.frames import Chart, Frame
from boltzbook.widgets.scene import Scene
from boltzbook.widgets.subjects import Source, Sources, has_no_energy, subject, subjects

CHAINS, TRACED = 10, 3  # fast chains, and how many of them the chart follows
WINDOW = 500  # sweeps that the chart remembers


class CastWalk(Scene):
    """The library's `CAST` sampler. Unless it is `adaptive`, its weights stay at zero."""

    def __init__(
        self,
        model: Source = "mnist-dbm",
        *,
        hottest: float = 0.9,
        adaptive: bool = True,
        seed: int = 0,
        sweeps: int = 0,
        images: Any = None,
    ) -> None:
        super().__init__(sweeps)
        self.subject, self.rng = subject(model, has_no_energy, images), Rng(seed)
        self.sampler = CAST(chains=CHAINS, hottest=hottest, gamma=CAST.gamma if adaptive else 0.0)
        self.betas = np.linspace(1, hottest, self.sampler.temperatures)
        self.levels: deque[np.ndarray] = deque(maxlen=WINDOW)  # each fast chain's, by sweep
        self.visits = np.zeros(len(self.betas))

    def work(self) -> Iterator[None]:
        s = self.subject
        yield from s.gather()
        first = start(s.model, torch.cat([s.image(n % s.count) for n in range(CHAINS)]), self.rng)
        self.pixels = first[0].repeat(2, 1)  # the slow chains, then the fast
        for self.done in count():
            yield
            self.sampler(s.model, first, self.rng)
            self.pixels = self.sampler.state["x0"]
            self.levels.append(self.sampler.state["level"].numpy())
            np.add.at(self.visits, self.levels[-1], 1)

    @property
    def shares(self) -> np.ndarray:
        """The percentage of the fast chains' visits that went to each of the `betas`."""
        return 100 * self.visits / max(self.visits.sum(), 1)

    def draw(self) -> Frame:
        s, betas, sampler = self.subject, self.betas, self.sampler
        walks = betas[np.array(self.levels, int).reshape(-1, CHAINS)]
        sweeps = np.arange(self.done - len(walks), self.done) + 1
        lines = {f"chain {n + 1}": (sweeps, walks[:, n]) for n in range(TRACED)}
        share = {"visits": (betas, self.shares)}
        span = (max(self.done - WINDOW, 0), max(self.done, WINDOW))
        now = ", at β = " + ", ".join(f"{b:.2f}" for b in walks[-1]) if len(walks) else ""
        return Frame(
            f"{s}. Sweep {self.done:,}, {'adaptive' if sampler.gamma else 'fixed'} weights",
            [
                [
                    Chart("three fast chains", "sweep", "β", lines, span, (sampler.hottest, 1)),
                    Chart(
                        "where all fast chains have been", "β", "% of visits", share, (), (0, 10)
                    ),
                ],
                [s.strip(f"fast chains{now}", self.pixels[CHAINS:])],
                [s.strip("slow chains, at β = 1", self.pixels[:CHAINS])],
            ],
            f"β is the inverse temperature, in {len(betas)} levels. Pictures are binary states; "
            f"both rows began at the same images. Every {sampler.lag} sweeps, a fast chain that is "
            f"at β = 1 trades places with a slow one. {s.origin}",
        )


def cast_walk(models: Sources = None, *, images: Any = None) -> app.App:
    """Play coupled adaptive simulated tempering on an RBM or a DBM."""
    controls = {
        "model": app.model_menu(subjects(models, has_no_energy, images)),
        "hottest": app.stops("Lowest β", (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95), 0.9),
        "adaptive": app.menu("Weights", {"adaptive": True, "fixed": False}),
        "seed": app.seed_slider(),
    }
    stride = app.stops("Step size", (1, 2, 5, 10, 20, 50), 5)
    return app.App(CastWalk, controls, stride=lambda: stride.value, extras=[stride])
