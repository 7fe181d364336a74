"""The tasks behind the tables and figures of Hu et al. Importing this needs no torch."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from boltzbook.errors import require_choice
from boltzbook.experiments import cost
from boltzbook.experiments.grid import JUDGED, ModelGrid
from boltzbook.experiments.task import Task


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One of a grid's `models`."""

    kind: str  # "drbn", "rbm", "shapebm", or "classifier", which learns from the labels alone
    hidden: list[int | str]
    start: dict[str, Any] = field(default_factory=dict)  # arguments of the model's constructor
    pretraining: dict[str, Any] | None = None  # arguments of `fit`, for the ShapeBM's layers
    training: dict[str, Any] | None = None  # arguments of `fit`
    few_labels: dict[str, Any] | None = None  # the fields of `FewLabels`
    ais: dict[str, Any] | None = None  # arguments of `log_partition`, for a likelihood
    paper_updates: int | None = None  # its `updates` in the paper profile, if it is shorter here

    def __post_init__(self) -> None:
        require_choice("kind", self.kind, ("drbn", "rbm", "shapebm", "classifier"))
        needed = {"classifier": ["few_labels"], "shapebm": ["pretraining", "training"]}
        for name in needed.get(self.kind, ["training"]):
            if getattr(self, name) is None:
                raise ValueError(f"a model of kind {self.kind} needs `{name}`")

    @property
    def updates(self) -> int:
        """The length of its training, or for a classifier of its learning from labels."""
        if self.training:
            return self.training["updates"]
        return sum(n for key, n in (self.few_labels or {}).items() if key.endswith("updates"))

    @property
    def fraction(self) -> float:
        """The paper gives no lengths, so this is a share of those in the paper profile."""
        return self.updates / self.paper_updates if self.paper_updates else 1


@dataclass(frozen=True, kw_only=True)
class HuGrid(ModelGrid):
    """Each model, once for each seed."""

    n_labels: tuple[int, ...] = ()
    draws: int = 10  # of labelled images

    def tasks(self) -> Iterator[Task]:
        for (arch, entry), seed in product(self.models.items(), self.seeds):
            yield self._task(arch, Entry(**entry), seed)

    def _task(self, arch: str, entry: Entry, seed: int) -> Task:
        if entry.few_labels or entry.ais or self.trained_on != "all":
            self.require_held_out()
        if entry.few_labels:
            self.require_labels()
        learning = ("kind", "hidden", "start", "pretraining", "training")
        settings = {
            "model": self.data | {"seed": seed} | {name: getattr(entry, name) for name in learning},
            "labels": {"arch": arch, "recipe": self.recipe, "paper_fraction": entry.fraction},
            "scoring": {
                "split": self.scored_on,
                "sample_steps": self.sample_steps,
                "ais": entry.ais,
                "few_labels": entry.few_labels,
                "n_labels": list(self.n_labels) if entry.few_labels else [],
                "draws": self.draws,
            },
        }
        return self.task("hu", arch, seed, settings, self._seconds(entry))

    def _seconds(self, entry: Entry) -> float:
        model = self.dataset, entry.hidden
        seconds = sum(cost.training(*model, s) for s in (entry.pretraining, entry.training) if s)
        if entry.training:
            seconds += cost.passes(*model, JUDGED[self.dataset], 2 * self.sample_steps)
        if entry.ais:
            seconds += cost.ais(*model, entry.ais)
        if labels := entry.few_labels:
            draw = 4 * cost.CALL * labels.get("softmax_updates", 0)
            draw += cost.passes(*model, 100, 6 * labels.get("finetune_updates", 0))
            seconds += draw * self.draws * len(self.n_labels)
        return seconds
