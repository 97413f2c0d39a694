"""Whether values lie in a range, and how far they lie from the ideal."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from fairml.catalog import METRICS, Metric
from fairml.results.measures import Verdict
from fairml.spec import clauses

# A ratio of exactly four fifths can come out a hair under 0.8.
ROUNDING = 1e-12
# From the best to the worst.
VERDICTS: tuple[Verdict, ...] = ("within", "inconclusive", "undefined", "outside")

_Values = TypeVar("_Values")


@dataclass(frozen=True)
class Range:
    low: float = -math.inf
    high: float = math.inf

    @classmethod
    def between(cls, low: float | None, high: float | None) -> "Range":
        """None leaves an end open."""
        return cls(-math.inf if low is None else low, math.inf if high is None else high)

    @classmethod
    def required(cls, requirements: Iterable[clauses.Requirement]) -> "Range":
        """The values that meet all of these."""
        ranges = [cls(), *(cls.between(each.low, each.high) for each in requirements)]
        return cls(max(each.low for each in ranges), min(each.high for each in ranges))

    @property
    def ends(self) -> list[float | None]:
        return [end if math.isfinite(end) else None for end in (self.low, self.high)]

    def excess(self, value: float | None) -> float:
        """How far outside the value is; zero or less inside."""
        return math.inf if value is None else max(self.low - value, value - self.high) - ROUNDING

    def holds(self, value: float | None) -> bool:
        return self.excess(value) <= 0

    def verdict(self, value: float | None, low: float | None, high: float | None) -> Verdict:
        """The verdict on a value with this interval."""
        if value is None:
            return "undefined"
        if low is None or high is None:
            return "inconclusive"
        if high < self.low - ROUNDING or low > self.high + ROUNDING:
            return "outside"
        return "within" if self.holds(low) and self.holds(high) else "inconclusive"


def range_for(metric: clauses.Metric, requirements: Sequence[clauses.Requirement]) -> Range | None:
    """What the requirements ask of the metric, or else its customary range."""
    own = [requirement for requirement in requirements if requirement.metric == metric]
    if own:
        return Range.required(own)
    customary = METRICS[metric.name].customary
    return Range(*customary) if customary else None


def worst_verdict(verdicts: Iterable[Verdict | None]) -> Verdict | None:
    return max(filter(None, verdicts), key=VERDICTS.index, default=None)


def is_ratio(entry: Metric) -> bool:
    return entry.per_grouping and entry.ideal == 1


def distance_from_ideal(entry: Metric, values: _Values) -> _Values:
    """Of a number or an array. A ratio and its inverse are equally far: 0.2 for 0.8 and 1.25."""
    numbers: Any = values
    away = abs(numbers - (entry.ideal or 0))
    # The divisor is the greater of the ratio and 1, written so that it takes arrays too.
    distance: _Values = away / ((numbers + 1 + away) / 2) if is_ratio(entry) else away
    return distance
