"""The tasks that go beyond the papers: any RBM or DBM, by any recipe. This needs no torch."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from boltzbook.errors import require_choice
from boltzbook.experiments import cost
from boltzbook.experiments.grid import ModelGrid
from boltzbook.experiments.task import Task


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """One of a grid's `models`. With one hidden layer it is an RBM."""

    hidden: list[int | str]
    training: dict[str, Any]  # arguments of `fit`
    start: dict[str, Any] = field(default_factory=dict)  # for its constructor, or `add_layer`
    stage_one: dict[str, Any] | None = None  # arguments of `fit`, for a DBN of the even layers
    stage_two: dict[str, Any] | None = None  # arguments of `stage_two`

    def __post_init__(self) -> None:
        if (self.stage_one is None) != (self.stage_two is None):
            raise ValueError("a two-stage start needs both `stage_one` and `stage_two`")
        if self.stage_two and len(self.hidden) < 2:
            raise ValueError("a two-stage start needs two or more hidden layers")

    def require_one_layer_on(self, hidden: list[int | str]) -> None:
        """Refuse what cannot be grown from a model with these hidden layers."""
        if self.hidden[:-1] != hidden:
            raise ValueError(f"a model grown from {hidden} has one layer more, not {self.hidden}")
        if self.stage_two:
            raise ValueError("a grown model cannot have a two-stage start too")
        for name in self.start:
            require_choice("a key in a grown model's `start`", name, ["scale"])


@dataclass(frozen=True, kw_only=True)
class ModernGrid(ModelGrid):
    """Each model, once for each seed. One with `after` is an earlier one, but for what it lists."""

    ais: dict[str, Any]  # arguments of `log_partition`
    checks: dict[str, Any] | None = None  # arguments of `raise_likelihood`, for further estimates
    recipe: str = "modern"

    def tasks(self) -> Iterator[Task]:
        self.require_held_out()
        whole: dict[str, dict[str, Any]] = {}
        for name, entry in self.models.items():
            changes = {key: value for key, value in entry.items() if key != "after"}
            if "after" in entry:
                require_choice(f"the model that {name} comes after", entry["after"], whole)
                before = whole[entry["after"]]
                training = before["training"] | changes.get("training", {})
                changes = before | changes | {"training": training}
            whole[name] = changes
        made: dict[int, dict[str, Task]] = {seed: {} for seed in self.seeds}
        for name, seed in product(whole, self.seeds):
            entry, base = dict(whole[name]), None
            if (lower := entry.pop("grown_from", None)) is not None:
                require_choice(f"the model that {name} is grown from", lower, made[seed])
                base = made[seed][lower]
            grid = replace(self, **{k: entry.pop(k) for k in ("ais", "checks") if k in entry})
            made[seed][name] = grid._task(name, Recipe(**entry), seed, base)
            yield made[seed][name]

    def _task(self, arch: str, recipe: Recipe, seed: int, base: Task | None) -> Task:
        labels = {"arch": arch, "recipe": self.recipe, "paper_fraction": None}
        settings: dict[str, Any] = {
            "model": self.data | {"seed": seed} | vars(recipe),
            "labels": labels | {"after": self.models[arch].get("after")},
            "scoring": {
                "split": self.scored_on,
                "sample_steps": self.sample_steps,
                "ais": self.ais,
                "checks": self.checks,
            },
        }
        if base:
            recipe.require_one_layer_on(base.settings["model"]["hidden"])
            # The base's id changes with its scoring, which must not make this model train again.
            settings["model"]["grown_from"], settings["base"] = base.settings["model"], base.id
        task = self.task("modern", arch, seed, settings, self._seconds(recipe))
        return replace(task, needs=(base,) if base else ())

    def _seconds(self, recipe: Recipe) -> float:
        model, deep = (self.dataset, recipe.hidden), len(recipe.hidden) > 1
        seconds = cost.training(*model, recipe.training, sweeps=5 * deep)
        seconds += sum(cost.training(*model, s) for s in (recipe.stage_one, recipe.stage_two) if s)
        return seconds + cost.ais(*model, self.ais) * (1 + bool(self.checks) * (1 + deep))
