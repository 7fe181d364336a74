"""`boltzbook publish`: the only writer of `data/results/`, `data/models/` and `figures/`."""

import json
import tempfile
from pathlib import Path

import pandas as pd

from boltzbook import results
from boltzbook.errors import BoltzbookError
from boltzbook.workflow import collect, jobs, notebooks
from boltzbook.workflow.profiles import Profile

#: A model never replaces one from a profile of higher rank. Any other profile ranks with `quick`.
RANK = {"reduced": 1, "paper": 2}
HEADLINE_MARK = b"<!-- headline -->"


def recorded_profile(run_dir: Path) -> tuple[Profile, list[str]]:
    """The profile that a folder was last run with, and the ids of all its tasks."""
    if not (path := run_dir / "plan.json").exists():
        raise BoltzbookError(f"there is no run in {run_dir}: `boltzbook run` comes first")
    plan = json.loads(path.read_bytes())
    return Profile(plan["profile"], {"publish": plan["publish"]}), plan["tasks"]


def merge(run_dir: Path, book: Path, profile: Profile | None = None) -> None:
    """Put the run's finished tasks in the place of that profile's tasks of the same names."""
    recorded, task_ids = recorded_profile(run_dir)
    profile = profile or recorded
    if profile.name != recorded.name:
        raise BoltzbookError(f"{run_dir} is a run of profile {recorded.name}, not {profile.name}")
    new = collect.gather(run_dir, profile.name, task_ids)
    if not new.settings:
        raise BoltzbookError(f"no task in {run_dir} has finished, so there is nothing to publish")
    print(f"Publishing {len(new.settings)} of {len(task_ids)} tasks of profile {profile.name}.")

    folder = book / "data" / "results"
    if (folder / "results.csv").exists():
        old_rows, old_curves = results.read_results(folder), results.read_curves(folder)
    else:
        old_rows, old_curves = new.results[:0], new.curves[:0]

    def merged(old: pd.DataFrame, fresh: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
        replaced = (old.profile == profile.name) & old.task.isin(new.settings)
        table = collect.stack([old[~replaced], fresh], columns)
        return table.sort_values(["profile", "task"], kind="stable", ignore_index=True)

    rows = merged(old_rows, new.results, results.RESULT_COLUMNS)
    models = {
        name: jobs.result_path(run_dir, task["id"]).with_name("model.safetensors")
        for name, task in new.settings.items()
    }
    owners = _publish_models(profile, models, book)
    rows["checkpoint"] = None
    for name, owner in owners.items():
        measured = (rows.profile == owner["profile"]) & rows.task.isin([owner["task"]])
        of_other_weights = rows.phase.isin(["after_pretraining", "first_layer"])
        rows.loc[measured & ~of_other_weights, "checkpoint"] = name
    curves = merged(old_curves, new.curves, results.CURVE_COLUMNS)
    settings = results.read_settings(profile.name, folder) | new.settings
    collect.write(collect.Finished(rows, curves, settings, new.pictures), profile.name, folder)


def _publish_models(profile: Profile, models: dict[str, Path], book: Path) -> dict[str, dict]:
    """Copy the chosen models. Returns the profile and task that each published one came from."""
    record = book / "data" / "results" / "models.json"
    owners = json.loads(record.read_bytes()) if record.exists() else {}
    for name, task in profile.publish.items():
        if task in models and not models[task].exists():
            raise BoltzbookError(f"task {task} saved no model, so it cannot be published as {name}")

    def target(name: str) -> Path:
        return book / "data" / "models" / f"{name}.safetensors"

    for name, owner in owners.items():
        if owner["profile"] == profile.name and (model := models.get(owner["task"])):
            files = [model, target(name)]
            if not all(map(Path.exists, files)) or len({f.read_bytes() for f in files}) > 1:
                owner["task"] = None  # the task's new rows are not this file's
    for name, task in profile.publish.items():
        holder = owners[name]["profile"] if name in owners and target(name).exists() else None
        if task not in models:
            print(f"  {name}: not published, since task {task} has not finished")
        elif holder and RANK.get(holder, 0) > RANK.get(profile.name, 0):
            print(f"  {name}: kept the model of profile {holder}")
        else:
            collect.write_if_changed(target(name), models[task].read_bytes())
            owners[name] = {"profile": profile.name, "task": task}
            print(f"  {name}: {task}")
    collect.write_if_changed(record, (json.dumps(owners, indent=1, sort_keys=True) + "\n").encode())
    return owners


def redraw(book: Path) -> None:
    """Draw `figures/` from the published results, and refresh the results notebooks."""
    for name, source in jobs.sources(book).items():
        if source.parent.name != jobs.RESULTS_CHAPTER:
            continue
        notebooks.refresh(source)  # as readers run it: with no parameters
        with tempfile.TemporaryDirectory() as scratch:
            (figures := Path(scratch, "figures")).mkdir()
            folders = {"results_dir": str(book / "data" / "results"), "figures_dir": str(figures)}
            notebooks.execute(source, folders, Path(scratch, "draft.ipynb"))
            drawn = jobs.files_in(figures)
            for path in drawn:
                target = book / "figures" / path.relative_to(figures)
                collect.write_if_changed(target, path.read_bytes())
        print(f"  {name}: refreshed, with {len(drawn)} files for figures/", flush=True)
    quote_headline(book)


def quote_headline(book: Path) -> None:
    """Put the scorecard's headline table between the README's two marks."""
    readme, table = book / "README.md", book / "figures" / "scorecard-headline.md"
    if readme.exists() and table.exists():
        parts = readme.read_bytes().split(HEADLINE_MARK)
        if len(parts) == 3:
            parts[1] = b"\n\n" + table.read_bytes().strip() + b"\n\n"
            collect.write_if_changed(readme, HEADLINE_MARK.join(parts))
