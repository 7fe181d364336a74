"""The results notebooks' figures. Each takes the rows of `tables.load`; no panel mixes two runs."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from boltzbook.plots.page import Drawing
from boltzbook.plots.style import COLOURS, METHOD_COLOURS
from boltzbook.results import Folder, picture_path, read_curves
from boltzbook.tables import reference
from boltzbook.tables.cells import UNSETTLED, column_title, select, span, summarise
from boltzbook.tables.names import DATASETS, MODELS, count, in_order, name

NOT_RUN = Drawing(None, "Not run: these results hold nothing for this figure.")
_MODEL_HUES = {
    "real_images": "black",
    "plain_fc": "grey",
    "plain_mlp": "black",
    "rbm": "orange",
    "drbn_2layer": "sky",
    "drbn_3layer": "blue",
    "conv_drbn": "green",
    "shapebm": "red",
}
_COLOURS = METHOD_COLOURS | {m: COLOURS[_MODEL_HUES.get(m, "purple")] for m in MODELS}
_PAPER_LINE = {
    "the paper": {"color": "black", "ls": ":"},
    "ours": {"color": "black", "marker": "o"},
}


def bounds(rows: pd.DataFrame, data: str) -> Drawing:
    """Each finetuned DBM's bound with its AIS interval and its seeds, and the paper's value."""
    wanted = {"data": data, "phase": "after_finetuning", "metric": "test_bound_nats"}
    rows, paper = select(rows, **wanted), select(reference.papers(), **wanted)
    if rows.empty:
        return NOT_RUN
    methods = in_order([*rows.method, *paper.method])
    offsets = dict(zip(methods, np.linspace(-0.33, 0.33, len(methods)), strict=True))
    figure, axes = _panels(rows.run.nunique(), 1, 8, 2.9)
    for ax, (_, own) in zip(axes[:, 0], rows.groupby("run", sort=False), strict=True):
        networks = in_order(own.arch)
        x = {(a, m): i + offsets[m] for i, a in enumerate(networks) for m in methods}
        for cell in summarise(own).itertuples():
            at, colour = x[cell.arch, cell.method], _colour(cell.method)
            ax.plot([at, at], [cell.low, cell.high], color=colour)
            ax.plot(at, cell.value, "o", color=colour, mfc="white" if cell.unsettled else colour)
        if len(seeds := own[own.duplicated(["arch", "method"], keep=False)]):
            beside = [x[key] + 0.025 for key in zip(seeds.arch, seeds.method, strict=True)]
            sns.scatterplot(x=beside, y=seeds.value.to_numpy(), color="black", s=8, ax=ax)
        if not own.binarize.isin(["sample"]).any():
            for cell in select(paper, arch=networks).itertuples():
                ax.plot(x[cell.arch, cell.method], cell.value, "x", color=_colour(cell.method))
        sizes = own.groupby("arch").hidden_sizes.first()
        ax.set_xticks(range(len(networks)), [f"{arch}\n{sizes[arch]}" for arch in networks])
        ax.set(xlim=(-0.5, len(networks) - 0.5), ylabel="test bound, nats", title=_title(own))
        ax.grid(axis="y")
    marks = {
        "the paper, full length": {"marker": "x", "ls": ""},
        "median, AIS interval": {"marker": "o"},
        f"not settled{UNSETTLED}": {"marker": "o", "mfc": "white"},
        "one of several seeds": {"marker": ".", "ls": ""},
    }
    _legend(figure, methods, {text: {"color": "black"} | mark for text, mark in marks.items()})
    figure.suptitle(f"{DATASETS[data]}: DBMs after finetuning (higher is better)")
    cells = summarise(rows)
    return Drawing(
        figure, f"{count(len(cells), 'cell')}, {cells.unsettled.sum()} of them unsettled."
    )


def accuracies(rows: pd.DataFrame, data: str) -> Drawing:
    """Accuracy against depth: a row of panels for each run, and a panel for each network."""
    layers = [f"mu{l}" for l in range(1, 10)]
    wanted = {"data": data, "metric": "test_accuracy_pct", "features": layers}
    rows, paper = select(rows, **wanted), select(reference.papers(), **wanted)
    if rows.empty:
        return NOT_RUN
    figure = plt.figure(figsize=(8, 1.1 + 2.4 * rows.run.nunique()), layout="constrained")
    strips = figure.subfigures(rows.run.nunique(), squeeze=False)[:, 0]
    for strip, (_, own) in zip(strips, rows.groupby("run", sort=False), strict=True):
        networks = in_order(own.arch)
        axes = strip.subplots(1, len(networks), sharey=True, squeeze=False)[0]
        for ax, arch in zip(axes, networks, strict=True):
            for cells, style in ((paper, {"ls": ":"}), (summarise(own), {"marker": "o"})):
                cells = select(cells, arch=arch)
                depths = [int(layer[2:]) for layer in cells.features]
                _lines(ax, cells.assign(layer=depths), "layer", "method", **style)
            ax.set_xticks(range(1, max(depths) + 1))
            ax.set(xlabel=f"hidden layer of {arch}", ylabel="test accuracy, %")
        strip.suptitle(_title(own), fontsize=10)
    _legend(figure, in_order([*rows.method, *paper.method]), _PAPER_LINE, below=True)
    figure.suptitle(f"{DATASETS[data]}: what each layer knows about the class")
    return Drawing(figure, _range(summarise(rows), "Accuracies", "%"))


def errors(rows: pd.DataFrame) -> Drawing:
    """Test error against the number of labels, for the models of Hu's Tables 1 and 2."""
    paper = select(reference.papers(), metric="test_error_pct")
    models = in_order([*paper.arch, "plain_mlp", "drbn_2layer"])
    rows = select(rows, data="mnist", metric="test_error_pct", arch=models)
    if rows.empty:
        return NOT_RUN
    phases = {"frozen": ["from_scratch", "frozen_features"], "finetuned": ["finetuned"]}
    figure, axes = _panels(rows.run.nunique(), 2, 8, 3.0, sharey="row", sharex=True)
    for pair, (_, own) in zip(axes, rows.groupby("run", sort=False), strict=True):
        for ax, (label, phase) in zip(pair, phases.items(), strict=True):
            cells = summarise(select(own, phase=phase))
            _lines(ax, select(paper, phase=phase), "n_labels", "arch", ls=":")
            _lines(ax, cells, "n_labels", "arch", marker="o")
            for cell in cells.itertuples():
                ax.plot([cell.n_labels] * 2, [cell.low, cell.high], color=_colour(cell.arch))
            ax.set_xticks(sorted({*paper.n_labels, *rows.n_labels}))
            ax.set(xlabel="labelled images", ylabel="test error, %")
            ax.set_title(f"{label}{'' if len(cells) else ': not run'}", loc="right", y=0.88)
        pair[0].set_title(_title(own), loc="left")
        pair[0].set_ylim(bottom=0)
    _legend(figure, in_order([*rows.arch, *paper.arch]), _PAPER_LINE, below=True)
    figure.suptitle("MNIST with few labels (lower is better; bars: ± one standard deviation)")
    return Drawing(figure, _range(summarise(rows), "Errors", "%"))


def quality(rows: pd.DataFrame, data: str) -> Drawing:
    """Each model's precision, recall and distance to the training images, against real images'."""
    metrics = {
        "precision": "precision",
        "recall": "recall",
        "nearest_train_pixels": "pixels to the nearest\ntraining image",
    }
    rows = select(rows, data=data, phase="samples", saw="train", metric=list(metrics))
    models = rows[rows.arch != "real_images"]
    if models.empty:
        return NOT_RUN
    height = 1.2 + 0.22 * models.arch.nunique()
    figure, axes = _panels(models.run.nunique(), 3, 8, height, sharey="row")
    for line, (run, own) in zip(axes, models.groupby("run", sort=False), strict=True):
        order = in_order(own.arch)
        for ax, (metric, label) in zip(line, metrics.items(), strict=True):
            sns.barplot(
                select(own, metric=metric), x="value", y="arch", hue="arch", order=order,
                palette=_palette(order), estimator="median", errorbar=None, legend=False, ax=ax,
            )  # fmt: skip
            for real in select(rows, run=run, metric=metric, arch="real_images").value:
                ax.axvline(real, color="black", ls="--")
            ax.set(xlabel=label, ylabel="", xlim=(0, None if "pixels" in metric else 1))
        line[0].set_yticks(range(len(order)), map(name, order))
        line[1].set_title(_title(own))
    figure.suptitle(f"{DATASETS[data]}: sample quality (dashed: real images, judged the same way)")
    return Drawing(figure, _range(summarise(select(models, metric="precision")), "Precisions", ""))


def curves(rows: pd.DataFrame, data: str, folder: Folder = None) -> Drawing:
    """Reconstruction error during finetuning, for the network that has the most models in a run."""
    labels = select(rows, data=data, metric="test_bound_nats", phase="after_finetuning")
    points = select(read_curves(folder), stage="finetuning", metric="reconstruction_error")
    points = labels.drop(columns="value").merge(points, on=["profile", "task"])
    if points.empty:
        return NOT_RUN
    figure, axes = _panels(points.run.nunique(), 1, 8, 2.6)
    for ax, (_, own) in zip(axes[:, 0], points.groupby("run", sort=False), strict=True):
        arch = max(in_order(own.arch), key=own.groupby("arch").task.nunique().get)
        _lines(ax, select(own, arch=arch), "update", "method")
        ax.set(xlabel=f"finetuning updates of {arch}", ylabel="reconstruction error")
        ax.set_title(_title(own))
    _legend(figure, in_order(points.method), {})
    return Drawing(figure, f"Curves of {count(points.run.nunique(), 'run')}.")


def pictures(
    rows: pd.DataFrame,
    what: str,
    folder: Folder = None,
    *,
    by: str = "arch",
    order: Sequence[str],
    **wanted: Any,
) -> Drawing:
    """The picture `what` for each of `order` in column `by`, from the largest run that has one."""
    return _sheet({name(key): select(rows, **wanted, **{by: key}) for key in order}, what, folder)


def gallery(rows: pd.DataFrame, folder: Folder = None) -> Drawing:
    """Samples from each paper's own model, on both of its data sets."""
    models = {
        "Two-stage DBM: digits": select(rows, data="mnist", method="sdae_rbm"),
        "DRBN: digits": select(rows, data="mnist", arch="drbn_3layer"),
        "Two-stage DBM: silhouettes": select(rows, data="caltech101", method="sdae_rbm"),
        "DRBN: horses": select(rows, data="horses", arch="drbn_2layer", saw="all"),
    }
    return _sheet(models, "samples", folder)


def _sheet(candidates: dict[str, pd.DataFrame], what: str, folder: Folder) -> Drawing:
    """Under each heading, the picture of one of its rows.

    Among equals the first network and the first seed are shown, so that none is chosen by looks.
    """
    found = {}
    for key, own in candidates.items():
        places = [{v: i for i, v in enumerate(x)} for x in (own.run.unique(), in_order(own.arch))]
        for row in sorted(
            own.itertuples(), key=lambda r: (places[0][r.run], places[1][r.arch], r.task)
        ):
            if (path := picture_path(row.profile, row.task, what, folder)).exists():
                found[key] = row, plt.imread(path)
                break
    if not found:
        return NOT_RUN
    height, width = np.max([image.shape[:2] for _, image in found.values()], axis=0)
    columns, height = min(2, len(found)), height + 50  # with room for a heading
    lines = math.ceil(len(found) / columns)
    figure = plt.figure(
        figsize=(columns * width / 100, lines * height / 100), dpi=100, layout="none"
    )
    for i, (key, (row, image)) in enumerate(found.items()):
        left, top = i % columns * width, (lines - i // columns) * height
        figure.figimage(image, left, top - 50 - len(image))  # pixel for pixel, to stay legible
        heading = {key: (8, "bold", 10), _title(pd.DataFrame([row])): (28, "normal", 8)}
        for text, (down, weight, size) in heading.items():
            x, y = (left + width / 2) / (columns * width), (top - down) / (lines * height)
            figure.text(x, y, text, ha="center", va="top", weight=weight, size=size)
    missing = "; ".join(key for key in candidates if key not in found)
    summary = f"{len(found)} of {count(len(candidates), 'picture')}."
    return Drawing(figure, f"{summary} Not run: {missing}." if missing else summary)


def _panels(n: int, columns: int, width: float, height: float, **share: Any) -> tuple[Figure, Any]:
    size = (width, 0.6 + n * height)
    spacing = {"hspace": 0.08}
    return plt.subplots(
        n, columns, figsize=size, squeeze=False, layout="constrained", gridspec_kw=spacing, **share
    )


def _lines(ax: Axes, cells: pd.DataFrame, x: str, hue: str, **style: Any) -> None:
    if len(cells):
        sns.lineplot(
            cells.astype({x: float}), x=x, y="value", hue=hue, palette=_palette(cells[hue]),
            estimator="median", errorbar=None, legend=False, ax=ax, **style,
        )  # fmt: skip


def _legend(figure: Figure, keys: list[str], marks: dict[str, Any], below: bool = False) -> None:
    styles = {name(key): {"color": _colour(key), "lw": 4} for key in keys} | marks
    handles = [Line2D([], [], **style) for style in styles.values()]
    place: Any = (
        {"loc": "outside lower center", "ncols": 5} if below else {"loc": "outside right center"}
    )
    figure.legend(handles, list(styles), fontsize=8, **place)


def _title(own: pd.DataFrame) -> str:
    """The run, and its share of the full updates. A dollar sign in its name stays one."""
    shares = span(own.paper_fraction)
    title = column_title(own.iloc[0]).replace("$", r"\$")
    return f"{title}: {shares} of the updates" if shares else title


def _colour(key: str) -> str:
    return _COLOURS.get(key, COLOURS["black"])


def _palette(keys: Iterable[str]) -> dict[str, str]:
    return {key: _colour(key) for key in keys}


def _range(cells: pd.DataFrame, what: str, unit: str) -> str:
    return "\n".join(
        f"{what} in {run}: {own.value.min():.2f}{unit} to {own.value.max():.2f}{unit}."
        for run, own in cells.groupby("run", sort=False)
    )
