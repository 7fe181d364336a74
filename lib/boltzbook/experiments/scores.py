"""The measurements that job notebooks take, as result rows, and the pictures that they draw."""

import statistics
from dataclasses import asdict
from functools import partial
from typing import Any

from torch import Tensor

from boltzbook import plots
from boltzbook.data.datasets import Dataset
from boltzbook.evaluation import Estimate, log_likelihood, log_partition, raise_likelihood
from boltzbook.evaluation.ablation import first_layer_alone
from boltzbook.evaluation.probes import few_label_errors, layer_accuracies
from boltzbook.evaluation.quality import nearest, sample_quality
from boltzbook.experiments.grid import JUDGED, attempts
from boltzbook.experiments.work import Row, Work, dataset
from boltzbook.models import DBM, Model
from boltzbook.sampling import sample
from boltzbook.sampling.modes import STRAY

SHOWN = 30  # samples in a picture: the first ones
TRAIN_ROWS = 10_000  # the training score is that of the first so many images
HELD_OUT = 5  # held-out images for each image that is judged against them


def likelihood(work: Work, model: DBM, phase: str) -> list[Row]:
    """The bound of a DBM, or the log-likelihood of an RBM, on held-out and on training images."""
    z, split = _log_z(work, model, phase), work.scoring["split"]
    splits = {split: getattr(work.data, split)}
    if work.data.binarize != "sample":  # whose training images are grey
        splits["train"] = work.seen()[:TRAIN_ROWS]
    kind = "bound" if model.depth > 1 else "loglik"
    return [
        _estimate_row(log_likelihood(model, x, log_z=z), phase, name, kind)
        for name, x in splits.items()
    ]


def checks(work: Work, model: DBM) -> list[Row]:
    """RAISE. For a DBM also the sampled bound, and the likelihood with its upper layers idle."""
    split, options = work.scoring["split"], work.scoring["checks"] | {"seed": work.spec["seed"]}
    x = getattr(work.data, split)
    cautious = work.remember(
        ["raise", split, options],
        lambda: asdict(raise_likelihood(model, x, data=work.seen(), **options)),
    )
    rows = [_estimate_row(Estimate(**cautious), "trained", split, "raise") | {"settled": None}]
    if model.depth > 1:
        z, draws = _log_z(work, model, "trained"), options.get("draws", 0)
        sampled = log_likelihood(model, x, log_z=z, draws=draws, seed=options["seed"])
        rows += [_estimate_row(sampled, "trained", split, "sampled_bound")] if draws else []
        rows += likelihood(work, first_layer_alone(model, work.seen()[:TRAIN_ROWS]), "first_layer")
    return rows


def _estimate_row(score: Estimate, phase: str, split: str, kind: str) -> Row:
    kept = ("value", "low", "high", "reverse_value", "settled", "estimator")
    row: Row = {"phase": phase, "split": split, "metric": f"{split}_{kind}_nats"}
    row |= {"ais_steps": score.steps, "ess": None if score.estimator == "raise" else score.ess}
    return row | {field: getattr(score, field) for field in kept}


def _log_z(work: Work, model: DBM, phase: str) -> Estimate:
    """By the profile's AIS. If it lists several `steps`, by the first that settles, or the last.

    More steps would not reach a stray mode, so finding one ends the list too.
    """

    def anneal(settings: dict[str, Any]) -> dict[str, Any]:
        options: dict[str, Any] = {"spacing": "even"} | settings  # as in Cho et al.
        return asdict(log_partition(model, "ais", data=work.seen(), **options))

    for settings in attempts(work.scoring["ais"] | {"seed": work.spec["seed"]}):
        z = Estimate(**work.remember(["log_z", phase, settings], partial(anneal, settings)))
        if z.settled or z.missed > STRAY:
            break
    return z


def probes(work: Work, model: Model) -> list[Row]:
    """The accuracy of a logistic regression on each layer. Cho et al., Table 6."""
    split = work.scoring["split"]
    train = work.seen(), work.seen(what="_labels")
    accuracies = work.remember(
        ["probes", split], lambda: layer_accuracies(model, train, _labelled(work.data, split))
    )
    row = {"metric": f"{split}_accuracy_pct", "estimator": "logistic regression"}
    return [row | {"features": name, "value": value} for name, value in accuracies.items()]


def few_labels(work: Work, model: Model | None) -> list[Row]:
    """The mean error over draws of labelled images, with one standard deviation to either side.

    Hu et al., Tables 1 and 2. The classifier sees grey images.
    """
    scoring, rows = work.scoring, []
    protocol, split = scoring["few_labels"], scoring["split"]
    for n in scoring["n_labels"]:
        grey = dataset(work.data.name, "none")
        errors = partial(
            few_label_errors, model, _labelled(grey, "train"), _labelled(grey, split), n, **protocol
        )
        draws = [
            work.remember(["errors", split, protocol, n, seed], partial(errors, seeds=[seed]))
            for seed in range(scoring["draws"])
        ]
        for phase in draws[0]:
            values = [draw[phase][0] for draw in draws]
            mean = statistics.fmean(values)
            spread = statistics.stdev(values) if len(values) > 1 else None
            rows.append(
                {"phase": phase, "metric": f"{split}_error_pct", "n_labels": n, "value": mean}
                | {"draws": len(values), "estimator": "mean and standard deviation of label draws"}
                | ({} if spread is None else {"low": mean - spread, "high": mean + spread})
            )
    return rows


def quality(work: Work, images: Tensor) -> list[Row]:
    """Precision, recall and distance to the training images, all cut at one half."""
    data, split = dataset(work.data.name, "threshold"), work.scoring.get("split", "test")
    held_out = getattr(data, split)[: HELD_OUT * len(images)]
    scores = sample_quality(images, held_out, work.seen(data))
    if work.spec.get("trained_on") == "all":  # nothing is held out
        scores, split = {"nearest_train_pixels": scores["nearest_train_pixels"]}, "train"
    row = {"phase": "samples", "split": split, "estimator": f"{len(images)} images"}
    return [row | {"metric": name, "value": value} for name, value in scores.items()]


def draw_samples(work: Work, model: Model, judged: bool = False) -> Tensor:
    """Sample from noise, and picture the first samples and the model's filters."""
    steps, n = work.scoring["sample_steps"], JUDGED[work.data.name] if judged else SHOWN
    samples = sample(model, n, steps=steps, seed=work.spec["seed"]).cpu()
    how = f"Visible probabilities after {steps:,} steps from noise; the first chains, not a choice."
    method = plots.METHOD_NAMES.get(work.spec.get("method"))
    updates = f"{sum(phase['updates'] for phase in model.history):,} updates"
    title = "; ".join(filter(None, [str(model), method, updates]))
    shown = plots.show_images(samples[:SHOWN], work.data.shape, title=title, caption=how)
    work.picture("samples", shown)
    work.picture("filters", plots.show_filters(model, 20, title=title))
    if judged:
        train = work.seen(dataset(work.data.name, "threshold"))
        distance, row = nearest(samples[:10], train)
        pairs = {"samples": samples[:10], "nearest\ntraining image": train[row]}
        caption = f"{how} Pixels that differ: {distance.int().tolist()}. {work.data.credit}."
        work.picture(
            "nearest", plots.show_rows(pairs, work.data.shape, title=title, caption=caption)
        )
    return samples


def _labelled(data: Dataset, split: str) -> tuple[Tensor, Tensor]:
    return getattr(data, split), getattr(data, f"{split}_labels")
