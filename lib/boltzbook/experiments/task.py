"""A task: one model to train and score, named by its settings. Importing this needs no torch."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

#: Raise this when a change to the library alters what a task trains. Nothing else, such as
#: prose or refactoring, makes a finished task train again.
ALGORITHM_VERSION = 4
#: Raise this when a change alters only what is measured. Models are scored again from checkpoints.
SCORING_VERSION = 2


def key(settings: Any) -> str:
    """A short digest of JSON-like settings and the algorithm version."""
    text = json.dumps([ALGORITHM_VERSION, settings], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:10]


@dataclass(frozen=True, eq=False)
class Task:
    """What a job notebook does once for each entry of its `tasks` parameter."""

    notebook: str  # the stem of a notebook in notebooks/jobs/
    name: str  # such as "cho-mnist-L2s-sdae_rbm-seed0"; unique in a profile
    job: str  # tasks with the same job name share one execution of their notebook
    dataset: str  # a name that load_dataset takes
    settings: dict[str, Any]  # all that decides the outcome, that of upstream tasks included
    seconds: float  # estimated time on one core
    needs: tuple["Task", ...] = ()

    @cached_property
    def id(self) -> str:
        """The name of the task's folder under `runs/<profile>/tasks/`."""
        scored = "scoring" in self.settings
        return f"{self.name}-{key([SCORING_VERSION, self.settings] if scored else self.settings)}"

    def parameters(self) -> dict[str, Any]:
        """The entry that the job notebook receives."""
        return {"id": self.id, "name": self.name, **self.settings}
