"""`boltzbook run`: train and execute what is unfinished, then gather results and the report."""

import contextlib
import json
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from boltzbook.data import datasets
from boltzbook.errors import BoltzbookError
from boltzbook.experiments.task import Task
from boltzbook.files import BOOK
from boltzbook.workflow import collect, jobs, report, scheduler
from boltzbook.workflow.jobs import Job, duration
from boltzbook.workflow.profiles import Profile

REPORT = "report"  # selected like a job


@dataclass
class Run:
    profile: Profile
    tasks: Sequence[Task]
    folder: Path
    only: Sequence[str] = ()
    cores: int | None = None
    device: str = "cpu"
    snakemake: Sequence[str] = ()
    book: Path = BOOK

    def __post_init__(self) -> None:
        self.folder = self.folder.expanduser().resolve()
        self.commit = _commit(self.book)
        self.options, self.at_once = scheduler.snakemake_options(self.snakemake, self.cores)
        scheduler.require_plain_paths(self.folder, self.options)

    def describe(self) -> None:
        """List the chosen jobs and their cost. Needs no data, and writes nothing."""
        training = self._training(self.tasks)
        teaching, results = self._reading()
        chosen = jobs.select([*training, *teaching, *results], self.only, [REPORT])
        listed = [job for job in [*training, *teaching, *results] if job.name in chosen]
        todo = [job for job in listed if not job.finished()]
        if any(job.unfinished_tasks() for job in todo):
            todo += [job for job in results if job in listed and job not in todo]
        width = max(map(len, [*chosen, "job"]))
        print(f"{'job':{width}}  tasks  time on one core")
        for job in listed:
            cost = duration(job.seconds()) if job in todo else "finished"
            print(f"{job.name:{width}}  {len(job.tasks) or '':>5}  {cost:>9}")
        if REPORT in chosen:
            print(REPORT)
        print(f"\n{self._summary(todo, len(listed))}")

    def execute(self) -> None:
        start = time.monotonic()
        teaching, results = self._reading()
        training = self._training(self.tasks)
        chosen = jobs.select([*training, *teaching, *results], self.only, [REPORT])
        left_out = self._left_out(training, chosen)
        tasks = [task for task in self.tasks if not self._lacks_data(task, left_out)]
        training = self._training(tasks)

        def todo(candidates: list[Job]) -> list[Job]:
            return [job for job in candidates if job.name in chosen and not job.finished()]

        with self._claim():
            first = todo(training + teaching)
            if first:
                print(self._summary(first, sum(j.name in chosen for j in training + teaching)))
            try:
                failures = scheduler.execute(first, self.options, self.profile.resources)
            finally:
                self._collect()
            _, results = self._reading()
            second = [] if todo(training) else todo(results)
            if second:
                print("Drawing the results.", flush=True)
                (self.folder / "figures").mkdir(exist_ok=True)
            failures += scheduler.execute(second, self.options, self.profile.resources)
            rebuilt = REPORT in chosen and report.build(
                self.profile, self.folder, self.book, teaching + results, training, left_out
            )

        if not (first or second or rebuilt):
            print(f"Nothing to do: profile {self.profile.name} is up to date.")
        elif not failures:
            print(f"Finished in {duration(time.monotonic() - start)}.")
        for name in left_out:
            print(f"Left out: {report.how_to_get(name)}")
        print(f"Results: {self.folder / 'results.csv'}")
        if REPORT in chosen:
            print(f"Report:  {self.folder / 'report' / 'index.html'}")
        if failures:
            raise BoltzbookError("\n".join(failures))

    def _training(self, tasks: Sequence[Task]) -> list[Job]:
        given = {"profile": self.profile.name, "commit": self.commit, "device": self.device}
        return jobs.training_jobs(tasks, self.book, self.folder, **given)

    def _reading(self) -> tuple[list[Job], list[Job]]:
        return jobs.reading_jobs(self.book, self.folder, self._results_key())

    def _results_key(self) -> str:
        paths = [jobs.result_path(self.folder, task.id) for task in self.tasks]
        return jobs.digest(*(path for path in paths if path.exists()))

    def _summary(self, todo: list[Job], total: int) -> str:
        work = sum(job.seconds() for job in todo)
        at_once = max(1, min(self.at_once, len(todo)))
        wall = max([work / at_once, *jobs.chain_seconds(todo).values()])
        return (
            f"Profile {self.profile.name}: {len(todo)} of {total} jobs to run, about "
            f"{duration(work)} on one core, or {duration(wall)} with {at_once} at a time."
        )

    def _left_out(self, training: list[Job], chosen: set[str]) -> list[str]:
        """The optional data sets that cannot be had. Any other that is missing is an error."""
        optional = self.profile.optional_datasets
        wanted = {
            task.dataset
            for job in training
            for task in job.unfinished_tasks()
            if job.name in chosen or (REPORT in chosen and task.dataset in optional)
        }
        missing = [name for name in sorted(wanted) if not datasets.available(name)]
        if required := [name for name in missing if name not in optional]:
            raise BoltzbookError(
                f"profile {self.profile.name} cannot run: {report.how_to_get(required[0])}"
            )
        return missing

    def _lacks_data(self, task: Task, left_out: list[str]) -> bool:
        return not jobs.result_path(self.folder, task.id).exists() and (
            task.dataset in left_out or any(self._lacks_data(t, left_out) for t in task.needs)
        )

    @contextlib.contextmanager
    def _claim(self) -> Iterator[None]:
        """Hold the folder, by a lock that ends with this process, and record the plan in it."""
        plan, workdir = self.folder / "plan.json", self.folder / "workflow"
        # A run replaces figures/, report/ and results.csv: they must not be somebody's own.
        if not (workdir / "lock").exists() and not plan.exists():
            for name in ("notebooks", "figures", "report", "results.csv", "curves.csv", "pictures"):
                if (self.folder / name).exists():
                    raise BoltzbookError(
                        f"{self.folder} is not a run's folder, and its {name} would be "
                        "overwritten. Give --run-dir a new folder."
                    )
        workdir.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(workdir / "lock").acquire(timeout=0)
        except Timeout:
            raise BoltzbookError(
                f"another run is using {self.folder}. Wait for it, or give --run-dir a new folder."
            ) from None
        with lock:
            owner = json.loads(plan.read_bytes())["profile"] if plan.exists() else self.profile.name
            if owner != self.profile.name:
                raise BoltzbookError(
                    f"{self.folder} holds a run of profile {owner}, not {self.profile.name}. "
                    "Give --run-dir a new folder."
                )
            ids = [task.id for task in self.tasks]
            record = {"profile": owner, "publish": self.profile.publish, "tasks": ids}
            collect.write_if_changed(plan, json.dumps(record, indent=1).encode())
            self._collect()  # now too, so that a killed run leaves no rows of an older plan
            yield

    def _collect(self) -> None:
        """Gather the plan's finished tasks, and remove all that was drawn from other results."""
        mark, key = self.folder / "workflow" / "collected", self._results_key().encode()
        if not mark.exists() or mark.read_bytes() != key:
            for stale in ("report", "figures", f"notebooks/{jobs.RESULTS_CHAPTER}"):
                shutil.rmtree(self.folder / stale, ignore_errors=True)
        finished = collect.gather(self.folder, self.profile.name, [t.id for t in self.tasks])
        collect.write(finished, self.profile.name, self.folder)
        collect.write_if_changed(mark, key)


def _commit(book: Path) -> str:
    """The checkout's commit, or the installed version."""
    if (book / ".git").exists() and shutil.which("git"):
        command = ["git", "-C", str(book), "describe", "--always", "--dirty", "--exclude=*"]
        if commit := subprocess.run(command, capture_output=True, text=True).stdout.strip():
            return commit
    return f"v{version('boltzbook')}"
