"""The records of one variant, and the estimates that they hold."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fairml import catalog
from fairml.report import words
from fairml.report.words import Range
from fairml.results import ROUNDING

Record = Mapping[str, Any]
Results = Mapping[str, Any]


def describe(metric: str) -> catalog.Metric:
    """The catalog's entry. Of a metric that a user added to the script, only the name is known."""
    name = metric.partition("(")[0]
    return catalog.METRICS.get(name) or catalog.Metric(
        name=name, help="Defined in the script.", family="individual", per_grouping=False
    )


def in_own_units(metric: str) -> bool:
    return metric.startswith("mean_")


def is_compared(group: Record) -> bool:
    """Whether a group takes part in ratios and gaps."""
    return group["group"] != "(unknown)" and not group.get("ignored")


def shortfall(metric: str, value: float) -> float:
    """How far a value is from the ideal, for ordering. A ratio of 2 is as far as one of 1/2."""
    entry = describe(metric)
    if entry.per_grouping and entry.ideal == 1 and value > 1:
        return 1 - 1 / value
    return -value if entry.ideal is None else abs(value - entry.ideal)


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, or a mean over rounds and one standard deviation each way."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    verdict: str | None = None
    range: Range | None = None
    in_sample: bool = False
    # The stratum that gave the value, for a metric that takes the worst one.
    stratum: str | None = None
    # It is in the label's units, which may be very small.
    fine: bool = False
    spread: float | None = None
    # Set for a mean: the rounds in which the variant ran.
    rounds: int | None = None

    @classmethod
    def of(cls, record: Record) -> "Estimate":
        bounds = record.get("range")
        return cls(
            record["value"],
            record["low"],
            record["high"],
            record.get("reason"),
            record.get("verdict"),
            (bounds[0], bounds[1]) if bounds else None,
            bool(record.get("in_sample")),
            record.get("stratum"),
            in_own_units(record["metric"]),
        )

    def spell(self, value: float | None) -> str:
        """The value, or a number that goes with it."""
        return words.number(value, self.range or (), self.fine)

    @property
    def text(self) -> str:
        return self.spell(self.value)

    def lies_in(self, bounds: Range) -> bool:
        low, high = bounds
        if self.value is None:
            return False
        above = low is None or self.value >= low - ROUNDING
        return above and (high is None or self.value <= high + ROUNDING)


@dataclass(eq=False)
class Variant:
    label: str
    # Its record in `variants` for each round.
    rounds: list[Record] = field(default_factory=list)
    tables: dict[str, list[Record]] = field(default_factory=lambda: defaultdict(list))
    # Its place in the tables and plots, from 1.
    number: int = 0

    @property
    def record(self) -> Record:
        return self.rounds[0]

    @property
    def ran(self) -> bool:
        return any(record["status"] == "ok" for record in self.rounds)

    @property
    def classifier(self) -> str:
        """Its classifier's name, without arguments."""
        return (self.record["classifier"] or "").partition("(")[0]

    @property
    def family(self) -> str:
        """The names in its chain of mitigations, without their arguments."""
        return _step_names(self.record["mitigation"] or "No mitigation")

    @property
    def unmitigated_form(self) -> str:
        """What is left of it without its `mitigation`. A `prepare` step may mitigate too."""
        prepare = self.record.get("prepare")
        return f"with {_step_names(prepare)} alone" if prepare else "without mitigation"

    @cached_property
    def flags(self) -> dict[str, str]:
        return {
            flag["code"]: flag["message"]
            for record in reversed(self.rounds)
            for flag in record.get("flags") or ()
        }

    def times(self, mark: str) -> int:
        """The number of rounds in which a field of its record is true."""
        return sum(bool(record.get(mark)) for record in self.rounds)

    def records(self, table: str, **wanted: object) -> list[Record]:
        return [
            record
            for record in self.tables[table]
            if all(record.get(key) == value for key, value in wanted.items())
        ]

    def estimate(self, metric: str, attribute: str | None, split: str) -> Estimate | None:
        return self.estimates.get((metric, attribute, split))

    def value(self, metric: str, attribute: str | None, split: str) -> float | None:
        estimate = self.estimate(metric, attribute, split)
        return estimate.value if estimate else None

    @cached_property
    def estimates(self) -> dict[tuple[str, str | None, str], Estimate]:
        found: dict[tuple[str, str | None, str], Estimate] = {}
        for record in self.tables["measures"]:
            # Of several rounds, one without a value explains why there is no mean.
            if _key(record) not in found or record["value"] is None:
                found[_key(record)] = Estimate.of(record)
        for summary in self.tables["summaries"]:
            found[_key(summary)] = _averaged(found[_key(summary)], summary)
        return found


def _step_names(chain: str) -> str:
    return " then ".join(step.partition("(")[0] for step in chain.split(" then "))


def _key(record: Record) -> tuple[str, str | None, str]:
    return record["metric"], record["attribute"], record["split"]


def _averaged(first: Estimate, summary: Record) -> Estimate:
    mean, spread = summary["mean"], summary["spread"]
    known = mean is not None and spread is not None
    return replace(
        first,
        value=mean,
        low=mean - spread if known else None,
        high=mean + spread if known else None,
        reason=first.reason and f"In at least one round, {words.uncapitalised(first.reason)}",
        verdict=None,
        stratum=None,
        spread=spread,
        rounds=summary["rounds"],
    )
