"""From a profile to its tasks. Importing this needs no torch."""

import re
from collections.abc import Iterator
from typing import Any

from boltzbook.errors import BoltzbookError
from boltzbook.experiments.cho import ChoGrid
from boltzbook.experiments.grid import Grid
from boltzbook.experiments.hu import HuGrid
from boltzbook.experiments.modern import ModernGrid
from boltzbook.experiments.task import Task

_GRIDS: dict[str, type[Grid]] = {"cho": ChoGrid, "hu": HuGrid, "modern": ModernGrid}
_OTHER_KEYS = ("shared", "optional_datasets", "publish", "resources")


def tasks(profile: dict[str, Any]) -> list[Task]:
    """Every task of a profile, once, each after those that it needs."""
    if unknown := [key for key in profile if key not in (*_GRIDS, *_OTHER_KEYS)]:
        known = ", ".join([*_GRIDS, *_OTHER_KEYS])
        raise BoltzbookError(f"a profile has no key {unknown[0]!r}; it takes {known}")
    found: dict[str, Task] = {}
    for task in _all_tasks(profile):
        if not re.fullmatch(r"[\w+-]+", task.name + task.job):
            raise BoltzbookError(
                f"names in a profile take letters, digits, _, + and -, unlike {task.name!r} "
                f"in job {task.job!r}"
            )
        if found.setdefault(task.name, task).id != task.id:
            raise BoltzbookError(f"the profile has two tasks named {task.name}: rename a model")
    for name, wanted in (profile.get("publish") or {}).items():
        if wanted not in found:
            raise BoltzbookError(f"the profile publishes {wanted} as {name}, but has no such task")
    return list(found.values())


def _all_tasks(profile: dict[str, Any]) -> Iterator[Task]:
    for paper, kind in _GRIDS.items():
        for number, entry in enumerate(profile.get(paper) or [], 1):
            try:
                grid = kind(**entry)
                yield grid.data_task()
                yield from grid.tasks()
            except KeyError as error:
                raise BoltzbookError(f"entry {number} under `{paper}` lacks {error}") from error
            except (TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
                raise BoltzbookError(f"entry {number} under `{paper}`: {error}") from error
