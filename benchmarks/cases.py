"""What is timed: each case is one kind of work on one model."""

from collections.abc import Callable
from dataclasses import dataclass, replace

#: A call to time, and how many sweeps, temperatures or updates it does.
Timed = tuple[Callable[[], object], int]

BATCH = 100  # rows in an update, and its persistent chains
RATE = 1e-6  # so low that timing an update leaves the weights as they were trained


@dataclass(frozen=True)
class Case:
    title: str
    work: str  # "gibbs", "ais", "update", "features" or "bound"
    model: str  # a key of weights.RECIPES
    weights: str = "default"  # trained by fit's defaults, or by "plain" PCD; or "untrained"
    size: int = 128  # chains, or images for "features" and "bound"
    sweeps: int = 5  # in an update
    count: int = 100  # sweeps, temperatures or updates in one call
    threads: int = 1
    target: float | None = None  # the speed-up aimed for
    peers: bool = False


_RBM = [
    Case("Gibbs sweep", "gibbs", "rbm", count=200, target=2, peers=True),
    Case("AIS temperature", "ais", "rbm", count=200, target=4, peers=True),
    Case("PCD-1 update", "update", "rbm", sweeps=1, count=200, target=2, peers=True),
    Case("PCD-5 update", "update", "rbm", target=2.5, peers=True),
]
_DEEP = [
    Case("DBM update", "update", "L2", count=25, target=3),
    Case("Dense DRBN update", "update", "drbn", count=50, target=2.5),
    Case("Convolutional DRBN update", "update", "conv", count=15, target=4),
]

SECTIONS = {
    "targets": [
        *(replace(c, weights=w) for c in _RBM for w in ("plain", "default", "untrained")),
        *(replace(c, weights=w) for c in _DEEP for w in ("default", "untrained")),
    ],
    "threads": [replace(c, threads=2, target=None) for c in _RBM + _DEEP],
    "wide": [
        Case("Caltech RBM, Gibbs sweep", "gibbs", "caltech-rbm"),
        Case("Caltech RBM, PCD-1 update", "update", "caltech-rbm", sweeps=1),
        Case("Caltech DBM, AIS temperature", "ais", "caltech-L2s"),
        Case("Caltech DBM, update", "update", "caltech-L2s", count=50),
        Case("Horses, dense DRBN update", "update", "horses-drbn", count=25),
        Case("Horses, convolutional DRBN update", "update", "horses-conv", count=10),
        Case("L2s, AIS temperature", "ais", "L2s"),
        Case("L2s, update", "update", "L2s", count=50),
        Case("L4, AIS temperature", "ais", "L4"),
        Case("L4, update", "update", "L4", count=10),
        Case("RBM, Gibbs sweep, 1 chain", "gibbs", "rbm", size=1, count=1000),
        Case("RBM, Gibbs sweep, 16 chains", "gibbs", "rbm", size=16, count=500),
        Case("RBM, Gibbs sweep, 1,024 chains", "gibbs", "rbm", size=1024, count=50),
        Case("RBM, AIS temperature, 16 chains", "ais", "rbm", size=16, count=500),
        Case("RBM, AIS temperature, 1,024 chains", "ais", "rbm", size=1024, count=50),
        Case("Convolutional DRBN, sweep, 1 chain", "gibbs", "conv", size=1, count=200),
        Case("Convolutional DRBN, sweep, 16 chains", "gibbs", "conv", size=16),
        Case("RBM, features of 60,000 images", "features", "rbm", size=60_000, count=1),
        Case("DBM, features of 60,000 images", "features", "L2", size=60_000, count=1),
        Case("DBM, bound on 60,000 images", "bound", "L2", size=60_000, count=1),
        Case("64x16 RBM, Gibbs sweep, 1 chain", "gibbs", "toy", size=1, count=2000),
        Case("64x16 RBM, Gibbs sweep", "gibbs", "toy", count=2000),
        Case("64x16 RBM, AIS temperature", "ais", "toy", count=1000),
        Case("64x16 RBM, PCD-1 update", "update", "toy", sweeps=1, count=500),
    ],
}


def shortened(case: Case) -> Case:
    """The same case with too little work to time, for checking that it runs."""
    return replace(case, count=min(case.count, 2), size=min(case.size, 256))
