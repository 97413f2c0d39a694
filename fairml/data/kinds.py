"""Decides what each column holds."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairml.data.dates import looks_like_date
from fairml.data.numbers import cast_plain
from fairml.data.values import key_of
from fairml.names import fold
from fairml.reading.layout import FEW_VALUES
from fairml.reading.numbers import MISSING_MARKERS, is_number
from fairml.reading.table import is_string

# "text" is categories, and "prose" what a `text` clause names. An identifier is text that is never
# compared, and "other" is a nested value such as a record.
Kind = Literal["number", "text", "prose", "date", "vector", "identifier", "empty", "other"]

_SAMPLE = 1000
# Digits that a float would round, or whose leading zero matters.
_LONG_DIGITS = r"^\s*\d{16,}\s*$"
_CODE = _LONG_DIGITS + r"|^\s*0\d+\s*$"
_WITH_UNIT = re.compile(
    r"(?P<before>[^\W\d]{2,3} |[a-z]{1,2}\$ ?)?-?[\d.,]*\d ?(?P<after>%|[^\W\d]{1,8}\.?)?"
)


def kind_of(values: pa.ChunkedArray, markers: Collection[str], *, coded: bool = False) -> Kind:
    """A column is a number column when most of it is numbers, and a stray word is then a fault.

    A `coded` column is one of categories or identifiers, in which words are no fault.
    """
    kind = values.type
    if values.null_count == len(values):
        return "empty"
    if pa.types.is_nested(kind):
        inner = getattr(kind, "value_type", pa.null())
        return "vector" if pa.types.is_floating(inner) or pa.types.is_integer(inner) else "other"
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "date"
    if pa.types.is_integer(kind):
        extremes = pc.min_max(values).as_py().values()
        return "number" if max(map(abs, extremes)) < 10**15 else "text"
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    if pa.types.is_boolean(kind) or pa.types.is_time(kind):
        return "text"
    return _kind_of_text(values, markers, coded) if is_string(kind) else "other"


def _kind_of_text(values: pa.ChunkedArray, markers: Collection[str], coded: bool) -> Kind:
    sample = pc.unique(values).drop_null() if coded else _spread(values)
    digits = pc.match_substring_regex(sample, _CODE if coded else _LONG_DIGITS).true_count
    if digits and (coded or digits * 2 > len(sample)):
        return "text"
    if cast_plain(pc.utf8_trim_whitespace(sample)) is not None:
        return "number"
    counts: Counter[str] = Counter()
    for text, count in Counter(sample.to_pylist()).items():
        if (key := fold(text)) and key_of(key) not in markers:
            counts[key] += count
    filled = {key: count for key, count in counts.items() if key not in MISSING_MARKERS}
    if not filled:
        # Only markers in the sample: the few real values, if there are any, decide.
        if not coded and len(rest := pc.unique(values).drop_null()) > len(pc.unique(sample)):
            return _kind_of_text(pa.chunked_array([rest]), markers, coded)
        return "text" if counts else "empty"
    numbers = [count for key, count in filled.items() if is_number(key)]
    if coded:
        return "number" if len(numbers) == len(filled) else "text"
    total = sum(filled.values())
    if sum(numbers) * 2 >= total or len(numbers) > max(4, 2 * (len(filled) - len(numbers))):
        return "number"
    if sum(count for key, count in filled.items() if looks_like_date(key)) * 2 >= total:
        return "date"
    # Amounts with a unit would make a category of each amount; as numbers they get an error.
    amounts = filter(None, map(_WITH_UNIT.fullmatch, filled))
    units = Counter(found.group("before", "after") for found in amounts)
    alike = max(units.values(), default=0)
    return "number" if alike > FEW_VALUES and alike * 10 >= len(filled) * 9 else "text"


def _spread(values: pa.ChunkedArray) -> pa.Array:
    """Some filled cells from all over the column."""
    filled = values.drop_null() if values.null_count else values
    if len(filled) > _SAMPLE:
        filled = filled.take(np.random.default_rng(0).integers(len(filled), size=_SAMPLE))
    return filled.combine_chunks()
