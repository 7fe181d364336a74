"""A task while a job notebook carries it out: its data, its files and its result."""

import io
import json
import math
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import PIL.Image
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

from boltzbook.data.datasets import Dataset, load_dataset
from boltzbook.experiments.grid import TRAINED_ON
from boltzbook.experiments.task import SCORING_VERSION, key
from boltzbook.files import write_atomically
from boltzbook.models import Model, load, save

Row = dict[str, Any]
dataset = lru_cache(maxsize=2)(load_dataset)


class Work:
    """One entry of a job's `tasks`. `spec` says what to train, and `scoring` what to measure."""

    def __init__(self, task: dict[str, Any], run_dir: Path, commit: str, device: str) -> None:
        self.task, self.run_dir, self.commit, self.device = task, run_dir, commit, device
        self.name, self.spec, self.scoring = task["name"], task["model"], task.get("scoring", {})
        self.folder = run_dir / "tasks" / task["id"]
        # Keyed on the training alone, so that a model is scored afresh without training again.
        self.store = run_dir / "checkpoints" / f"{self.name}-{key(self.spec)}"
        self.rows: list[Row] = []

    @property
    def finished(self) -> bool:
        return (self.folder / "result.json").exists()

    @cached_property
    def data(self) -> Dataset:
        return dataset(self.spec["dataset"], self.spec["binarize"])

    def seen(self, data: Dataset | None = None, what: str = "") -> Tensor:
        """The images that the model is trained on, or with what="_labels" their labels."""
        splits = TRAINED_ON[self.spec.get("trained_on", "train")]
        parts = [getattr(data or self.data, split + what) for split in splits]
        return parts[0] if len(parts) == 1 else torch.cat(parts)

    @property
    def images(self) -> Tensor:
        """The training images, (N, height, width)."""
        return self.seen().view(-1, *self.data.shape)

    def options(self, settings: dict[str, Any], stage: str) -> dict[str, Any]:
        """Arguments for `fit` that make a phase resume from its checkpoint."""
        path = self.store / f"{stage.replace(' ', '')}.safetensors"
        spec = self.spec
        source = {"data": spec["dataset"], "split": spec["trained_on"]}
        source["binarize"] = self.data.binarize
        return settings | {"stage": stage, "checkpoint": path, "source": source, "progress": False}

    def upstream(self, task_id: str) -> Any:
        """The model of a task that this one needs."""
        return load(self.run_dir / "tasks" / task_id / "model.safetensors", self.device)

    def keep(self, model: Model, dtype: torch.dtype = torch.float16) -> Any:
        """Save the task's model and read it back, so that all scores are those of the file."""
        save(model, self.folder / "model.safetensors", dtype=dtype)
        return self.upstream(self.task["id"])

    def remember(self, what: list[Any], compute: Callable[[], Any]) -> Any:
        """The JSON value of `compute()`, which an interrupted job need not compute again."""
        path = self.store / f"{what[0]}-{key([SCORING_VERSION, what])}.json"
        if not path.exists():
            write_atomically(path, json.dumps(compute()).encode())
        return json.loads(path.read_bytes())

    def record(self, model: Model | None, rows: list[Row], **labels: Any) -> None:
        """Add measurements of a model. Its `updates` and `seconds` count every phase so far."""
        history = model.history if model else []
        spec, hidden = self.spec, self.spec.get("hidden", [])
        common = {
            "recipe": "paper",
            "paper_fraction": 1,
            **self.task.get("labels", {}),
            "dataset": spec["dataset"],
            "binarize": self.data.binarize,
            "trained_on": spec.get("trained_on", "train"),
            "hidden_sizes": "-".join(map(str, hidden)),
            "split": self.scoring.get("split", "test"),
            "seed": spec.get("seed", 0),
            "updates": sum(phase["updates"] for phase in history),
            "seconds": round(sum(phase["seconds"] for phase in history), 1),
            "commit": self.commit,
        }
        for row in rows:
            if not math.isfinite(row["value"]):
                raise ValueError(f"{self.name} measured {row['metric']} as {row['value']}")
            self.rows.append(common | labels | row)

    def picture(self, what: str, drawn: Figure | Axes) -> None:
        """Save a figure, or the one that holds these axes, as the task's `what`.png."""
        figure, full, small = drawn.get_figure(root=True), io.BytesIO(), io.BytesIO()
        assert figure is not None
        figure.savefig(full, format="png", dpi=100)
        plt.close(figure)
        # Hundreds of pictures are published, and with a palette each takes a quarter of the room.
        PIL.Image.open(full).convert("RGB").quantize(32).save(small, "png", optimize=True)
        write_atomically(self.folder / f"{what}.png", small.getvalue())

    def finish(self, model: Model | None = None) -> None:
        """Write the model's learning curves, and then the result, which marks the task done."""
        points = [
            {"stage": phase["stage"], "update": p["update"], "seconds": p["seconds"]}
            | {"metric": metric, "value": round(value, 4)}
            for phase in (model.history if model else [])
            for p in phase["curve"]
            for metric, value in p.items()
            if metric not in ("update", "seconds")
        ]
        if points:
            curves = pd.DataFrame(points).to_csv(index=False)
            write_atomically(self.folder / "curves.csv", curves.encode())
        settings = {name: x for name, x in self.task.items() if name not in ("id", "name")}
        result = {"name": self.name, "settings": settings, "rows": self.rows}
        write_atomically(self.folder / "result.json", json.dumps(result, indent=1).encode())


class Job:
    """A job notebook's parameters, as the work that it has to do."""

    def __init__(self, tasks: list[dict[str, Any]], run_dir: str, commit: str, device: str) -> None:
        self.works = [Work(task, Path(run_dir), commit, device) for task in tasks]

    def unfinished(self) -> Iterator[Work]:
        """The tasks that no earlier execution has finished."""
        return (work for work in self.works if not work.finished)

    def show(self) -> None:
        """Display each task's measurements and one of its pictures."""
        from IPython.display import Image, Markdown, display

        columns = ["arch", "phase", "metric", "features", "n_labels", "value", "low", "high"]
        for work in self.works:
            display(Markdown(f"### `{work.name}`"))
            rows = pd.DataFrame(json.loads((work.folder / "result.json").read_bytes())["rows"])
            if len(rows):
                display(rows.filter([*columns, "settled"]).round(2).astype(object).fillna(""))
            for picture in sorted(work.folder.glob("[!.]*.png"))[-1:]:
                display(Image(picture.read_bytes()))
