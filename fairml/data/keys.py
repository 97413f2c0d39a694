"""A number for each row, from its identifier or contents, for repeatable random draws."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairml.data.values import distinct, is_date, is_number, key_of, numbers_of, recode
from fairml.names import fold
from fairml.rows import Array

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def row_identifier(table: pd.DataFrame, candidates: Sequence[str]) -> str | None:
    """The first of these columns that tells the rows apart, as a branch's number does not."""
    for name in candidates:
        filled = table[name].dropna()
        if len(filled) * 2 > len(table) and filled.nunique() * 100 >= len(filled) * 99:
            return name
    return None


def row_keys(
    table: pd.DataFrame,
    columns: Sequence[str],
    identifier: str | None = None,
) -> Array:
    """From the identifier alone where a row has one, so that asking again draws no new lot.

    Other rows go by their contents, and identical ones by their order.
    """
    named = np.zeros(len(table), np.uint64)
    if identifier in table:
        named = column_hashes(table[identifier])
    if named.all():
        return _mixed(named)
    hashes = np.zeros(len(table), np.uint64)
    for name in sorted(columns, key=fold):
        hashes = (hashes ^ (hashes >> np.uint64(29))) * _MULTIPLIER
        if name in table:
            hashes += column_hashes(table[name])
    occurrence = np.zeros(len(table), np.uint64)
    if len(pd.unique(hashes)) < len(hashes):
        occurrence = pd.Series(hashes).groupby(hashes, sort=False).cumcount().to_numpy(np.uint64)
    return np.where(named, _mixed(named), _mixed(_mixed(hashes) + occurrence))


def _mixed(numbers: Array) -> Array:
    return pd.util.hash_array(numbers)


def column_hashes(column: pd.Series) -> Array:
    """Zero where the value is missing, as for a column that is absent."""
    if is_number(column) or is_date(column):
        # Adding zero makes -0.0 and 0.0 the same bits.
        numbers = numbers_of(column) + 0.0
        bits = pd.util.hash_array(numbers.view(np.uint64) + np.uint64(1))
        return np.where(np.isnan(numbers), np.uint64(0), bits)
    codes, values = distinct(column)
    keys = np.array([key_of(value) for value in values], object)
    hashes = np.where(keys == "", np.uint64(0), pd.util.hash_array(keys, categorize=False))
    return recode(codes, hashes, 0, np.uint64)
