"""The tables say what the rows say, and never let one kind of run pass for another."""

import subprocess
import sys

import pytest
from made_up_results import bound, error, judged, the_papers, write

from boltzbook import plots, tables
from boltzbook.tables import names
from boltzbook.tables.cells import percent

REDUCED = "ours, profile reduced, thresholded mnist"
QUICK = {"profile": "quick", "dataset": "mnist5k", "paper_fraction": 0.0064}


def line(table, *start):
    frame = table.frame
    (found,) = (row for _, row in frame.iterrows() if tuple(row.iloc[: len(start)]) == start)
    return found


def our_models(rows):
    frame = tables.literature(rows, "mnist").frame
    return list(frame.model[frame.source.str.startswith("ours")])


def test_a_cell_is_the_median_of_its_seeds_beside_the_papers_value(tmp_path):
    rows = write(tmp_path, [bound("sh", v, seed=n) for n, v in enumerate([-90, -99, -91])])
    table = tables.bounds(rows, "mnist")
    assert line(table, "L2s", "S&H")["in the paper"] == "-93.98"
    assert line(table, "L2s", "S&H")[REDUCED] == "-91.0 [-91.2, -90.8] (3 seeds, 5%)"
    assert (table.frame[REDUCED] == "not run").sum() == 23


def test_one_unsettled_seed_marks_the_cell_in_every_table_and_format(tmp_path):
    seeds = [bound("sh", -90), bound("sh", -90, seed=1, settled=False), bound("sh", -90, seed=2)]
    rows = write(tmp_path, seeds)
    for table in (tables.bounds(rows, "mnist"), tables.literature(rows, "mnist")):
        for text in (table.markdown(), table.latex(), table._repr_html_(), repr(table)):
            assert "-90.0†" in text
    assert "-90.0†" in tables.headline(tables.load(tmp_path)).markdown()
    assert "1 unsettled" in tables.against_paper(rows, "test_bound_nats")


def test_an_estimate_that_was_never_checked_is_unsettled(tmp_path):
    assert write(tmp_path, [bound("sh", -90, settled=None)]).unsettled.all()


def test_profiles_and_binarisations_never_share_a_column(tmp_path):
    kinds = [{}, {"binarize": "sample"}, QUICK, {"profile": "paper"}, {"recipe": "modern"}]
    rows = write(tmp_path, [bound("sh", -90 - n, **kind) for n, kind in enumerate(kinds)])
    cells = line(tables.bounds(rows, "mnist"), "L2s", "S&H").iloc[3:]
    assert {title: text[:5] for title, text in cells.items()} == {
        "ours, profile paper, thresholded mnist": "-93.0",
        "ours, profile reduced, sampled mnist": "-91.0",
        REDUCED: "-90.0",
        f"{REDUCED}, modern recipe": "-94.0",
        "ours, profile quick, thresholded mnist5k (trial scale)": "-92.0",
    }
    published = tables.literature(rows, "mnist").frame
    assert not ((published.thresholded != "") & (published.sampled != "")).any()
    assert published.sampled.str.startswith("-91.0").sum() == 1


def test_our_best_bound_is_the_one_with_the_highest_low_end(tmp_path):
    rows = [
        bound("none", -140) | {"low": -141},
        bound("sh", -110, settled=False) | {"low": -150},
        bound("centred", -116, settled=False) | {"low": -123},
    ]
    assert our_models(write(tmp_path, rows)) == ["DBM 400-100 (centred control)"]


def test_our_best_rbm_and_modern_dbm_stand_beside_the_literature(tmp_path):
    modern = {"profile": "modern", "recipe": "modern", "phase": "trained", "updates": 5000}
    rbm = modern | {"metric": "test_loglik_nats", "hidden_sizes": "400"}
    rows = [
        bound("dbm", -73, **modern),
        bound("dbm", -60, **rbm | {"phase": "first_layer"}),  # an ablation, and no model of its own
        bound("rbm", -70, **rbm),
    ]
    found = our_models(write(tmp_path, rows))
    assert found == ["RBM 400 (5,000 updates)", "DBM 400-100 (5,000 updates)"]


def test_validation_scores_stay_out(tmp_path):
    assert write(tmp_path, judged("rbm", 0.5, split="valid")).empty


@pytest.mark.parametrize(
    ("share", "text"), [(1, "100%"), (0.999, "99%"), (0.05, "5%"), (0.0064, "0.64%")]
)
def test_only_a_whole_run_reads_as_one(share, text):
    assert percent(share) == text


def test_baselines_stand_in_the_column_of_the_models_that_they_are_for(tmp_path):
    made_up = [error("plain_fc", 9), error("rbm", 5), *judged("rbm", 0.5)]
    rows = write(tmp_path, [*made_up, *judged("real_images", 0.9)])
    table = tables.errors(rows)
    assert list(line(table, "softmax on pixels", "6000"))[2:] == ["8.89", "9.00 ± 0.10 (10 draws)"]
    assert list(line(table, "RBM", "6000"))[2:] == ["5.25", "5.00 ± 0.10 (10 draws, 5%)"]
    quality = tables.quality(rows, "mnist", ["rbm", "conv_drbn"]).frame
    assert list(quality.precision) == ["0.90", "0.50", "not run"]


def test_the_two_horse_models_are_not_taken_for_two_seeds(tmp_path):
    horses = {"dataset": "horses", "binarize": "none"}
    seen = judged("shapebm", 0, nearest=10, trained_on="all", **horses)[2:]
    rows = write(tmp_path, seen + judged("shapebm", 0.5, nearest=80, trained_on="train", **horses))
    for saw, distance in {"all": "10.0", "train": "80.0"}.items():
        frame = tables.quality(rows, "horses", ["shapebm"], saw).frame
        assert frame["to nearest, pixels"].iloc[-1] == distance


def test_accuracies_are_listed_from_the_bottom_layer_up(tmp_path):
    table = tables.accuracies(write(tmp_path, the_papers()), "mnist")
    cells = line(table, "L4", "no pretraining")
    assert cells.iloc[2] == "95.73 / 83.12 / 18.62 / 11.35; all 95.24"
    assert cells.iloc[3] == f"{cells.iloc[2]} (5 seeds, 100%)"


def test_the_gap_to_the_training_bound_is_taken_model_by_model(tmp_path):
    rows = write(tmp_path, [bound("sh", -90), bound("sh", -83, metric="train_bound_nats")])
    assert line(tables.overfitting(rows, "mnist"), "L2s", "S&H").iloc[2] == "7.0 (1 seed, 5%)"


def test_the_headline_takes_the_largest_run_and_never_a_trial(tmp_path):
    full = {"profile": "paper", "paper_fraction": 1}
    write(tmp_path, [bound("sh", -91), bound("sh", -92, **full), bound("none", -77, **QUICK)])
    text = tables.headline(tables.load(tmp_path)).markdown()
    assert "-92.0 [-92.2, -91.8]" in text and "paper, 1 seed, 100%" in text
    assert "-91.0" not in text and "-77.0" not in text


def test_a_missing_data_set_is_named_with_its_remedy(tmp_path):
    rows = write(tmp_path, [bound("sh", -90, **QUICK)])
    assert "left out" in tables.coverage(rows, "horses")
    assert "BOLTZBOOK_DATA" in tables.coverage(rows, "horses")
    assert "None is full-size" in tables.coverage(rows, "mnist")


def test_a_profiles_name_stays_text(tmp_path):
    table = tables.bounds(write(tmp_path, [bound("sh", -90, profile="<b>a|b_%")]), "mnist")
    assert r"\<b\>a\|b_%" in table.markdown()
    assert r"a|b\_\%" in table.latex() and r"S\&H" in table.latex()
    assert "&lt;b&gt;a|b_%" in table._repr_html_()


def test_tables_and_figures_name_the_methods_alike():
    assert names.METHODS == plots.METHOD_NAMES


@pytest.mark.slow
def test_the_results_pages_need_no_torch():
    code = "import sys, boltzbook.plots.results; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
