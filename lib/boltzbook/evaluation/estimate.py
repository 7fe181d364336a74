"""A number together with how far it can be trusted."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A log Z or a mean log-likelihood, in nats.

    Forward AIS tends to find too small a Z and reverse AIS too large a one, so `low` and `high`
    cover three standard errors around both, and the mean of the reverse chains' own estimates.
    They do not cover the variation between test images.
    """

    value: float  # exact, or from the forward pass
    low: float
    high: float
    estimator: str  # "exact", "ais", "raise" or "given": how log Z was found
    settled: bool  # exact, or the passes agree, enough chains carry weight, and no mode was missed
    reverse_value: float | None = None  # from the reverse pass, if there was one
    ess: float = float("inf")  # the forward pass's effective number of chains
    steps: int = 0  # temperatures in each pass
    is_bound: bool = False  # a lower bound on the log-likelihood, given log Z
    bound: str | None = None  # which one: "variational" or "importance-sampled"
    missed: float = 0.0  # nats of log Z that annealing missed, in a mode that a search then found

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        text = f"{'at least ' if self.is_bound else ''}{self.value:.2f} nats"
        text += f" by the {self.bound} bound" if self.bound else ""
        extent = f"{self.steps:,} steps, {self.low:.2f} to {self.high:.2f}"
        if self.estimator == "raise":
            return f"{text} (RAISE, {extent}; tends to be too low)"
        if self.estimator != "ais":
            return f"{text} ({self.estimator} log Z)"
        if self.reverse_value is None:
            verdict = "not checked in reverse"
        elif self.missed:
            verdict = f"NOT SETTLED: {self.missed:.1f} nats lay in a mode that annealing had missed"
        else:
            verdict = f"reverse {self.reverse_value:.2f}, "
            verdict += "settled" if self.settled else "NOT SETTLED: anneal for more steps"
        return f"{text} (AIS, {extent}; {verdict})"
