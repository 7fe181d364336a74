"""Iterating many independent rows to their fixed points."""

from collections.abc import Callable

import torch
from torch import Tensor

Layers = dict[int, Tensor]
_ROUND = 8  # rows leave in groups, so that few different matrix shapes need a kernel


def settle(
    step: Callable[[Layers, Layers], Layers],
    given: Layers,
    state: Layers,
    steps: int,
    tolerance: float,
) -> Layers:
    """Repeat `state = step(given, state)`, dropping rows that moved by less than `tolerance`.

    A GPU runs every step on every row, since asking it which rows have settled would stall it.
    """
    first = next(iter(state.values()))
    if not first.is_cpu or tolerance <= 0:
        for _ in range(steps):
            state = step(given, state)
        return state
    rows = torch.arange(len(first))
    result = {l: torch.empty_like(x) for l, x in state.items()}
    for _ in range(steps):
        old, state = state, step(given, state)
        change = torch.stack([(state[l] - old[l]).abs_().amax(1) for l in state]).amax(0)
        moving = int((change >= tolerance).sum())
        if moving == 0:
            break
        keep = -(-moving // _ROUND) * _ROUND
        if keep < len(rows):
            order = change.argsort(descending=True, stable=True)
            stay, leave = order[:keep], order[keep:]
            for l, x in state.items():
                result[l].index_copy_(0, rows[leave], x.index_select(0, leave))
            rows = rows[stay]
            given = {l: x.index_select(0, stay) for l, x in given.items()}
            state = {l: x.index_select(0, stay) for l, x in state.items()}
    return {l: result[l].index_copy_(0, rows, x) for l, x in state.items()}
