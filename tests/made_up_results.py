"""Result rows for the tables' tests. They are invented, or copied from the papers."""

import pandas as pd

from boltzbook.results import CURVE_COLUMNS, RESULT_COLUMNS
from boltzbook.tables import load, reference

RUN = {"profile": "reduced", "recipe": "paper", "paper_fraction": 0.05, "split": "test", "seed": 0}


def bound(method, value, width=0.2, **changes):
    row = RUN | {"dataset": "mnist", "binarize": "threshold", "arch": "L2s", "method": method}
    row |= {"phase": "after_finetuning", "metric": "test_bound_nats", "hidden_sizes": "400-100"}
    row |= {"value": value, "low": value - width, "high": value + width}
    return row | {"estimator": "ais", "settled": True} | changes


def error(arch, value, n_labels=6000, deviation=0.1, **changes):
    row = RUN | {"dataset": "mnist", "binarize": "sample", "arch": arch, "method": "pcd"}
    row |= {"phase": "frozen_features", "metric": "test_error_pct", "n_labels": n_labels}
    row |= {"value": value, "low": value - deviation, "high": value + deviation, "draws": 10}
    if arch.startswith("plain"):
        row |= {"phase": "from_scratch", "binarize": "none", "method": "supervised"}
    return row | changes


def judged(arch, precision, recall=0.5, nearest=30, **changes):
    pixels = "threshold" if arch == "real_images" else "sample"
    row = RUN | {"dataset": "mnist", "binarize": pixels, "arch": arch, "phase": "samples"}
    scores = {"precision": precision, "recall": recall, "nearest_train_pixels": nearest}
    return [row | {"metric": m, "value": value} | changes for m, value in scores.items()]


def the_papers(**changes):
    """A full-length run with five seeds, each of which finds just what the papers print."""
    rows, full = [], {"profile": "paper", "paper_fraction": 1}
    for cell in reference.papers().itertuples():
        if cell.metric == "test_error_pct":
            rows.append(error(cell.arch, cell.value, cell.n_labels, 0.01, phase=cell.phase, **full))
            continue
        same = {key: getattr(cell, key) for key in ("dataset", "arch", "phase", "metric")}
        same |= {"features": cell.features, "hidden_sizes": cell.hidden_sizes}
        same |= {"binarize": "threshold" if cell.dataset == "mnist" else "none"}
        rows += [bound(cell.method, cell.value, 0, seed=n, **same, **full) for n in range(5)]
    return [row | changes for row in rows]


def write(folder, rows):
    """Make `folder` a results folder with these rows, and load it."""
    parts = ("dataset", "arch", "method", "seed")
    rows = [{"task": "-".join(str(row.get(part)) for part in parts)} | row for row in rows]
    table = pd.DataFrame(rows)
    table = table.reindex(columns=list(dict.fromkeys([*RESULT_COLUMNS, *table])))
    table.to_csv(folder / "results.csv", index=False)
    pd.DataFrame(columns=list(CURVE_COLUMNS)).to_csv(folder / "curves.csv", index=False)
    return load(folder)
