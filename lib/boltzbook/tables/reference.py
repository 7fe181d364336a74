"""The papers' own numbers, from data/reference/, under the names that result rows use."""

from functools import cache

import pandas as pd

from boltzbook.files import BOOK

_FILES = {
    "test_bound_nats": ["cho_table1", "cho_table2", "cho_table3", "cho_table4"],
    "test_accuracy_pct": ["cho_table6"],
    "test_error_pct": ["hu_table1", "hu_table2"],
}


def read(name: str) -> pd.DataFrame:
    """One file of data/reference/."""
    table = pd.read_csv(BOOK / "data" / "reference" / f"{name}.csv")
    table = table.rename(columns={"model": "arch"})
    return table.assign(dataset=table.dataset.str.removesuffix("_silhouettes"))


@cache
def papers() -> pd.DataFrame:
    """Every cell of Cho's Tables 1 to 4 and 6 and Hu's Tables 1 and 2, one `value` a row."""
    table = pd.concat(
        [
            read(name).rename(columns={metric: "value"}).assign(metric=metric)
            for metric, names in _FILES.items()
            for name in names
        ],
        ignore_index=True,
    )
    table = table[table.method != "salakhutdinov_hinton_2010"]  # quoted there, on other data
    return table.assign(
        data=table.dataset,
        phase=table.phase.fillna("after_finetuning"),
        n_labels=table.n_labels.astype("Int64"),
    )


@cache
def seed_range(data: str) -> float:
    """How far apart, in nats, the best and worst of Cho's repeated runs lie in the median cell."""
    runs = read("cho_icann2013_fig2_runs")
    bounds = runs[runs.dataset == data].groupby(["arch", "method"]).test_bound_nats
    return round(float((bounds.max() - bounds.min()).median()), 1)
