"""Rough times on one core, for `--dry-run` and for a cluster's time limits.

The two constants are fitted to the update times in docs/performance.md.
"""

import re
from collections.abc import Sequence
from typing import Any

from boltzbook.experiments.grid import attempts

MULTIPLICATION = 8e-12  # seconds, with its share of the draws and other work on each unit
CALL = 6e-5  # seconds for each product, however small
SIDES = {"mnist": 28, "mnist5k": 28, "caltech101": 28, "horses": 32}
ROWS = {"mnist": 60_000, "mnist5k": 4_000, "caltech101": 4_100, "horses": 328}

Hidden = Sequence[int | str]


def passes(dataset: str, hidden: Hidden, rows: float, count: float = 1) -> float:
    """Seconds to send `rows` through every connection, in one direction, `count` times."""
    side, channels, multiplications = SIDES[dataset], 1, 0
    for layer in hidden:
        if isinstance(layer, int):
            filters, size, stride = layer, side, 1
        elif match := re.fullmatch(r"(\d+)f(\d+)s(\d+)", layer):
            filters, size, stride = map(int, match.groups())
        else:
            raise ValueError(f"a layer is a number of units or text like 64f12s2, not {layer!r}")
        side = (side - size) // stride + 1
        multiplications += side**2 * size**2 * channels * filters
        channels = filters
    return count * (rows * multiplications * MULTIPLICATION + len(hidden) * CALL)


def training(dataset: str, hidden: Hidden, settings: dict[str, Any], sweeps: int = 0) -> float:
    """Seconds for `fit` with these settings, and about `sweeps` of mean field in each update."""
    batch, sampler = settings["batch_size"], settings.get("sampler", {})
    chains = sampler.get("chains", batch)
    copies = {"cast": 2, "pt": sampler.get("temperatures", 21)}.get(sampler.get("name"), 1)
    update = passes(dataset, hidden, chains * copies, 2 * sampler.get("steps", 1))
    update += passes(dataset, hidden, batch, 4 + sweeps)
    return settings["updates"] * update


def ais(dataset: str, hidden: Hidden, settings: dict[str, Any]) -> float:
    """Seconds for both passes of AIS, and for mixing the reverse one's chains.

    Each attempt is taken to be needed half as often as the one before.
    """
    steps = sum((one["steps"] or 20_000) / 2**n for n, one in enumerate(attempts(settings)))
    return passes(dataset, hidden, settings["chains"], 6 * steps)
