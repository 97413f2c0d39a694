"""What each column of a data file holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairml.data.columns import ColumnReader, missing_markers
from fairml.data.kinds import Kind, kind_of
from fairml.data.schema import is_identifier
from fairml.data.values import is_number, joined, numbers_of, spell
from fairml.errors import FairMLError
from fairml.names import fold, names_identifier, quoted, suggestion
from fairml.reading.layout import FEW_VALUES, Layout
from fairml.reading.numbers import is_number as is_numeral
from fairml.reading.numbers import is_word
from fairml.reading.sources import open_source
from fairml.reading.table import ArrowBatch, batch_rows, chunked
from fairml.rows import Array
from fairml.spec import Dataset, Source

# Of each of many files.
_FEWEST_ROWS = 1000
# Free text has at least so many words in most rows. Names and addresses are not taken for it.
_FEWEST_WORDS = 5
_PERSONAL = re.compile(r"name|addr|street|mail|phone|url|link")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    # Commonest first; empty when there are more than a few.
    values: tuple[str, ...] = ()
    distinct: int = 0
    missing: int = 0
    span: tuple[str, str] | None = None
    # Why it cannot be read as its kind.
    fault: str | None = None
    # Its typed values, for numbers, dates and categories.
    data: pd.Series | None = field(default=None, repr=False)
    # Whether it is an index, or another column that only numbers the lines.
    names_rows: bool = False

    @property
    def numbers(self) -> Array:
        assert self.data is not None
        return numbers_of(self.data)

    @property
    def has_fractions(self) -> bool:
        return self.kind == "number" and not self.fault and bool((self.numbers % 1 > 0).any())

    @property
    def is_count(self) -> bool:
        """Whether it could count people."""
        if self.kind != "number" or self.fault or self.missing or self.has_fractions:
            return False
        return bool(self.numbers.min() >= 0 and self.numbers.max() > 1)

    @property
    def summary(self) -> str:
        if self.fault:
            return "unreadable"
        if self.kind == "prose":
            return "free text"
        if self.values:
            return ", ".join(self.values[:6]) + ", …" * (len(self.values) > 6)
        if self.span:
            return " to ".join(self.span)
        return f"{self.distinct:,} different values" if self.distinct else ""


@dataclass(frozen=True)
class Profile:
    """It covers the head of each file: up to some hundred thousand rows in all."""

    path: Path
    rows: int
    columns: tuple[Column, ...]
    # For the model's `columns`, when the file has no header.
    given_names: Sequence[str]

    @classmethod
    def of(cls, source: Source, names: Sequence[str] = (), missing: Sequence[str] = ()) -> Self:
        files = open_source(source, names)
        if not names and files[0].is_written and _lacks_header(files[0].layout):
            names = [f"column_{at}" for at in range(1, len(files[0].columns) + 1)]
            files = [replace(file, header=names) for file in files]
        different = list({fold(name): name for name in files[0].columns}.values())
        most = max(batch_rows(len(different)) // len(files), _FEWEST_ROWS)
        batches = [file.head(different, most) for file in files]
        if not (rows := sum(batch.size for batch in batches)):
            raise FairMLError(f"{files[0].name} has no rows.")
        dataset = Dataset(name="", missing=missing)
        columns = tuple(_column(name, batches, dataset) for name in different)
        path = Path(source.location) if files[0].partition else files[0].file.path
        return cls(path, rows, columns, names)

    def has(self, name: str) -> bool:
        return any(fold(column.name) == fold(name) for column in self.columns)

    def column(self, name: str) -> Column:
        """A column that is to have a role, and so must be readable."""
        for column in self.columns:
            if fold(column.name) == fold(name):
                if column.fault:
                    raise FairMLError(column.fault)
                return column
        name, names = name.strip(), (column.name for column in self.columns)
        raise FairMLError(f"{self.path} has no column {quoted(name)}. {suggestion(name, names)}")


def _lacks_header(layout: Layout) -> bool:
    """Whether the first row has numbers, and no word over a column of numbers."""
    for position, name in enumerate(layout.columns):
        below = layout.cells(position)[:20]
        if is_word(name) and any(map(is_numeral, below)) and not any(map(is_word, below)):
            return False
    numerals = [name for name in layout.columns if is_numeral(name)]
    # Years and positions can be names, and then they rise by one.
    whole = [int(name) for name in numerals if name.isdecimal()]
    rising = len(whole) == len(numerals) > 1 and set(np.diff(whole)) == {1}
    return bool(numerals) and not rising


def _column(name: str, batches: Sequence[ArrowBatch], dataset: Dataset) -> Column:
    values = chunked(batch.columns[name] for batch in batches)
    kind = kind_of(values, missing_markers(dataset, name), coded=names_identifier(name))
    different = 0 if pa.types.is_nested(values.type) else pc.count_distinct(values).as_py()
    nameless = name == "column 1" or fold(name) in ("rownames", "unnamed: 0")
    if name in batches[0].table.row_names or (nameless and different == len(values)):
        return Column(name, "identifier", distinct=different, names_rows=True)
    if is_identifier(name, kind, values):
        kind = "prose" if kind == "text" and _is_prose(name, values) else "identifier"
        return Column(name, kind, distinct=different, missing=values.null_count)
    if kind not in ("number", "text", "date"):
        return Column(name, kind)
    try:
        frames = [ColumnReader(dataset, one.table).frame(one, {name: kind}) for one in batches]
        column = joined(frames)[name]
    except FairMLError as error:
        return Column(name, kind, fault=str(error))
    counts, missing = column.value_counts(), int(column.isna().sum())
    if kind == "date":
        return Column(name, kind, distinct=len(counts), missing=missing, data=column)
    span = (f"{column.min():.10g}", f"{column.max():.10g}") if is_number(column) else None
    few = tuple(map(spell, counts.index)) if len(counts) <= FEW_VALUES else ()
    return Column(name, kind, few, len(counts), missing, span, data=column)


def _is_prose(name: str, values: pa.ChunkedArray) -> bool:
    texts = values.drop_null()[:500].cast(pa.string()).to_pylist()
    lengths = [sum(word[0].isalpha() for word in text.split()) for text in texts]
    return not _PERSONAL.search(fold(name)) and bool(np.median(lengths) >= _FEWEST_WORDS)
