"""A profile: a small YAML file that says what to train, and at what scale."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from boltzbook.errors import BoltzbookError
from boltzbook.files import BOOK

FOLDER = BOOK / "notebooks" / "jobs" / "profiles"

#: What a training job asks of a cluster, unless the profile's `resources` says otherwise.
RESOURCES = {"mem_mb": 4000, "max_minutes": 720}


class _Loader(yaml.SafeLoader):
    """Reads 1e-4 as a number, as YAML 1.2 does. PyYAML alone would want 1.0e-4."""


_EXPONENT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", _EXPONENT, list("-+.0123456789"))


@dataclass(frozen=True)
class Profile:
    name: str
    content: dict[str, Any]

    @property
    def optional_datasets(self) -> list[str]:
        return self.content.get("optional_datasets") or []

    @property
    def publish(self) -> dict[str, str]:
        """For each name under data/models/, the task whose model it is."""
        return self.content.get("publish") or {}

    @property
    def resources(self) -> dict[str, int]:
        return RESOURCES | (self.content.get("resources") or {})


def load(name_or_path: str) -> Profile:
    """One of the book's profiles by name, or the user's own by its path."""
    shipped = {path.stem: path for path in sorted(FOLDER.glob("*.yaml"))}
    path = shipped.get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise BoltzbookError(
            f"there is no profile {name_or_path!r}: choose from {', '.join(shipped)}, "
            "or give a YAML file's path"
        )
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except yaml.YAMLError as error:
        raise BoltzbookError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise BoltzbookError(f"{path} is not a profile: start from a copy of one in {FOLDER}")
    for key, kind in {"optional_datasets": list, "publish": dict, "resources": dict}.items():
        if not isinstance(content.get(key) or kind(), kind):
            raise BoltzbookError(f"{path}: `{key}` must be a {kind.__name__}")
    profile = Profile(path.stem, content)
    for key, value in profile.resources.items():
        if key not in RESOURCES or not isinstance(value, int) or value < 1:
            raise BoltzbookError(
                f"{path}: `resources` takes {' and '.join(RESOURCES)} as positive whole numbers, "
                f"not {key}: {value}"
            )
    return profile
