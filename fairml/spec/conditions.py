"""The tests that say which values are favourable or privileged."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

Value = str | int | float | bool

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class Condition(ABC):
    @property
    def named(self) -> tuple[Value, ...]:
        """The values that must occur in the column. A comparison of numbers names none."""
        return ()

    @property
    @abstractmethod
    def opposite(self) -> str:
        """A name for the values that fail the test."""


@dataclass(frozen=True, init=False)
class OneOf(Condition):
    """Any of these values; or, when `negated`, any other."""

    values: tuple[Value, ...]
    negated: bool

    def __init__(self, *values: Value, negated: bool = False) -> None:
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "negated", negated)

    def __str__(self) -> str:
        return "not " * self.negated + ", ".join(map(spell_constant, self.values))

    @property
    def named(self) -> tuple[Value, ...]:
        return self.values

    @property
    def opposite(self) -> str:
        return str(OneOf(*self.values, negated=not self.negated))


@dataclass(frozen=True)
class Compare(Condition):
    """`Compare(">=", 25)`"""

    operator: str
    value: float

    def __str__(self) -> str:
        return f"{self.operator} {spell_constant(self.value)}"

    @property
    def opposite(self) -> str:
        return f"{_OPPOSITES[self.operator]} {spell_constant(self.value)}"


@dataclass(frozen=True)
class Between(Condition):
    """Both ends are included."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{spell_constant(self.low)} to {spell_constant(self.high)}"

    @property
    def opposite(self) -> str:
        return f"outside {self}"


@dataclass(frozen=True)
class Top:
    """The highest scores, up to a `share` or a `count` of the people. Ties are never split."""

    share: float | None = None
    count: int | None = None

    def __str__(self) -> str:
        size = self.count if self.share is None else f"{self.share * 100:g}%"
        return f"{type(self).__name__.lower()} {size}"


@dataclass(frozen=True)
class Bottom(Top):
    """The same from the lowest score up."""


@dataclass(frozen=True)
class AboveMedian:
    """Scores above the median of all rows, those of unknown group included."""

    def __str__(self) -> str:
        return "above median"


def spell_constant(value: Value) -> str:
    """Text as it is, truth values in lower case, and whole numbers without their point."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return value if isinstance(value, str) else str(value).lower()
