"""The one exception that means "the input is at fault, and the message says how to mend it"."""

from collections.abc import Collection
from numbers import Integral
from typing import Any


class BoltzbookError(ValueError):
    """Bad data, settings or files. Commands print its message without a traceback."""


def require_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse anything but a whole number from `least` up."""
    if not isinstance(value, Integral) or int(value) < least:
        raise BoltzbookError(f"{name} must be a whole number from {least} up, not {value!r}")


def require_choice(name: str, value: Any, choices: Collection[str]) -> None:
    """Refuse anything but one of `choices`."""
    if value not in choices:
        raise BoltzbookError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
