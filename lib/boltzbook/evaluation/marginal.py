"""log p*(v) = log p(v) + log Z: exact for an RBM, and for a DBM either of two lower bounds."""

import math

import torch
from torch import Tensor
from torch.special import entr

from boltzbook.kernels import Rng, as_float, fixed_weights
from boltzbook.models import DBM, States
from boltzbook.sampling import mean_field
from boltzbook.sampling.inference import CHUNK


def variational_bound(model: DBM, mu: States) -> Tensor:
    """-E(v, mu) + H(mu), (N,), with v = mu[0]: at most log p(v) + log Z. Cho et al., Eq. 4."""
    hidden = [as_float(m, model.dtype) for m in mu[1:]]
    entropy = sum((entr(m) + entr(1 - m)).sum(1) for m in hidden)
    return entropy - model.energy(mu)


def sampled_bound(model: DBM, mu: States, draws: int, rng: Rng) -> Tensor:
    """The log of an unbiased estimate of p*(v), (N,), with v = mu[0] (Burda et al., 2015).

    On average it lies between the variational bound and log p*(v), and rises with `draws`.
    """
    groups = zip(*(m.split(max(1, CHUNK // draws)) for m in mu), strict=True)
    log_w = torch.cat([weighted_draws(model, list(group), draws, rng)[1] for group in groups])
    return log_w.logsumexp(1) - math.log(draws)


def weighted_draws(
    model: DBM, mu: States, draws: int, rng: Rng
) -> tuple[dict[int, Tensor], Tensor]:
    """The even layers drawn from their means Q, `draws` times in a row for each image.

    Also gives the log weights p*(v, h2, h4, ...) / Q(h2, h4, ...), (N, draws).
    """
    q = {l: mu[l].repeat_interleave(draws, 0) for l in model.even}
    x = {l: rng.bernoulli(means) for l, means in q.items()}
    log_q = sum(torch.where(x[l], q[l], 1 - q[l]).log_().sum(1) for l in model.even[1:])
    return x, (model.log_marginal(x) - log_q).view(-1, draws)


def mean_log_marginal(model: DBM, rows: Tensor, draws: int, rng: Rng) -> float:
    """The mean of log p*(v) over `rows`. For a DBM, of a bound: with `draws`, the sampled one."""

    def each(v: Tensor) -> Tensor:
        if model.depth == 1:
            return -model.free_energy(v)
        mu = mean_field(model, v)
        return sampled_bound(model, mu, draws, rng) if draws else variational_bound(model, mu)

    with fixed_weights(uses=len(rows) * max(draws, 1) // CHUNK):
        total = sum(float(each(v.to(model.device)).double().sum()) for v in rows.split(CHUNK))
    return total / len(rows)
