"""The scorecard's rule, on rows whose verdict is known."""

import pytest
from made_up_results import bound, error, judged, the_papers, write

from boltzbook import BoltzbookError, tables
from boltzbook.tables.claims import CLAIMS, LABELS
from boltzbook.tables.verdicts import AGAINST, CLOSE, FAILS, FOR, HOLDS, OPEN, SHORT, UNSURE, Judge

BY_KEY = {claim.key: claim for claims in CLAIMS.values() for claim in claims}


def first_outcome(folder, key, rows):
    """That of a claim's first comparison: for C1, sdae_rbm against none on L2s."""
    return Judge(write(folder, rows)).decide(BY_KEY[key].comparisons[0]).outcome


def test_the_papers_own_numbers_bear_out_their_claims(tmp_path):
    judge = Judge(write(tmp_path, the_papers()))
    held = {key for key, claim in BY_KEY.items() if judge.verdict(claim) == HOLDS}
    assert held == {"C1", "C3", "C4", "C5", "C6", "C7", "C11", "C12", "H1", "H2", "H3", "H4", "H5"}
    assert FAILS not in {judge.verdict(claim) for claim in BY_KEY.values()}


@pytest.mark.parametrize(
    "change", [{"profile": "quick"}, {"paper_fraction": 0.01}, {"recipe": "modern"}]
)
def test_the_same_numbers_from_a_trial_settle_nothing(tmp_path, change):
    judge = Judge(write(tmp_path, the_papers(**change)))
    assert {judge.verdict(claim) for claim in BY_KEY.values()} == {OPEN}
    assert judge.hint(BY_KEY["C1"]) == "16 of 16 agree"


@pytest.mark.parametrize(
    ("two_stage", "outcome"),
    [
        (bound("sdae_rbm", -90), FOR),
        (bound("sdae_rbm", -110), AGAINST),
        (bound("sdae_rbm", -99.2), CLOSE),  # the intervals are apart, but seeds differ by more
        (bound("sdae_rbm", -90, width=10), CLOSE),
        (bound("sdae_rbm", -90, settled=False), UNSURE),
        (bound("sdae_rbm", -90, profile="paper"), "not run"),
        (bound("sdae_rbm", -90, binarize="sample"), "not run"),
    ],
)
def test_a_comparison_of_bounds(tmp_path, two_stage, outcome):
    assert first_outcome(tmp_path, "C1", [bound("none", -100), two_stage]) == outcome


def test_three_seeds_speak_for_themselves(tmp_path):
    def outcome(*values):
        rows = [bound("sdae_rbm", value, seed=n) for n, value in enumerate(values)]
        return first_outcome(tmp_path, "C1", rows + [bound("none", -100, seed=n) for n in range(3)])

    assert outcome(-99.2, -99.2, -99.2) == FOR
    assert outcome(-90, -90, -101) == CLOSE


def test_part_of_the_evidence_can_refute_a_claim_but_not_prove_it(tmp_path):
    for value, verdict in {-90: OPEN, -110: FAILS}.items():
        rows = write(tmp_path, [bound("none", -100), bound("sdae_rbm", value)])
        assert Judge(rows).verdict(BY_KEY["C1"]) == verdict
    against = tables.evidence(rows, outcomes=[AGAINST]).frame
    assert list(against.claim) == ["C1", "C2"]
    assert against["should lead"][0] == "L2s, sDAE, RBM: -110.00 (1 seed, 5%)"


def test_only_a_full_length_run_can_miss_a_printed_number(tmp_path):
    assert first_outcome(tmp_path, "C5", [bound("sdae_rbm", -85)]) == FOR
    assert first_outcome(tmp_path, "C5", [bound("sdae_rbm", -95)]) == SHORT
    assert first_outcome(tmp_path, "C5", [bound("sdae_rbm", -95, paper_fraction=1)]) == AGAINST


@pytest.mark.parametrize(
    ("conv", "changes", "verdict"),
    [(4, {}, HOLDS), (6, {}, FAILS), (4.9, {}, OPEN), (4, {"draws": 1}, OPEN)],
)
def test_a_lower_error_is_better(tmp_path, conv, changes, verdict):
    errors = {"conv_drbn": conv, "drbn_3layer": 5}
    rows = [error(arch, value, n, **changes) for arch, value in errors.items() for n in LABELS]
    assert Judge(write(tmp_path, rows)).verdict(BY_KEY["H3"]) == verdict


def test_samples_are_judged_against_real_images(tmp_path):
    for precision, outcome in {0.8: FOR, 0.7: CLOSE, 0.5: AGAINST}.items():
        rows = judged("real_images", 0.9) + judged("drbn_3layer", precision)
        assert first_outcome(tmp_path, "H6", rows) == outcome


def test_a_precision_above_that_of_real_images_wins_nothing(tmp_path):
    rows = judged("real_images", 0.85) + judged("drbn_2layer", 0.9) + judged("rbm", 1.0)
    assert first_outcome(tmp_path, "H7", rows) == CLOSE


def test_the_recall_of_noise_wins_nothing(tmp_path):
    horses = {"dataset": "horses", "binarize": "none"}
    rest = judged("real_images", 0.9, **horses) + judged("drbn_2layer", 0.9, 0.5, **horses)
    for precision, outcome in {0.8: FOR, 0.1: AGAINST}.items():
        conv = judged("conv_drbn", precision, recall=0.95, **horses)
        assert first_outcome(tmp_path, "H15", rest + conv) == outcome


def test_the_small_network_hints_once_and_with_its_mark(tmp_path):
    quick = {"profile": "quick", "dataset": "mnist5k", "arch": "small"}
    made_up = [bound("none", -100, settled=False), bound("sh_rbm", -90), bound("dbn_rbm", -110)]
    rows = write(tmp_path, [row | quick for row in made_up])
    assert list(tables.scorecard(rows, "cho").frame.iloc[0])[3:] == [
        "16 not run",
        OPEN,
        "1 of 2† agree",
    ]


def test_an_unknown_claim_is_a_clear_error(tmp_path):
    with pytest.raises(BoltzbookError, match="C1, C2"):
        tables.evidence(write(tmp_path, []), "C0")
