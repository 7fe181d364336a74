"""The files of a results folder, which is a run's folder or the published `data/results/`.

    results.csv                          one measurement a row
    curves.csv                           one point of a learning curve a row
    settings/<profile>.json              each task's id, settings and pictures
    pictures/<profile>/<task>-<what>.png

Several profiles stand side by side; `profile` and `task` together name a trained model.
"""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd

from boltzbook.errors import BoltzbookError
from boltzbook.files import BOOK

PUBLISHED = BOOK / "data" / "results"

#: The columns that results.csv always has, with their types. A task may add others after them.
RESULT_COLUMNS = {
    "profile": "str",
    "task": "str",
    "recipe": "str",
    "paper_fraction": "float64",
    "dataset": "str",
    "binarize": "str",
    "arch": "str",
    "hidden_sizes": "str",
    "method": "str",
    "phase": "str",
    "split": "str",
    "metric": "str",
    "features": "str",
    "n_labels": "Int64",
    "value": "float64",
    "low": "float64",
    "high": "float64",
    "estimator": "str",
    "reverse_value": "float64",
    "settled": "boolean",
    "seed": "Int64",
    "updates": "Int64",
    "seconds": "float64",
    "commit": "str",
    "checkpoint": "str",
}

CURVE_COLUMNS = {
    "profile": "str",
    "task": "str",
    "stage": "str",
    "update": "Int64",
    "seconds": "float64",
    "metric": "str",
    "value": "float64",
}

Folder = str | os.PathLike[str] | None


def read_results(folder: Folder = None) -> pd.DataFrame:
    """The measurements in a results folder; by default, the published ones."""
    return _read_table(_folder(folder) / "results.csv", RESULT_COLUMNS)


def read_curves(folder: Folder = None) -> pd.DataFrame:
    """The learning curves in a results folder; by default, the published ones."""
    return _read_table(_folder(folder) / "curves.csv", CURVE_COLUMNS)


def read_settings(profile: str, folder: Folder = None) -> dict[str, dict[str, Any]]:
    """For each finished task's name: its `id`, its `settings` and its `pictures`' file names."""
    path = _folder(folder) / "settings" / f"{profile}.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def picture_path(profile: str, task: str, what: str, folder: Folder = None) -> Path:
    """Where the picture that a task saved as `<what>.png` is, if that task has finished."""
    return _folder(folder) / "pictures" / profile / f"{task}-{what}.png"


def _folder(folder: Folder) -> Path:
    return PUBLISHED if folder is None else Path(folder)


def _read_table(path: Path, columns: dict[str, str]) -> pd.DataFrame:
    if not path.exists():
        raise BoltzbookError(
            f"There is no {path}. `boltzbook run` writes it to runs/<profile>/, "
            "and `boltzbook publish` to data/results/."
        )
    # Declared types keep a commit such as 1234e56 or hidden sizes such as 500 as text.
    table = pd.read_csv(path, dtype=columns, keep_default_na=False, na_values=[""])
    if missing := [name for name in columns if name not in table]:
        raise BoltzbookError(f"{path} is not Boltzbook's: it lacks {', '.join(missing)}.")
    return table
