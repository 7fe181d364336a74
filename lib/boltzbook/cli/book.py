"""The commands that run, publish and hand out the notebooks."""

import argparse
from pathlib import Path

from boltzbook.errors import BoltzbookError


def register(commands: argparse._SubParsersAction) -> None:
    refresh = commands.add_parser("refresh", help="execute notebooks' .py files into their .ipynb")
    refresh.add_argument("sources", nargs="+", type=Path, metavar="NOTEBOOK.py")
    refresh.set_defaults(handler=_refresh)


def _refresh(arguments: argparse.Namespace) -> None:
    from boltzbook.workflow import notebooks

    for source in arguments.sources:
        if source.suffix != ".py" or not source.is_file():
            raise BoltzbookError(f"{source} is not a notebook's .py file, which is its source.")
    for source in arguments.sources:
        print(f"wrote {notebooks.refresh(source)}", flush=True)
