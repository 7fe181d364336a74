"""The runs of the modern recipe: what each ingredient adds, the records, and their estimates."""

from typing import Any

import pandas as pd

from boltzbook import results
from boltzbook.tables import reference
from boltzbook.tables.cells import UNSETTLED, mean_of_draws, select
from boltzbook.tables.table import NOT_RUN, Table

PROFILE = "modern"
_SCORES = ["loglik_nats", "bound_nats"]
_NOTE = f"{UNSETTLED} marks an AIS estimate that did not settle."
#: For each data set and binarisation: its name in print, and its `variant` in data/reference/.
_TEST_SETS = {
    ("mnist", "threshold"): ("MNIST, thresholded", "threshold"),
    ("mnist", "sample"): ("MNIST, sampled", "sampled"),
    ("caltech101", "none"): ("silhouettes", "28x28"),
}


def modern_scores(split: str) -> pd.DataFrame:
    """Each modern model's likelihood or variational bound on `split`, by AIS."""
    metrics = [f"{split}_{score}" for score in _SCORES]
    return select(results.read_results(), profile=PROFILE, phase="trained", metric=metrics)


def ingredients(*names: str) -> Table:
    """These models on validation digits, each beside the one that it differs from."""
    rows = select(modern_scores("valid"), dataset="mnist", binarize="threshold")
    rows = rows.set_index("arch", drop=False)
    settings = results.read_settings(PROFILE)
    lines = []
    for row in rows.loc[list(names)].itertuples():
        change = gain = "–"
        if pd.notna(row.after):
            before = rows.loc[row.after]
            change = _changes(*(settings[r.task]["settings"]["model"] for r in (before, row)))
            gain = f"{row.value - before.value:+.1f} on {row.after}"
        lines.append([row.arch, change, _marked(row), gain])
    frame = pd.DataFrame(lines, columns=["model", "what changes", "nats", "gain"])
    note = f"One seed each. {_NOTE}"
    return Table("Bound on the validation log-likelihood of thresholded MNIST", frame, note)


def records() -> Table:
    """Our longest runs of an RBM and of a DBM, beside the best of those that we found in print."""
    printed, lines = reference.read("published_results"), []
    printed = printed[printed.arch.str.contains("RBM|DBM")]
    for (dataset, binarize), (title, variant) in _TEST_SETS.items():
        rivals = select(printed, dataset=dataset, variant=variant)
        best = rivals.loc[rivals.test_loglik_nats.idxmax()]
        own = select(modern_scores("test"), dataset=dataset, binarize=binarize)
        ours = {r.arch: f"{_marked(r)} ({r.reverse_value:.1f})" for r in own.itertuples()}
        cells = [ours.get(arch, NOT_RUN) for arch in ("record_rbm", "record_dbm")]
        lines.append([title, f"{best.test_loglik_nats:.2f}", *cells])
    frame = pd.DataFrame(lines, columns=["test set", "best in print", "our RBM", "our DBM"])
    note = (
        "One seed each, by forward AIS and, in brackets, by reverse AIS. A DBM's score is the "
        f"variational bound. {_NOTE}"
    )
    return Table("The best Boltzmann machines' log-likelihoods, in nats", frame, note)


def estimates(*names: str) -> Table:
    """All that was measured on the test images, for those of these models that had the checks."""
    rows = select(results.read_results(), profile=PROFILE, split="test", arch=list(names))
    lines = []
    for task in select(rows, metric="test_raise_nats").task:
        found = {(r.phase, r.metric): r for r in select(rows, task=task).itertuples()}
        main = found.get(("trained", "test_bound_nats")) or found["trained", "test_loglik_nats"]
        others = [
            found.get(("trained", "test_sampled_bound_nats")),
            found["trained", "test_raise_nats"],
            found.get(("first_layer", "test_loglik_nats")),
        ]
        model = f"{main.method.upper()} {main.hidden_sizes}, {main.updates:,} updates"
        scores = [_marked(main), f"{main.reverse_value:.1f}", *map(_marked, others)]
        lines.append([_TEST_SETS[main.dataset, main.binarize][0], model, *scores])
    heads = ["data", "model", "AIS", "reverse AIS", "sampled bound", "RAISE", "first layer alone"]
    note = (
        "A DBM's first two columns hold the variational bound. The sampled bound uses forward AIS, "
        f"and RAISE the sampled bound. {_NOTE}"
    )
    return Table("Test log-likelihoods, in nats", pd.DataFrame(lines, columns=heads), note)


def few_labels() -> Table:
    """The convolutional DRBN's errors after each recipe's finetuning, beside the paper's best."""
    where = {"metric": "test_error_pct", "phase": "finetuned"}
    best = select(reference.papers(), **where).groupby("n_labels").value.min()
    ours = select(results.read_results(), arch="conv_drbn", dataset="mnist", **where)
    lines = [[f"{n:,}", f"{error:.2f}"] for n, error in best.items()]
    frame = pd.DataFrame(lines, columns=["labels", "the paper's best"])
    for title, profile in (("ours, on means", "reduced"), ("ours, on drawn states", PROFILE)):
        cells = {r.n_labels: mean_of_draws(r) for r in select(ours, profile=profile).itertuples()}
        frame[title] = [cells.get(n, NOT_RUN) for n in best.index]
    note = "Mean ± standard deviation over label draws. Both of ours begin with the same network."
    return Table("Test error after finetuning, in percent", frame, note)


def _marked(row: Any) -> str:
    if row is None:
        return "–"
    return f"{row.value:.1f}{UNSETTLED if row.estimator == 'ais' and not row.settled else ''}"


def _changes(old: dict[str, Any], new: dict[str, Any]) -> str:
    def flat(model: dict[str, Any]) -> dict[str, Any]:
        layers = {"hidden": "-".join(map(str, model["hidden"]))}
        start = {"start": "two stages" if model["stage_two"] else "random"}
        training = {key: x for key, x in model["training"].items() if key != "sampler"}
        return layers | start | model["start"] | training | model["training"]["sampler"]

    return ", ".join(f"{key} {x}" for key, x in flat(new).items() if flat(old).get(key) != x)
