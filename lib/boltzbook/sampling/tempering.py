"""Samplers that cross between modes by way of flatter distributions, p*(x)^beta."""

import math
from dataclasses import dataclass
from numbers import Real

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError, require_count
from boltzbook.kernels import Rng
from boltzbook.models import DBM, Model, States
from boltzbook.sampling.gibbs import Chains, gibbs
from boltzbook.sampling.samplers import Sampler


@dataclass
class _Tempering(Sampler):
    chains: int = 128  # at beta = 1, which give the gradient
    temperatures: int = 21  # evenly spaced, from beta = 1 at level 0 down to
    hottest: float = 0.9

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("temperatures", self.temperatures, least=2)
        if not (isinstance(self.hottest, Real) and 0 <= self.hottest < 1):
            raise BoltzbookError(f"hottest is a beta from 0 to below 1, not {self.hottest!r}")

    def beta(self, level: Tensor) -> Tensor:
        """The inverse temperature of each level."""
        return 1 - level * ((1 - self.hottest) / (self.temperatures - 1))

    def _run(self, model: Model, x: States, level: Tensor, rng: Rng) -> tuple[Chains, Tensor]:
        """Sweep each chain at its own level. Gives the first `chains` of them, and all energies."""
        if not isinstance(model, DBM):
            raise BoltzbookError(f"tempering needs a joint energy, which {model} lacks: use PCD")
        swept = gibbs(model, x, rng, self.steps, self.beta(level)[:, None])
        self._keep(swept.states)
        n = self.chains
        cold = Chains([x[:n] for x in swept.states], {}, {l: m[:n] for l, m in swept.means.items()})
        return cold, model.energy_given(swept.states, swept.inputs)


@dataclass
class CAST(_Tempering):
    """Coupled adaptive simulated tempering (Salakhutdinov, 2010; Cho et al., section 3).

    Slow chains stay at beta = 1. As many fast chains wander over the levels, pushed by adaptive
    weights toward those least visited. Every `lag` updates, fast chains that are back at beta = 1
    trade places with slow ones. `state` has each fast chain's "level" and the "log_weights".
    """

    gamma: float = 10.0
    lag: int = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.gamma, Real) and 0 <= self.gamma < math.inf):
            raise BoltzbookError(f"gamma must be a number from 0 up, not {self.gamma!r}")

    def __call__(self, model: Model, positive: States, rng: Rng) -> Chains:
        n, state = self.chains, self.state
        x = self._recall(positive, 2 * n, rng)  # the slow chains, then the fast
        if "level" not in state:
            state["level"] = (rng.uniform(n) * self.temperatures).long()
            state["log_weights"] = torch.zeros(self.temperatures, device=rng.device)
            state["updates"] = torch.zeros((), dtype=torch.long, device=rng.device)
        state["updates"] = state["updates"] + 1
        x = self._trade(x, (state["level"] == 0) & (state["updates"] % self.lag == 0), rng)
        levels = torch.cat([torch.zeros_like(state["level"]), state["level"]])
        slow, energy = self._run(model, x, levels, rng)
        self._move(energy[n:], rng)
        return slow

    def _move(self, energy: Tensor, rng: Rng) -> None:
        """A Metropolis step to a neighbouring level, then the weights' update."""
        k, g = self.state["level"], self.state["log_weights"]
        # A step off either end proposes the level that the chain is at, so proposals are symmetric.
        proposed = (k + 2 * (rng.uniform(len(k)) < 0.5) - 1).clamp(0, self.temperatures - 1)
        log_ratio = -(self.beta(proposed) - self.beta(k)) * energy + g[k] - g[proposed]
        k = torch.where(rng.uniform(len(k)).log() < log_ratio, proposed, k)
        visits = torch.zeros_like(g).index_add_(0, k, torch.ones_like(k, dtype=g.dtype))
        g = g + torch.log1p(self.gamma * visits)
        self.state.update(level=k, log_weights=g - g.min())

    def _trade(self, x: States, ready: Tensor, rng: Rng) -> States:
        """Exchange the fast chains that are `ready` with slow ones picked at random."""
        slow = rng.permutation(self.chains)
        fast = torch.arange(self.chains, 2 * self.chains, device=rng.device)
        rows = torch.cat([torch.where(ready, fast, slow), torch.where(ready, slow, fast)])
        source = torch.empty_like(rows).index_copy_(0, torch.cat([slow, fast]), rows)
        return [layer.index_select(0, source) for layer in x]


@dataclass
class ParallelTempering(_Tempering):
    """`chains` chains at every level; neighbours swap states by a Metropolis test."""

    def __call__(self, model: Model, positive: States, rng: Rng) -> Chains:
        n, K = self.chains, self.temperatures
        rows = torch.arange(K * n, device=rng.device)
        cold, energy = self._run(model, self._recall(positive, K * n, rng), rows // n, rng)
        source = rows.view(K, n).clone()  # which row each (level, chain) continues from
        beta = self.beta(torch.arange(K, device=rng.device))[:, None]
        for first in (0, 1):  # levels (0, 1), (2, 3), ... and then (1, 2), (3, 4), ...
            lower, upper = slice(first, K - 1, 2), slice(first + 1, K, 2)
            a, b = source[lower].clone(), source[upper].clone()
            log_ratio = (beta[lower] - beta[upper]) * (energy[a] - energy[b])
            swap = rng.uniform(*a.shape).log() < log_ratio
            source[lower], source[upper] = torch.where(swap, b, a), torch.where(swap, a, b)
        self._keep([x.index_select(0, source.view(-1)) for x in self._recall(positive, K * n, rng)])
        return cold
