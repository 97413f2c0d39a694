"""Gives the columns of a batch their types, and blanks the values that `missing` declares."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairml.data.dates import DateReader
from fairml.data.kinds import Kind
from fairml.data.numbers import NumberReader, encoded, first_row
from fairml.data.values import categorical, key_of, spell
from fairml.names import fold, quoted, tidy
from fairml.reading.table import ArrowBatch, Table
from fairml.rows import Array
from fairml.spec.dataset import Dataset

_CELL_ERRORS = ("#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")


def missing_markers(dataset: Dataset, column: str) -> frozenset[str]:
    """The keys of the values that stand for none in this column."""
    if any(fold(model.name) == fold(column) for model in dataset.models):
        return frozenset()
    own = (
        m for name, some in dataset.missing_in.items() if fold(name) == fold(column) for m in some
    )
    return frozenset(map(key_of, (*dataset.missing, *own)))


@dataclass
class ColumnReader:
    """It reads the batches of one table, and remembers how each column is written."""

    dataset: Dataset
    table: Table
    # A saved variant takes no more clauses, so its errors advise none.
    scoring: bool = False
    _readers: dict[str, NumberReader | DateReader] = field(default_factory=dict)

    def frame(self, batch: ArrowBatch, kinds: Mapping[str, Kind]) -> pd.DataFrame:
        columns: dict[str, Any] = {}
        for name, kind in kinds.items():
            if kind == "vector":
                matrix = _vectors(batch, name)
                columns |= {f"{name}[{at}]": column for at, column in enumerate(matrix.T)}
            else:
                columns[name] = self._column(batch, name, kind)
        _refuse_repeated_header(batch, {n: columns[n] for n in kinds if kinds[n] == "text"})
        return pd.DataFrame(columns, pd.RangeIndex(batch.size), copy=False)

    def _column(self, batch: ArrowBatch, name: str, kind: Kind) -> Any:
        values = batch.columns[name]
        if pa.types.is_nested(values.type) or kind == "other":
            raise batch.error(0, name, f"values of the type {values.type} cannot be used.")
        if kind == "identifier":
            return pd.array(pc.utf8_trim_whitespace(as_strings(values)), "str")
        markers = missing_markers(self.dataset, name)
        if kind == "prose":
            return _prose(values, markers)
        if kind == "text":
            return _text(batch, name, markers)
        if name not in self._readers:
            notation = self.table.notation(name)
            self._readers[name] = (
                DateReader(name, notation.date_order, markers)
                if kind == "date"
                else NumberReader(name, notation, markers, self.scoring)
            )
        return self._readers[name].read(batch)


def as_strings(values: pa.Array) -> pa.Array:
    """pandas makes floats of whole numbers that have a gap. They are spelt without exponent."""
    if pa.types.is_floating(values.type):
        spelt = [None if v is None or v != v else spell(v) for v in values.to_pylist()]
        return pa.array(spelt, pa.string())
    if pa.types.is_binary(values.type) or pa.types.is_fixed_size_binary(values.type):
        return pa.array([v and v.hex() for v in values.to_pylist()], pa.string())
    return values.cast(pa.string())


def _prose(values: pa.Array, markers: Collection[str]) -> Any:
    texts = as_strings(values)
    keys = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    return pd.array(pc.if_else(pc.is_in(keys, pa.array(["", *markers])), None, texts), "str")


def _text(batch: ArrowBatch, name: str, markers: Collection[str]) -> pd.Categorical:
    codes, dictionary = encoded(batch.columns[name])
    texts = (
        "" if value is None or value != value else tidy(spell(value))
        for value in dictionary.to_pylist()
    )
    kept = [text if text and not (markers and key_of(text) in markers) else None for text in texts]
    _refuse_cell_errors(batch, name, codes, kept)
    if len(kept) != 1 or kept[0] is None:
        return categorical(codes, kept)
    return pd.Categorical.from_codes(codes, dtype=_one_level(kept[0]), validate=False)


@lru_cache(maxsize=4096)
def _one_level(text: str) -> pd.CategoricalDtype:
    """Making this takes pandas longer than all else in a decision on one row."""
    return pd.CategoricalDtype(pd.Index([text], dtype="str"))


def _refuse_cell_errors(
    batch: ArrowBatch, name: str, codes: Array, texts: Sequence[str | None]
) -> None:
    """A failed formula would be a group, or an unfavourable outcome."""
    faulty = [code for code, text in enumerate(texts) if text in _CELL_ERRORS]
    if (row := first_row(codes, faulty)) is not None:
        shown = quoted(str(texts[codes[row]]))
        advice = f"Correct it, or declare it with missing {shown}."
        raise batch.error(row, name, f"{shown} is a spreadsheet's error. {advice}")


def _vectors(batch: ArrowBatch, name: str) -> Array:
    values = batch.columns[name]
    if not batch.size:
        return np.empty((0, 0))
    if not hasattr(values.type, "value_type") or pa.types.is_dictionary(values.type):
        raise batch.error(0, name, "a list of numbers is expected.")
    lengths = pc.list_value_length(values)
    width = pc.max(lengths).as_py() or 0
    if (row := pc.index(pc.equal(lengths, width), False).as_py()) >= 0:
        raise batch.error(row, name, f"the list has {lengths[row]} numbers, and others {width}.")
    matrix = np.full((batch.size, width), np.nan, order="F")
    filled = values.is_valid().to_numpy(zero_copy_only=False)
    matrix[filled] = values.flatten().to_numpy(zero_copy_only=False).reshape(filled.sum(), width)
    if (endless := np.isinf(matrix).any(axis=1)).any():
        raise batch.error(int(endless.argmax()), name, "the list holds an infinite number.")
    return matrix


def _refuse_repeated_header(batch: ArrowBatch, texts: Mapping[str, pd.Categorical]) -> None:
    """In a number column the name is a stray word. In text columns it would become a group."""
    if len(texts) < 2:
        return
    repeats = np.ones(batch.size, bool)
    for name, column in texts.items():
        same = [text for text in column.categories.tolist() if fold(text) == fold(name)]
        if not same:
            return
        repeats &= column.isin(same)
    if repeats.any():
        name = next(iter(texts))
        problem = f"{quoted(name)} repeats the header. Delete the row from the file."
        raise batch.error(int(repeats.argmax()), name, problem)
