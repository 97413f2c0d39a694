"""The helpers that generated `prepare` and `keep` functions call.

Those functions get numbers as pandas' nullable floats, so that comparisons, `&`, `|` and `~` follow
SQL's three-valued logic. Dates are numbers of days, and text is categorical.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from fairml.data.conditions import MISSING, holds
from fairml.data.values import (
    Value,
    as_text,
    categorical,
    days_of,
    distinct,
    is_number,
    is_text,
    key_of,
    numbers_of,
    recode,
    spell,
)
from fairml.names import quoted
from fairml.rows import Array
from fairml.spec.conditions import OneOf

Operand: TypeAlias = pd.Series | Value | None

_TRUTHS = {"yes": 1, "y": 1, "1": 1, "no": 0, "n": 0, "0": 0}


@dataclass(frozen=True, eq=False)
class ValueTest:
    """A column, and values that the model compares it with."""

    column: pd.Series
    values: tuple[Value, ...]


@dataclass(frozen=True, eq=False)
class Trace:
    """Put in a table's `attrs`, it collects the tests that `matches` makes of its columns."""

    tests: list[ValueTest] = field(default_factory=list)

    def __deepcopy__(self, memo: object) -> Self:
        # pandas gives each column a deep copy of its table's `attrs`.
        return self


def matches(column: pd.Series, *values: Value) -> pd.Series:
    """Whether each value is one of these, whatever its case, spaces and Unicode form."""
    if Trace in column.attrs and column.name is not None:
        # A number that no row has, as in `count == 0`, is a comparison and no misspelling.
        named = tuple(value for value in values if isinstance(value, str) or is_text(column))
        column.attrs[Trace].tests.append(ValueTest(column, named))
    return _logical(holds(OneOf(*values), column), column)


def equal(left: pd.Series, right: pd.Series) -> pd.Series:
    """Whether two columns agree, text as in `matches`. True, yes and 1 agree with each other."""
    if is_number(left) and is_number(right):
        return left == right
    if "b" in (left.dtype.kind, right.dtype.kind):
        return truth(left) == truth(right)
    known: dict[str | int, int] = {}

    def identity(value: Value) -> int:
        key = key_of(value)
        return known.setdefault(_TRUTHS.get(key, key), len(known))

    first, second = (
        recode(codes, list(map(identity, values)), -1, np.intp)
        for codes, values in map(distinct, (left, right))
    )
    return _logical(np.where((first < 0) | (second < 0), MISSING, first == second), left)


def truth(column: pd.Series) -> pd.Series:
    """A column of true and false, yes and no, or 1 and 0, as a condition."""
    codes, values = distinct(column)
    if not set(map(key_of, values)) <= set(_TRUTHS):
        name = "a value" if column.name is None else quoted(str(column.name))
        raise TypeError(f"{name} is used as a condition but is not true or false")
    return _logical(recode(codes, [_TRUTHS[key_of(v)] for v in values], MISSING, np.int8), column)


def choose(*branches: tuple[pd.Series, Operand], otherwise: Operand) -> pd.Series:
    """The value of the first (condition, value) that holds; missing after a missing condition."""
    index = branches[0][0].index
    options = [_column(value, index) for value in (*(value for _, value in branches), otherwise)]
    chosen = np.full(len(index), len(branches))
    for position, (condition, _) in reversed(list(enumerate(branches))):
        chosen[condition.to_numpy(bool, na_value=False)] = position
        chosen[condition.isna().to_numpy()] = -1
    filled = [option for option in options if option.notna().any()]
    if any(map(is_text, filled)):
        joined = union_categoricals([as_text(option) for option in options])
    else:
        logical = filled and all(option.dtype.kind == "b" for option in filled)
        joined = pd.array(np.concatenate([_floats(option) for option in options]), "Float64")
        joined = joined.astype("boolean") if logical else joined
    rows = np.where(chosen < 0, -1, chosen * len(index) + np.arange(len(index)))
    return pd.Series(joined.take(rows, allow_fill=True), index)


def divide(numerator: Operand, denominator: Operand) -> Any:
    """Missing where the denominator is zero."""
    return _calculated(np.divide, numerator, denominator)


def log(value: Operand) -> Any:
    """The natural logarithm; missing for zero and below."""
    return _calculated(np.log, value)


def floor(value: Operand) -> Any:
    return _calculated(np.floor, value)


def least(*values: Operand) -> Any:
    """Missing where any value is."""
    return _calculated(lambda *numbers: reduce(np.minimum, numbers), *values)


def greatest(*values: Operand) -> Any:
    """Missing where any value is."""
    return _calculated(lambda *numbers: reduce(np.maximum, numbers), *values)


def bins(column: pd.Series, edges: Sequence[float]) -> pd.Series:
    """The band of each number. An edge belongs to the band above it."""
    numbers = _floats(column)
    inner = [f"{spell(low)} to < {spell(high)}" for low, high in pairwise(edges)]
    names = [f"< {spell(edges[0])}", *inner, f">= {spell(edges[-1])}"]
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers, side="right"))
    return pd.Series(categorical(codes, names).as_ordered(), column.index)


def date(text: str) -> float:
    """An ISO date, as the number of days that date columns hold here."""
    return days_of(datetime.fromisoformat(text))


def _logical(verdicts: Array, like: pd.Series) -> pd.Series:
    return pd.Series(pd.arrays.BooleanArray(verdicts == 1, verdicts == MISSING), like.index)


def _column(value: Operand, index: pd.Index) -> pd.Series:
    if isinstance(value, pd.Series):
        return value
    if isinstance(value, str):
        return pd.Series(categorical(np.zeros(len(index), np.int8), [value]), index)
    return pd.Series(value, index, "boolean" if isinstance(value, bool) else "Float64")


def _floats(value: Operand) -> Any:
    if not isinstance(value, pd.Series):
        return np.nan if pd.isna(value) else np.float64(value)
    if is_text(value) and value.notna().any():
        raise TypeError("text is used as a number")
    return np.full(len(value), np.nan) if is_text(value) else numbers_of(value)


def _calculated(function: Any, *operands: Operand) -> Any:
    with np.errstate(all="ignore"):
        result = function(*map(_floats, operands))
    undefined = ~np.isfinite(result)
    for operand in operands:
        if isinstance(operand, pd.Series):
            return pd.Series(pd.arrays.FloatingArray(result, undefined), operand.index)
    return pd.NA if undefined else float(result)
