"""RAISE, the reverse AIS estimator (Burda, Grosse and Salakhutdinov, 2015).

Forward annealing is itself a model of images, the *annealing model*, which tends to the real one
as the steps grow. Annealing back from an image gives an unbiased estimate of that model's
probability for it, and so on average too low a log-probability. It needs no exact samples.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from boltzbook.evaluation.ais import anneal, base_log_partition
from boltzbook.evaluation.marginal import weighted_draws
from boltzbook.kernels import Rng
from boltzbook.models import DBM, States
from boltzbook.sampling import mean_field

DRAWS = 100  # from the mean-field posterior, among which a DBM's chains choose their starts


def reverse_from(
    model: DBM, base: States, v: Tensor, chains: int, betas: Sequence[float], rng: Rng
) -> tuple[Tensor, Tensor]:
    """Each image's estimates of log p*(v) and of log Z, both (N,). RAISE is their difference."""
    draws = DRAWS if model.depth > 1 else 1
    even, log_w = weighted_draws(model, mean_field(model, v), draws, rng)
    picks = torch.searchsorted(log_w.softmax(1).cumsum(1), rng.uniform(len(v), chains))
    rows = picks.clamp(max=draws - 1) + draws * torch.arange(len(v), device=v.device)[:, None]
    x = {l: layer[rows.view(-1)] for l, layer in even.items()}
    x |= {l: rng.bernoulli(model.conditional(x, l)) for l in model.odd}
    back = anneal(model, base, [x[l] for l in sorted(x)], betas[::-1], rng)[0].view(-1, chains)
    log_z = base_log_partition(base) - back.logsumexp(1) + math.log(chains)
    return log_w.double().logsumexp(1) - math.log(draws), log_z
