"""Repeating a step on a GPU as one CUDA graph.

A sweep or an update is dozens to hundreds of kernels, most of which take less time to run than
Python takes to launch them. A graph records the launches once, and replays them all with one call.
"""

from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

import torch
from torch import Tensor

from boltzbook.kernels.random import Rng

_PLAIN_CALLS = 2  # the first sets up the step's state, and the second loads its other kernels
_BLOCK = 20  # small steps in one graph
_FEW = 10 * _BLOCK  # steps that do not repay a recording
_one_at_a_time = Lock()  # torch records only one graph at a time in a process


class Replay:
    """Stands in for `step`, on CUDA. Its arguments are tensors of fixed shapes, or floats.

    The step must never look at a value or count on the host, and draws from `rng` alone. It may
    change any tensor in place, but may replace only those in `state`.
    """

    def __init__(self, step: Callable[..., None], state: dict[Any, Tensor], rng: Rng) -> None:
        self.step, self.state, self.rng = step, state, rng
        self.graph, self.calls = torch.cuda.CUDAGraph(), 0
        self.inputs: list[Tensor] = []

    def __call__(self, *arguments: Tensor | float) -> None:
        if not self.calls:
            self.inputs = [torch.as_tensor(x, device=self.rng.device).clone() for x in arguments]
        for place, x in zip(self.inputs, arguments, strict=True):
            place.copy_(x) if isinstance(x, Tensor) else place.fill_(x)
        with torch.cuda.device(self.rng.device):
            if self.calls == _PLAIN_CALLS:
                self._record()
            self.step(*self.inputs) if self.calls < _PLAIN_CALLS else self.graph.replay()
        self.calls += 1

    def _record(self) -> None:
        """A graph reads fixed addresses, so each new state is copied back to where the old was."""
        homes = {key: x.clone() for key, x in self.state.items()}
        self.state.update(homes)
        with _one_at_a_time, torch.cuda.stream(torch.cuda.Stream()):
            self.graph.register_generator_state(self.rng.on_device)
            self.graph.capture_begin(capture_error_mode="relaxed")  # other threads carry on
            try:
                self.step(*self.inputs)
                for key, home in homes.items():
                    home.copy_(self.state[key])
            finally:
                self.graph.capture_end()
        self.state.update(homes)


def for_each(
    step: Callable[..., None],
    rows: Sequence[tuple[float, ...]],
    state: dict[Any, Tensor],
    rng: Rng,
    dtype: torch.dtype = torch.float32,
) -> None:
    """Call `step(*row)` for each row, by `Replay` where that pays. Floats then come as tensors."""

    def each(some: Any) -> None:
        for row in some:
            step(*row)

    if rng.device.type != "cuda" or len(rows) < _FEW or torch.cuda.is_current_stream_capturing():
        return each(rows)
    replay = Replay(each, state, rng)
    *blocks, rest = torch.tensor(rows, dtype=dtype, device=rng.device).split(_BLOCK)
    for block in blocks:
        replay(block)
    each(rest)
