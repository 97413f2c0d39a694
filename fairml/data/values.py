"""The values of a column: how they are matched, ordered and spelt."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from fairml.errors import FairMLError
from fairml.names import fold, quoted, suggestion
from fairml.rows import Array

Value = str | int | float | bool
# Dates are days since the spreadsheets' day zero while expressions run.
DAY_ZERO = pd.Timestamp("1899-12-30")
DAY = pd.Timedelta(days=1)

_PLAIN_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?")
_FLAGS = {"true": "1", "false": "0"}
_NOUGHTS = re.compile(r"(-?\d+)[.,]0{1,2}")
_SLIPS = re.compile(r"^[.,;:'\"`*]+(?!\d)|[.,;:!'\"`*]+$|(?<=[^\W\d])[-_ .](?=[^\W\d])| ")


def plain(value: Any) -> Any:
    """A value as Python holds it, whole numbers without their point."""
    value = value.item() if isinstance(value, np.generic) else value
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if whole else value


def spell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(plain(value)).lower()


def in_model(column: str) -> str:
    """A column's name as a model writes it."""
    return column if column.isidentifier() else f"`{column}`"


def key_of(value: Any) -> str:
    """The form in which two values are equal: `1`, `1.0` and `true`, or `"Male"` and `"male "`."""
    key = fold(spell(value))
    whole = key.endswith("0") and _NOUGHTS.fullmatch(key)
    return whole[1] if whole else _FLAGS.get(key, key)


def loosely(key: str) -> str:
    """A key without accents, spaces and stray punctuation, which near-identical values share."""
    letters = unicodedata.normalize("NFD", key)
    return _SLIPS.sub("", re.sub("(?<=[a-z])[\u0300-\u036f]+", "", letters))


def order_of(key: str) -> tuple[float, str]:
    """Numbers come first, by size, and then text."""
    return (float(key) if _PLAIN_NUMBER.fullmatch(key) else np.inf), key


def numbers_among(values: Iterable[Value]) -> list[float]:
    return [float(key) for key in map(key_of, values) if _PLAIN_NUMBER.fullmatch(key)]


def column_of(table: pd.DataFrame, name: str) -> pd.Series:
    """A column, whatever the case and spaces of its name."""
    if name in table:
        return table[name]
    for known in table:
        if fold(known) == fold(name):
            return table[known]
    raise FairMLError(f"No column {quoted(name)} was read. {suggestion(name, table)}")


def is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def is_date(column: pd.Series) -> bool:
    return bool(column.dtype.kind == "M")


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "fiu"


def numbers_of(column: pd.Series) -> Array:
    """A number or date column as floats, with NaN where it is missing."""
    if is_date(column):
        column = (column - DAY_ZERO) / DAY
    if column.dtype == np.float64:
        return column.to_numpy()
    return column.to_numpy(np.float64, na_value=np.nan)


def days_of(moment: datetime) -> float:
    """A moment with a time zone is taken in UTC."""
    stamp = pd.Timestamp(moment)
    return float(((stamp.tz_convert(None) if stamp.tz else stamp) - DAY_ZERO) / DAY)


def dates_of(days: Array) -> Array:
    """Numbers of days as moments, to the second."""
    return DAY_ZERO.to_datetime64().astype("M8[s]") + np.rint(days * 86_400).astype("m8[s]")


def distinct(column: pd.Series) -> tuple[Array, list[Any]]:
    """A code for each row, -1 where it is missing, and the value behind each code."""
    if is_text(column):
        return column.array.codes, column.array.categories.tolist()
    codes, values = pd.factorize(column)
    return codes, values.tolist()


def recode(codes: Array, targets: Sequence[Any] | Array, missing: Any, dtype: Any) -> Array:
    """The target of each code, and `missing` for -1."""
    return np.append(np.asarray(targets, dtype), np.array(missing, dtype)).take(codes)


def count_codes(codes: Array, size: int) -> Array:
    if size <= 8:
        return np.array([np.count_nonzero(codes == code) for code in range(size)], np.int64)
    return np.bincount(codes.astype(np.intp) + 1, minlength=size + 1)[1:]


def categorical(codes: Array, values: Sequence[str | None]) -> pd.Categorical:
    """Text from codes into `values`, which may repeat and may be None."""
    targets, names = pd.factorize(pd.Index(values, dtype="str"))
    if len(names) < len(values):
        codes = recode(codes, targets, -1, np.int32)
    return pd.Categorical.from_codes(codes, names, validate=False)


def as_text(column: pd.Series) -> pd.Categorical:
    codes, values = distinct(column)
    return categorical(codes, [spell(value) for value in values])


def commonest_spellings(counts: Iterable[tuple[str, int]]) -> dict[str, str]:
    """By key. Ties go by the alphabet, so that the order of the rows does not matter."""
    ranked = sorted(counts, key=lambda item: (-item[1], item[0]))
    return {key_of(text): text for text, _ in reversed(ranked)}


def unified(column: pd.Series) -> pd.Series:
    """A text column with one category for each value, in order, spelt as most rows spell it."""
    if not is_text(column) or column.cat.ordered:
        return column
    codes, texts = distinct(column)
    counts = count_codes(codes, len(texts))
    used = Counter({text: int(count) for text, count in zip(texts, counts, strict=True) if count})
    spellings = commonest_spellings(used.items())
    place = {key: index for index, key in enumerate(sorted(spellings, key=order_of))}
    codes = recode(codes, [place.get(key_of(text), -1) for text in texts], -1, np.int32)
    merged = categorical(codes, [spellings[key] for key in place])
    return pd.Series(merged, column.index, name=column.name)


def joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Batches as one table, with one spelling for each text value."""
    filled = [table for table in tables if len(table)] or tables[:1]
    if any(not table.columns.equals(filled[0].columns) for table in filled):
        raise FairMLError("The lists of numbers in a column are not all of one length.")
    columns = {name: _joined_column([table[name] for table in filled]) for name in filled[0]}
    return pd.DataFrame(columns, pd.RangeIndex(sum(map(len, filled))), copy=False)


def _joined_column(pieces: list[pd.Series]) -> pd.Series:
    if len(pieces) == 1:
        return unified(pieces[0])
    if not any(map(is_text, pieces)) or all(is_text(p) and p.cat.ordered for p in pieces):
        return pd.concat(pieces, ignore_index=True)
    return unified(pd.Series(union_categoricals([as_text(piece) for piece in pieces])))
