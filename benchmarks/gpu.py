"""Time Boltzbook beside plain torch on a CUDA device: `python -m benchmarks.gpu`."""

import time
from dataclasses import replace

import pandas as pd
import torch

import boltzbook as bb
from benchmarks.cases import Case
from benchmarks.ours import boltzbook
from benchmarks.plain import plain_torch
from benchmarks.timing import race
from benchmarks.weights import RECIPES

CASES = [
    Case("RBM, Gibbs sweep", "gibbs", "rbm", count=5000),
    Case("RBM, Gibbs sweep, 512 chains", "gibbs", "rbm", size=512, count=5000),
    Case("RBM, AIS temperature", "ais", "rbm", count=5000),
    Case("RBM, PCD-1 update", "update", "rbm", sweeps=1, count=2000),
    Case("RBM, PCD-5 update", "update", "rbm", count=1000),
    Case("DBM update", "update", "L2", count=500),
    Case("Dense DRBN update", "update", "drbn", count=500),
    Case("Convolutional DRBN update", "update", "conv", count=250),
]


def clock() -> float:
    torch.cuda.synchronize()
    return time.perf_counter()


def main() -> None:
    """A GPU's products take the same time for any weights and images, so these are random."""
    x, rows = (bb.Rng(0, "cuda").uniform(4000, 784) < 0.13).float(), []
    for case in CASES:
        recipe = RECIPES[case.model]
        model = recipe.kind(recipe.layers).to("cuda")
        ms = race({"Boltzbook": boltzbook(case, model, x)}, 3, clock)
        with torch.device("cuda"):
            shorter = replace(case, count=case.count // 2)
            ms |= race({"plain torch": plain_torch(shorter, model, x)}, 3, clock)
        rows.append({"work": case.title, **ms, "x plain": ms["plain torch"] / ms["Boltzbook"]})
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}; milliseconds\n")
    print(pd.DataFrame(rows).to_markdown(index=False, floatfmt=".3g"))


if __name__ == "__main__":
    main()
