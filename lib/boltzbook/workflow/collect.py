"""Gathers finished tasks into a results folder, whose layout `boltzbook.results` describes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from boltzbook.errors import BoltzbookError
from boltzbook.files import write_atomically
from boltzbook.results import CURVE_COLUMNS, RESULT_COLUMNS, picture_path
from boltzbook.workflow.jobs import result_path


@dataclass
class Finished:
    """What some finished tasks of one profile have written."""

    results: pd.DataFrame
    curves: pd.DataFrame
    settings: dict[str, dict[str, Any]]  # by task name
    pictures: dict[Path, Path]  # the place in a results folder -> the task's file


def gather(run_dir: Path, profile: str, task_ids: Iterable[str]) -> Finished:
    """Read those of the tasks that have finished, and no other."""
    rows, curves, settings = [], [], {}
    pictures: dict[Path, Path] = {}
    for task_id in task_ids:
        if not (path := result_path(run_dir, task_id)).exists():
            continue
        try:
            result = json.loads(path.read_bytes())
            name = result["name"]
            labels = {"profile": profile, "task": name}
            rows += [row | labels | {"checkpoint": None} for row in result["rows"]]
            if (curve := path.with_name("curves.csv")).exists():
                table = pd.read_csv(curve, dtype=CURVE_COLUMNS)
                curves.append(table.assign(**labels))
        except (ValueError, KeyError) as error:
            raise BoltzbookError(
                f"the result in {path.parent} is damaged ({error}). "
                "Delete that folder, and its task runs again."
            ) from error
        own = {
            picture_path(profile, name, png.stem, ""): png
            for png in sorted(path.parent.glob("[!.]*.png"))
        }
        pictures |= own
        settings[name] = {
            "id": task_id,
            "settings": result["settings"],
            "pictures": [place.name for place in own],
        }
    results = stack([pd.DataFrame(rows).replace("", None)], RESULT_COLUMNS)
    return Finished(results, stack(curves, CURVE_COLUMNS), settings, pictures)


def stack(tables: Iterable[pd.DataFrame], columns: dict[str, str]) -> pd.DataFrame:
    """The tables' rows together, with `columns` first and of their types."""
    typed = [
        table.reindex(columns=list(dict.fromkeys([*columns, *table]))).astype(
            # pandas 2 would turn a missing value into the text "nan"
            {name: "string" if kind == "str" else kind for name, kind in columns.items()}
        )
        for table in [table for table in tables if len(table)] or [pd.DataFrame()]
    ]
    return pd.concat(typed, ignore_index=True)


def write(finished: Finished, profile: str, folder: Path) -> None:
    """Write the folder's files, and remove the profile's pictures that no task lists any more."""
    for place, source in finished.pictures.items():
        write_if_changed(folder / place, source.read_bytes())
    settings = json.dumps(finished.settings, indent=1, sort_keys=True) + "\n"
    write_if_changed(folder / "settings" / f"{profile}.json", settings.encode())
    for name, table in {"curves.csv": finished.curves, "results.csv": finished.results}.items():
        # Twelve digits survive being read and written again, so other rows never change.
        text = table.to_csv(index=False, lineterminator="\n", float_format="%.12g")
        write_if_changed(folder / name, text.encode())
    listed = {name for task in finished.settings.values() for name in task["pictures"]}
    for picture in (folder / "pictures" / profile).glob("*.png"):
        if picture.name not in listed:
            picture.unlink()


def write_if_changed(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        write_atomically(path, content)
