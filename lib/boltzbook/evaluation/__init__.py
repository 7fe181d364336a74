"""Scoring models: exact sums, AIS, bounds, probes and sample quality."""

from boltzbook.evaluation.estimate import Estimate
from boltzbook.evaluation.likelihood import (
    independent_pixels,
    log_likelihood,
    log_partition,
    raise_likelihood,
)
from boltzbook.evaluation.marginal import variational_bound

__all__ = [
    "Estimate",
    "independent_pixels",
    "log_likelihood",
    "log_partition",
    "raise_likelihood",
    "variational_bound",
]
