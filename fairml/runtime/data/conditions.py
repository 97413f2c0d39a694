"""The tests that say which values are favourable or privileged."""

import operator
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairml.errors import FairMLError
from fairml.runtime.data.values import (
    Value,
    distinct,
    is_number,
    key_of,
    numbers_of,
    recode,
    spell,
)
from fairml.runtime.rows import Array
from fairml.sources.names import quoted
from fairml.sources.numbers import readings

MISSING = -1

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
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

    @abstractmethod
    def _test(self, numbers: Array) -> Array: ...

    def holds(self, column: pd.Series) -> Array:
        """For each row 1, 0, or MISSING where it has no value."""
        if not is_number(column):
            raise FairMLError(
                f"The column {quoted(str(column.name))} does not hold numbers, "
                f"so it cannot be tested for {self}."
            )
        numbers = numbers_of(column)
        return self._test(numbers).view(np.int8) | -np.isnan(numbers).view(np.int8)


@dataclass(frozen=True, init=False)
class OneOf(Condition):
    """Any of these values; or, when `negated`, any other."""

    values: tuple[Value, ...]
    negated: bool

    def __init__(self, *values: Value, negated: bool = False) -> None:
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "negated", negated)

    def __str__(self) -> str:
        return "not " * self.negated + ", ".join(map(spell, self.values))

    @property
    def named(self) -> tuple[Value, ...]:
        return self.values

    @property
    def opposite(self) -> str:
        return str(OneOf(*self.values, negated=not self.negated))

    def _test(self, numbers: Array) -> Array:
        found = np.zeros(len(numbers), bool)
        for value in self.values:
            found |= numbers == _as_number(value)
        return ~found if self.negated else found

    def holds(self, column: pd.Series) -> Array:
        if is_number(column):
            return super().holds(column)
        codes, values = distinct(column)
        wanted = set(map(key_of, self.values))
        verdicts = [(key_of(value) in wanted) != self.negated for value in values]
        return recode(codes, verdicts, MISSING, np.int8)


@dataclass(frozen=True)
class Compare(Condition):
    """`Compare(">=", 25)`"""

    operator: str
    value: float

    def __str__(self) -> str:
        return f"{self.operator} {spell(self.value)}"

    @property
    def opposite(self) -> str:
        return f"{_OPPOSITES[self.operator]} {spell(self.value)}"

    def _test(self, numbers: Array) -> Array:
        return _OPERATORS[self.operator](numbers, self.value)


@dataclass(frozen=True)
class Between(Condition):
    """Both ends are included."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{spell(self.low)} to {spell(self.high)}"

    @property
    def opposite(self) -> str:
        return f"outside {self}"

    def _test(self, numbers: Array) -> Array:
        return (numbers >= self.low) & (numbers <= self.high)


def _as_number(value: Value) -> float:
    return readings(value).get(".", np.nan) if isinstance(value, str) else float(value)
