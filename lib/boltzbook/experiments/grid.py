"""What all entries of a profile say: which data their models see, and how tasks form jobs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from boltzbook.data.datasets import BINARIZATIONS, NAMES
from boltzbook.errors import require_choice, require_count
from boltzbook.experiments.task import Task

#: The splits that a model may be trained on.
TRAINED_ON = {
    "train": ("train",),
    "train+valid": ("train", "valid"),
    "all": ("train", "valid", "test"),
}
#: How many samples are judged, or real images in their place. The horses have no more held out.
JUDGED = {"mnist": 200, "mnist5k": 100, "caltech101": 200, "horses": 32}


def attempts(ais: dict[str, Any]) -> list[dict[str, Any]]:
    """A profile's `ais`, once for each of its `steps`, which is a number or a list of them."""
    if not isinstance(ais["steps"], list):
        return [ais]
    require_count("the number of AIS's steps that are listed", len(ais["steps"]))
    return [ais | {"steps": steps} for steps in ais["steps"]]


@dataclass(frozen=True, kw_only=True)
class Grid(ABC):
    """An entry of a profile: models that are trained on the same data in the same way."""

    dataset: str
    binarize: str = "threshold"
    trained_on: str = "train"
    scored_on: str = "test"  # "valid" for choosing settings
    seeds: tuple[int, ...] = (0,)
    sample_steps: int  # from noise, for pictures and for sample quality
    recipe: str = "paper"
    job: str | None = None  # one job for all its models; by default, each has its own

    def __post_init__(self) -> None:
        require_choice("dataset", self.dataset, NAMES)
        require_choice("binarize", self.binarize, BINARIZATIONS)
        require_choice("trained_on", self.trained_on, TRAINED_ON)
        require_choice("scored_on", self.scored_on, ("valid", "test"))
        require_choice("recipe", self.recipe, ("paper", "modern"))
        require_count("sample_steps", self.sample_steps)

    def require_held_out(self) -> None:
        """Refuse to score a model on images that it was trained on."""
        if self.scored_on in TRAINED_ON[self.trained_on]:
            raise ValueError(
                f"a model that was trained on `{self.scored_on}` cannot be scored on it"
            )

    def require_labels(self) -> None:
        if self.dataset == "horses":
            raise ValueError("the horses have no labels to classify")

    @abstractmethod
    def tasks(self) -> Iterator[Task]:
        """The grid's tasks, each after those that it needs."""

    @property
    def data(self) -> dict[str, Any]:
        """The training data, as a task's settings name them."""
        return {"dataset": self.dataset, "binarize": self.binarize, "trained_on": self.trained_on}

    def data_task(self) -> Task:
        """The data set's montage and baselines."""
        settings = {"model": {"dataset": self.dataset, "binarize": "threshold"}}
        return Task("data", f"data-{self.dataset}", "data", self.dataset, settings, seconds=2)


@dataclass(frozen=True, kw_only=True)
class ModelGrid(Grid):
    """A grid that lists its models by name, and has one task for each model and seed."""

    models: dict[str, dict[str, Any]]
    suffix: str = ""  # ends the names of its tasks

    def task(
        self, notebook: str, arch: str, seed: int, settings: dict[str, Any], seconds: float
    ) -> Task:
        """The task of the model called `arch`."""
        name = f"{notebook}-{self.dataset}-{arch}{self.suffix}" + (f"-seed{seed}" if seed else "")
        return Task(notebook, name, self.job or name, self.dataset, settings, seconds)
