"""The same work in plain torch: dense products, torch.bernoulli, torch's convolutions, autograd.

It is meant to be fair. Convolutions are channels-last, the faster layout; mean field computes the
data's input once and stops at Boltzbook's tolerance; large sets go through in cache-sized pieces.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice, pairwise

import torch
from torch import Tensor
from torch.nn.functional import conv2d, conv_transpose2d, softplus
from torch.special import entr

from benchmarks.cases import BATCH, RATE, Case, Timed
from boltzbook import models
from boltzbook.models.connections import Convolution


def draw(a: Tensor) -> Tensor:
    return torch.bernoulli(torch.sigmoid(a))


def leaf(p: Tensor) -> Tensor:
    return p.clone().requires_grad_()


def descend(loss: Tensor, parameters: Sequence[Tensor], rate: float) -> None:
    gradients = torch.autograd.grad(loss, parameters)
    with torch.no_grad():
        for p, g in zip(parameters, gradients, strict=True):
            p.sub_(g, alpha=rate)


class DBM:
    def __init__(self, model: models.DBM) -> None:
        self.W, self.b = [leaf(w) for w in model.weights], [leaf(b) for b in model.biases]
        self.even, self.odd = model.even, model.odd

    def input(self, x: list[Tensor], l: int) -> Tensor:
        a = torch.addmm(self.b[l], x[l - 1], self.W[l - 1]) if l else self.b[0]
        return torch.addmm(a, x[l + 1], self.W[l].T) if l < len(self.W) else a

    def energy(self, x: list[Tensor]) -> Tensor:
        coupled = sum((self.input(x, l) * x[l]).sum(1) for l in self.odd)
        return -coupled - sum(x[l] @ self.b[l] for l in self.even)

    def start(self, v: Tensor) -> list[Tensor]:
        return [v, *(torch.zeros(len(v), len(b)) for b in self.b[1:])]

    @torch.no_grad()
    def sweep(self, x: list[Tensor]) -> list[Tensor]:
        for l in (*self.odd, *self.even):
            x[l] = draw(self.input(x, l))
        return x

    @torch.no_grad()
    def mean_field(self, v: Tensor) -> list[Tensor]:
        from_data = torch.addmm(self.b[1], v, self.W[0])
        mu = [v, from_data.sigmoid()]
        for l in range(2, len(self.b)):
            mu.append(torch.addmm(self.b[l], mu[-1], self.W[l - 1]).sigmoid())
        for _ in range(30 if len(mu) > 2 else 0):
            old = list(mu)
            mu[1] = torch.addmm(from_data, mu[2], self.W[1].T).sigmoid()
            for l in (*self.odd[1:], *self.even[1:]):
                mu[l] = self.input(mu, l).sigmoid()
            if max((a - b).abs().max() for a, b in zip(mu[1:], old[1:], strict=True)) < 1e-3:
                break
        return mu

    def update(self, v: Tensor, x: list[Tensor], sweeps: int, rate: float) -> None:
        for _ in range(sweeps):
            self.sweep(x)
        if len(self.W) == 1:
            data, chains = (-u @ self.b[0] - softplus(self.input([u], 1)).sum(1) for u in (v, x[0]))
        else:
            data, chains = self.energy(self.mean_field(v)), self.energy(x)
        descend(data.mean() - chains.mean(), self.W + self.b, rate)

    @torch.no_grad()
    def bound(self, v: Tensor) -> Tensor:
        mu = self.mean_field(v)
        return sum((entr(m) + entr(1 - m)).sum(1) for m in mu[1:]) - self.energy(mu)

    @torch.no_grad()
    def log_partition(self, chains: int, steps: int) -> Tensor:
        """AIS from the model without its weights, with the odd layers summed out."""
        x = [draw(b.expand(chains, -1)) for b in self.b]
        log_w = torch.zeros(chains, dtype=torch.float64)
        for before, beta in pairwise(k / steps for k in range(steps + 1)):
            for l in self.odd:
                a = self.input(x, l)
                new, old = self.b[l].lerp(a, beta), self.b[l].lerp(a, before)
                log_w += (softplus(new) - softplus(old)).sum(1)
                x[l] = draw(new)
            for l in self.even:
                x[l] = draw(self.b[l].lerp(self.input(x, l), beta))
        return sum(softplus(b).sum() for b in self.b) + (
            log_w.logsumexp(0) - torch.tensor(chains).log()
        )


class Level:
    """One RBM of a DRBN."""

    def __init__(self, rbm: models.RBM) -> None:
        c = rbm.connections[0]
        self.conv = c if isinstance(c, Convolution) else None
        W = (
            self.conv.filters.contiguous(memory_format=torch.channels_last)
            if self.conv
            else c.weight
        )
        self.W, self.b, self.c = leaf(W), leaf(rbm.biases[0]), leaf(rbm.biases[1])

    def up(self, v: Tensor) -> Tensor:
        if not self.conv:
            return torch.addmm(self.c, v, self.W)
        return self._convolve(conv2d, v, self.conv.below, self.c)

    def down(self, h: Tensor) -> Tensor:
        if not (c := self.conv):
            return torch.addmm(self.b, h, self.W.T)
        spare = [(c.below[i] - c.size[i]) % c.stride[i] for i in (0, 1)]
        return self._convolve(conv_transpose2d, h, c.above, self.b, output_padding=spare)

    def free_energy(self, v: Tensor) -> Tensor:
        linear = v.view(len(v), -1, len(self.b)).sum(1) @ self.b
        return -linear - softplus(self.up(v)).sum(1)

    def _convolve(
        self, how: Callable, x: Tensor, shape: tuple[int, ...], bias: Tensor, **options: list[int]
    ) -> Tensor:
        assert self.conv
        maps = how(
            x.view(-1, *shape).permute(0, 3, 1, 2), self.W, bias, self.conv.stride, **options
        )
        return maps.permute(0, 2, 3, 1).reshape(len(x), -1)


class DRBN:
    def __init__(self, model: models.DRBN) -> None:
        self.levels = [Level(rbm) for rbm in model.rbms]

    def start(self, v: Tensor) -> list[Tensor]:
        return [v] * (len(self.levels) + 1)

    @torch.no_grad()
    def sweep(self, x: list[Tensor]) -> list[Tensor]:
        for l, level in enumerate(self.levels):
            x[l + 1] = draw(level.up(x[l]))
        for l, level in reversed(list(enumerate(self.levels))):
            x[l] = draw(level.down(x[l + 1]))
        return x

    def update(self, v: Tensor, x: list[Tensor], sweeps: int, rate: float) -> None:
        data = [v]
        with torch.no_grad():
            for level in self.levels[:-1]:
                data.append(draw(level.up(data[-1])))
        for _ in range(sweeps):
            self.sweep(x)
        for level, positive, negative in zip(self.levels, data, x, strict=False):
            loss = level.free_energy(positive).mean() - level.free_energy(negative).mean()
            descend(loss, [level.W, level.b, level.c], rate)


def batches(x: Tensor, n: int) -> Iterator[Tensor]:
    """The first n full batches of the rows, going round as often as need be."""
    return islice(cycle(x[: len(x) // BATCH * BATCH].split(BATCH)), n)


def plain_torch(case: Case, model: models.Model, x: Tensor) -> Timed:
    assert isinstance(model, models.DBM | models.DRBN)
    machine = DBM(model) if isinstance(model, models.DBM) else DRBN(model)
    n = max(1, case.count // 5)  # with nothing to set up, it needs no long call

    def gibbs() -> None:
        chains = machine.start(draw(torch.zeros(case.size, x.shape[1])))
        for _ in range(n):
            machine.sweep(chains)

    def update() -> None:
        chains = machine.start(x[:BATCH])
        for v in batches(x, n):
            machine.update(v, chains, case.sweeps, RATE)

    calls: dict[str, Callable[[], object]] = {"gibbs": gibbs, "update": update}
    if isinstance(machine, DBM):
        pieces = x.split(512)
        calls |= {
            "ais": lambda: machine.log_partition(case.size, n),
            "features": lambda: [
                torch.cat(layer)
                for layer in zip(*(machine.mean_field(v)[1:] for v in pieces), strict=True)
            ],
            "bound": lambda: sum(machine.bound(v).sum() for v in pieces),
        }
    return calls[case.work], n
