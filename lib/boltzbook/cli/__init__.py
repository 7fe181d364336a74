"""The `boltzbook` command. Each handler imports what it needs, so that starting is quick."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from boltzbook.cli import book, models
from boltzbook.errors import BoltzbookError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\nSee `{self.prog} --help`.\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _Parser(
        prog="boltzbook", description="Train, score and read about deep Boltzmann machines."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    book.register(commands)
    models.register(commands)
    arguments, others = parser.parse_known_args(argv)
    if others and "other_options" not in arguments:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    arguments.other_options = [option for option in others if option != "--"]
    try:
        return arguments.handler(arguments) or 0
    except BoltzbookError as error:
        message, status = str(error), 1
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        status = 1
    except KeyboardInterrupt:
        message, status = "interrupted. The same command goes on from what was saved.", 130
    print(f"boltzbook: {message}", file=sys.stderr)
    return status
