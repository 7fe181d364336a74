"""Annealed importance sampling (Neal, 2001) for a DBM of any depth, forward and in reverse.

The path runs from independent units with biases b_A (beta = 0) to the model (beta = 1):
log p*_beta(x) = (1 - beta) b_A . x - beta E(x). The even layers are summed out of the weights.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import softplus

from boltzbook.data.rows import base_rates
from boltzbook.evaluation.estimate import Estimate
from boltzbook.kernels import Rng, as_float, fixed_weights, softplus_gain
from boltzbook.models import DBM, States
from boltzbook.sampling import gibbs, mean_field, noise
from boltzbook.sampling.gibbs import start_among
from boltzbook.sampling.modes import Mode

AGREEMENT = 1.0  # nats between the two passes, within which an estimate is settled
LEAST_ESS = 3.0  # effective chains that a settled estimate has in each pass
STRANDED = 3.0  # nats by which the reverse chains, each taken alone, may exceed it on average
_ENOUGH_ROWS = 100  # to take base rates from data
_FROM_MODE = 2000  # steps, at most, on the short path from a mode's own means


def anneal(
    model: DBM, base: States, x: States, betas: Sequence[float], rng: Rng
) -> tuple[Tensor, States]:
    """Carry chains `x`, drawn at betas[0], along the path. Gives their log weights and last states.

    The mean of exp(log weight) estimates Z(betas[-1]) / Z(betas[0]).
    """
    x = list(x)
    log_w = torch.zeros(len(x[0]), dtype=torch.float64, device=model.device)
    shift = {l: model.bias(l) - base[l] for l in model.odd}
    with fixed_weights(uses=len(betas), rounding=True):
        for before, beta in pairwise(betas):
            for l in model.odd:
                log_w += (beta - before) * (as_float(x[l], model.dtype) @ shift[l])
            for l in model.even:
                a = model.input(x, l)
                tempered = torch.lerp(base[l], a, beta)
                log_w += softplus_gain(tempered, torch.lerp(base[l], a, before))
                x[l] = rng.bernoulli(tempered.sigmoid_())
            for l in model.odd:
                x[l] = rng.bernoulli(torch.lerp(base[l], model.input(x, l), beta).sigmoid_())
    return log_w, x


def schedule(steps: int, spacing: str) -> list[float]:
    """Betas from 0 to 1. "late" crowds them near 1, where chains mix slowest."""
    even = [k / steps for k in range(steps + 1)]
    return even if spacing == "even" else [1 - (1 - t) ** 2 for t in even]


def ais(
    model: DBM, data: Tensor | None, chains: int, betas: Sequence[float], reverse: bool, rng: Rng
) -> Estimate:
    """log Z from `chains` runs through `betas`, and from as many back."""
    few = data is None or len(data) < _ENOUGH_ROWS
    mixed = mixed_chains(model, data, chains, len(betas) - 1, rng) if reverse or few else []
    base = base_biases(model, mixed[0] if few or data is None else data)
    return _passes(model, base, mixed if reverse else None, chains, betas, rng)


def with_mode(model: DBM, z: Estimate, mode: Mode, chains: int, rng: Rng) -> Estimate:
    """`z`, unless `mode` alone outweighs it. Then log Z is estimated afresh, from that mode.

    Where one mode was missed there may be others, so such an estimate is never settled.
    """
    if mode.log_mass <= z.value + AGREEMENT:
        return z
    base = [mean[0].logit(eps=1e-3) for mean in mode.means]
    mixed = gibbs(model, mode.draw(chains, rng), rng, 50).states
    new = _passes(model, base, mixed, chains, schedule(min(z.steps, _FROM_MODE), "late"), rng)
    value, low = max(new.value, mode.log_mass), max(new.low, mode.log_mass)
    high = max(value, new.high, z.high)
    return replace(new, value=value, low=low, high=high, settled=False, missed=value - z.value)


def _passes(
    model: DBM, base: States, mixed: States | None, chains: int, betas: Sequence[float], rng: Rng
) -> Estimate:
    """The forward pass from `base` and, if there are `mixed` chains, the reverse pass from them."""
    log_z0 = base_log_partition(base)
    x = [rng.bernoulli(b.sigmoid().expand(chains, -1)) for b in base]
    gain, error, ess = summarise(anneal(model, base, x, betas, rng)[0])
    value = log_z0 + gain
    low, high, back, settled = value - 3 * error, value + 3 * error, None, False
    if mixed:
        log_w = anneal(model, base, mixed, betas[::-1], rng)[0]
        loss, back_error, back_ess = summarise(log_w)
        back = log_z0 - loss
        # A chain in a mode that the forward pass missed has next to no weight, however much of Z
        # that mode holds. The mean of the weights hides it, and the mean of their logs does not.
        alone = log_z0 - float(log_w.mean())
        low, high = min(low, back - 3 * back_error), max(high, back + 3 * back_error, alone)
        agreed = abs(back - value) <= AGREEMENT and alone - value <= STRANDED
        settled = agreed and min(ess, back_ess) >= LEAST_ESS
    return Estimate(value, low, high, "ais", settled, back, ess, len(betas) - 1)


def summarise(log_w: Tensor) -> tuple[float, float, float]:
    """The log of the mean weight, its standard error, and the effective sample size."""
    n = len(log_w)
    ess = float(1 / log_w.softmax(0).square().sum())
    error = math.sqrt(max(n / ess - 1, 0) / (n - 1))
    return float(log_w.logsumexp(0)) - math.log(n), error, ess


def base_biases(model: DBM, rows: Tensor) -> States:
    """Biases of independent units, each on as often as it is for these images."""
    some = rows[:: max(1, len(rows) // 1000)].to(model.device).contiguous()
    layers = [rows, *mean_field(model, some)[1:]]
    return [torch.logit(base_rates(x)).to(model.device, model.dtype) for x in layers]


def base_log_partition(base: States) -> float:
    """log Z of independent units with these biases."""
    return float(sum(softplus(b.double()).sum() for b in base))


def mixed_chains(model: DBM, data: Tensor | None, n: int, steps: int, rng: Rng) -> States:
    """Stand-ins for exact samples: chains from data or noise, run for a quarter of `steps`.

    Data put chains in modes that the forward pass may never reach, and so expose it.
    """
    x = noise(model, n, rng) if data is None else start_among(model, data, n, rng)
    return gibbs(model, x, rng, max(50, steps // 4)).states
