"""The papers' tables, with a column for the paper and one for each of our runs."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from boltzbook.tables import reference
from boltzbook.tables.cells import (
    PIXELS,
    UNSETTLED,
    budget,
    column_title,
    estimate,
    mean_of_draws,
    select,
    summarise,
)
from boltzbook.tables.names import DATASETS, name, rank
from boltzbook.tables.table import NOT_RUN, Table

NOTHING = "–"
TRIAL_NOTE = "A run at trial scale has small models or little data, and is no reproduction."
CHO_NOTE = (
    "Ours is the median over seeds; in round brackets, the seeds and the share of the paper's "
    f"finetuning updates. The paper's is the median of five full-length runs. {TRIAL_NOTE}"
)
AIS_NOTE = (
    f"Square brackets hold the AIS interval. {UNSETTLED} marks an estimate that did not settle "
    "in at least one seed: do not rank models by it."
)
HU_NOTE = (
    "The paper gives no training length, so a share in round brackets is of the updates in our "
    f"profile called paper. {TRIAL_NOTE}"
)
_CHO_TABLES = {
    ("mnist", "after_pretraining"): 1,
    ("mnist", "after_finetuning"): 2,
    ("caltech101", "after_pretraining"): 3,
    ("caltech101", "after_finetuning"): 4,
}
_KINDS = {"test_bound_nats": "DBM", "test_loglik_nats": "RBM"}
_HEADS = {"arch": "network", "method": "method", "n_labels": "labels"}

Lines = dict[tuple[Any, ...], str]


def bounds(rows: pd.DataFrame, data: str, phase: str = "after_finetuning") -> Table:
    """Cho's Tables 1 to 4: the bound on the test log-likelihood after `phase`."""
    wanted = {"data": data, "phase": phase, "metric": "test_bound_nats"}
    frame = _beside(rows, wanted, ["arch", "method"], lambda cells: estimate(cells[0]))
    title = (
        f"Cho et al., Table {_CHO_TABLES[data, phase]}: bound on the test log-likelihood of "
        f"{DATASETS[data]} {phase.replace('_', ' ')}, in nats (higher is better)"
    )
    return Table(title, frame, f"{AIS_NOTE} {CHO_NOTE}")


def accuracies(rows: pd.DataFrame, data: str) -> Table:
    """Cho's Table 6: a logistic regression on each layer's means, and on all of them."""

    def by_layer(cells: Sequence[Any]) -> str:
        layers = " / ".join(f"{cell.value:.2f}" for cell in cells if cell.features != "all")
        together = [f"all {cell.value:.2f}" for cell in cells if cell.features == "all"]
        return "; ".join(filter(None, [layers, *together]))

    wanted = {"data": data, "phase": "after_finetuning", "metric": "test_accuracy_pct"}
    frame = _beside(rows, wanted, ["arch", "method"], by_layer, by_layer)
    source = "Cho et al., Table 6" if data == "mnist" else "As Cho et al.'s Table 6"
    title = f"{source}: test accuracy on {DATASETS[data]}, in percent (higher is better)"
    note = f"Each cell reads: layer 1 / layer 2 / ...; all layers together. {CHO_NOTE}"
    return Table(title, frame, note)


def errors(rows: pd.DataFrame, finetuned: bool = False) -> Table:
    """Hu's Tables 1 and 2: test errors with few labels."""
    phases = ["finetuned"] if finetuned else ["from_scratch", "frozen_features"]
    wanted = {"data": "mnist", "phase": phases, "metric": "test_error_pct"}
    frame = _beside(rows, wanted, ["arch", "n_labels"], lambda cells: mean_of_draws(cells[0]))
    how = "2: test error after finetuning" if finetuned else "1: test error with frozen features"
    note = f"Mean ± standard deviation over label draws; the paper's is a mean of ten. {HU_NOTE}"
    return Table(f"Hu et al., Table {how}, in percent (lower is better)", frame, note)


def overfitting(rows: pd.DataFrame, data: str) -> Table:
    """The bound on training images less that on test images, in which log Z cancels."""
    both = select(rows, data=data, phase="after_finetuning")
    train = select(both, metric="train_bound_nats")[["profile", "task", "value"]]
    gaps = select(both, metric="test_bound_nats").merge(
        train, on=["profile", "task"], suffixes=("_test", "_train")
    )
    gaps = gaps.assign(value=gaps.value_train - gaps.value_test, metric="gap")
    frame = _beside(gaps, {"metric": "gap"}, ["arch", "method"], lambda c: f"{c[0].value:.1f}")
    title = f"Training bound less test bound on {DATASETS[data]}, in nats"
    note = "log Z cancels, so no error of AIS enters. In round brackets, the seeds and the share"
    return Table(title, frame, f"{note} of the paper's finetuning updates. {TRIAL_NOTE}")


def quality(rows: pd.DataFrame, data: str, models: Sequence[str], saw: str = "train") -> Table:
    """Numbers for these models' samples, under those for real images, run by run."""
    metrics = {"precision": ".2f", "recall": ".2f", "nearest_train_pixels": ".1f"}
    if saw == "all":  # no image is left to compare with
        metrics = {"nearest_train_pixels": ".1f"}
    cells = summarise(select(rows, data=data, phase="samples", metric=list(metrics)))
    trained = select(cells, arch=list(models), saw=saw)
    lines = []
    for run, own in trained.groupby("run", sort=False):
        own = pd.concat([select(cells, run=run, arch="real_images"), own])
        for arch in ("real_images", *models):
            found = {cell.metric: cell for cell in select(own, arch=arch).itertuples()}
            numbers = [
                format(found[m].value, f) if m in found else NOT_RUN for m, f in metrics.items()
            ]
            cell = next(iter(found.values()), None) if arch != "real_images" else None
            lines.append([column_title(own.iloc[-1]), name(arch), *numbers, _training(cell)])
    blank = [[NOTHING, name(arch), *[NOT_RUN] * len(metrics), NOTHING] for arch in models]
    heads = [metric.replace("nearest_train_pixels", "to nearest, pixels") for metric in metrics]
    frame = pd.DataFrame(
        lines or blank, columns=["run", "model", *heads, "hidden layers and budget"]
    )
    note = (
        "To nearest: the mean number of pixels between a sample and its nearest training image. "
        "The yardstick scores real images in place of samples. The paper judges samples by eye, "
        "and gives no training length: the budget's share is of our profile called paper."
    )
    models_saw = ", from models that saw every image" if saw == "all" else ""
    return Table(f"Sample quality on {DATASETS[data]}{models_saw}", frame, f"{note} {TRIAL_NOTE}")


def literature(rows: pd.DataFrame, data: str) -> Table:
    """Published test log-likelihoods and our best. Each binarisation has its own column."""
    found = []  # (model, source, binarisation, value, text)
    for cell in select(reference.read("published_results"), dataset=data).itertuples():
        if cell.status != "derived":
            pixels = cell.variant.split()[0].replace("threshold", "thresholded")
            value = cell.test_loglik_nats
            found.append((cell.arch, f"{cell.source} ({cell.kind})", pixels, value, f"{value:.1f}"))
    scores = select(rows, data=data, metric=list(_KINDS), full_size=True)
    ours = select(scores, phase=["after_finetuning", "trained"])
    for (_, binarize, _), own in ours.groupby(["run", "binarize", "metric"], sort=False):
        best, pixels = summarise(own).sort_values("low").iloc[-1], PIXELS.get(binarize, "28x28")
        how = name(best.method) if best.phase == "after_finetuning" else f"{best.updates:,} updates"
        model = f"{_KINDS[best.metric]} {best.hidden_sizes} ({how})"
        text = f"{estimate(best)} ({budget(best)})"
        found.append((model, column_title(best), pixels, best.value, text))
    for row in select(scores, arch="independent_pixels").drop_duplicates("binarize").itertuples():
        pixels = PIXELS.get(row.binarize, "28x28")
        found.append(("independent pixels", "ours (exact)", pixels, row.value, f"{row.value:.1f}"))
    kinds = list(dict.fromkeys(line[2] for line in found))
    found.sort(key=lambda line: (kinds.index(line[2]), -line[3]))
    frame = pd.DataFrame(
        [
            [model, *(text if kind == pixels else "" for kind in kinds), source]
            for model, source, pixels, _, text in found
        ],
        columns=["model", *(kinds if len(kinds) > 1 else ["nats"]), "source"],
    )
    note = (
        "A selection, not a survey. Ours are each full-size run's best DBM and best RBM, by the "
        f"low end of the interval, so they are picked on the test set and lean high. {AIS_NOTE}"
    )
    return Table(f"Test log-likelihoods on {DATASETS[data]}, in nats", frame, note)


def _training(cell: Any) -> str:
    if cell is None or pd.isna(cell.updates):
        return NOTHING
    return f"{cell.hidden_sizes}; {cell.updates:,} updates ({budget(cell)})"


def _beside(
    rows: pd.DataFrame,
    wanted: dict[str, Any],
    keys: list[str],
    ours: Callable[[Sequence[Any]], str],
    theirs: Callable[[Sequence[Any]], str] = lambda cells: f"{cells[0].value:.2f}",
) -> pd.DataFrame:
    """A line for each value of `keys` that the paper or any run has. The functions write a cell."""

    def lines(cells: pd.DataFrame, write: Callable[[Sequence[Any]], str]) -> Lines:
        return {
            key: write(sorted(group.itertuples(), key=lambda cell: rank(cell.features)))
            for key, group in cells.groupby(keys)
        }

    paper = lines(select(reference.papers(), **wanted), theirs)
    columns = {
        column_title(own.iloc[0]): lines(own, lambda cells: f"{ours(cells)} ({budget(cells[0])})")
        for _, own in summarise(select(rows, **wanted)).groupby("run", sort=False)
    }
    index = sorted(set(paper).union(*columns.values()), key=lambda key: [*map(rank, key)])
    frame = {_HEADS[column]: [name(key[i]) for key in index] for i, column in enumerate(keys)}
    if paper:
        frame["in the paper"] = [paper.get(key, NOTHING) for key in index]
    for title, column in (columns or {"ours": {}}).items():
        frame[title] = [column.get(key, NOT_RUN) for key in index]
    return pd.DataFrame(frame) if index else pd.DataFrame({"ours": [NOT_RUN]})
