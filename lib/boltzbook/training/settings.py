"""Everything that decides the course of a training run."""

import math
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, Self

from boltzbook.errors import BoltzbookError, require_choice, require_count
from boltzbook.sampling import CAST, CD, PCD, ParallelTempering, Sampler

SAMPLERS = {"cd": CD, "pcd": PCD, "cast": CAST, "pt": ParallelTempering}


@dataclass(frozen=True)
class Settings:
    """The keyword arguments of `fit`. `default_settings` gives their defaults for each model."""

    updates: int = 5000
    batch_size: int = 128
    seed: int = 0
    optimiser: str = "sgd"  # or "adam"
    rate: float = 0.05
    dense_share: float = 1.0  # dense weights' share of the rate: they need less than filters do
    schedule: str = "plateau"  # see rate_at
    half_life: float = 5000  # of the "inverse" schedule, in updates
    momentum: float = 0.0  # for "sgd"
    weight_decay: float = 0.0
    averaging: float = 0.0  # the result is the mean of the parameters over this last share of a run
    gradient: str = "plain"  # or "enhanced" or "centred"
    sampler: Sampler = field(default_factory=PCD)
    mean_field_sweeps: int = 30
    mean_field_start: str = "upward"  # or "random"
    # For autoencoders only:
    masking: float = 0.2  # the share of inputs set to zero
    dropout: float = 0.1  # the share of hidden units dropped
    sparsity: float = 0.1  # the target for each hidden unit's activity
    sparsity_cost: float = 0.01

    def __post_init__(self) -> None:
        for f in fields(self):
            value = getattr(self, f.name)
            if f.type is int:
                require_count(f.name, value, least=0 if f.name == "seed" else 1)
                object.__setattr__(self, f.name, int(value))
            elif f.type is float:
                share = f.name in ("momentum", "averaging", "masking", "dropout", "sparsity")
                if not (isinstance(value, Real) and 0 <= float(value) < (1 if share else math.inf)):
                    limit = "to below 1" if share else "up"
                    raise BoltzbookError(f"{f.name} must be a number from 0 {limit}, not {value!r}")
                object.__setattr__(self, f.name, float(value))
        require_choice("optimiser", self.optimiser, ("sgd", "adam"))
        require_choice("schedule", self.schedule, ("constant", "inverse", "linear", "plateau"))
        require_choice("gradient", self.gradient, ("plain", "enhanced", "centred"))
        require_choice("mean_field_start", self.mean_field_start, ("upward", "random"))
        if self.half_life == 0:
            raise BoltzbookError("half_life must be above 0")
        if not isinstance(self.sampler, Sampler):
            raise BoltzbookError(f"sampler must be like PCD(5, 100), not {self.sampler!r}")

    def but(self, **changes: Any) -> Self:
        """These settings with some changed. A sampler may be a name or {"name": ..., options}."""
        names = [f.name for f in fields(self)]
        for name in changes:
            require_choice("a setting", name, names)
        if isinstance(sampler := changes.get("sampler"), str | dict):
            options = {"name": sampler} if isinstance(sampler, str) else dict(sampler)
            require_choice("the sampler's name", name := options.pop("name", None), list(SAMPLERS))
            known = [f.name for f in fields(SAMPLERS[name]) if f.init]
            for option in options:
                require_choice(f"an option of {name}", option, known)
            changes["sampler"] = SAMPLERS[name](**options)
        return replace(self, **changes)

    def rate_at(self, n: int) -> float:
        """The learning rate after n updates. "inverse" is the schedule of Cho et al., section 6."""
        left = 1 - n / self.updates
        shares = {
            "constant": 1.0,
            "inverse": 1 / (1 + n / self.half_life),
            "linear": left,
            "plateau": min(1.0, 2 * left),  # constant for half the run, then falling to zero
        }
        return self.rate * shares[self.schedule]

    def record(self) -> dict[str, Any]:
        """The settings as JSON values, for a checkpoint."""
        record = vars(self) | {"sampler": repr(self.sampler)}
        for name in ("averaging", "dense_share"):  # so that a checkpoint that lacks one resumes too
            if record[name] == getattr(Settings, name):
                del record[name]
        return record
