"""Models made of separate RBMs, one on another. A middle layer has two biases: up and down."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError
from boltzbook.models.connections import Connection, Conv, Layer
from boltzbook.models.dbm import RBM, States
from boltzbook.models.model import Model, Scale

_NAMES = {"weights.0": "weights", "biases.0": "visible_biases", "biases.1": "hidden_biases"}


class Stack(Model):
    """RBMs in which the hidden layer of each is the visible layer of the next."""

    rbms: list[RBM]

    def __init__(
        self,
        layers: Sequence[Layer],
        *,
        seed: int = 0,
        scale: Scale = 0.01,
        bias: float = 0.0,
        pixel_bias: bool = False,
    ) -> None:
        if not (isinstance(bias, Real) and math.isfinite(bias)):
            raise BoltzbookError(f"bias must be a finite number, not {bias!r}")
        connections = self._begin(layers, scale, seed)
        self.connections = connections
        tensors = {}
        for l, c in enumerate(connections):
            visible = self.sizes[0] if pixel_bias and l == 0 else c.below[-1]
            tensors[f"visible_biases.{l}"] = torch.full((visible,), float(bias))
            tensors[f"hidden_biases.{l}"] = torch.full((c.above[-1],), float(bias))
        self._adopt(connections, tensors)

    def _adopt(self, connections: list[Connection], tensors: dict[str, Tensor]) -> None:
        self.connections, self.rbms = connections, []
        for l, c in enumerate(connections):
            own = tensors | {f"weights.{l}": c.weight}
            self.rbms.append(RBM.assemble([c], {k: own[f"{n}.{l}"] for k, n in _NAMES.items()}))

    def join(self, parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """One dict for each RBM, under an RBM's names, as one dict under the stack's names."""
        return {f"{_NAMES[k]}.{l}": x for l, part in enumerate(parts) for k, x in part.items()}

    def parameters(self) -> dict[str, Tensor]:
        return self.join([rbm.parameters() for rbm in self.rbms])

    def uses(self) -> dict[str, int]:
        return self.join([rbm.uses() for rbm in self.rbms])

    def encode(self, v: Any) -> States:
        """`v` and the means of every hidden layer, by one upward pass with no sampling."""
        x = [self.rbms[0].rows(v)]
        for rbm in self.rbms:
            x.append(rbm.hidden(x[-1]))
        return x


class DBN(Stack):
    """A deep belief network: the top RBM holds the chain, and the rest only pass samples down."""

    kind: ClassVar[str] = "dbn"


class DRBN(Stack):
    """A deep restricted Boltzmann network (Hu et al., section 3.1): its chain runs up and down.

    `DRBN([784, 500, 1000])`, or `DRBN([(28, 28), Conv(64, 12, 2), Conv(128, 5, 2), 512])`.
    With convolutions, units start mostly off and upper weights larger, or training blurs.
    """

    kind: ClassVar[str] = "drbn"

    def __init__(self, layers: Sequence[Layer], **options: Any) -> None:
        if isinstance(layers, Sequence) and any(isinstance(x, Conv | str) for x in layers):
            options = {"scale": (0.01, 0.03), "bias": -2.0} | options
        super().__init__(layers, **options)


class DAE(Stack):
    """A denoising autoencoder with tied weights, or a stack of them (Cho et al., section 4).

    Each level has an RBM's parameters: `hidden` is its encoder and `visible` its decoder.
    """

    kind: ClassVar[str] = "dae"

    def __init__(self, layers: Sequence[Layer], **options: Any) -> None:
        options.setdefault("scale", "fan")
        super().__init__(layers, **options)
