"""Columns as pandas reads them by default, which is how users' own models learnt them."""

from collections.abc import Mapping
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairml.reading.numbers import Notation
from fairml.reading.table import is_string

# The defaults that pandas.read_csv documents under `na_values`.
_PANDAS_MISSING = (
    *("#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
    *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
)


def raw_frame(
    columns: Mapping[str, pa.ChunkedArray], written: Mapping[str, Notation]
) -> pd.DataFrame:
    """`written` are the columns that come as text and have no type yet."""
    typed = {
        name: _typed(values, written[name]) if name in written else values
        for name, values in columns.items()
    }
    return pd.DataFrame({name: values.to_pandas() for name, values in typed.items()})


def _typed(values: pa.ChunkedArray, notation: Notation) -> pa.ChunkedArray:
    if not is_string(values.type):
        return values
    values = pc.if_else(pc.is_in(values, pa.array(_PANDAS_MISSING)), None, values)
    numbers = pc.utf8_trim_whitespace(values)
    if notation.decimal == "," and not pc.any(pc.match_substring(numbers, ".")).as_py():
        numbers = pc.replace_substring(numbers, ",", ".")
    for kind in (pa.int64(), pa.float64(), pa.bool_()):
        with suppress(pa.ArrowInvalid):
            # Failing is slow, so a few cells go first.
            numbers[:50].cast(kind)
            return numbers.cast(kind)
    return values
