"""Boltzbook, through its public functions: checking input and starting up are in every time."""

from torch import Tensor

import boltzbook as bb
from benchmarks.cases import BATCH, RATE, Case, Timed
from benchmarks.weights import PLAIN
from boltzbook.models import Model


def boltzbook(case: Case, model: Model, x: Tensor) -> Timed:
    n = case.count
    training = PLAIN | {"rate": RATE, "batch_size": BATCH, "sampler": bb.PCD(case.sweeps, BATCH)}
    calls = {
        "gibbs": lambda: bb.sample(model, case.size, steps=n),
        "ais": lambda: bb.log_partition(
            model, "ais", chains=case.size, steps=n, data=x[:BATCH], reverse=False
        ),
        "update": lambda: bb.fit(model.copy(), x, updates=n, progress=False, **training),
        "features": lambda: bb.features(model, x),
        "bound": lambda: bb.log_likelihood(model, x, log_z=1.0),
    }
    return calls[case.work], n
