"""Samplers for the negative phase: each call gives the model's chains for one update."""

from dataclasses import dataclass, field, fields

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError, require_count
from boltzbook.kernels import Rng
from boltzbook.models import Model, States
from boltzbook.sampling.gibbs import Chains, gibbs
from boltzbook.sampling.modes import Mode

_STRAYS = slice(0, None, 8)  # the persistent chains that begin in a stray mode, if there is one


@dataclass
class Sampler:
    """To add a sampler, subclass this as a dataclass and keep all that changes in `state`.

    A checkpoint then holds the state, and training resumes exactly.
    """

    steps: int = 1  # Gibbs sweeps for each update
    state: dict[str, Tensor] = field(default_factory=dict, init=False, repr=False, compare=False)
    stray: Mode | None = field(default=None, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for f in fields(self):
            if f.type is int:
                require_count(f.name, getattr(self, f.name))
                setattr(self, f.name, int(getattr(self, f.name)))

    def __call__(self, model: Model, positive: States, rng: Rng) -> Chains:
        """Chains that stand for the model; `positive` is this update's states on the data."""
        raise NotImplementedError

    def _recall(self, positive: States, n: int, rng: Rng) -> States:
        """The persistent chains; the first time, n chains drawn from the positive phase.

        Some begin in the `stray` mode instead, so that the gradient wears it down.
        """
        if "x0" not in self.state:
            rows = torch.arange(n, device=rng.device) % len(positive[0])
            first = [rng.bernoulli(x[rows]) for x in positive]
            if self.stray:
                for x, there in zip(first, self.stray.draw(n, rng), strict=True):
                    x[_STRAYS] = there[_STRAYS]
            self._keep(first)
        kept = [self.state[f"x{l}"] for l in range(len(positive) + 1) if f"x{l}" in self.state]
        if [x.shape[1] for x in kept] != [x.shape[1] for x in positive]:
            raise BoltzbookError(f"this {self} holds the chains of another model: make a new one")
        return kept

    def _keep(self, states: States) -> None:
        self.state.update({f"x{l}": x for l, x in enumerate(states)})


@dataclass
class CD(Sampler):
    """Contrastive divergence: chains restart from the data at every update."""

    def __call__(self, model: Model, positive: States, rng: Rng) -> Chains:
        return gibbs(model, [rng.bernoulli(x) for x in positive], rng, self.steps)


@dataclass
class PCD(Sampler):
    """Persistent contrastive divergence, PCD(steps, chains). Hu et al., Algorithm 1."""

    chains: int = 128

    def __call__(self, model: Model, positive: States, rng: Rng) -> Chains:
        chains = gibbs(model, self._recall(positive, self.chains, rng), rng, self.steps)
        self._keep(chains.states)
        return chains
