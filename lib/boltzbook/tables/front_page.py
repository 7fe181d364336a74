"""The few lines of comparison that the README shows."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from boltzbook.tables import reference
from boltzbook.tables.cells import (
    UNSETTLED,
    budget,
    estimate,
    mean_of_draws,
    select,
    summarise,
)
from boltzbook.tables.names import DATASETS, name
from boltzbook.tables.table import NOT_RUN, Table


def headline(rows: pd.DataFrame) -> Table:
    """The papers' key numbers beside those of our largest run that has them.

    The lines are fixed here, so that none is picked for looking good. A run at trial scale is
    never set beside a paper's number.
    """
    rows, lines = select(rows, faithful=True), []
    for data in ("mnist", "caltech101"):
        for method in ("none", "sh", "sdae_rbm", "centred"):
            where = {"data": data, "arch": "L2s", "method": method, "phase": "after_finetuning"}
            what = [f"{DATASETS[data]}, bound in nats", f"DBM 400-100 ({name(method)})"]
            lines.append(what + _compare(rows, estimate, metric="test_bound_nats", **where))
    for arch in ("rbm", "drbn_3layer", "conv_drbn"):
        where = {"arch": arch, "phase": "frozen_features", "metric": "test_error_pct"}
        what = ["MNIST, % error with 6,000 labels", f"{name(arch)}, frozen"]
        lines.append(what + _compare(rows, mean_of_draws, n_labels=6000, **where))
    frame = pd.DataFrame(lines, columns=["test score", "model", "in the paper", "ours", "budget"])
    note = (
        "Bounds are on thresholded pixels, and higher is better; square brackets hold the AIS "
        f"interval, and {UNSETTLED} marks an estimate that did not settle. Errors are the mean ± "
        "standard deviation over label draws. The budget gives the profile, seeds or draws, and "
        "the share of Cho et al.'s updates, or for errors of those in our profile called paper."
    )
    return Table("The papers' numbers beside ours", frame, note)


def _compare(rows: pd.DataFrame, write: Callable[[Any], str], **where: Any) -> list[str]:
    printed = [f"{value:.2f}" for value in select(reference.papers(), **where).value]
    ours = [
        [write(cell), f"{cell.profile}, {budget(cell)}"]
        for cell in summarise(select(rows, **where)).itertuples()
    ]
    return [(printed or ["–"])[0], *(ours or [[NOT_RUN, "–"]])[0]]
