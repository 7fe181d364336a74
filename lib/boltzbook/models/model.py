"""What every model has: connections, named parameters, an image shape and a history."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar, Literal, Self

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError
from boltzbook.kernels import Rng
from boltzbook.models.connections import (
    Connection,
    Convolution,
    Layer,
    Shape,
    connect,
    with_weight,
)

#: The standard deviation of the first weights: one for all connections, one for each, or "fan"
#: for 1 / sqrt(inputs + outputs).
Scale = float | Sequence[float] | Literal["fan"]


class Model(ABC):
    """An arrangement of connections. Its parameters are plain tensors, changed in place."""

    kind: ClassVar[str]
    connections: list[Connection]
    shape: Shape | None  # of the images that it models, if they are known to be images
    history: list[dict[str, Any]]  # one record for each time that it was trained

    @abstractmethod
    def parameters(self) -> dict[str, Tensor]:
        """Every parameter, under its name in a checkpoint."""

    @abstractmethod
    def uses(self) -> dict[str, int]:
        """How many places share each parameter: more than one only in convolutions."""

    @abstractmethod
    def _adopt(self, connections: list[Connection], tensors: dict[str, Tensor]) -> None:
        """Take these connections, and the biases among `tensors`, as the model's own."""

    @classmethod
    def assemble(cls, connections: Sequence[Connection], tensors: dict[str, Tensor]) -> Self:
        """A model with this wiring that shares these named parameters, and has no history."""
        model = cls.__new__(cls)
        model.shape, model.history = None, []
        wired = [with_weight(c, tensors[f"weights.{l}"]) for l, c in enumerate(connections)]
        model._adopt(wired, tensors)
        return model

    def to(self, target: torch.device | torch.dtype | str) -> Self:
        """A copy on another device, or with another dtype."""
        tensors = {n: p.detach().to(target, copy=True) for n, p in self.parameters().items()}
        model = self.assemble(self.connections, tensors)
        model.shape, model.history = self.shape, copy.deepcopy(self.history)
        return model

    def copy(self) -> Self:
        """An independent copy."""
        return self.to(self.device)

    @property
    def weights(self) -> list[Tensor]:
        return [connection.weight for connection in self.connections]

    @property
    def sizes(self) -> list[int]:
        """The number of units in each layer, the visible one first."""
        shapes = [self.connections[0].below, *(c.above for c in self.connections)]
        return [math.prod(shape) for shape in shapes]

    @property
    def depth(self) -> int:
        """The number of hidden layers."""
        return len(self.connections)

    @property
    def convolutional(self) -> bool:
        return any(isinstance(c, Convolution) for c in self.connections)

    @property
    def device(self) -> torch.device:
        return self.connections[0].weight.device

    @property
    def dtype(self) -> torch.dtype:
        return self.connections[0].weight.dtype

    def __repr__(self) -> str:
        hidden = ["x".join(map(str, c.above)) for c in self.connections]
        return f"{type(self).__name__}({'-'.join([str(self.sizes[0]), *hidden])})"

    def _begin(self, layers: Sequence[Layer], scale: Scale, seed: int) -> list[Connection]:
        """Start a new model's record, and draw its connections."""
        connections, rng = connect(layers), Rng(seed, stream=(0,))
        image = isinstance(layers[0], list | tuple) and len(layers[0]) > 1
        self.shape = tuple(map(int, layers[0])) if image else None  # type: ignore[arg-type]
        self.history = []
        for l, connection in enumerate(connections):
            shape = connection.weight.shape
            weight = _deviation(scale, l, shape) * rng.normal(*shape)
            connections[l] = with_weight(connection, weight)
        return connections


def _deviation(scale: Scale, l: int, shape: Shape) -> float:
    """The standard deviation of connection l's first weights. A short list's last value repeats."""
    if isinstance(scale, str) and scale == "fan":
        return sum(shape) ** -0.5
    values: list[Any] = list(scale) if isinstance(scale, Sequence) else [scale]
    if not values or not all(isinstance(x, Real) and 0 <= float(x) < math.inf for x in values):
        raise BoltzbookError(
            f'scale must be a number from 0 up, one for each connection, or "fan", not {scale!r}'
        )
    return float(values[min(l, len(values) - 1)])
