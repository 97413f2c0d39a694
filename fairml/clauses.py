"""The clauses of a study that are the same in a plan and in generated code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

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
class Metric:
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return spell_call(self.name, self.arguments)


@dataclass(frozen=True)
class Requirement:
    metric: Metric
    low: float | None = None
    high: float | None = None
    with_confidence: bool = False

    def __str__(self) -> str:
        if self.low is not None and self.high is not None:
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


def spell_call(name: str, arguments: Mapping[str, Any]) -> str:
    """A name with its arguments, as results show it."""
    listed = ", ".join(
        f"{key} = {'sweep' if isinstance(value, Sweep) else spell_value(value)}"
        for key, value in arguments.items()
    )
    return f"{name}({listed})" if listed else name
