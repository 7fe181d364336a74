"""The commands that run, publish and hand out the notebooks."""

import argparse
import shutil
from pathlib import Path

from boltzbook.errors import BoltzbookError
from boltzbook.files import BOOK


def register(commands: argparse._SubParsersAction) -> None:
    run = commands.add_parser(
        "run",
        help="train and score a profile's models, execute the notebooks and build the report",
        epilog="Any other option goes to Snakemake, such as: --executor slurm --jobs 50",
        allow_abbrev=False,
    )
    add = run.add_argument
    add(
        "--profile", default="quick", help="quick (default), reduced, paper, modern, or a YAML file"
    )
    add(
        "--only",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATTERN",
        help="run the jobs whose names match, such as 'cho-*', and those that they need",
    )
    add("-n", "--dry-run", action="store_true", help="list the jobs and estimate their cost")
    add("--run-dir", type=Path, metavar="DIR", help="where to write (default: runs/PROFILE)")
    add("-c", "--cores", type=_positive, help="jobs at a time, one thread each (default: all)")
    add("--device", default="cpu", help="where to train: cpu (default) or cuda")
    run.set_defaults(handler=_run, other_options=[])

    publish = commands.add_parser(
        "publish", help="merge a run's finished results and models into data/ and figures/"
    )
    add = publish.add_argument
    add("--profile", help="a name or a YAML file (default: that of --run-dir, or quick)")
    add("--run-dir", type=Path, metavar="DIR", help="the run's folder (default: runs/PROFILE)")
    add("--no-figures", action="store_true", help="leave figures/ and the notebooks as they are")
    publish.set_defaults(handler=_publish)

    refresh = commands.add_parser("refresh", help="execute notebooks' .py files into their .ipynb")
    refresh.add_argument("sources", nargs="+", type=Path, metavar="NOTEBOOK.py")
    refresh.set_defaults(handler=_refresh)

    copy = commands.add_parser("copy-notebooks", help="copy the notebooks out, to edit them")
    copy.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    copy.set_defaults(handler=_copy_notebooks)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _is_checkout() -> bool:
    return (BOOK / "pyproject.toml").exists()


def _default_run_dir(profile: str) -> Path:
    """In the checkout, or the current folder if the package is installed from a wheel."""
    return (BOOK if _is_checkout() else Path.cwd()) / "runs" / profile


def _run(arguments: argparse.Namespace) -> None:
    from boltzbook.experiments import plan
    from boltzbook.workflow import profiles
    from boltzbook.workflow.run import Run

    profile = profiles.load(arguments.profile)
    run = Run(
        profile,
        plan.tasks(profile.content),
        arguments.run_dir or _default_run_dir(profile.name),
        only=arguments.only,
        cores=arguments.cores,
        device=arguments.device,
        snakemake=arguments.other_options,
    )
    if arguments.dry_run:
        run.describe()
    else:
        run.execute()


def _publish(arguments: argparse.Namespace) -> None:
    from boltzbook.workflow import profiles, publish

    if not _is_checkout():
        raise BoltzbookError("publish writes into a checkout, and this is an installed wheel")
    if arguments.run_dir and not arguments.profile:
        publish.merge(arguments.run_dir, BOOK)
    else:
        profile = profiles.load(arguments.profile or "quick")
        publish.merge(arguments.run_dir or _default_run_dir(profile.name), BOOK, profile)
    if not arguments.no_figures:
        publish.redraw(BOOK)


def _refresh(arguments: argparse.Namespace) -> None:
    from boltzbook.workflow import notebooks

    for source in arguments.sources:
        if source.suffix != ".py" or not source.is_file():
            raise BoltzbookError(f"{source} is not a notebook's .py file, which is its source")
    for source in arguments.sources:
        print(f"wrote {notebooks.refresh(source)}", flush=True)


def _copy_notebooks(arguments: argparse.Namespace) -> None:
    folder: Path = arguments.folder
    if folder.exists() and any(folder.iterdir()):
        raise BoltzbookError(f"{folder} is not empty: name a new folder, so that no edit is lost")
    from boltzbook.workflow.jobs import files_in

    for name in ("notebooks", "docs", "figures"):  # the notebooks link to the other two
        for path in files_in(BOOK / name):
            target = folder / path.relative_to(BOOK)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)  # not its mode: an installation may be read-only
    print(f"Copied to {folder}. In there, run: jupyter lab notebooks/00_start_here.ipynb")
