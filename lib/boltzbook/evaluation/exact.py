"""Sums over every state of a small model, in float64."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError
from boltzbook.models import DBM

#: Costs, in unit inputs computed: about a second, and about a few minutes.
QUICK, LIMIT = 1 << 28, 1 << 35
_BATCH = 1 << 20


def all_states(n: int, first: int = 0, stop: int | None = None) -> Tensor:
    """The 2^n states of n units as bool rows, in counting order: 00, 01, 10, 11."""
    numbers = torch.arange(first, 2**n if stop is None else stop)
    return (numbers[:, None] >> torch.arange(n - 1, -1, -1)) & 1 == 1


def partition_cost(model: DBM) -> int:
    """The cost of `exact_log_partition`."""
    return min(_cost(model, model.even), _cost(model, model.odd))


def marginal_cost(model: DBM, n_rows: int) -> int:
    """The cost of `exact_log_marginal`."""
    return n_rows * _cost(model, model.even[1:])


def exact_log_partition(model: DBM) -> float:
    """log Z: the smaller of the even and the odd layers are enumerated, the others summed out."""
    _require_affordable(model, partition_cost(model))
    model = model.to(torch.float64)
    layers = min(model.even, model.odd, key=lambda layers: _cost(model, layers))
    parts = [model.log_marginal(x).logsumexp(0) for x in _enumerate(model, layers)]
    return float(torch.stack(parts).logsumexp(0))


def exact_log_marginal(model: DBM, v: Tensor) -> Tensor:
    """log p*(v) = log sum_h exp(-E(v, h)), (N,), by enumerating the even hidden layers."""
    _require_affordable(model, marginal_cost(model, len(v)))
    model, layers = model.to(torch.float64), model.even[1:]
    total = torch.full((len(v),), -torch.inf, dtype=torch.float64, device=model.device)
    for hidden in _enumerate(model, layers):
        k = len(hidden[2]) if hidden else 1
        parts = []
        for rows in v.to(model.device).split(max(1, _BATCH // (k * sum(model.sizes)))):
            x = {l: h.repeat(len(rows), 1) for l, h in hidden.items()}
            log_p = model.log_marginal({0: rows.repeat_interleave(k, 0)} | x)
            parts.append(log_p.view(len(rows), k).logsumexp(1))
        total = torch.logaddexp(total, torch.cat(parts))
    return total


def exact_distribution(model: DBM) -> Tensor:
    """p(v) for each row of `all_states(D)`."""
    _require_affordable(model, marginal_cost(model, 2 ** min(model.sizes[0], 64)) * 256)
    return exact_log_marginal(model, all_states(model.sizes[0])).softmax(0)


def _enumerate(model: DBM, layers: Sequence[int]) -> Iterator[dict[int, Tensor]]:
    sizes = [model.sizes[l] for l in layers]
    count, step = 2 ** sum(sizes), max(1, _BATCH // sum(model.sizes))
    for first in range(0, count, step):
        states = all_states(sum(sizes), first, min(first + step, count)).to(model.device)
        yield dict(zip(layers, states.split(sizes, dim=1), strict=True)) if sizes else {}


def _cost(model: DBM, layers: Sequence[int]) -> int:
    return 2 ** min(sum(model.sizes[l] for l in layers), 64) * sum(model.sizes)


def _require_affordable(model: DBM, cost: int) -> None:
    if cost > LIMIT:
        raise BoltzbookError(f'{model} has too many states to sum exactly: use method="ais"')
