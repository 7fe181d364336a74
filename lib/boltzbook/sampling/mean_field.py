"""The mean-field approximation to a DBM's posterior."""

from torch import Tensor

from boltzbook.kernels import Rng, settle
from boltzbook.models import DBM, States

Layers = dict[int, Tensor]


def mean_field(
    model: DBM,
    clamped: Tensor | Layers,
    sweeps: int = 30,
    tolerance: float = 1e-3,
    rng: Rng | None = None,
) -> States:
    """Every layer's means, given the images `clamped` or a dict of layers. Cho et al., Eq. 3.

    A row stops once no mean of it moves by `tolerance` in a sweep. With `rng` the means start
    uniformly at random, as in the paper; without, from an upward pass. Where no two free layers
    touch, as in an RBM and in stage 2, one pass gives the exact posterior.
    """
    clamped = clamped if isinstance(clamped, dict) else {0: clamped}
    free = [l for l in update_order(model, rng is not None) if l not in clamped]

    def update(given: Layers, mu: Layers) -> Layers:
        mu = dict(mu)
        for l in free:
            mu[l] = _input(model, mu, l, given.get(l)).sigmoid_()
        return mu

    if any(l + 1 in free for l in free):
        touching = [l for l in free if l - 1 in clamped or l + 1 in clamped]
        given = {l: _input(model, clamped, l, None) for l in touching}  # the same in every sweep
        n = len(clamped[0])
        if rng is None:
            mu = _upward_guess(model, given, free)
        else:
            mu = {l: rng.uniform(n, model.sizes[l]).to(model.dtype) for l in free}
        mu = settle(update, given, mu, sweeps, tolerance)
    else:
        mu = {l: model.conditional(clamped, l) for l in free}
    return [(clamped | mu)[l] for l in range(model.depth + 1)]


def update_order(model: DBM, random_start: bool) -> tuple[int, ...]:
    """The layers in the order of a sweep: the odd ones and the even ones, in turn.

    Random means switch on half of a top layer that is mostly off. If they are ever used, they can
    silence the layer below for good, so from a random start the top layer's turn comes first.
    """
    odd, even = model.odd, model.even
    return (*even, *odd) if random_start and model.depth in even else (*odd, *even)


def _input(model: DBM, x: Layers, l: int, given: Tensor | None) -> Tensor:
    """Layer l's input from those of its neighbours that are in `x`, plus `given` or its bias."""
    bias = model.biases[l] if given is None else None
    a = model.connections[l - 1].up(x[l - 1], bias) if l - 1 in x else None
    if l + 1 in x:
        bias = model.bias(l) if a is None and given is None else None
        down = model.connections[l].down(x[l + 1], bias)
        a = down if a is None else a.add_(down)
    if a is None:
        assert given is not None
        return given.clone()
    return a if given is None else a.add_(given)


def _upward_guess(model: DBM, given: Layers, free: list[int]) -> Layers:
    """Means from the bottom up, as if each layer had nothing above it."""
    mu: Layers = {}
    for l in sorted(free):
        mu[l] = _input(model, mu, l, given.get(l)).sigmoid_()
    return mu
