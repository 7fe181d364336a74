"""The deep Boltzmann machine, and the RBM as its shallowest case."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from boltzbook.data.rows import as_array, flatten
from boltzbook.errors import BoltzbookError
from boltzbook.kernels import as_float
from boltzbook.models.connections import Connection, Dense, Layer
from boltzbook.models.model import Model, Scale

#: One (N, n_l) tensor for each layer, the visible one first: bool states or floating-point means.
States = list[Tensor]
#: The same, or a dict of just the layers that are needed.
Known = Sequence[Tensor] | dict[int, Tensor]


class DBM(Model):
    """Layers x_0 = v, x_1, ..., x_L of binary units, each joined to the next.

    `DBM([784, 500, 1000])`, or with convolutions `DBM([(32, 32), Conv(500, 18, 14), 100])`.
    Feature maps have one bias for each channel, and so has an image under a convolution unless
    `pixel_bias` is set. With `unit_bias`, every unit of every layer has its own.
    """

    kind: ClassVar[str] = "dbm"
    biases: list[Tensor]

    def __init__(
        self,
        layers: Sequence[Layer],
        *,
        seed: int = 0,
        scale: Scale = 0.01,
        pixel_bias: bool = False,
        unit_bias: bool = False,
    ) -> None:
        self.connections = self._begin(layers, scale, seed)
        visible = self.sizes[0] if pixel_bias else self.connections[0].below[-1]
        shared = [visible, *(c.above[-1] for c in self.connections)]
        self.biases = [torch.zeros(n) for n in (self.sizes if unit_bias else shared)]

    @classmethod
    def from_arrays(cls, weights: Sequence[Any], biases: Sequence[Any]) -> Self:
        """A dense model with copies of these: weights[l] is (n_l, n_l+1), biases[l] is (n_l,)."""
        W, b = [_tensor(w) for w in weights], [_tensor(x) for x in biases]
        wanted = [(*b[l].shape, *b[l + 1].shape) for l in range(len(b) - 1)]
        if not W or [tuple(w.shape) for w in W] != wanted or any(x.ndim != 1 for x in b):
            raise BoltzbookError(
                f"weights of shapes {[tuple(w.shape) for w in W]} do not join biases of shapes "
                f"{[tuple(x.shape) for x in b]}: weights[l] is (n_l, n_l+1), biases[l] is (n_l,)"
            )
        if not all(p.isfinite().all() for p in W + b):
            raise BoltzbookError("the weights or biases hold NaN or infinity")
        model = cls.assemble([Dense(w) for w in W], _named(W, b))
        model.history = [{"stage": "from_arrays"}]
        return model

    def parameters(self) -> dict[str, Tensor]:
        return _named(self.weights, self.biases)

    def uses(self) -> dict[str, int]:
        units = [n // len(b) for n, b in zip(self.sizes, self.biases, strict=True)]
        return _named([c.positions for c in self.connections], units)

    def _adopt(self, connections: list[Connection], tensors: dict[str, Tensor]) -> None:
        self.connections = connections
        self.biases = [tensors[f"biases.{l}"] for l in range(len(connections) + 1)]

    @property
    def even(self) -> range:
        """The visible layer and hidden layers 2, 4, ...: independent given the odd ones."""
        return range(0, self.depth + 1, 2)

    @property
    def odd(self) -> range:
        """Hidden layers 1, 3, ...: independent given the even ones."""
        return range(1, self.depth + 1, 2)

    def bias(self, l: int) -> Tensor:
        """The bias of each unit in layer l, (n_l,), even where a channel shares one."""
        return self.biases[l].repeat(self.sizes[l] // len(self.biases[l]))

    def set_visible_log_odds(self, log_odds: Tensor) -> None:
        """Set the visible biases so that, but for the weights, pixels have these log-odds."""
        self.biases[0].copy_(log_odds)

    def rows(self, x: Any, l: int = 0) -> Tensor:
        """Any array of rows or images as an (N, n_l) tensor. Its values are not looked at."""
        if isinstance(x, Tensor) and x.shape[1:] == (self.sizes[l],):
            return x.to(self.device)
        what = f"units in hidden layer {l}" if l else "visible units"
        array = flatten(x, self.sizes[l], what).astype(np.float64, order="C")
        return torch.from_numpy(array).to(self.device, self.dtype)

    def input(self, x: Known, l: int) -> Tensor:
        """What layer l receives from its neighbours: a_l = b_l + x_(l-1) W_l + x_(l+1) W_(l+1)'."""
        if l == 0:
            return self.connections[0].down(x[1], self.biases[0])
        a = self.connections[l - 1].up(x[l - 1], self.biases[l])
        return a if l == self.depth else a.add_(self.connections[l].down(x[l + 1]))

    def conditional(self, x: Known, l: int) -> Tensor:
        """p(x_l = 1 | its neighbours), (N, n_l). Cho et al., Eq. 5; Hu et al., Eqs. 12 to 14."""
        return self.input(x, l).sigmoid_()

    def energy(self, x: Known) -> Tensor:
        """E(x), (N,), for states or means of every layer. Cho et al., Eq. 1; Hu et al., Eq. 11."""
        return self.energy_given(x, {l: self.input(x, l) for l in self.odd})

    def energy_given(self, x: Known, inputs: Known) -> Tensor:
        """E(x) from the odd layers' inputs, which hold every weight exactly once."""
        coupled = sum((as_float(x[l], self.dtype) * inputs[l]).sum(1) for l in self.odd)
        return -self.bias_term(x, self.even) - coupled

    def free_energy(self, v: Any, *even: Any) -> Tensor:
        """F(v, h2, h4, ...) = -log sum exp(-E) over the odd layers, (N,). Hu et al., Eq. 7."""
        if len(even) != self.depth // 2:
            raise BoltzbookError(
                f"the free energy of {self} needs the states of layers {list(self.even)}; "
                "to score images alone, use log_likelihood"
            )
        layers = zip(self.even, (v, *even), strict=True)
        return -self.log_marginal({l: self.rows(x, l) for l, x in layers})

    def log_marginal(self, x: dict[int, Tensor]) -> Tensor:
        """log p*(x), (N,), for x = all the even layers or all the odd; the rest are summed out."""
        rest = self.odd if 0 in x else self.even
        return self.bias_term(x, list(x)) + sum(softplus(self.input(x, l)).sum(1) for l in rest)

    def bias_term(self, x: Known, layers: Sequence[int]) -> Tensor:
        """The sum of b_l . x_l over these layers, (N,)."""
        return torch.stack([as_float(x[l], self.dtype) @ self.bias(l) for l in layers]).sum(0)


class RBM(DBM):
    """A DBM with one hidden layer: `RBM(784, 500)`, or `RBM((28, 28), Conv(64, 12, 2))`."""

    kind: ClassVar[str] = "rbm"

    def __init__(self, visible: Layer, hidden: Layer, **options: Any) -> None:
        super().__init__([visible, hidden], **options)

    def _adopt(self, connections: list[Connection], tensors: dict[str, Tensor]) -> None:
        if len(connections) != 1:
            raise BoltzbookError("an RBM has one hidden layer; for more, use a DBM")
        super()._adopt(connections, tensors)

    def hidden(self, v: Any) -> Tensor:
        """p(h = 1 | v). Hu et al., Eq. 4."""
        return self.conditional({0: self.rows(v)}, 1)

    def visible(self, h: Any) -> Tensor:
        """p(v = 1 | h). Hu et al., Eq. 5."""
        return self.conditional({1: self.rows(h, 1)}, 0)


def _named(weights: Sequence[Any], biases: Sequence[Any]) -> dict[str, Any]:
    named = {f"weights.{l}": w for l, w in enumerate(weights)}
    return named | {f"biases.{l}": b for l, b in enumerate(biases)}


def _tensor(array: Any) -> Tensor:
    if isinstance(array, Tensor):
        return array.detach().to(torch.float32, copy=True).contiguous()
    return torch.from_numpy(np.array(as_array(array), dtype=np.float32, order="C"))
