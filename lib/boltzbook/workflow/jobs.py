"""A job is one execution of a notebook. It is finished while its key stays the same."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from boltzbook.errors import BoltzbookError
from boltzbook.experiments.task import Task

RESULTS_CHAPTER = "4_results"
START_SECONDS = 7.0  # a kernel and its imports
NOTEBOOK_SECONDS = 15.0  # a notebook that is not a training job
_LIBRARY = Path(__file__).parents[1]


@dataclass(frozen=True, eq=False)
class Job:
    name: str
    source: Path
    run_dir: Path
    key: str
    parameters: dict[str, Any] = field(default_factory=dict)
    tasks: Sequence[Task] = ()
    needs: frozenset[str] = frozenset()  # names of jobs

    @property
    def folder(self) -> Path:
        """Holds the job's order, its log, and the mark that it is done or its error."""
        plain = re.sub(r"\W", "_", self.name, flags=re.ASCII)
        return self.run_dir / "workflow" / f"job_{plain}_{digest(self.name)[:4]}"

    @property
    def notebook(self) -> Path:
        """The executed notebook."""
        return self.run_dir / "notebooks" / ("jobs" if self.tasks else "") / f"{self.name}.ipynb"

    def finished(self) -> bool:
        done = self.folder / "done"
        is_marked = done.exists() and done.read_text() == self.key
        return is_marked and self.notebook.exists() and not self.unfinished_tasks()

    def unfinished_tasks(self) -> list[Task]:
        return [task for task in self.tasks if not result_path(self.run_dir, task.id).exists()]

    def seconds(self) -> float:
        """The estimated time on one core for what is left to do."""
        if not self.tasks:
            return NOTEBOOK_SECONDS
        return START_SECONDS + sum(task.seconds for task in self.unfinished_tasks())


def result_path(run_dir: Path, task_id: str) -> Path:
    """A task writes this file last, so it is the mark of a finished task."""
    return run_dir / "tasks" / task_id / "result.json"


def training_jobs(tasks: Sequence[Task], book: Path, run_dir: Path, **given: str) -> list[Job]:
    """One job for each group of tasks, each after those that it needs. Keyed on task ids alone."""
    groups: defaultdict[str, list[Task]] = defaultdict(list)
    for task in tasks:
        groups[task.job].append(task)
    needs = {
        name: sorted({need.job for task in group for need in task.needs} - {name})
        for name, group in groups.items()
    }
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise BoltzbookError(f"these jobs need each other: {', '.join(error.args[1])}") from error
    return [
        Job(
            name,
            book / "notebooks" / "jobs" / f"{groups[name][0].notebook}.py",
            run_dir,
            digest(*sorted(task.id for task in groups[name])),
            {
                "tasks": [task.parameters() for task in groups[name]],
                "run_dir": str(run_dir),
                **given,
            },
            groups[name],
            frozenset(needs[name]),
        )
        for name in order
    ]


def sources(book: Path) -> dict[str, Path]:
    """Every notebook that is read, not a job's, by its name: such as 1_foundations/rbm."""
    folder = book / "notebooks"
    names = {
        path.relative_to(folder).with_suffix("").as_posix(): path
        for path in files_in(folder)
        if path.suffix == ".py"
    }
    return {name: path for name, path in names.items() if not name.startswith("jobs/")}


def reading_jobs(book: Path, run_dir: Path, results_key: str) -> tuple[list[Job], list[Job]]:
    """The teaching and the results notebooks, keyed on their source and all that they read."""
    code = [
        path
        for path in files_in(_LIBRARY)
        if path.relative_to(_LIBRARY).parts[0] not in ("book", "workflow")
    ]
    inputs = digest(*code, *files_in(book / "data"))
    folders = {"results_dir": str(run_dir), "figures_dir": str(run_dir / "figures")}
    teaching, results = [], []
    for name, source in sources(book).items():
        if source.parent.name == RESULTS_CHAPTER:
            results.append(Job(name, source, run_dir, digest(source, inputs, results_key), folders))
        else:
            teaching.append(Job(name, source, run_dir, digest(source, inputs)))
    return teaching, results


def select(jobs: Sequence[Job], patterns: Sequence[str], others: Sequence[str] = ()) -> set[str]:
    """The names that match a pattern, those of `others` too, and of the jobs that they need."""
    names = [*(job.name for job in jobs), *others]
    chosen: set[str] = set()
    for pattern in patterns or ["*"]:
        if not (matches := {n for n in names if n == pattern or fnmatchcase(n, pattern)}):
            raise BoltzbookError(
                f"no job matches {pattern!r}. `--dry-run` lists their names; `*` matches any text"
            )
        chosen |= matches
    for job in reversed(jobs):
        if job.name in chosen:
            chosen |= job.needs
    return chosen


def chain_seconds(jobs: Sequence[Job]) -> dict[str, float]:
    """For each job, the time from its start to the end of the last job that waits for it."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for job in reversed(jobs):
        seconds[job.name] += job.seconds()
        for need in job.needs:
            seconds[need] = max(seconds[need], seconds[job.name])
    return {job.name: seconds[job.name] for job in jobs}


def files_in(folder: Path) -> list[Path]:
    """All files under `folder` in name order, less hidden ones and Python's caches."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(p.startswith(".") or p == "__pycache__" for p in path.relative_to(folder).parts)
    ]


def digest(*parts: str | Path) -> str:
    """A short hash of texts, and of files by their names and contents."""
    total = hashlib.sha256()
    for part in parts:
        content = (
            part.name.encode() + part.read_bytes() if isinstance(part, Path) else part.encode()
        )
        total.update(hashlib.sha256(content).digest())
    return total.hexdigest()[:16]


def duration(seconds: float) -> str:
    units: Iterable[tuple[str, int]] = (("days", 86400), ("h", 3600), ("min", 60))
    for unit, length in units:
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.0f} s"
