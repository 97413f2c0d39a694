"""What each column of a data file holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from fairml.data import Data, Dataset
from fairml.data.features import is_categorical
from fairml.data.kinds import Kind, kind_of
from fairml.data.proxies import association, banded
from fairml.data.schema import is_identifier, typed_batches
from fairml.data.values import is_number, spell, unified
from fairml.errors import FairMLError
from fairml.names import names_identifier, quoted, suggestion
from fairml.reading import Layout, Source, fold
from fairml.reading.cells import Cells, read_cells
from fairml.reading.data_file import DataFile
from fairml.reading.download import fetch
from fairml.reading.layout import FEW_VALUES
from fairml.reading.numbers import is_number as is_numeral
from fairml.reading.numbers import is_word

# A feature gives the label away from this Cramér's V on, or for a number this rank correlation.
_TELLING_ASSOCIATION = 0.85
_TELLING_CORRELATION = 0.98
_FINE_BANDS = 50


@dataclass(frozen=True)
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

    @property
    def summary(self) -> str:
        if self.fault:
            return "unreadable"
        if self.values:
            return ", ".join(self.values[:6]) + ", …" * (len(self.values) > 6)
        if self.span:
            return " to ".join(self.span)
        return f"{self.distinct:,} different values" if self.distinct else ""


@dataclass(frozen=True)
class Profile:
    """It covers the first batch of the first file: some hundred thousand rows."""

    path: Path
    rows: int
    columns: tuple[Column, ...]
    # For the model's `columns`, when the file has no header.
    given_names: Sequence[str]

    @classmethod
    def of(cls, source: Source, names: Sequence[str] = (), missing: Sequence[str] = ()) -> Self:
        file = DataFile.open(fetch(source)[0].path, source, names)
        if not names and file.is_written and _lacks_header(file.layout):
            names = [f"column_{at}" for at in range(1, len(file.layout.columns) + 1)]
            file = DataFile.open(file.layout.path, source, names)
        header = file.layout.columns
        different = list({fold(name): name for name in header}.values())
        cells = next(read_cells(file, different))
        if not cells.size:
            raise FairMLError(f"{file.layout.path} has no rows.")
        dataset = Dataset(name="", sources=[source], missing=missing)
        columns = tuple(_column(name, cells, dataset) for name in different)
        return cls(file.layout.path, cells.size, columns, names)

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


def _column(name: str, cells: Cells, dataset: Dataset) -> Column:
    values = cells.columns[name]
    plain = pa.chunked_array([values.dictionary_decode() if hasattr(values, "indices") else values])
    kind = kind_of(plain, set(map(fold, dataset.missing)), coded=names_identifier(name))
    if is_identifier(name, kind, plain):
        return Column(name, "identifier")
    if kind not in ("number", "text"):
        return Column(name, kind)
    try:
        _, table = next(typed_batches([cells], cells.table, dataset, {name: kind}))
    except FairMLError as error:
        return Column(name, kind, fault=str(error))
    column = unified(table[name])
    counts = column.value_counts()
    span = None
    if is_number(column):
        span = (f"{column.min():.10g}", f"{column.max():.10g}")
    few = tuple(map(spell, counts.index)) if len(counts) <= FEW_VALUES else ()
    return Column(name, kind, few, len(counts), int(column.isna().sum()), span)


def telling_features(data: Data) -> list[str]:
    """The features that alone nearly determine the label."""
    if data.label is None:
        return []
    columns = (name for name in data.features if name in data.roles.features)
    return [name for name in columns if _tells(data, name, data.label)]


def _tells(data: Data, name: str, label: np.ndarray) -> bool:
    column, categories = data.table[name], is_categorical(data, name)
    if data.task != "regression":
        codes = banded(column, categories=categories, bands=_FINE_BANDS)
        return association(codes, label) >= _TELLING_ASSOCIATION
    if categories or column.nunique() < 2 or np.ptp(label) == 0:
        return False
    return bool(abs(column.rank().corr(pd.Series(label).rank())) >= _TELLING_CORRELATION)
