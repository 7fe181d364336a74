"""A results folder, one model at a time: our scores, the paper's, learning curves and pictures."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import pandas as pd
from PIL import Image

from boltzbook import results
from boltzbook.errors import BoltzbookError, require_choice
from boltzbook.tables import cells, names, reference
from boltzbook.widgets import app
from boltzbook.widgets.frames import Chart, Frame, Panel, Picture, Table
from boltzbook.widgets.scene import Scene

#: Each of these narrows the choice for the next.
LEVELS = {"data": "Data set", "arch": "Architecture", "method": "Method", "run": "Profile"}
PICTURES = ("samples", "filters", "nearest", "none")
_SAME_CELL = ["data", "arch", "method", "phase", "metric", "features", "n_labels"]
_PICTURE_WIDTH = 480


class Results:
    """A folder's tables, read once. `cells` has the paper's value, if any, beside each of ours."""

    def __init__(self, folder: results.Folder = None) -> None:
        self.folder, self.curves = folder, results.read_curves(folder)
        rows = cells.load(folder)
        if rows.empty:
            raise BoltzbookError(f"no task has finished yet in {folder or results.PUBLISHED}")
        self.rows = _named(rows)
        paper = _named(reference.papers()).set_index(_SAME_CELL).value.rename("paper")
        ours = _named(cells.summarise(rows))
        keys = ours.assign(method=ours.method.mask(ours.arch.isin(names.MODELS), ""))  # Hu has none
        self.cells = ours.assign(paper=keys.join(paper, on=_SAME_CELL).paper)

    def options(self, level: str, **chosen: str) -> list[str]:
        """What there is at one of the `LEVELS`, given the choices above it. The best come first."""
        found = list(dict.fromkeys(cells.select(self.cells, **chosen)[level]))
        if level == "data":
            return sorted(found, key=lambda data: (data != "mnist", data))
        return found if level == "run" else names.in_order(found)


class ResultsExplorer(Scene):
    """The model that `data`, `arch`, `method` and `run` choose; by default, the first of each."""

    def __init__(
        self, folder: results.Folder | Results = None, *, picture: str = "samples", **choice: str
    ) -> None:
        super().__init__(sweeps=0)
        require_choice("picture", picture, PICTURES)
        for level in choice:
            require_choice("a choice", level, LEVELS)
        self.results = folder if isinstance(folder, Results) else Results(folder)
        self.picture = picture
        self.chosen: dict[str, str] = {}
        for level in LEVELS:
            options = self.results.options(level, **self.chosen)
            self.chosen[level] = choice.get(level, options[0])
            require_choice(level, self.chosen[level], options)
        self.rows = cells.select(self.results.rows, **self.chosen)
        self.cells = cells.select(self.results.cells, **self.chosen)

    def work(self) -> Iterator[None]:
        for self.done in count():
            yield

    def table(self) -> pd.DataFrame:
        """One line for each thing that was measured."""
        lines = [
            {
                "measure": _measure(cell),
                "phase": cell.phase.replace("_", " "),
                "ours": _ours(cell),
                "paper": "" if pd.isna(cell.paper) else f"{cell.paper:.2f}",
                "behind ours": cells.budget(cell),
            }
            for cell in self.cells.itertuples()
        ]
        return pd.DataFrame(lines)

    def draw(self) -> Frame:
        first = self.cells.iloc[0]
        model = ", ".join(names.name(x) for x in (first.arch, first.method) if x)
        hidden = f" ({first.hidden_sizes})" if pd.notna(first.hidden_sizes) else ""
        trial = "" if first.full_size else "This run is at trial scale, and the paper's is not. "
        return Frame(
            f"{model}{hidden} on {names.DATASETS.get(first.data, first.data)}: {first.run}",
            [[Table("scores", self.table())], self._charts(), self._pictures()],
            f"{trial}Ours is the median over seeds, with AIS's interval in brackets or ± one "
            f"standard deviation over label draws; {cells.UNSETTLED} marks an estimate of log Z "
            "that did not settle. The last column ends with the share of the full number of "
            "updates. A low reconstruction error does not show that a model is good.",
        )

    def _charts(self) -> list[Panel]:
        tasks = self.rows.groupby("task", sort=False).seed.first()
        curves = cells.select(
            self.results.curves, profile=self.rows.profile.iloc[0], task=list(tasks.index)
        )
        label = {t: f"seed {n}" if tasks.is_unique else t for t, n in tasks.items()}
        return [
            Chart(
                stage,
                "update",
                metric.replace("_", " "),
                {label[t]: (c["update"].astype(int), c.value) for t, c in points.groupby("task")},
                x_span=(0,),
            )
            for (stage, metric), points in curves.groupby(["stage", "metric"], sort=False)
        ]

    def _pictures(self) -> list[Panel]:
        task, profile = min(self.rows.task), self.rows.profile.iloc[0]
        path = results.picture_path(profile, task, self.picture, self.results.folder)
        if not path.is_file():
            return []
        png = path.read_bytes()
        width, height = Image.open(io.BytesIO(png)).size
        height = round(height * _PICTURE_WIDTH / width)
        return [Picture(f"{self.picture} of {task}", png, _PICTURE_WIDTH, height, smooth=True)]


def _named(table: pd.DataFrame) -> pd.DataFrame:
    """With "" or 0 for a missing key, so that it can be chosen and joined on."""
    texts = {key: table[key].fillna("").astype(str) for key in _SAME_CELL[:-1]}
    return table.assign(**texts, n_labels=table.n_labels.fillna(0).astype(int))


def _measure(cell: Any) -> str:
    details = [
        cell.metric.replace("_nats", " (nats)").replace("_pct", " (%)").replace("_", " "),
        names.name(cell.features),
        f"{cell.n_labels:,} labels" if cell.n_labels else "",
        "saw all images" if cell.saw == "all" else "",
    ]
    return ", ".join(filter(None, details))


def _ours(cell: Any) -> str:
    return cells.estimate(cell) if cell.metric.endswith("_nats") else cells.mean_of_draws(cell)


def results_explorer(folder: results.Folder = None) -> app.App:
    """Browse the published results, or those of a run's `folder`, beside the papers' values."""
    found = Results(folder)
    controls = {level: app.menu(label, ()) for level, label in LEVELS.items()}
    controls["picture"] = app.menu("Picture", PICTURES)

    def adjust(changed: str) -> None:
        chosen: dict[str, str] = {}
        for level in LEVELS:
            menu, options = controls[level], found.options(level, **chosen)
            kept = menu.value in options and (level != "run" or changed in ("run", "picture"))
            chosen[level] = menu.value if kept else options[0]
            labels = names.DATASETS.get if level == "data" else names.name
            menu.options = [(labels(option) or option or "–", option) for option in options]
            menu.value = chosen[level]

    return app.App(partial(ResultsExplorer, found), controls, adjust=adjust)
