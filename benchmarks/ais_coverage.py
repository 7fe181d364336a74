"""How often AIS's interval holds the exact log Z of small RBMs that have several deep modes.

    python benchmarks/ais_coverage.py

The models are chosen to be hard, and AIS is kept short. What matters most is the last column: an
estimate that is wrong should not be called settled.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

import boltzbook as bb
from boltzbook.sampling import Sampler

CHAINS, STEPS = 64, 600
WRONG = 0.5  # nats outside the interval

Subject = tuple[bb.RBM, Tensor]


def planted(seed: int, pixels: int = 100) -> Subject:
    """Two to six random patterns of unequal depth, and data that show each equally often."""
    rng = np.random.default_rng(seed)
    modes = rng.integers(2, 7)
    W = (2 * (rng.random((modes, pixels)) < 0.5) - 1) * rng.uniform(1, 4, modes)[:, None]
    level = pixels * np.log(2) - np.logaddexp(0, W).sum(1)  # each mode as heavy as all of noise
    model = bb.RBM.from_arrays([W.T], [np.zeros(pixels), level + rng.normal(12, 4, modes)])
    on = 1 / (1 + np.exp(-W[rng.integers(modes, size=400)]))
    return model, torch.from_numpy(rng.random(on.shape) < on)


def hasty(data: Tensor, sampler: Sampler, seed: int) -> Subject:
    """Trained at ten times the default rate, with no weight decay."""
    options = {"updates": 300, "batch_size": 32, "rate": 0.03, "weight_decay": 0, "seed": seed}
    model = bb.RBM(784, 12, seed=seed)
    return bb.fit(model, data, sampler=sampler, progress=False, **options), data


def trials(build: Callable[[int], Subject], seeds: range) -> Iterator[dict[str, bool]]:
    for seed in seeds:
        model, data = build(seed)
        exact = bb.log_partition(model, "exact").value
        z = bb.log_partition(model, "ais", chains=CHAINS, steps=STEPS, data=data, seed=seed)
        wrong = not z.low - WRONG <= exact <= z.high + WRONG
        yield {
            "models": True,
            "covered": z.low <= exact <= z.high,
            "mended by the search": z.missed > 0,
            "settled": z.settled,
            "settled, yet wrong": z.settled and wrong,
        }


def main() -> None:
    torch.set_num_threads(1)
    digits, shapes = bb.load_dataset("mnist5k").train, bb.load_dataset("caltech101").train
    families = {
        "planted modes": (planted, range(100, 300)),
        "digits, PCD": (partial(hasty, digits, bb.PCD(1, 32)), range(100, 125)),
        "silhouettes, PCD": (partial(hasty, shapes, bb.PCD(1, 32)), range(100, 125)),
        "silhouettes, CD": (partial(hasty, shapes, bb.CD(1)), range(100, 125)),
    }
    counts = {name: pd.DataFrame(trials(*family)).sum() for name, family in families.items()}
    print(pd.DataFrame(counts).T.to_markdown())


if __name__ == "__main__":
    main()
