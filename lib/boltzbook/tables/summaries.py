"""What a results folder holds, and how near it comes to the papers, in a few words."""

from typing import Any

import pandas as pd

from boltzbook.tables import reference
from boltzbook.tables.cells import column_title, select, span, summarise
from boltzbook.tables.names import DATASETS, count
from boltzbook.tables.table import NOT_RUN, Table

_UNITS = {"test_bound_nats": "nats", "test_accuracy_pct": "points", "test_error_pct": "points"}


def coverage(rows: pd.DataFrame, data: str) -> str:
    """Which profiles have models of this data set; or that it was left out, and how to get it."""
    own = _trained(select(rows, data=data))
    if len(own):
        scale = "" if own.full_size.any() else " None is full-size, so none reproduces a paper."
        return f"{DATASETS[data]} has models from: {', '.join(own.profile.unique())}.{scale}"
    return (
        f"{DATASETS[data]} was left out: these results hold no model of it.\n"
        "To get the data, allow downloads (unset BOLTZBOOK_OFFLINE), or put the files in the\n"
        "folder that BOLTZBOOK_DATA names, as docs/data.md describes. Then run `boltzbook run`."
    )


def runs(rows: pd.DataFrame, data: str) -> Table:
    """Each run on this data set: its models, their share of the updates, and its commits."""
    lines = []
    for _, own in _trained(select(rows, data=data)).groupby("run", sort=False):
        estimates = own[own.estimator.isin(["ais"]) & (own.metric == "test_bound_nats")]
        lines.append(
            [
                column_title(own.iloc[0]),
                str(own.task.nunique()),
                span(own.paper_fraction),
                f"{estimates.unsettled.sum()} of {len(estimates)}" if len(estimates) else "–",
                ", ".join(sorted(set(own.commit.dropna()))),
            ]
        )
    heads = ["run", "models", "share of the full updates", "unsettled bounds", "commits"]
    frame = pd.DataFrame(lines or [[NOT_RUN] * len(heads)], columns=heads)
    return Table(f"Runs on {DATASETS[data]}", frame)


def against_paper(rows: pd.DataFrame, metric: str, **wanted: Any) -> str:
    """For each full-size run: how many of the paper's cells it has, and how far from them it is."""
    paper = select(reference.papers(), metric=metric, **wanted)
    keys = [
        k
        for k in ("data", "arch", "method", "phase", "features", "n_labels")
        if paper[k].notna().any()
    ]
    ours = summarise(select(rows, metric=metric, faithful=True, **wanted))
    both = ours.merge(paper[[*keys, "value"]], on=keys, suffixes=("", "_paper"))
    lines = []
    for run, own in both.groupby("run", sort=False):
        gap = (own.value - own.value_paper)[~own.unsettled]
        line = f"Profile {run}: {len(own)} of the paper's {count(len(paper), 'cell')}"
        if own.unsettled.any():
            line += f", of which {own.unsettled.sum()} unsettled and left out here"
        if len(gap):
            line += (
                f".\n  Ours less the paper's: median {gap.median():+.1f} {_UNITS[metric]}, "
                f"from {gap.min():+.1f} to {gap.max():+.1f}"
            )
        lines.append(f"{line}.")
    return "\n".join(lines) or f"No full-size run has any of the paper's {len(paper)} cells."


def _trained(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[~rows.arch.isin(["independent_pixels", "real_images"])]
