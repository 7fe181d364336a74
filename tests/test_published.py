"""What ships under data/ and figures/ is what the results say that it is."""

import json
import re

import pandas as pd
import pytest

import boltzbook as bb
from boltzbook import tables
from boltzbook.data.datasets import available
from boltzbook.evaluation import independent_pixels
from boltzbook.evaluation.probes import few_label_errors
from boltzbook.files import BOOK
from boltzbook.models import pretrained_names
from boltzbook.results import PUBLISHED, read_results, read_settings
from boltzbook.tables import reference

PAGES = [BOOK / "README.md", BOOK / "CHANGELOG.md", *sorted((BOOK / "docs").glob("*.md"))]


def measured(name, **where):
    """The last such row that was measured on a shipped model. Skips without its data set."""
    row = tables.select(read_results(), checkpoint=name, **where).iloc[-1]
    if not available(row.dataset):
        pytest.skip(f"{name} was scored on {row.dataset}, which is not in BOLTZBOOK_DATA")
    return row


@pytest.mark.parametrize("name", pretrained_names())
def test_a_shipped_model_is_that_of_its_rows(name):
    rows, model = tables.select(read_results(), checkpoint=name), bb.pretrained(name)
    owner = json.loads((PUBLISHED / "models.json").read_bytes())[name]
    assert set(zip(rows.profile, rows.task, strict=True)) == {(owner["profile"], owner["task"])}
    assert set(rows.updates) == {sum(phase["updates"] for phase in model.history)}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mnist-dbm", "mnist-deep-dbm", "mnist-rbm", "caltech101-dbm"])
def test_a_shipped_model_scores_its_published_likelihood(name):
    row = measured(name, metric=["test_bound_nats", "test_loglik_nats"])
    data = bb.load_dataset(row.dataset, binarize=row.binarize)
    score = bb.log_likelihood(
        bb.pretrained(name), data.test, data=data.train, steps=4000, chains=64, seed=1
    )
    assert score.low <= row.high and row.low <= score.high
    assert score.high - score.low < 15  # or the line above would say little


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("caltech101-best", -100), ("mnist-best", -68)])
def test_a_shipped_record_holds_when_scored_afresh(name, least):
    row = measured(name, metric="test_loglik_nats")
    data = bb.load_dataset(row.dataset)
    options = {"data": data.train, "steps": 8000, "chains": 16, "seed": 1}
    score = bb.log_likelihood(bb.pretrained(name), data.test, **options)
    assert score.low <= row.value <= score.high
    assert min(score.value, score.reverse_value) > least


@pytest.mark.slow
def test_a_shipped_drbn_scores_its_published_error():
    row = measured("mnist-drbn", metric="test_error_pct", phase="frozen_features", n_labels=600)
    protocol = read_settings(row.profile)[row.task]["settings"]["scoring"]["few_labels"]
    data = bb.load_dataset(row.dataset, binarize="none")
    errors = few_label_errors(
        bb.pretrained("mnist-drbn"),
        (data.train, data.train_labels),
        (data.test, data.test_labels),
        600,
        seeds=range(int(row.draws)),
        **protocol | {"finetune_updates": 0},
    )["frozen_features"]
    assert sum(errors) / len(errors) == pytest.approx(row.value, abs=0.11)


def test_every_cell_of_the_papers_tables_has_a_full_size_run():
    keys = ["data", "arch", "method", "phase", "metric", "features", "n_labels"]
    printed = reference.papers()
    ours = tables.select(tables.load(), faithful=True)
    missing = [
        cell
        for cell in printed[keys].to_dict("records")
        if tables.select(ours, **{k: v for k, v in cell.items() if pd.notna(v)}).empty
    ]
    assert len(printed) > 150 and missing == []


def test_the_quick_dbm_beats_independent_pixels_by_70_nats():
    digits = bb.load_dataset("mnist5k")
    where = {"task": "cho-mnist5k-L2s-sdae_rbm-seed0", "phase": "after_finetuning"}
    rows = tables.select(read_results(), profile="quick", metric="test_bound_nats", **where)
    assert rows.low.item() > independent_pixels(digits.train, digits.test) + 70


def test_the_readme_quotes_the_published_results():
    assert tables.headline(tables.load()).markdown() in (BOOK / "README.md").read_text("utf-8")


def test_the_readme_quotes_the_timed_run():
    row = tables.select(read_results(), arch="timed_5000", metric="test_bound_nats").iloc[0]
    quoted = f"{row.value:.1f} nats on MNIST in {row.seconds:.0f} seconds"
    assert row.settled and quoted in (BOOK / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "data", "settled"),
    [("caltech101-best", "the silhouettes", True), ("mnist-best", "thresholded MNIST", False)],
)
def test_the_readme_quotes_a_record_and_its_two_passes_agree(name, data, settled):
    where = {"checkpoint": name, "metric": "test_loglik_nats"}
    row, readme = tables.select(read_results(), **where).iloc[0], BOOK / "README.md"
    quoted = f"{row.value:.1f} nats on {data} ({row.reverse_value:.1f} by"
    assert quoted in readme.read_text("utf-8")
    assert row.settled == settled and abs(row.value - row.reverse_value) <= 1.5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
