"""The rule that turns a claim's comparisons into a verdict."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from boltzbook.errors import require_choice
from boltzbook.tables import reference
from boltzbook.tables.cells import UNSETTLED, budget, select, span, summarise
from boltzbook.tables.claims import CLAIMS, Claim, Comparison, Where
from boltzbook.tables.names import NETWORKS, name
from boltzbook.tables.table import NOT_RUN, Table

HOLDS, FAILS, OPEN = "holds", "does not hold", "not settled at this budget"
FOR, AGAINST, CLOSE = "for", "against", "too close to call"
UNSURE, SHORT = f"unsettled{UNSETTLED}", "short of the paper, in a shortened run"

MIN_SHARE = 0.05  # of the full updates, below which a run decides nothing
ENOUGH_SEEDS = 3  # from here on, the seeds' own range stands for the noise
ACCURACY_MARGIN = 0.3  # points
#: Precision and recall come from one set of samples, and there are few held-out horses.
SAMPLE_MARGIN = {"mnist": 0.05, "horses": 0.15}


@dataclass(frozen=True)
class Finding:
    """The outcome of one comparison, and the cells that decided it."""

    outcome: str
    a: Any = None
    b: Any = None


class Judge:
    """Decides comparisons from the rows of a results folder."""

    def __init__(self, rows: pd.DataFrame) -> None:
        rows = _discount(rows)
        # A cell with no share is a yardstick or a classifier from scratch, which has no budget.
        counted = rows.faithful & ~(rows.paper_fraction.round(3) < MIN_SHARE)
        self._counted = _by_run(summarise(rows[counted]))
        self._trials = _by_run(summarise(rows[~counted]))

    def decide(self, comparison: Comparison) -> Finding:
        """By the largest run that has both cells and settles the matter, or else has both."""
        findings = [
            Finding(_outcome(a, b, comparison.by), a, b)
            for cells in self._counted
            for a, b in _lookup(cells, comparison)
        ]
        sure = [finding for finding in findings if finding.outcome != UNSURE]
        return (sure or findings or [Finding(NOT_RUN)])[0]

    def verdict(self, claim: Claim) -> str:
        outcomes = {self.decide(comparison).outcome for comparison in claim.comparisons}
        return FAILS if AGAINST in outcomes else HOLDS if outcomes == {FOR} else OPEN

    def tally(self, claim: Claim) -> str:
        """How the comparisons came out, and at what budget."""
        findings = [self.decide(comparison) for comparison in claim.comparisons]
        outcomes = Counter(finding.outcome for finding in findings)
        order = (FOR, AGAINST, CLOSE, UNSURE, SHORT, NOT_RUN)
        text = ", ".join(f"{outcomes[outcome]} {outcome}" for outcome in order if outcomes[outcome])
        cells = [cell for f in findings for cell in (f.a, f.b) if hasattr(cell, "share")]
        shares = span(cell.share for cell in cells)
        return f"{text} (at {shares} of the updates)" if shares else text

    def hint(self, claim: Claim) -> str:
        """Which way the runs that decide nothing point, with no allowance for noise."""
        pairs = {}
        for comparison in (c for c in claim.comparisons if c.b is not None):
            for cells in self._trials:
                for a, b in _lookup(cells, comparison) or _lookup(cells, _on_small(comparison)):
                    lead = _sign(a) * (a.value - b.value)
                    pairs[a.Index, b.Index] = lead > comparison.by, a.unsettled or b.unsettled
        if not pairs:
            return "–"
        mark = UNSETTLED if any(unsettled for _, unsettled in pairs.values()) else ""
        return f"{sum(agrees for agrees, _ in pairs.values())} of {len(pairs)}{mark} agree"


def scorecard(rows: pd.DataFrame, paper: str) -> Table:
    """Every claim of `paper`, "cho" or "hu", with its test, its evidence and its verdict."""
    require_choice("paper", paper, CLAIMS)
    judge = Judge(rows)
    lines = [
        [c.key, f"{c.text} ({c.section})", c.test, judge.tally(c), judge.verdict(c), judge.hint(c)]
        for c in CLAIMS[paper]
    ]
    heads = ["", "claim (section)", "our test", "evidence", "verdict", "trial runs"]
    note = (
        "A claim holds if every comparison is for it, and does not hold if any is against it. Only "
        f"full-size runs with at least {MIN_SHARE:.0%} of the updates count; the last column shows "
        f"which way the others point, and settles nothing. {UNSETTLED} AIS did not settle."
    )
    return Table(f"The claims of {paper.title()} et al.", pd.DataFrame(lines, columns=heads), note)


def evidence(rows: pd.DataFrame, *keys: str, outcomes: Collection[str] | None = None) -> Table:
    """The comparisons behind the claims with these keys (by default, all), one on each line."""
    claims = {claim.key: claim for own in CLAIMS.values() for claim in own}
    judge, lines = Judge(rows), []
    for key in keys or claims:
        require_choice("a claim's key", key, claims)
        for comparison in claims[key].comparisons:
            finding = judge.decide(comparison)
            if outcomes is None or finding.outcome in outcomes:
                a, b = _show(comparison.a, finding.a), _show(comparison.b, finding.b)
                run = finding.a.run if finding.a else "–"
                lines.append([key, a, b, f"{comparison.by:g}", run, finding.outcome])
    heads = ["claim", "should lead", "compared with", "by over", "profile", "outcome"]
    note = (
        "In round brackets, the seeds or label draws and the share of the full updates. "
        f"{UNSETTLED} An AIS estimate did not settle."
    )
    frame = pd.DataFrame(lines or [["none", *["–"] * (len(heads) - 1)]], columns=heads)
    return Table("The comparisons behind the verdicts", frame, note)


def totals(rows: pd.DataFrame) -> str:
    """For each paper, how many of its claims got each verdict."""
    judge, lines = Judge(rows), []
    for paper, claims in CLAIMS.items():
        found = Counter(map(judge.verdict, claims))
        lines.append(f"{paper.title()} et al., {len(claims)} claims")
        lines += [f"  {verdict}: {found[verdict]}" for verdict in (HOLDS, FAILS, OPEN)]
    return "\n".join(lines)


def margin(metric: str, data: str) -> float:
    """The room left for chance when a cell has fewer than `ENOUGH_SEEDS` seeds."""
    if metric == "test_bound_nats":
        return reference.seed_range(data)
    if metric == "test_error_pct":
        return 0.0  # its label draws give it an interval of its own
    return ACCURACY_MARGIN if metric == "test_accuracy_pct" else SAMPLE_MARGIN[data]


def _discount(rows: pd.DataFrame) -> pd.DataFrame:
    """Take away what bad samples earn: blur gets a high precision, and noise a high recall."""
    precision = rows.value.where(rows.metric == "precision")
    real = (
        precision.where(rows.arch == "real_images").groupby([rows.run, rows.data]).transform("max")
    )
    own = precision.groupby([rows.run, rows.task]).transform("max")
    cap = real.where(rows.metric == "precision").mask(
        (rows.metric == "recall") & (own < real / 2), 0
    )
    return rows.assign(**{end: rows[end].clip(upper=cap) for end in ("value", "low", "high")})


def _outcome(a: Any, b: Any, by: float) -> str:
    ours = [cell for cell in (a, b) if hasattr(cell, "seeds")]
    if any(cell.unsettled for cell in ours):
        return UNSURE
    room = margin(a.metric, a.data) if any(cell.seeds < ENOUGH_SEEDS for cell in ours) else 0.0
    (a_worst, a_best), (b_worst, b_best) = _reach(a), _reach(b)
    if a_worst - b_best - room > by:
        return FOR
    if a_best - b_worst + room < by:
        # Missing a printed number is no finding unless the run was as long as the paper's.
        return SHORT if len(ours) == 1 and not a.share >= 1 else AGAINST
    return CLOSE


def _reach(cell: Any) -> list[float]:
    """The worst and the best that a cell may truly be, signed so that higher is better."""
    if not hasattr(cell, "seeds"):  # a paper's number
        ends = (cell.value, cell.value)
    elif cell.metric == "test_error_pct" and cell.draws > 1:
        two_errors = (cell.high - cell.low) / math.sqrt(cell.draws)
        ends = (cell.value - two_errors, cell.value + two_errors)
    elif cell.metric == "test_error_pct":  # one draw says nothing of the spread
        ends = (-math.inf, math.inf)
    else:
        ends = (cell.least, cell.most)
    return sorted(_sign(cell) * end for end in ends)


def _sign(cell: Any) -> int:
    return -1 if cell.metric == "test_error_pct" else 1


def _by_run(cells: pd.DataFrame) -> list[list[Any]]:
    return [list(own.itertuples()) for _, own in cells.groupby("run", sort=False)]


def _lookup(cells: list[Any], comparison: Comparison) -> list[tuple[Any, Any]]:
    """The comparison's two cells, if this run has both."""
    if not (a := _matching(cells, comparison.a)):
        return []
    if comparison.b is None:
        printed = {key: value for key, value in comparison.a.items() if key != "saw"}
        b = list(select(reference.papers(), **printed).itertuples())
    else:
        b = _matching(cells, comparison.b)
    return [(a[-1], b[-1])] if b else []


def _matching(cells: list[Any], where: Where) -> list[Any]:
    """The cells at `where`. Of those that match the features "top", the top layer is the last."""
    if where.get("features") == "top":
        layers = _matching(cells, {key: where[key] for key in where if key != "features"})
        return sorted((cell for cell in layers if cell.features != "all"), key=lambda c: c.features)
    return [c for c in cells if all(str(getattr(c, k)) == str(v) for k, v in where.items())]


def _on_small(comparison: Comparison) -> Comparison:
    """The same comparison on the small network that stands in for Cho's four in trial runs."""
    assert comparison.b is not None
    small = {"arch": "small"} if comparison.a["arch"] in NETWORKS else {}
    return Comparison(comparison.a | small, comparison.b | small, comparison.by)


def _show(where: Where | None, cell: Any) -> str:
    if where is None:
        return "the paper" + (f": {cell.value:.2f}" if cell else "")
    words = [name(where[key]) for key in ("arch", "method") if key in where]
    words += [f"{where['n_labels']} labels"] if "n_labels" in where else []
    words += ["finetuned"] if where["phase"] == "finetuned" else []
    if not cell:
        return ", ".join(words)
    return f"{', '.join(words)}: {cell.value:.2f}{UNSETTLED * cell.unsettled} ({budget(cell)})"
