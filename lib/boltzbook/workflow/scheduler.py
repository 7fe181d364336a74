"""Hands unfinished jobs to Snakemake, and shows their progress."""

import contextlib
import json
import math
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from boltzbook.errors import BoltzbookError
from boltzbook.files import BOOK, write_atomically
from boltzbook.progress import Progress
from boltzbook.workflow.jobs import Job, chain_seconds, duration, result_path

SNAKEFILE = BOOK / "notebooks" / "jobs" / "Snakefile"
SLACK = 3  # a cluster's core may be this much slower than the estimate

# `Job.finished` decides what runs and `run` holds the folder's lock, so Snakemake keeps no records
# and no lock of its own that a crash could leave behind.
_OPTIONS = "--keep-going --nolock --ignore-incomplete --drop-metadata --scheduler greedy --nocolor"


def snakemake_options(options: Sequence[str], cores: int | None) -> tuple[list[str], int]:
    """The user's options for Snakemake, checked, and how many jobs will run at once."""
    jobs = None
    if options:
        from snakemake.cli import get_argument_parser

        def refuse(message: str) -> NoReturn:
            hint = (
                "slurm" in " ".join(options) and "\nSLURM needs the extra: pip install '.[slurm]'"
            )
            raise BoltzbookError(f"{message}. See `boltzbook run --help`.{hint or ''}")

        parser = get_argument_parser()
        parser.error = refuse
        parsed = parser.parse_args(options)
        if parsed.targets:
            refuse(f"unexpected {parsed.targets[0]!r}; use --profile NAME or --only PATTERN")
        jobs = parsed.jobs
    if jobs and not cores:
        return list(options), int(jobs) if str(jobs).isdigit() else sys.maxsize
    if not cores:
        from joblib import cpu_count  # heeds a container's limit

        cores = cpu_count()
    return ["--cores", str(cores), *options], cores


def require_plain_paths(folder: Path, options: Sequence[str]) -> None:
    """Executor plugins paste these paths into shell commands, without quoting them fully."""
    if _on_cluster(options):
        for path in (folder, SNAKEFILE, Path(sys.executable)):
            if odd := re.search(r"[^\w/.+@=,:-]", str(path)):
                raise BoltzbookError(
                    f"a cluster's shell could misread {odd[0]!r} in {path}: use a folder whose "
                    "path has no spaces or punctuation but . _ -"
                )


def _on_cluster(options: Sequence[str]) -> bool:
    return any(re.match(r"--exe|-e", option) for option in options)


def execute(jobs: Sequence[Job], options: Sequence[str], resources: dict[str, int]) -> list[str]:
    """Run the jobs, each after those it needs. Returns a message for each one that failed."""
    if not jobs:
        return []
    workdir = jobs[0].folder.parent
    _write_orders(jobs, resources)
    left = list(jobs)
    status = Progress(
        total=len(jobs), bar_format="{elapsed} {desc}", leave=False, disable=None, file=sys.stdout
    )
    with status, _snakemake(workdir, options) as process:
        ended = False
        while not ended:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.25)
            ended = process.returncode is not None
            for job in list(left):
                if outcome := _outcome(job):
                    left.remove(job)
                    count = f"{len(jobs) - len(left):>{len(str(len(jobs)))}}/{len(jobs)}"
                    status.write(f"  [{count}] {job.name}: {outcome}")
                    sys.stdout.flush()
            running = [job.name for job in left if (job.folder / "started").exists()]
            status.set_description_str(f"running {', '.join(running)}" if running else "waiting")
    unfinished = {job.name: job for job in jobs if not job.finished()}
    if unfinished and not any((job.folder / "log").exists() for job in jobs):
        log = workdir / "snakemake.log"
        raise BoltzbookError(f"Snakemake started no job. The end of {log}:\n{_tail(log, 8)}")
    return [_failure(job) for job in unfinished.values() if not job.needs & unfinished.keys()]


def _write_orders(jobs: Sequence[Job], resources: dict[str, int]) -> None:
    folders = {job.name: job.folder.name for job in jobs}
    chains = chain_seconds(jobs)
    rules = []
    for job in jobs:
        for mark in ("done", "error", "started", "log"):
            (job.folder / mark).unlink(missing_ok=True)
        order = {
            "source": str(job.source),
            "notebook": str(job.notebook),
            "parameters": job.parameters,
            "results": [str(result_path(job.run_dir, task.id)) for task in job.tasks],
            "key": job.key,
        }
        write_atomically(job.folder / "order.json", json.dumps(order).encode())
        minutes = SLACK * job.seconds() / 60
        gpu = {"gpu": 1} if job.parameters.get("device", "").startswith("cuda") else {}
        rule: dict[str, Any] = {
            "folder": job.folder.name,
            "needs": [folders[need] for need in sorted(job.needs) if need in folders],
            "priority": round(chains[job.name]),  # the longest first, so that no core ends idle
            "minutes": 10 + math.ceil(minutes),
            "max_minutes": resources["max_minutes"],
            "retries": 2 + int(minutes / resources["max_minutes"]),
            "resources": {"mem_mb": resources["mem_mb"], **gpu},
        }
        rules.append(rule)
    write_atomically(jobs[0].folder.with_name("jobs.json"), json.dumps(rules, indent=1).encode())


@contextlib.contextmanager
def _snakemake(workdir: Path, options: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    """Snakemake in a process group of its own, none of which outlives this process."""
    env = dict(os.environ)
    if data := env.get("BOLTZBOOK_DATA"):  # jobs run in other folders
        env["BOLTZBOOK_DATA"] = str(Path(data).expanduser().absolute())
    if paths := env.get("PYTHONPATH"):
        env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
    command = [sys.executable, "-m", __name__, "all", "--snakefile", str(SNAKEFILE)]
    with (
        (workdir / "snakemake.log").open("ab") as log,
        subprocess.Popen(
            [*command, *_OPTIONS.split(), *options],
            cwd=workdir,
            env=env,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGINT)  # Snakemake cancels its cluster jobs
                    process.wait(60 if _on_cluster(options) else 2)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def _outcome(job: Job) -> str | None:
    if (job.folder / "error").exists():
        return "FAILED"
    with contextlib.suppress(FileNotFoundError):
        start, end = ((job.folder / mark).stat().st_mtime for mark in ("started", "done"))
        return duration(end - start)
    return None


def _failure(job: Job) -> str:
    error, log = job.folder / "error", job.folder / "log"
    if error.exists():
        cause, see = error.read_text("utf-8"), job.notebook
    elif log.exists() and (cause := _tail(log, 1)):
        see = log
    else:
        killed = "it was killed, perhaps for lack of memory or time. The same command resumes it"
        cause = killed if (job.folder / "started").exists() else "it never started"
        see = job.folder.with_name("snakemake.log")
    return f"job {job.name} failed in {job.source}: {cause}\n  See {see}"


def _tail(log: Path, lines: int) -> str:
    return "\n".join(log.read_text("utf-8", errors="replace").strip().splitlines()[-lines:])


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)  # returns when the other end closes, as it does even after SIGKILL
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    from snakemake.cli import main

    main()
