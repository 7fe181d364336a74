"""What the two papers claim, in our words, each as comparisons that result rows can decide.

The thresholds are our reading of words such as "comparable" and "small".
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from boltzbook.tables.names import ABLATIONS, DATASETS, NETWORKS, PRETRAINED, TWO_STAGE

LABELS = (600, 3000, 6000)

#: Values of the columns in `cells.KEYS` that pick one cell of a run.
Where = dict[str, Any]


@dataclass(frozen=True)
class Comparison:
    """Cell `a` is better than `b` by more than `by`. If `b` is None, it is the paper's own `a`."""

    a: Where
    b: Where | None
    by: float = 0.0


@dataclass(frozen=True)
class Claim:
    key: str
    section: str
    text: str
    test: str
    comparisons: tuple[Comparison, ...]


def _compare(
    shared: Iterable[Where], pairs: Iterable[Any], by: float = 0
) -> tuple[Comparison, ...]:
    """Each pair of cells, given by what sets them apart, at each of the `shared` places."""
    return tuple(
        Comparison(where | a, None if b is None else where | b, by)
        for a, b in pairs
        for where in shared
    )


def _pairs(column: str, better: Iterable[str], worse: Iterable[str | None]) -> list[Any]:
    return [({column: a}, b and {column: b}) for a in better for b in worse]


def _networks(data: str, metric: str = "test_bound_nats", **rest: Any) -> list[Where]:
    shared = {"data": data, "metric": metric, "phase": "after_finetuning"} | rest
    return [shared | {"arch": arch} for arch in NETWORKS]


def _errors(**rest: Any) -> list[Where]:
    shared = {"data": "mnist", "metric": "test_error_pct", "phase": "frozen_features"} | rest
    return [shared | {"n_labels": n} for n in LABELS]


def _samples(data: str, metric: str, better: Any, worse: Any, by: float = 0) -> Any:
    shared = {"data": data, "metric": metric, "phase": "samples", "saw": "train"}
    return _compare([shared], _pairs("arch", better, worse), by)


def _on_both_sets(data: str) -> list[tuple[Any, ...]]:
    on, table = DATASETS[data], {"mnist": 2, "caltech101": 4}[data]
    return [
        (
            "6.1",
            f"Two-stage pretraining gives a better model of {on} than no pretraining.",
            "Each two-stage bound is above the unpretrained one.",
            _compare(_networks(data), _pairs("method", TWO_STAGE, ["none"])),
        ),
        (
            "6.1",
            f"No good model of {on} is learned without pretraining.",
            "(sDAE, RBM) is above the unpretrained DBM, and above our centred control.",
            _compare(_networks(data), _pairs("method", ["sdae_rbm"], ["none", "centred"])),
        ),
        (
            "6.1",
            f"Upper layers learn the classes of {on} only after pretraining.",
            "Each pretrained top layer is over 5 points more accurate than the unpretrained one.",
            _compare(
                _networks(data, "test_accuracy_pct", features="top"),
                _pairs("method", PRETRAINED, ["none"]),
                by=5,
            ),
        ),
        (
            "6.1",
            f"A second stage after S&H improves the features of {on}.",
            "(S&H, RBM) is more accurate than S&H, with all layers as features.",
            _compare(
                _networks(data, "test_accuracy_pct", features="all"),
                _pairs("method", ["sh_rbm"], ["sh"]),
            ),
        ),
        (
            f"Table {table}",
            f"Pretrained DBMs reach the printed bounds on {on}.",
            "Each is at most 3 nats below the paper's.",
            _compare(_networks(data), _pairs("method", PRETRAINED, [None]), by=-3),
        ),
    ]


_CHO = [
    *_on_both_sets("mnist"),
    (
        "abstract",
        "On MNIST two-stage pretraining is comparable to S&H, or better.",
        "Each two-stage bound is at most 3 nats below that of S&H.",
        _compare(_networks("mnist"), _pairs("method", TWO_STAGE, ["sh"]), by=-3),
    ),
    *_on_both_sets("caltech101"),
    (
        "6.1",
        "On the silhouettes, autoencoders in stage 1 beat the other ways to pretrain.",
        "(sDAE, RBM) is above each of the four.",
        _compare(_networks("caltech101"), _pairs("method", PRETRAINED[:1], PRETRAINED[1:])),
    ),
]

_FEATURES, _DRBNS = ["rbm", "drbn_3layer", "conv_drbn"], ["drbn_3layer", "conv_drbn"]
_PLAIN = {"arch": "plain_fc", "phase": "from_scratch"}
_FAILURES = [
    "A lone convolutional RBM draws no coherent digits.",
    "The first filters must be large.",
    "A stride of 1 spoils the samples.",
    "The dense top layer is needed.",
]

_HU = [
    (
        "4.1",
        "Features learned without labels help when labels are scarce.",
        "The RBM and both DRBNs err less than a softmax on pixels.",
        _compare(_errors(), [({"arch": arch}, _PLAIN) for arch in _FEATURES]),
    ),
    (
        "4.1",
        "A DRBN's features are better than an RBM's.",
        "The 3-layer and the conv DRBN err less than the RBM.",
        _compare(_errors(), _pairs("arch", _DRBNS, ["rbm"])),
    ),
    (
        "4.1",
        "Convolutional features are better than dense ones.",
        "The conv DRBN errs less than the 3-layer one.",
        _compare(_errors(), _pairs("arch", ["conv_drbn"], ["drbn_3layer"])),
    ),
    (
        "4.1",
        "Finetuning adds little.",
        "It gains less than 1.5 points, which is just above the paper's largest gain.",
        _compare(
            _errors(), [({"arch": a}, {"arch": a, "phase": "finetuned"}) for a in _DRBNS], -1.5
        ),
    ),
    (
        "Tables 1, 2",
        "The RBM and the DRBNs reach the printed errors.",
        "Each of the fifteen is at most half a point above the paper's.",
        _compare(_errors(), _pairs("arch", _FEATURES, [None]), by=-0.5)
        + _compare(_errors(phase="finetuned"), _pairs("arch", _DRBNS, [None]), by=-0.5),
    ),
    (
        "3.2, 4.1",
        "Joint training from scratch is enough to draw good digits.",
        "The 3-layer and the conv DRBN have a precision at most 0.2 below that of real images.",
        _samples("mnist", "precision", _DRBNS, ["real_images"], by=-0.2),
    ),
    (
        "4.1",
        "Dense DRBNs draw cleaner digits than an RBM.",
        "Both have a higher precision.",
        _samples("mnist", "precision", ["drbn_2layer", "drbn_3layer"], ["rbm"]),
    ),
    (
        "4.1",
        "Three layers draw better digits than two.",
        "Higher precision.",
        _samples("mnist", "precision", ["drbn_3layer"], ["drbn_2layer"]),
    ),
    (
        "4.1",
        "Dense DRBNs draw clearer digits than the convolutional one.",
        "The 3-layer DRBN has a higher precision.",
        _samples("mnist", "precision", ["drbn_3layer"], ["conv_drbn"]),
    ),
    *[
        (
            "3.3, 4.1",
            text,
            "The conv DRBN has a higher precision than this variant.",
            _samples("mnist", "precision", ["conv_drbn"], [arch]),
        )
        for arch, text in zip(ABLATIONS, _FAILURES, strict=True)
    ],
    (
        "4.2",
        "The dense DRBN draws cleaner horses than the convolutional one.",
        "Higher precision against held-out horses.",
        _samples("horses", "precision", ["drbn_2layer"], ["conv_drbn"]),
    ),
    (
        "4.2",
        "The convolutional DRBN draws more varied horses than the dense one.",
        "Higher recall of held-out horses.",
        _samples("horses", "recall", ["conv_drbn"], ["drbn_2layer"]),
    ),
    (
        "4.2",
        "DRBNs draw more varied horses than the ShapeBM.",
        "Both have a higher recall of held-out horses.",
        _samples("horses", "recall", ["drbn_2layer", "conv_drbn"], ["shapebm"]),
    ),
]

CLAIMS = {
    paper: [Claim(f"{paper[0].upper()}{n}", *entry) for n, entry in enumerate(entries, 1)]
    for paper, entries in {"cho": _CHO, "hu": _HU}.items()
}
