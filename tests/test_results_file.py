"""Every version must read the results of format 1. The fixture's numbers are made up."""

from pathlib import Path

import pytest

from boltzbook import results
from boltzbook.errors import BoltzbookError
from boltzbook.workflow import collect

FORMAT_1 = Path(__file__).parent / "fixtures" / "results_format_1"


def test_format_1_is_read_with_its_types():
    rows = results.read_results(FORMAT_1)
    assert rows.value.tolist() == [-100.5, 12.5]
    assert rows.commit.tolist() == ["1234e56", "0012345"]
    assert rows.hidden_sizes.tolist() == ["400-100", "500"]
    assert rows.method.tolist() == ["none", "pcd"]
    assert rows[rows.settled].task.tolist() == ["dbm"]
    assert rows[rows.n_labels == 600].task.tolist() == ["rbm"]
    assert rows.checkpoint.isna().tolist() == [False, True]
    assert results.read_curves(FORMAT_1)["update"].tolist() == [100]
    assert results.read_settings("fixture", FORMAT_1)["dbm"]["settings"] == {"seed": 0}


def test_what_is_read_is_written_back_unchanged(tmp_path):
    rows = collect.stack([results.read_results(FORMAT_1)], results.RESULT_COLUMNS)
    curves = collect.stack([results.read_curves(FORMAT_1)], results.CURVE_COLUMNS)
    collect.write(collect.Finished(rows, curves, {}, {}), "fixture", tmp_path)
    for name in ("results.csv", "curves.csv"):
        assert (tmp_path / name).read_text() == (FORMAT_1 / name).read_text()


def test_a_missing_or_foreign_file_is_explained(tmp_path):
    with pytest.raises(BoltzbookError, match="boltzbook run"):
        results.read_results(tmp_path)
    (tmp_path / "results.csv").write_text("name,score\na,1\n")
    with pytest.raises(BoltzbookError, match="lacks profile, task"):
        results.read_results(tmp_path)
