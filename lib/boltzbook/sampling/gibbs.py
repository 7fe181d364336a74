"""Block Gibbs sampling. The three deep models differ only in the order and source of draws."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError
from boltzbook.kernels import Rng, fixed_weights
from boltzbook.models import DBM, DBN, DRBN, Model, Stack, States
from boltzbook.sampling.mean_field import mean_field

#: For each clamped layer, a bool mask of the units to hold and their bool values; both broadcast.
Clamp = dict[int, tuple[Tensor, Tensor]]
#: An inverse temperature for all chains, or an (N, 1) tensor with one for each.
Beta = float | Tensor


@dataclass
class Chains:
    """N chains: each layer's `states`, with the `inputs` and `means` that they were drawn from."""

    states: States
    inputs: dict[int, Tensor] = field(default_factory=dict)
    means: dict[int, Tensor] = field(default_factory=dict)

    def draw(
        self, l: int, a: Tensor, rng: Rng, beta: Beta = 1.0, clamp: Clamp | None = None
    ) -> None:
        """Redraw layer l from its input `a`: each unit is on with probability sigmoid(beta a)."""
        mean = a.sigmoid() if isinstance(beta, float) and beta == 1 else (beta * a).sigmoid_()
        if clamp and l in clamp:
            held, values = clamp[l]
            mean = torch.where(held, values.to(mean.dtype), mean)
        self.inputs[l], self.means[l], self.states[l] = a, mean, rng.bernoulli(mean)


def sweep(
    model: Model, states: States, rng: Rng, beta: Beta = 1.0, clamp: Clamp | None = None
) -> Chains:
    """One step of the model's own Markov chain."""
    x = Chains(list(states))
    if isinstance(model, DBM):  # the even layers given the odd, then the odd given the even
        for l in (*model.even, *model.odd):
            x.draw(l, model.input(x.states, l), rng, beta, clamp)
    elif isinstance(model, DRBN | DBN):  # up (a DBN: only into the top layer), then down
        for l in range(0 if isinstance(model, DRBN) else model.depth - 1, model.depth):
            x.draw(l + 1, model.rbms[l].input({0: x.states[l]}, 1), rng, beta, clamp)
        for l in reversed(range(model.depth)):
            x.draw(l, model.rbms[l].input({1: x.states[l + 1]}, 0), rng, beta, clamp)
    else:
        raise BoltzbookError(f"{model} defines no distribution to sample; use it for features")
    return x


def gibbs(
    model: Model,
    states: States,
    rng: Rng,
    steps: int = 1,
    beta: Beta = 1.0,
    clamp: Clamp | None = None,
) -> Chains:
    """The chains after `steps` sweeps from `states`."""
    chains = Chains(states)
    with fixed_weights(uses=steps, rounding=True):
        for _ in range(steps):
            chains = sweep(model, chains.states, rng, beta, clamp)
    return chains


def upward(model: Stack, v: Tensor, rng: Rng) -> Chains:
    """One upward pass, sampling every layer. Hu et al., Eq. 16."""
    x = Chains([v] * (model.depth + 1))
    for l, rbm in enumerate(model.rbms):
        x.draw(l + 1, rbm.input({0: x.states[l]}, 1), rng)
    return x


def start(model: Model, v: Tensor, rng: Rng) -> States:
    """States of every layer for chains that begin at the images `v`."""
    v = rng.bernoulli(v)
    if isinstance(model, Stack):
        return upward(model, v, rng).states
    assert isinstance(model, DBM)
    return [rng.bernoulli(mean) for mean in mean_field(model, v, sweeps=10)]


def start_among(model: Model, rows: Tensor, n: int, rng: Rng) -> States:
    """States for n chains that begin at images picked at random from `rows`."""
    picks = (rng.uniform(n).double() * len(rows)).long().to(rows.device)
    return start(model, rows[picks].to(model.device), rng)


def noise(model: Model, n: int, rng: Rng) -> States:
    """States for n chains that begin at images of fair coin flips."""
    return start(model, rng.uniform(n, model.sizes[0]) < 0.5, rng)
