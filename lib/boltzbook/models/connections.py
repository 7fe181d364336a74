"""A connection joins two layers: it maps up, maps down and gives its gradient statistics.

Layers are always flat, (N, n). One that is an image or a stack of feature maps is laid out as
(height, width, channels), as NumPy and Pillow lay out images.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Integral
from typing import Any

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError
from boltzbook.kernels import cut_patches, paste_patches, patch_index, product

Shape = tuple[int, ...]
MAX_UNITS = 1 << 22  # in a layer
MAX_WEIGHTS = 1 << 30  # in a connection, counting a filter once for each pixel that it reads


@dataclass(frozen=True)
class Conv:
    """A convolutional layer in a model's list of layers: `Conv(64, 12, stride=2)`."""

    filters: int
    size: int | tuple[int, int]
    stride: int | tuple[int, int] = 1

    @classmethod
    def parse(cls, text: str) -> "Conv":
        """The layer written as in a profile: "64f12s2" is 64 filters of 12x12 at stride 2."""
        if not (match := re.fullmatch(r"(\d+)f(\d+)s(\d+)", text)):
            raise BoltzbookError(f"a layer is a number of units or text like 64f12s2, not {text!r}")
        return cls(*map(int, match.groups()))


Layer = int | Sequence[int] | Conv | str


@dataclass(frozen=True, eq=False)
class Dense:
    """Every unit below joined to every unit above; `weight` is (below, above)."""

    weight: Tensor

    @property
    def below(self) -> Shape:
        return (self.weight.shape[0],)

    @property
    def above(self) -> Shape:
        return (self.weight.shape[1],)

    @property
    def positions(self) -> int:
        """How many times each weight is used."""
        return 1

    def up(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        """The input that `x` sends to the layer above: x W + bias."""
        return product(x, self.weight, bias)

    def down(self, y: Tensor, bias: Tensor | None = None) -> Tensor:
        """The input that `y` sends to the layer below: y W' + bias."""
        return product(y, self.weight.T, bias)

    def statistics(self, x: Tensor, y: Tensor) -> Tensor:
        """The derivative of sum(up(x) * y) by the weights: x' y."""
        return product(x.T, y)


@dataclass(frozen=True, eq=False)
class Convolution:
    """One dense connection, repeated over every patch of an image (Hu et al., Eq. 18).

    `weight` is (patch height * patch width * channels, filters). There is no padding; pixels that
    the last stride does not reach get no input from above.
    """

    weight: Tensor
    below: Shape  # (height, width, channels)
    size: tuple[int, int]
    stride: tuple[int, int]

    @property
    def above(self) -> Shape:
        steps = ((self.below[i] - self.size[i]) // self.stride[i] + 1 for i in (0, 1))
        return (*steps, self.weight.shape[1])

    @property
    def positions(self) -> int:
        return self.above[0] * self.above[1]

    @property
    def filters(self) -> Tensor:
        """The weights as torch's conv2d wants them: (filters, channels, height, width)."""
        return self.weight.view(*self.size, self.below[2], -1).permute(3, 2, 0, 1)

    def up(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        """The convolution of `x` with the filters (Hu et al., Eq. 19)."""
        return add_bias(product(self._patches(x), self.weight).view(len(x), -1), bias)

    def down(self, y: Tensor, bias: Tensor | None = None) -> Tensor:
        """The transposed convolution (Hu et al., Eq. 20)."""
        height, width, channels = self.below
        patches = product(y.reshape(-1, self.weight.shape[1]), self.weight.T)
        return add_bias(paste_patches(patches, self._index, channels, height * width), bias)

    def statistics(self, x: Tensor, y: Tensor) -> Tensor:
        """The derivative of sum(up(x) * y) by the weights: x' y, summed over positions."""
        return product(self._patches(x).T, y.reshape(-1, self.weight.shape[1]))

    def _patches(self, x: Tensor) -> Tensor:
        return cut_patches(x, self._index, self.below[2])

    @property
    def _index(self) -> Tensor:
        return _index(self.below, self.size, self.stride, self.weight.device)


Connection = Dense | Convolution


@lru_cache(maxsize=32)
def _index(below: Shape, size: Any, stride: Any, device: torch.device) -> Tensor:
    return patch_index(below, size, stride).to(device)


def add_bias(a: Tensor, bias: Tensor | None) -> Tensor:
    """Add to (N, n) inputs, in place, a bias for each unit or for each channel."""
    if bias is not None:
        a.view(-1, len(bias)).add_(bias)
    return a


def connect(layers: Sequence[Layer]) -> list[Connection]:
    """The connections between a list of layers, with weights that have a shape but no storage."""
    if isinstance(layers, str | Integral) or len(layers) < 2:
        raise BoltzbookError(f"give a visible layer and one or more hidden ones, not {layers!r}")
    below = _whole(layers[0], "the visible layer")
    connections: list[Connection] = []
    for layer in layers[1:]:
        layer = Conv.parse(layer) if isinstance(layer, str) else layer
        connection: Connection
        if isinstance(layer, Conv):
            connection = _convolution(below, layer)
        else:
            connection = Dense(_blank(math.prod(below), math.prod(_whole(layer, "a layer"))))
        _check_size(len(connection.weight) * connection.positions, MAX_WEIGHTS, "patch entries")
        below = _whole(connection.above, "a layer")
        connections.append(connection)
    return connections


def describe(connections: Sequence[Connection]) -> list[Any]:
    """The layers as plain lists and dicts; `Conv(**entry)` rebuilds a convolutional one."""
    hidden = [
        {"filters": c.above[-1], "size": list(c.size), "stride": list(c.stride)}
        if isinstance(c, Convolution)
        else c.above[0]
        for c in connections
    ]
    return [list(connections[0].below), *hidden]


def with_weight(connection: Connection, weight: Tensor) -> Connection:
    """The same wiring with other weights."""
    return replace(connection, weight=weight)


def _convolution(below: Shape, layer: Conv) -> Convolution:
    if len(below) not in (2, 3):
        raise BoltzbookError(
            f"a convolutional layer needs an image under it, not {math.prod(below)} plain units: "
            "give the visible layer as a shape, such as (28, 28), and put dense layers last"
        )
    below = (*below, 1)[:3]
    size, stride = _pair(layer.size, "a filter's size"), _pair(layer.stride, "a stride")
    if size[0] > below[0] or size[1] > below[1]:
        raise BoltzbookError(
            f"{size[0]}x{size[1]} filters do not fit in a layer of {below[0]}x{below[1]}"
        )
    filters = math.prod(_whole(layer.filters, "the number of filters"))
    return Convolution(_blank(size[0] * size[1] * below[2], filters), below, size, stride)


def _blank(rows: int, columns: int) -> Tensor:
    _check_size(rows * columns, MAX_WEIGHTS, "weights in a connection")
    return torch.zeros(()).expand(rows, columns)


def _pair(value: Any, what: str) -> tuple[int, int]:
    numbers = _whole(value, what)
    if len(numbers) > 2:
        raise BoltzbookError(f"{what} is one number or two, not {value!r}")
    return numbers[0], numbers[-1]


def _whole(value: Any, what: str) -> Shape:
    numbers = tuple(value) if isinstance(value, Sequence) else (value,)
    if not numbers or not all(isinstance(n, Integral) and int(n) > 0 for n in numbers):
        raise BoltzbookError(f"{what} must be given in positive whole numbers, not {value!r}")
    _check_size(math.prod(map(int, numbers)), MAX_UNITS, "units in a layer")
    return tuple(map(int, numbers))


def _check_size(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise BoltzbookError(f"{count:,} {what} are more than the limit of {limit:,}")
