"""The papers' tables beside ours, and the verdicts, computed from result rows. Needs no torch."""

from boltzbook.tables.cells import load, select
from boltzbook.tables.comparisons import (
    accuracies,
    bounds,
    errors,
    literature,
    overfitting,
    quality,
)
from boltzbook.tables.front_page import headline
from boltzbook.tables.summaries import against_paper, coverage, runs
from boltzbook.tables.table import Table
from boltzbook.tables.verdicts import evidence, scorecard, totals

__all__ = [
    "Table",
    "accuracies",
    "against_paper",
    "bounds",
    "coverage",
    "errors",
    "evidence",
    "headline",
    "literature",
    "load",
    "overfitting",
    "quality",
    "runs",
    "scorecard",
    "select",
    "totals",
]
