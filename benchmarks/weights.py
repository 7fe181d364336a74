"""The models that are timed, trained briefly from a fixed seed and kept under runs/benchmarks."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from torch import Tensor

import boltzbook as bb
from boltzbook.models import DBM, DRBN, Model

FOLDER = Path(__file__).resolve().parents[1] / "runs" / "benchmarks" / "weights"
_CONV = ["64f12s2", "128f5s2", 512]
#: Persistent contrastive divergence as the peers do it: no centring, momentum or decay.
PLAIN: dict[str, Any] = {"optimiser": "sgd", "gradient": "plain", "weight_decay": 0}


@dataclass(frozen=True)
class Recipe:
    kind: type[DBM] | type[DRBN]
    layers: list[Any]
    data: str
    updates: int


RECIPES = {
    "rbm": Recipe(DBM, [784, 500], "mnist5k", 3000),
    "L2": Recipe(DBM, [784, 500, 1000], "mnist5k", 1500),
    "drbn": Recipe(DRBN, [784, 500, 500, 1000], "mnist5k", 2000),
    "conv": Recipe(DRBN, [(28, 28), *_CONV], "mnist5k", 1000),
    "L2s": Recipe(DBM, [784, 400, 100], "mnist5k", 1000),
    "L4": Recipe(DBM, [784, 500, 500, 500, 1000], "mnist5k", 300),
    "caltech-rbm": Recipe(DBM, [784, 500], "caltech101", 1000),
    "caltech-L2s": Recipe(DBM, [784, 400, 100], "caltech101", 1000),
    "horses-drbn": Recipe(DRBN, [1024, 500, 1000], "horses", 500),
    "horses-conv": Recipe(DRBN, [(32, 32), *_CONV], "horses", 200),
    "toy": Recipe(DBM, [64, 16], "mnist5k", 500),
}


@cache
def rows(name: str) -> Tensor:
    """The float32 rows that a model trains on. The toy model sees every third pixel, 8x8."""
    x = _training_set(RECIPES[name].data)
    return x.view(-1, 28, 28)[:, 3:27:3, 3:27:3].reshape(-1, 64) if name == "toy" else x


def model(name: str, weights: str, updates: int | None = None) -> Model:
    """A fresh copy of the model, trained first if it is not kept yet."""
    recipe = RECIPES[name]
    untrained = recipe.kind(recipe.layers)
    if weights == "untrained":
        return untrained
    updates = updates or recipe.updates
    path = FOLDER / f"{name}-{weights}-{updates}.safetensors"
    if not path.exists():
        options = PLAIN | {"rate": 0.05, "sampler": bb.PCD(1, 100)} if weights == "plain" else {}
        bb.fit(untrained, rows(name), updates=updates, batch_size=100, stage=name, **options)
        path.parent.mkdir(parents=True, exist_ok=True)
        bb.save(untrained, path)
    return bb.load(path)


@cache
def _training_set(name: str) -> Tensor:
    return bb.load_dataset(name).train
