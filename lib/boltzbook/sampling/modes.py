"""Modes that no chain from the data reaches, found by mean field with nothing clamped.

Pretraining by CD never looks far from the data. It can leave a mode there that holds nearly all of
a model's mass, such as one with a whole layer off, which neither training nor AIS would visit.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.special import entr

from boltzbook.kernels import Rng, as_float, fixed_weights
from boltzbook.models import DBM, States
from boltzbook.sampling.gibbs import gibbs, start_among

STRAY = 10.0  # nats by which a stray mode outweighs every one that the data lead to
_COOLING, _SWEEPS = 40, 20


@dataclass(frozen=True)
class Mode:
    """A fixed point of mean field over all layers."""

    means: States  # one row for each layer
    log_mass: float  # -E(means) + H(means), which is never above log Z

    def draw(self, n: int, rng: Rng) -> States:
        """States for n chains that begin here."""
        return [rng.bernoulli(mean.repeat(n, 1)) for mean in self.means]


def blind_mode(model: DBM, n: int, rng: Rng) -> Mode:
    """The heaviest mode from 2n starts that owe nothing to the data.

    Half are cooled from coin flips. In the others, each layer is all off, half on or all on.
    """
    x = [rng.uniform(n, size) < 0.5 for size in model.sizes]
    for k in range(1, _COOLING + 1):
        x = gibbs(model, x, rng, beta=k / _COOLING).states
    flat = [(3 * rng.uniform(n, 1)).floor().expand(n, size) / 2 for size in model.sizes]
    return _climb(model, [torch.cat([as_float(a), b]) for a, b in zip(x, flat, strict=True)])


def data_mode(model: DBM, rows: Tensor, n: int, rng: Rng) -> Mode:
    """The heaviest mode from n of these images, picked at random."""
    return _climb(model, start_among(model, rows, n, rng))


def heaviest_mode(model: DBM, rows: Tensor | None, rng: Rng) -> Mode:
    """The best of a wide search, from blind starts and from the images `rows`, if there are any."""
    found = [blind_mode(model, 32, rng)]
    found += [] if rows is None else [data_mode(model, rows, 128, rng)]
    return max(found, key=lambda mode: mode.log_mass)


def stray_mode(model: DBM, rows: Tensor, rng: Rng) -> Mode | None:
    """A mode that far outweighs those near the images `rows`, if a quick search finds one."""
    blind, near = blind_mode(model, 8, rng), data_mode(model, rows, 16, rng)
    return blind if blind.log_mass > near.log_mass + STRAY else None


def _climb(model: DBM, starts: States) -> Mode:
    mu = [as_float(x, model.dtype) for x in starts]
    with fixed_weights(uses=_SWEEPS):
        for _ in range(_SWEEPS):
            for l in (*model.even, *model.odd):
                mu[l] = model.conditional(mu, l)
    log_mass = sum((entr(m) + entr(1 - m)).sum(1) for m in mu) - model.energy(mu)
    best = int(log_mass.argmax())
    return Mode([m[best : best + 1] for m in mu], float(log_mass[best]))
