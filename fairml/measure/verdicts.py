"""Whether an estimate lies in a range."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fairml.catalog import METRICS
from fairml.measure.estimates import Estimate
from fairml.results import ROUNDING
from fairml.spec.clauses import Metric, Requirement


@dataclass(frozen=True)
class Range:
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def required(cls, requirements: Sequence[Requirement]) -> "Range":
        """The values that meet all of these."""
        return cls(
            max((r.low for r in requirements if r.low is not None), default=-math.inf),
            min((r.high for r in requirements if r.high is not None), default=math.inf),
        )

    def excess(self, value: float | None) -> float:
        """How far outside the value is; zero or less inside."""
        return math.inf if value is None else max(self.low - value, value - self.high) - ROUNDING

    def verdict(self, estimate: Estimate) -> str:
        if estimate.value is None:
            return "undefined"
        if estimate.low is None or estimate.high is None:
            return "inconclusive"
        if estimate.high < self.low - ROUNDING or estimate.low > self.high + ROUNDING:
            return "outside"
        ends = [end for each in (estimate, *estimate.strata) for end in (each.low, each.high)]
        return "within" if max(map(self.excess, ends)) <= 0 else "inconclusive"


def range_for(metric: Metric, requirements: Sequence[Requirement]) -> Range | None:
    """What the model requires of the metric, or else its customary range."""
    own = [requirement for requirement in requirements if requirement.metric == metric]
    if own:
        return Range.required(own)
    customary = METRICS[metric.name].customary
    return Range(*customary) if customary else None


def judge(requirement: Requirement, estimate: Estimate) -> tuple[Estimate, str, bool]:
    """The estimate that decides, its verdict, and whether the requirement is met."""
    allowed = Range.required([requirement])
    if estimate.strata and allowed.excess(estimate.value) <= 0:
        # Under a lopsided range, a stratum can fail although another is further from the ideal.
        furthest = max(estimate.strata, key=lambda stratum: allowed.excess(stratum.value))
        estimate = furthest if allowed.excess(furthest.value) > 0 else estimate
    verdict = allowed.verdict(estimate)
    met = (
        verdict == "within" if requirement.with_confidence else allowed.excess(estimate.value) <= 0
    )
    return estimate, verdict, met
