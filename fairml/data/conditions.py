"""Applies a test of values to a column."""

import operator

import numpy as np
import pandas as pd

from fairml.data.values import distinct, is_number, key_of, numbers_of, recode
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.numbers import readings
from fairml.rows import Array
from fairml.spec.conditions import Between, Compare, Condition, OneOf, Value

MISSING = -1

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def holds(condition: Condition, column: pd.Series) -> Array:
    """For each row 1, 0, or MISSING where it has no value."""
    if is_number(column):
        numbers = numbers_of(column)
        return _of_numbers(condition, numbers).view(np.int8) | -np.isnan(numbers).view(np.int8)
    if not isinstance(condition, OneOf):
        raise FairMLError(
            f"The column {quoted(str(column.name))} does not hold numbers, "
            f"so it cannot be tested for {condition}."
        )
    codes, values = distinct(column)
    wanted = set(map(key_of, condition.values))
    verdicts = [(key_of(value) in wanted) != condition.negated for value in values]
    return recode(codes, verdicts, MISSING, np.int8)


def _of_numbers(condition: Condition, numbers: Array) -> Array:
    if isinstance(condition, Compare):
        return _OPERATORS[condition.operator](numbers, condition.value)
    if isinstance(condition, Between):
        return (numbers >= condition.low) & (numbers <= condition.high)
    assert isinstance(condition, OneOf)
    found = np.zeros(len(numbers), bool)
    for value in condition.values:
        found |= numbers == _as_number(value)
    return ~found if condition.negated else found


def _as_number(value: Value) -> float:
    return readings(value).get(".", np.nan) if isinstance(value, str) else float(value)
