"""The tasks behind Tables 1 to 4 and 6 of Cho et al. Importing this needs no torch."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from boltzbook.errors import require_choice, require_count
from boltzbook.experiments import cost
from boltzbook.experiments.grid import Grid
from boltzbook.experiments.task import Task

#: Table 5, and our control: each method's stage 1, stage 2 and last phase, as keys of `phases`.
METHODS = {
    "none": (None, None, "unpretrained"),
    "sdae_rbm": ("sdae", "stage2", "finetuning"),
    "dbn_rbm": ("dbn", "stage2", "finetuning"),
    "sh": ("sh", None, "finetuning"),
    "sh_rbm": ("sh", "stage2_after_sh", "finetuning"),
    "sh_fvbm": ("sh", "stage2_after_sh", "finetuning"),
    "centred": (None, None, "centred"),
}


@dataclass(frozen=True, kw_only=True)
class ChoGrid(Grid):
    """One finetuned DBM for each architecture, method and seed."""

    architectures: dict[str, list[int]]  # the hidden layers' sizes
    methods: tuple[str, ...] = tuple(METHODS)
    phases: dict[str, dict[str, Any]]  # arguments of `fit`; `length` multiplies `updates`
    updates: int  # in each phase
    paper_updates: int  # a schedule's half-life shrinks by updates / paper_updates
    rate_factor: float = 1  # multiplies every phase's rate
    ais: dict[str, Any]  # arguments of `log_partition`
    probes: bool = True

    def tasks(self) -> Iterator[Task]:
        require_count("updates", self.updates)
        self.require_held_out()
        if self.probes:
            self.require_labels()
        for arch, seed, method in product(self.architectures, self.seeds, self.methods):
            require_choice("a method", method, METHODS)
            if len(self.architectures[arch]) < 2:
                raise ValueError(f"{arch} needs two or more hidden layers")
            first = METHODS[method][0]
            needs = (self._stage_one(arch, first, seed),) if first else ()
            yield from needs
            yield self._dbm(arch, method, seed, needs)

    def _stage_one(self, arch: str, kind: str, seed: int) -> Task:
        """S&H pretrains every layer, and serves three methods; the others model the even layers."""
        hidden = self.architectures[arch] if kind == "sh" else self.architectures[arch][1::2]
        training = self._phase(kind, seed)
        model = self.data | {"kind": kind, "hidden": hidden, "training": training}
        name = f"cho-{self.dataset}-{arch}-stage1-{kind}-seed{seed}"
        job = f"{self.job}-stage1" if self.job else name
        seconds = cost.training(self.dataset, hidden, training)
        return Task("cho_stage_one", name, job, self.dataset, {"model": model}, seconds)

    def _dbm(self, arch: str, method: str, seed: int, needs: tuple[Task, ...]) -> Task:
        hidden, (_, second, last) = self.architectures[arch], METHODS[method]
        stage_two = self._phase(second, seed) if second else None
        finetuning = self._phase(last, seed)
        settings = {
            "model": self.data
            | {
                "hidden": hidden,
                "method": method,
                "seed": seed,
                "stage_one": needs[0].id if needs else None,
                "stage_two": stage_two,
                "finetuning": finetuning,
            },
            "labels": {
                "arch": arch,
                "recipe": self.recipe,
                "paper_fraction": self.updates / self.paper_updates,
            },
            "scoring": {
                "split": self.scored_on,
                "ais": self.ais,
                "probes": self.probes,
                "sample_steps": self.sample_steps,
            },
        }
        seconds = (
            (cost.training(self.dataset, hidden, stage_two) if stage_two else 0)
            + cost.training(self.dataset, hidden, finetuning, sweeps=15)
            + cost.ais(self.dataset, hidden, self.ais) * (1 + len(needs))
            + cost.passes(self.dataset, hidden, cost.ROWS[self.dataset], 40 + 100 * self.probes)
        )
        name = f"cho-{self.dataset}-{arch}-{method}-seed{seed}"
        return Task("cho_dbm", name, self.job or name, self.dataset, settings, seconds, needs)

    def _phase(self, name: str, seed: int) -> dict[str, Any]:
        """The arguments of `fit` for a phase, at this grid's length."""
        phase = dict(self.phases[name], seed=seed)
        phase["updates"] = round(self.updates * phase.pop("length", 1))
        phase["rate"] = round(float(phase["rate"] * self.rate_factor), 12)
        if "half_life" in phase:
            phase["half_life"] *= self.updates / self.paper_updates
        return phase
