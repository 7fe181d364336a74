"""How far apart AIS's two directions end on several paths, and the CPU time that each takes.

    python benchmarks/ais_paths.py

The gap is that between the mean log Z of single reverse chains and of single forward ones. It is
zero only on a perfect path, and is far less noisy than the gap between the two final estimates.
"""

import statistics
import time
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from torch import Tensor

import boltzbook as bb
from boltzbook.evaluation.ais import anneal, base_biases, mixed_chains, schedule
from boltzbook.models import DBM, States
from boltzbook.sampling import gibbs

CHAINS, STEPS, SEEDS = 64, 2000, range(3)
STRETCHES, PILOT_STEPS = 20, 400  # of the run that measures variance

#: Carries chains along a piece of a path, forward or in reverse. Gives log weights and states.
Leg = Callable[[States, bool], tuple[Tensor, States]]


def traverse(legs: list[Leg], x: States, forward: bool) -> Tensor:
    """Each leg's log weights, (legs, chains), in the order of the path."""
    order, weights = 1 if forward else -1, []
    for leg in legs[::order]:
        log_w, x = leg(x, forward)
        weights.append(log_w)
    return torch.stack(weights[::order])


def straight(model: DBM, base: States, betas: list[float], rng: bb.Rng) -> Leg:
    return lambda x, forward: anneal(model, base, x, betas if forward else betas[::-1], rng)


def between(first: DBM, second: DBM, steps: int, rng: bb.Rng) -> Leg:
    """The straight line from one model's parameters to another's."""

    def at(t: float) -> DBM:
        ends = first.parameters(), second.parameters()
        return DBM.assemble(
            first.connections, {k: p.lerp(ends[1][k], t) for k, p in ends[0].items()}
        )

    def leg(x: States, forward: bool) -> tuple[Tensor, States]:
        log_w = torch.zeros(CHAINS, dtype=torch.float64)
        places = np.linspace(0, 1, steps + 1).tolist()[:: 1 if forward else -1]
        for old, new in pairwise(map(at, places)):
            odd = {l: x[l] for l in new.odd}
            log_w += new.log_marginal(odd) - old.log_marginal(odd)
            x = gibbs(new, x, rng).states
        return log_w, x

    return leg


def both_ways(legs: list[Leg], base: States, mixed: States, rng: bb.Rng) -> Tensor:
    """Log weights, (2, legs, chains), of the forward and the reverse pass."""
    x = [rng.bernoulli(b.sigmoid().expand(CHAINS, -1)) for b in base]
    return torch.stack([traverse(legs, x, True), traverse(legs, mixed, False)])


def by_variance(model: DBM, base: States, mixed: States, rng: bb.Rng) -> list[float]:
    """Betas that give each stretch of a pilot run steps in proportion to its weights' deviation."""
    pilot, n = schedule(PILOT_STEPS, "late"), PILOT_STEPS // STRETCHES
    legs = [straight(model, base, pilot[k : k + n + 1], rng) for k in range(0, PILOT_STEPS, n)]
    need = np.cumsum([0, *both_ways(legs, base, mixed, rng).var(2).sum(0).sqrt().tolist()])
    return np.interp(np.linspace(0, need[-1], STEPS + 1), need, pilot[::n]).tolist()


def gap(path: str, models: list[DBM], data: Tensor, mixed: States, rng: bb.Rng) -> float:
    model, betas = models[-1], schedule(STEPS, "even" if path == "even" else "late")
    if path == "base fitted to the model":
        data = torch.cat([gibbs(model, mixed, rng, 50).states[0] for _ in range(4)])
    base = base_biases(models[0] if path == "through checkpoints" else model, data)
    if path == "spaced by variance":
        betas = by_variance(model, base, mixed, rng)
    legs = [straight(model, base, betas, rng)]
    if path == "through checkpoints":  # with steps in proportion to how far the weights move
        weights = [0, *(m.weights[0] for m in models)]
        shares = torch.stack([(b - a).norm() for a, b in pairwise(weights)])
        steps = (STEPS * shares / shares.sum()).ceil().int().tolist()
        legs = [straight(models[0], base, schedule(steps[0], "even"), rng)]
        legs += [
            between(*pair, n, rng) for pair, n in zip(pairwise(models), steps[1:], strict=True)
        ]
    return -float(both_ways(legs, base, mixed, rng).sum(1).mean(1).sum())


def checkpoints(data: Tensor) -> list[DBM]:
    """An RBM at each point of its learning curve."""
    seen: list[DBM] = []
    bb.fit(bb.RBM(784, 200), data, updates=2000, monitor=lambda m: seen.append(m.copy()) or {})
    return seen


def main() -> None:
    torch.set_num_threads(1)
    digits, shapes = bb.load_dataset("mnist5k").train, bb.load_dataset("caltech101").train
    subjects = {
        "mnist-rbm": ([bb.pretrained("mnist-rbm")], digits),
        "mnist-dbm": ([bb.pretrained("mnist-dbm")], digits),
        "caltech101-dbm": ([bb.pretrained("caltech101-dbm")], shapes),
        "a new 784x200 RBM": (checkpoints(digits), digits),
    }
    paths = [
        "even",
        "late",
        "spaced by variance",
        "base fitted to the model",
        "through checkpoints",
    ]
    table = pd.DataFrame("–", paths, list(subjects))
    for name, (models, data) in subjects.items():
        starts = [mixed_chains(models[-1], data, CHAINS, STEPS, bb.Rng(seed)) for seed in SEEDS]
        for path in paths if len(models) > 1 else paths[:-1]:
            began = time.process_time()
            gaps = [gap(path, models, data, starts[s], bb.Rng(s, stream=(1,))) for s in SEEDS]
            seconds = (time.process_time() - began) / len(SEEDS)
            table.loc[path, name] = f"{statistics.fmean(gaps):.1f} in {seconds:.1f} s"
    print(table.to_markdown())


if __name__ == "__main__":
    main()
