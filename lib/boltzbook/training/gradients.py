"""The gradient of every Boltzmann machine: statistics on the data minus those on the model."""

import torch
from torch import Tensor

from boltzbook.kernels import as_float
from boltzbook.models import DBM, States
from boltzbook.models.connections import Dense, with_weight


def gradient(
    model: DBM,
    positive: States,
    negative: States,
    offsets: States | None = None,
    dense_share: float = 1.0,
) -> dict[str, Tensor]:
    """The direction of ascent for each parameter. Cho et al., Eq. 2; Hu et al., Eq. 10.

    `positive` and `negative` hold every layer's states or means. With `offsets`, one (n_l,) tensor
    a layer, this is the step that a model of the units x_l - o_l would take, written in the
    uncentred parameters (Melchior et al., 2016). A bias that units share can take up only their
    mean offset. The rest stays in the weights' gradient, which would otherwise not be an ascent.
    The biases make up for the weights' step, of which dense weights take only `dense_share`.
    """
    n, m = len(positive[0]), len(negative[0])
    sign = torch.full((n + m, 1), 1 / n, dtype=model.dtype, device=model.device)
    sign[n:] = -1 / m  # so that one product over both phases gives the difference of their means
    x = [_stack(p, q, model.dtype) for p, q in zip(positive, negative, strict=True)]
    means = [as_float(layer, model.dtype) for layer in x]
    db = [(sign.T @ layer)[0] for layer in means]
    direction, bias = {}, list(db)
    for l, connection in enumerate(model.connections):
        if offsets is None:
            G = connection.statistics(x[l], sign * means[l + 1])
        else:
            below, above = offsets[l][None], offsets[l + 1][None]
            G = connection.statistics(x[l], (means[l + 1] - above).mul_(sign))
            G -= connection.statistics(below, _shared_mean(db[l + 1], model.biases[l + 1]))
            if len(model.biases[l]) < len(db[l]):
                G += connection.statistics(db[l] - _shared_mean(db[l], model.biases[l]), above)
            step = with_weight(connection, G)  # a shared weight moves by its positions' mean
            taken = dense_share if isinstance(connection, Dense) else 1
            bias[l] = bias[l].sub(step.down(above)[0] / connection.positions, alpha=taken)
            bias[l + 1] = bias[l + 1].sub(step.up(below)[0] / connection.positions, alpha=taken)
        direction[f"weights.{l}"] = G
    return direction | {f"biases.{l}": tie(b, model.biases[l]) for l, b in enumerate(bias)}


def enhanced_offsets(positive: States, negative: States) -> States:
    """Halfway between each unit's mean on the data and on the model (Cho et al., 2011)."""
    return [(mean_of(p) + mean_of(q)) / 2 for p, q in zip(positive, negative, strict=True)]


def centred_offsets(previous: States | None, positive: States) -> States:
    """A running mean of each unit on the data, at rate 0.01 (Melchior et al., 2016)."""
    now = [mean_of(x) for x in positive]
    return (
        now if previous is None else [o.lerp(x, 0.01) for o, x in zip(previous, now, strict=True)]
    )


def mean_of(x: Tensor) -> Tensor:
    """The mean row of states or means."""
    return (x if x.is_floating_point() else as_float(x)).mean(0)


def tie(per_unit: Tensor, bias: Tensor) -> Tensor:
    """A derivative for each unit, summed over the units that share an entry of `bias`."""
    return per_unit if len(per_unit) == len(bias) else per_unit.view(-1, len(bias)).sum(0)


def _shared_mean(per_unit: Tensor, bias: Tensor) -> Tensor:
    """For each unit, the mean derivative of those that share its entry of `bias`: (1, n)."""
    sharing = len(per_unit) // len(bias)
    return per_unit[None] if sharing == 1 else (tie(per_unit, bias) / sharing).repeat(1, sharing)


def _stack(p: Tensor, q: Tensor, dtype: torch.dtype) -> Tensor:
    return torch.cat([p, q] if p.dtype == q.dtype else [as_float(p, dtype), as_float(q, dtype)])
