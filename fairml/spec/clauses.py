"""The clauses of a study that are the same in a plan and in generated code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fairml.catalog import METRICS
from fairml.phrases import spell_value
from fairml.ranges import evenly_spaced


@dataclass(frozen=True)
class Sweep:
    """One variant for each of these values."""

    values: Sequence[Any]

    @classmethod
    def evenly(cls, first: float, last: float, count: int) -> "Sweep":
        return cls(evenly_spaced(first, last, count))


@dataclass(frozen=True)
class _ByName:
    values: Mapping[Any, float]

    def __str__(self) -> str:
        pairs = (f"{spell_value(key)} = {number:g}" for key, number in self.values.items())
        return f"[{', '.join(pairs)}]"


@dataclass(frozen=True)
class ByLabel(_ByName):
    """An estimator's setting by value of the label. It reaches the estimator by coded class."""


@dataclass(frozen=True)
class ByColumn(_ByName):
    """An estimator's setting by column. It reaches the estimator by encoded feature."""


@dataclass(frozen=True)
class Metric:
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return spell_call(self.name, self.arguments)


@dataclass(frozen=True)
class Baseline:
    """A bound of `factor` times the baseline variant's value, plus `offset`."""

    offset: float = 0
    factor: float = 1

    def __str__(self) -> str:
        times = f" * {self.factor:g}" * (self.factor != 1)
        plus = f" {'-' if self.offset < 0 else '+'} {abs(self.offset):g}" * (self.offset != 0)
        return f"baseline{times}{plus}"


@dataclass(frozen=True)
class Requirement:
    metric: Metric
    low: float | None = None
    high: float | None = None
    with_confidence: bool = False
    # A bound that follows the baseline. `against` turns it into `low` or `high`.
    at_least: Baseline | None = None
    at_most: Baseline | None = None

    @property
    def is_relative(self) -> bool:
        return bool(self.at_least or self.at_most)

    def against(self, baseline: float) -> "Requirement":
        """The same requirement, given the metric's value for the baseline variant."""
        ends = {"low": self.at_least, "high": self.at_most}
        bounds: dict[str, Any] = {e: baseline * b.factor + b.offset for e, b in ends.items() if b}
        return replace(self, **bounds)

    def __str__(self) -> str:
        if self.is_relative:
            bound = f">= {self.at_least}" if self.at_least else f"<= {self.at_most}"
        elif self.low is not None and self.high is not None:
            bound = f"in {self.low:g}..{self.high:g}"
        else:
            bound = f">= {self.low:g}" if self.high is None else f"<= {self.high:g}"
        return f"{self.metric} {bound}" + " with confidence" * self.with_confidence


@dataclass(frozen=True)
class Select:
    """The best value of `metric`, or the variant closest to the optimum of `metric` and `gap`."""

    direction: Literal["max", "min", "closest"]
    metric: Metric
    gap: Metric | None = None

    def __str__(self) -> str:
        return f"{self.direction} {self.metric}" + (f", {self.gap}" if self.gap else "")


@dataclass(frozen=True)
class Threshold:
    """A fixed `value`, a share of favourable decisions (`rate`), or a search for the `best`."""

    value: float | Sweep | None = None
    rate: float | Sweep | None = None
    best: Select | None = None
    over: Sweep | None = None
    shared: bool = False


@dataclass(frozen=True)
class SmallGroups:
    """Groups under this `share` (0 to 1) or number of `rows` stay out of ratios and gaps."""

    share: float | None = None
    rows: int | None = None


def open_sides(requirements: Sequence[Requirement]) -> list[Metric]:
    """The two-sided metrics on which no requirement bounds the side that harms the unprivileged."""
    known = [one for one in requirements if one.metric.name in METRICS]
    guarded = [one.metric for one in known if _guards_the_unprivileged(one)]
    return list(
        {str(one.metric): one.metric for one in known if one.metric not in guarded}.values()
    )


def _guards_the_unprivileged(requirement: Requirement) -> bool:
    """A bound at the very end of the metric's range guards nothing."""
    entry, low, high = METRICS[requirement.metric.name], requirement.low, requirement.high
    least, most = entry.bounds
    if entry.harms == "below":
        return bool(requirement.at_least) or (low is not None and (least is None or low > least))
    if entry.harms == "above":
        return bool(requirement.at_most) or (high is not None and (most is None or high < most))
    return True


def spell_call(name: str, arguments: Mapping[str, Any]) -> str:
    """A name with its arguments, as results show it."""
    listed = ", ".join(
        f"{key} = {'sweep' if isinstance(value, Sweep) else spell_value(value)}"
        for key, value in arguments.items()
    )
    return f"{name}({listed})" if listed else name
