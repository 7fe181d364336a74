"""Several models, run from the same noise."""

from collections.abc import Iterator
from functools import partial
from itertools import count

from torch import Tensor

from boltzbook.errors import require_count
from boltzbook.kernels import Rng
from boltzbook.sampling import Chains, gibbs, noise
from boltzbook.widgets import app
from boltzbook.widgets.frames import Frame
from boltzbook.widgets.scene import Scene
from boltzbook.widgets.subjects import Sources, has_no_chain, subjects

DIGIT_MODELS = ("mnist-rbm", "mnist-dbm", "mnist-drbn", "mnist-conv-drbn")
STOPS = (*range(11), 12, 15, 20, 25, 30, 40, 50, 70, 100, 150, 200, 300, 500, 700, 1000)


class SideBySide(Scene):
    """`chains` chains of each model. `seen` keeps them at the `STOPS`, so going back is free."""

    def __init__(
        self, models: Sources = None, *, chains: int = 10, seed: int = 0, sweeps: int = 0
    ) -> None:
        super().__init__(sweeps)
        require_count("chains", chains)
        self.subjects = subjects(DIGIT_MODELS if models is None else models, has_no_chain)
        self.chains, self.rngs = chains, [Rng(seed) for _ in self.subjects]
        self.seen: dict[int, list[Tensor]] = {}  # sweep: each model's visible probabilities

    def work(self) -> Iterator[None]:
        pairs = list(zip((s.model for s in self.subjects), self.rngs, strict=True))
        runs = [Chains(noise(model, self.chains, rng)) for model, rng in pairs]
        for self.done in count():
            if self.done in STOPS or self.done == self.sweeps:
                self.seen[self.done] = [run.means.get(0, run.states[0]).float() for run in runs]
            for n, (model, rng) in enumerate(pairs):
                yield
                runs[n] = gibbs(model, runs[n].states, rng)

    def draw(self) -> Frame:
        sweep = max(n for n in self.seen if n <= self.sweeps)
        rows = zip(self.subjects, self.seen[sweep], strict=True)
        same = len({s.model.sizes[0] for s in self.subjects}) == 1
        return Frame(
            f"Sweep {sweep:,}"
            + (f" (running to {self.sweeps:,}, now at {self.done:,})" if self.busy else ""),
            [[s.strip(str(s), probabilities, side=70)] for s, probabilities in rows],
            f"The pixels' probabilities in {self.chains} chains of each model. The chains of a "
            "column began at the same image of coin flips"
            + ("." if same else ", where the models have the same number of pixels."),
        )


def side_by_side(models: Sources = None, *, chains: int = 10) -> app.App:
    """A slider over the sweeps of several models; by default, the four that model digits."""
    chosen = subjects(DIGIT_MODELS if models is None else models, has_no_chain)
    controls = {"sweeps": app.stops("Sweep", STOPS, 0, wide=True), "seed": app.seed_slider()}
    make = partial(SideBySide, chosen, chains=chains)
    return app.App(make, controls, live={"sweeps"}, stride=lambda: 1)
