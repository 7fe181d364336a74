"""The profiles say what the papers say, and a mistyped one is refused."""

import copy
import re
from collections import Counter

import pandas as pd
import pytest
import yaml

from boltzbook.errors import BoltzbookError
from boltzbook.experiments import plan
from boltzbook.experiments.hu import Entry
from boltzbook.files import BOOK
from boltzbook.training import Settings
from boltzbook.workflow import profiles

TRAINING = ("training", "pretraining", "stage_two", "finetuning")


def content(name):
    return copy.deepcopy(profiles.load(name).content)


def by_name(profile):
    return {task.name: task for task in plan.tasks(profile)}


@pytest.fixture(scope="module")
def paper():
    return by_name(content("paper"))


def test_paper_has_five_runs_of_every_cell_of_tables_2_and_4(paper):
    runs = Counter(
        (t.dataset, t.settings["labels"]["arch"], "-".join(map(str, m["hidden"])), m["method"])
        for t in paper.values()
        if t.notebook == "cho_dbm" and (m := t.settings["model"])["method"] != "centred"
    )
    tables = pd.concat(pd.read_csv(BOOK / f"data/reference/cho_table{n}.csv") for n in (2, 4))
    tables = tables[tables.arch.str.fullmatch(r"L\ds?") & tables.method.notna()]
    cells = {
        (row.dataset.removesuffix("_silhouettes"), row.arch, row.hidden_sizes, row.method)
        for row in tables.itertuples()
    }
    assert set(runs) <= cells
    assert len(runs) == 48
    assert set(runs.values()) == {5}


def test_paper_follows_section_6_of_cho(paper):
    task = paper["cho-mnist-L4-sdae_rbm-seed3"]
    model, first = task.settings["model"], task.needs[0].settings["model"]
    assert first["hidden"] == [500, 1000]
    phases = [Settings().but(**s) for s in (first["training"], model["stage_two"])]
    phases.append(Settings().but(**model["finetuning"]))
    assert [s.rate_at(5000) for s in phases] == [0.005, 0.005, 0.00025]
    assert {(s.updates, s.batch_size, s.seed) for s in phases} == {(200 * 469, 128, 3)}
    assert [(s.gradient, s.sampler.steps) for s in phases[1:]] == [("enhanced", 1), ("plain", 5)]
    assert (phases[2].sampler.temperatures, phases[2].sampler.hottest) == (21, 0.9)
    assert (phases[2].mean_field_sweeps, phases[2].mean_field_start) == (30, "random")
    assert task.settings["scoring"]["ais"] == {"chains": 128, "steps": 20_000}
    alone = paper["cho-caltech101-L3-none-seed0"].settings["model"]["finetuning"]
    assert (alone["updates"], alone["rate"]) == (2 * 2000 * 33, 0.001)
    control = paper["cho-caltech101-L3-centred-seed0"].settings["model"]["finetuning"]
    assert control == alone | {"gradient": "centred", "rate": 0.01}


def test_three_methods_share_one_salakhutdinov_pretraining(paper):
    needs = {paper[f"cho-mnist-L3-{m}-seed1"].needs[0].id for m in ("sh", "sh_rbm", "sh_fvbm")}
    assert needs == {paper["cho-mnist-L3-stage1-sh-seed1"].id}


def test_reduced_is_paper_under_one_rule(paper):
    factors = set()
    for name, task in by_name(content("reduced")).items():
        if not name.startswith("cho"):
            assert task.id == paper[name].id
            continue
        for phase in TRAINING:
            if short := task.settings["model"].get(phase):
                full = paper[name].settings["model"][phase]
                changed = {"updates": full["updates"] / 20, "schedule": "linear", "rate": 0}
                assert short | {"half_life": 5000, "rate": 0} == full | changed
                factors.add((task.dataset, round(short["rate"] / full["rate"], 6)))
    assert len(factors) == 2  # one for each data set


@pytest.mark.parametrize("dataset", ["mnist", "caltech101"])
def test_a_shortened_phases_rates_add_up_to_the_papers(paper, dataset):
    def total(tasks):
        phase = tasks[f"cho-{dataset}-L2-sh-seed0"].settings["model"]["finetuning"]
        return sum(map(Settings().but(**phase).rate_at, range(phase["updates"])))

    assert total(by_name(content("reduced"))) == pytest.approx(total(paper), rel=0.01)


def test_a_modern_model_inherits_all_that_it_does_not_change():
    profile = content("quick")
    profile["modern"][0]["models"]["slow"] = {"after": "dbm", "training": {"rate": 0.001}}
    tasks = by_name(profile)
    rbm, slow = (tasks[f"modern-mnist5k-{name}"].settings["model"] for name in ("rbm", "slow"))
    assert slow == rbm | {"hidden": [100, 25], "training": rbm["training"] | {"rate": 0.001}}


def grown(**changes):
    profile = content("quick")
    profile["modern"][0]["models"]["grown"] |= changes
    return profile


@pytest.mark.parametrize("key", ["ais", "checks"])
def test_a_modern_model_may_be_scored_in_its_own_way(key):
    own, usual = by_name(grown(**{key: {"chains": 3, "steps": 7}})), by_name(content("quick"))
    assert [name for name in own if own[name].id != usual[name].id] == ["modern-mnist5k-grown"]
    settings = own["modern-mnist5k-grown"].settings
    assert settings["scoring"][key] == {"chains": 3, "steps": 7}
    assert settings["model"] == usual["modern-mnist5k-grown"].settings["model"]


def test_a_grown_model_trains_again_if_its_base_does_and_not_if_that_is_only_scored_again():
    def task(change):
        profile = content("quick")
        change(profile["modern"][0])
        tasks = by_name(profile)
        found, base = tasks["modern-mnist5k-grown"], tasks["modern-mnist5k-rbm"]
        assert [need.id for need in found.needs] == [found.settings["base"]] == [base.id]
        return found.settings["model"]

    plain = task(lambda grid: None)
    assert task(lambda grid: grid.update(scored_on="valid")) == plain
    assert task(lambda grid: grid["models"]["rbm"].update(start={"scale": 0.1})) != plain


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grown_from": "grown"}, "the model that grown is grown from"),
        ({"hidden": [50, 25]}, "one layer more"),
        ({"grown_from": "dbm"}, "one layer more"),
        ({"start": {"unit_bias": True}}, "unit_bias"),
        ({"stage_one": {"updates": 1}, "stage_two": {"updates": 1}}, "two-stage start too"),
    ],
)
def test_a_model_that_cannot_be_grown_is_refused(changes, message):
    with pytest.raises(BoltzbookError, match=message):
        plan.tasks(grown(**changes))


def test_quick_has_every_method_and_model_of_paper_in_few_jobs(paper):
    def kinds(tasks):
        names = [re.sub(r"5k|-(L\ds?|small)(?=-)|-seed\d", "", name) for name in tasks]
        return {name for name in names if not name.startswith("modern")}

    quick = by_name(content("quick"))
    assert kinds(quick) == kinds(paper)
    assert len({task.job for task in quick.values()}) <= 20


def test_quick_knows_how_long_each_model_of_hu_is_in_paper():
    full = {(g["dataset"], n): m for g in content("paper")["hu"] for n, m in g["models"].items()}
    for grid in content("quick")["hu"]:
        for name, model in grid["models"].items():
            same = Entry(**full[grid["dataset"].removesuffix("5k"), name])
            assert model["paper_updates"] == same.updates


@pytest.mark.parametrize("name", ["quick", "reduced", "paper", "modern"])
def test_a_profile_leans_on_no_default_of_fit(name):
    stated = {"updates", "batch_size", "optimiser", "rate", "schedule", "momentum", "weight_decay"}
    for task in plan.tasks(content(name)):
        for settings in filter(None, map(task.settings["model"].get, TRAINING)):
            assert Settings().but(**settings).updates == settings["updates"]
            assert stated <= set(settings)
            assert "masking" in settings or {"gradient", "sampler"} <= set(settings)


def test_only_the_tasks_that_a_change_touches_get_new_ids():
    before, profile = by_name(content("quick")), content("quick")
    profile["cho"][1]["phases"] = copy.deepcopy(profile["cho"][1]["phases"])
    profile["cho"][1]["phases"]["dbn"]["rate"] /= 2
    changed = {name for name, task in by_name(profile).items() if task.id != before[name].id}
    assert changed == {"cho-mnist5k-small-stage1-dbn-seed0", "cho-mnist5k-small-dbn_rbm-seed0"}


def test_a_new_way_of_scoring_leaves_stage_one_and_the_checkpoints_keys_alone(monkeypatch):
    before = by_name(content("quick"))
    stale = {name: task.id for name, task in before.items()}
    monkeypatch.setattr("boltzbook.experiments.task.SCORING_VERSION", 99)
    for name, task in by_name(content("quick")).items():
        assert (task.id == stale[name]) == ("scoring" not in task.settings)
        assert task.settings["model"] == before[name].settings["model"]


@pytest.mark.parametrize(
    ("paper", "change", "message"),
    [
        ("cho", {"update": 5}, "entry 1 under `cho`.*'update'"),
        ("cho", {"methods": ["sdae"]}, "a method"),
        ("cho", {"phases": {}}, "lacks 'sdae'"),
        ("cho", {"architectures": {"one": [10]}}, "two or more hidden layers"),
        ("cho", {"architectures": {"../up": [10, 10]}}, "letters, digits"),
        ("cho", {"trained_on": "train+valid", "scored_on": "valid"}, "cannot be scored"),
        ("cho", {"trained_on": "all"}, "cannot be scored"),
        ("cho", {"ais": {"chains": 8, "steps": []}}, "steps"),
        ("modern", {"models": {"a": {"after": "b"}}}, "the model that a comes after"),
        ("modern", {"models": {"a": {"hidden": [9], "training": {}, "stage_one": {}}}}, "both"),
        ("modern", {"trained_on": "all"}, "cannot be scored"),
        ("hu", {"dataset": "cifar"}, "dataset"),
        ("hu", {"dataset": "horses"}, "no labels"),
        ("hu", {"models": {"m": {"kind": "drbn", "hidden": [5]}}}, "needs `training`"),
    ],
)
def test_a_mistyped_grid_is_refused(paper, change, message):
    profile = content("quick")
    profile[paper][0] |= change
    with pytest.raises(BoltzbookError, match=message):
        plan.tasks(profile)


def test_an_unknown_key_or_published_task_is_refused():
    with pytest.raises(BoltzbookError, match="no key 'choo'"):
        plan.tasks({"choo": []})
    with pytest.raises(BoltzbookError, match="has no such task"):
        plan.tasks({"publish": {"mine": "hu-mnist-rbm"}})


def test_the_manuals_example_is_a_profile():
    example = (BOOK / "docs/profiles.md").read_text().split("```yaml")[1].split("```")[0]
    names = list(by_name(yaml.safe_load(example)))
    assert names == ["data-mnist5k", "hu-mnist5k-plain", "hu-mnist5k-centred"]
