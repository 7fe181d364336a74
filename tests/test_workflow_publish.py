"""`boltzbook publish` merges a run into the published results and loses nothing else."""

import json

import pytest
import toy_book
from toy_book import task

from boltzbook import results
from boltzbook.errors import BoltzbookError
from boltzbook.workflow import publish
from boltzbook.workflow.profiles import Profile


@pytest.fixture
def book(tmp_path):
    return toy_book.write_book(tmp_path / "book")


def merge(book, profile, values, models=None):
    """Publish a run in which each task has this value, or has not finished if it is None."""
    folder = book.parent / profile
    tasks = [task(name, value) for name, value in values.items()]
    folder.mkdir(exist_ok=True)
    plan = {"profile": profile, "publish": models or {}, "tasks": [t.id for t in tasks]}
    (folder / "plan.json").write_text(json.dumps(plan))
    for finished in tasks:
        if value := values[finished.name]:
            toy_book.finish(folder, finished, value)
    publish.merge(folder, book)


def published(book):
    rows = results.read_results(book / "data" / "results")
    assert rows[rows.phase == "after_pretraining"].checkpoint.isna().all()
    final = rows[rows.phase == "after_finetuning"].fillna({"checkpoint": ""})
    return [(row.profile, row.task, row.value, row.checkpoint) for row in final.itertuples()]


def model(book):
    return (book / "data" / "models" / "dbm.safetensors").read_text()


def test_a_partial_run_replaces_only_its_own_finished_tasks(book):
    merge(book, "quick", {"a": 1, "a-b": 2})
    merge(book, "reduced", {"a": 3})
    merge(book, "quick", {"a": 4, "a-b": None}, {"dbm": "a-b"})
    assert published(book) == [
        ("quick", "a", 4, ""),
        ("quick", "a-b", 2, ""),
        ("reduced", "a", 3, ""),
    ]
    folder = book / "data" / "results"
    assert len(results.read_curves(folder)) == 3
    assert results.read_settings("quick", folder)["a"]["settings"]["steps"] == 4
    for profile, name in [("quick", "a"), ("quick", "a-b"), ("reduced", "a")]:
        assert results.picture_path(profile, name, "samples", folder).exists()


def test_rows_name_a_checkpoint_only_while_it_is_their_model(book):
    merge(book, "quick", {"a": 1}, {"dbm": "a"})
    assert (published(book), model(book)) == ([("quick", "a", 1, "dbm")], "1")
    merge(book, "reduced", {"a": 2}, {"dbm": "a"})
    assert (published(book), model(book)) == (
        [("quick", "a", 1, ""), ("reduced", "a", 2, "dbm")],
        "2",
    )
    merge(book, "reduced", {"a": 2})
    assert published(book)[1] == ("reduced", "a", 2, "dbm")
    merge(book, "reduced", {"a": 3})
    assert (published(book)[1], model(book)) == (("reduced", "a", 3, ""), "2")


@pytest.mark.parametrize("lower", ["quick", "mine", "reduced"])
def test_a_model_never_replaces_one_of_a_larger_profile(book, lower):
    merge(book, "paper", {"a": 1}, {"dbm": "a"})
    merge(book, lower, {"a": 2}, {"dbm": "a"})
    assert model(book) == "1"
    assert set(published(book)) == {("paper", "a", 1, "dbm"), (lower, "a", 2, "")}


def test_publishing_again_changes_no_byte(book):
    def files():
        return {path: path.read_bytes() for path in (book / "data").rglob("*.*")}

    merge(book, "quick", {"b": 0.1 + 0.2, "a": 2}, {"dbm": "a"})
    merge(book, "reduced", {"a": 1 / 3})
    before = files()
    merge(book, "quick", {"b": 0.1 + 0.2, "a": 2}, {"dbm": "a"})
    assert files() == before


def test_nothing_to_publish_is_an_error(book, tmp_path):
    with pytest.raises(BoltzbookError, match="there is no run"):
        publish.merge(tmp_path / "nowhere", book)
    with pytest.raises(BoltzbookError, match="nothing to publish"):
        merge(book, "quick", {"a": None})
    with pytest.raises(BoltzbookError, match="profile quick, not paper"):
        publish.merge(tmp_path / "quick", book, Profile("paper", {}))
    assert not (book / "data").exists()


@pytest.mark.slow
def test_figures_and_notebooks_are_redrawn_from_the_published_results(book):
    merge(book, "quick", {"a": 7})
    publish.redraw(book)
    assert (book / "figures" / "values.txt").read_text() == "7"
    notebook = (book / "notebooks" / "4_results" / "scores.ipynb").read_text()
    assert "values: 7" in notebook
    assert str(book) not in notebook


def test_the_readme_gets_the_headline_and_keeps_the_rest(tmp_path):
    readme, mark = tmp_path / "README.md", "<!-- headline -->"
    readme.write_text(f"before\n{mark}\nold\n{mark}\nafter\n")
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "scorecard-headline.md").write_text("new\n")
    for _ in range(2):
        publish.quote_headline(tmp_path)
        assert readme.read_text() == f"before\n{mark}\n\nnew\n\n{mark}\nafter\n"
