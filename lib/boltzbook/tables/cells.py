"""From result rows to cells: one for each thing measured in each run, summed up over its seeds."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from boltzbook import results
from boltzbook.tables.names import count

#: The profiles that train models of the papers' sizes on the full data, in order of precedence.
FULL_SIZE = ("paper", "reduced", "modern")
#: What tells one measurement of a run from another.
KEYS = ["data", "arch", "method", "phase", "metric", "features", "n_labels", "saw"]
UNSETTLED = "†"
PIXELS = {"threshold": "thresholded", "sample": "sampled"}


def load(folder: results.Folder = None) -> pd.DataFrame:
    """A results folder's rows, the larger profiles first, as the other functions here take them."""
    return prepare(results.read_results(folder))


def prepare(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows without scores on validation data, and with these columns added:

    data        the data set, with mnist5k under mnist
    run         names the profile, the exact data and the recipe; no column or panel mixes two
    full_size   whether the row is of a paper's architecture on the full data
    faithful    whether it is full-size, by the paper's recipe and on the paper's pixels
    saw         "all" for a model that trained on every horse, else "train"
    unsettled   whether log Z was estimated, and the estimate did not settle
    """
    rows = rows[~rows.split.isin(["valid"])]
    rows = _share_baselines(rows.reindex(columns=rows.columns.union(["draws", "trained_on"])))
    data, modern = rows.dataset.replace("mnist5k", "mnist"), rows.recipe.isin(["modern"])
    pixels = [
        f"{PIXELS.get(b, 'grey')} {d}" for b, d in zip(rows.binarize, rows.dataset, strict=True)
    ]
    run = rows.profile.where(data != "mnist", rows.profile.str.cat(pixels, sep=", "))
    full_size = rows.profile.isin(FULL_SIZE) & (rows.dataset != "mnist5k")
    of_cho = rows.phase.isin(["after_pretraining", "after_finetuning"])
    rows = rows.assign(
        data=data,
        run=run.mask(modern, run + ", modern recipe"),
        full_size=full_size,
        faithful=full_size & ~modern & ~(of_cho & rows.binarize.isin(["sample"])),
        saw=rows.trained_on.isin(["all"]).map({True: "all", False: "train"}),
        unsettled=~rows.settled.fillna(rows.estimator != "ais").astype(bool),
        low=rows.low.fillna(rows.value),
        high=rows.high.fillna(rows.value),
    )
    size = rows.profile.map({p: i for i, p in enumerate(FULL_SIZE)}).where(full_size)
    return rows.assign(size=size).sort_values(["size", "run"], kind="stable").drop(columns="size")


def _share_baselines(rows: pd.DataFrame) -> pd.DataFrame:
    """Plain classifiers and real images have no pretraining, and so no binarisation or budget of
    their own. Each run of Hu's models in their profile gets a copy of them."""
    is_baseline = rows.phase.isin(["from_scratch"]) | rows.arch.isin(["real_images"])
    place, own = ["profile", "dataset"], ["binarize", "recipe"]
    judged = select(rows[~is_baseline], phase=["samples", "frozen_features"])
    copies = rows[is_baseline].merge(
        judged[place + own].drop_duplicates(), on=place, how="left", suffixes=("_alone", "")
    )
    copies = copies.fillna({column: copies[f"{column}_alone"] for column in own})
    copies = copies[rows.columns].assign(paper_fraction=float("nan"))
    return pd.concat([rows[~is_baseline], copies], ignore_index=True)


def select(rows: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """The rows whose columns have these values; a list or a tuple allows any of its own."""
    for column, value in wanted.items():
        rows = rows[rows[column].isin(value if isinstance(value, list | tuple) else [value])]
    return rows


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each cell: medians over seeds, and the least and most that any seed allows."""
    return (
        rows.groupby(["run", "profile", "full_size", "faithful", *KEYS], dropna=False, sort=False)
        .agg(
            value=("value", "median"),
            low=("low", "median"),
            high=("high", "median"),
            least=("low", "min"),
            most=("high", "max"),
            unsettled=("unsettled", "any"),
            seeds=("value", "size"),
            draws=("draws", "min"),
            share=("paper_fraction", "min"),
            updates=("updates", "min"),
            hidden_sizes=("hidden_sizes", "first"),
        )
        .reset_index()
    )


def column_title(cell: Any) -> str:
    """Whose numbers these are. The profile called `paper` must not read as the paper itself."""
    return f"ours, profile {cell.run}{'' if cell.full_size else ' (trial scale)'}"


def estimate(cell: Any) -> str:
    """A likelihood or a bound, with its interval and the mark of an unsettled estimate."""
    interval = f" [{cell.low:.1f}, {cell.high:.1f}]" if cell.high > cell.low else ""
    return f"{cell.value:.1f}{UNSETTLED if cell.unsettled else ''}{interval}"


def mean_of_draws(cell: Any) -> str:
    """An error rate, with its standard deviation over label draws."""
    spread = f" ± {(cell.high - cell.low) / 2:.2f}" if cell.high > cell.low else ""
    return f"{cell.value:.2f}{spread}"


def percent(share: float) -> str:
    """A share of the updates. Only the whole of them reads as 100%."""
    return f"{min(100 * share, 99):.2g}%" if share < 1 else f"{100 * share:.0f}%"


def span(shares: Iterable[float]) -> str:
    """The least and the most of these shares, as in "5% to 100%"; empty if there is none."""
    known = sorted(share for share in shares if pd.notna(share))
    return " to ".join(dict.fromkeys(map(percent, known[:1] + known[-1:])))


def budget(cell: Any) -> str:
    """The seeds or label draws behind a cell, and its share of the full number of updates."""
    parts = [count(cell.seeds, "seed")] if pd.isna(cell.draws) or cell.seeds > 1 else []
    parts += [] if pd.isna(cell.draws) else [count(int(cell.draws), "draw")]
    return ", ".join(parts + ([] if pd.isna(cell.share) else [percent(cell.share)]))
