"""Reads new rows to decide on, with the column types of the training data."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import pandas as pd

from fairml.data.columns import ColumnReader, as_strings
from fairml.data.kinds import Kind
from fairml.data.lineage import stored_inputs
from fairml.data.preparing import derived
from fairml.data.table import Data
from fairml.data.totals import UnmarkedTotals
from fairml.data.values import joined
from fairml.errors import FairMLError
from fairml.reading.extended import ModelTable
from fairml.reading.file_table import FileTable
from fairml.reading.memory import MemoryTable
from fairml.reading.sources import joined_with, open_source
from fairml.reading.table import Table
from fairml.spec.dataset import Dataset
from fairml.spec.source import Source

if TYPE_CHECKING:
    from fairml.models import FittedModel

# A path or `Source`; a pandas, Polars or Arrow table; a dict, of one row or of columns; a list of
# dicts; or what `NewRowsReader.open` made of one of those.
NewRows: TypeAlias = Any


@dataclass(frozen=True, eq=False)
class OpenRows:
    """New rows with their header read, and their joined and `model` columns added."""

    tables: Sequence[Table]
    # Once they are read: how many have no match in each joined file.
    unmatched: Counter[str] = field(default_factory=Counter)

    def has(self, column: str) -> bool:
        return all(table.has(column) for table in self.tables)


@dataclass(frozen=True, eq=False)
class NewRowsReader:
    """It gives one row for each row that comes in, one of empty cells too."""

    dataset: Dataset
    kinds: Mapping[str, Kind]
    # The columns without which the features cannot be made.
    required: tuple[str, ...]
    # That of the training file.
    separator: str
    # Those of the dataset's models whose output is among `kinds`.
    models: Mapping[str, "FittedModel"] = field(default_factory=dict)

    @classmethod
    def like(cls, data: Data, columns: Sequence[str]) -> Self:
        kinds, table = data.schema.kinds, data.origins.tables[0]
        vectors = [name for name in data.roles.features if kinds.get(name) == "vector"]
        wanted = set(stored_inputs(data.dataset, [*columns, *vectors]))
        required = set(stored_inputs(data.dataset, [*data.features, *vectors]))
        return cls(
            without_contents(data.dataset),
            {name: kind for name, kind in kinds.items() if name in wanted},
            tuple(name for name in kinds if name in required),
            table.separator,
            {name: model for name, model in table.models.items() if name in wanted},
        )

    def open(self, new: NewRows) -> OpenRows:
        """What the other methods take, so that a file is opened and a model is asked only once."""
        if isinstance(new, OpenRows):
            return new
        tables: list[Table]
        if isinstance(new, str | os.PathLike | Source):
            source = new if isinstance(new, Source) else Source(_location(new))
            tables = [self._like_training(file) for file in open_source(source, keep_empty=True)]
        else:
            tables = [MemoryTable(new, date_order=self._trained.date_order)]
        for source in self.dataset.sources:
            if source.join_on and self._needs_join(tables, source):
                tables = joined_with(tables, source)
        for name, model in self.models.items():
            # A column of the model's name holds its output already.
            tables = [table if table.has(name) else ModelTable(table, model) for table in tables]
        return OpenRows(tables)

    def read(self, new: NewRows) -> pd.DataFrame:
        """The prepared rows. `where` does not apply, and no label is needed."""
        frames, rows = [], self.open(new)
        rows.unmatched.clear()
        for table in rows.tables:
            kinds = {n: k for n, k in self.kinds.items() if n in self.required or table.has(n)}
            reader, totals = ColumnReader(self.dataset, table, scoring=True), UnmarkedTotals(table)
            for batch in table.batches(list(kinds)):
                frame = reader.frame(batch, kinds)
                totals.add(frame)
                rows.unmatched.update({name: n for name, n in batch.unmatched.items() if n})
                frames.append(derived(frame, self.dataset, kinds))
            totals.check()
        if not sum(map(len, frames)):
            raise FairMLError(f"{table.name} has no rows.")
        # One row has one spelling of each value already.
        return frames[0] if len(frames) == len(frames[0]) == 1 else joined(frames)

    def texts(self, new: NewRows, columns: Sequence[str]) -> pd.DataFrame:
        """Those of these columns that the rows have, as they are written."""
        frames = []
        for table in self.open(new).tables:
            for batch in table.batches(list(filter(table.has, columns))):
                texts = {n: pd.array(as_strings(v), "str") for n, v in batch.columns.items()}
                frames.append(pd.DataFrame(texts, pd.RangeIndex(batch.size), copy=False))
        return frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)

    def raw(self, new: NewRows, model: str) -> pd.DataFrame:
        """The columns that one of `models` reads, as it is given them."""
        tables = self.open(new).tables
        frames = [table.raw(self.models[model].columns_in(table.columns)) for table in tables]
        return pd.concat(frames, ignore_index=True)

    def absent(self, new: NewRows, columns: Iterable[str]) -> tuple[str, ...]:
        rows = self.open(new)
        return tuple(name for name in stored_inputs(self.dataset, columns) if not rows.has(name))

    @cached_property
    def _trained(self) -> Source:
        return next((source for source in self.dataset.sources if not source.join_on), Source(""))

    def _needs_join(self, tables: Sequence[Table], source: Source) -> bool:
        """Rows may bring the joined columns themselves, and the file is then not needed."""
        inputs = (name for model in self.models.values() for name in model.columns or ())
        needed = [name for name in (*self.required, *inputs) if name not in self.models]
        rows = OpenRows(tables)
        if not rows.has(str(source.join_on)):
            return False
        if not all(map(rows.has, needed)):
            return True
        # For a protected column alone, the file is used where it is still at hand.
        lacking = not all(rows.has(name) for name in self.kinds if name not in self.models)
        return lacking and Path(source.location).exists()

    def _like_training(self, file: FileTable) -> FileTable:
        names, label, trained = list(self.dataset.columns), self.dataset.label, self._trained
        # A dataset's `columns` name those of a new file that has no header either.
        if names and file.is_written and not any(map(file.has, names)):
            if label and label.column in names and len(file.columns) == len(names) - 1:
                names.remove(label.column)
            file = replace(file, header=names)
        # A file in the training file's dialect gets its answers to ambiguous cells too.
        if file.separator == self.separator and (trained.decimal or trained.date_order):
            decimal = file.source.decimal or trained.decimal
            order = file.source.date_order or trained.date_order
            file = replace(file, source=replace(file.source, decimal=decimal, date_order=order))
        return file


def without_contents(dataset: Dataset) -> Dataset:
    """The dataset without the rows and models that Python gave it, as a saved variant holds it."""
    models = tuple(replace(model, fitted=None) for model in dataset.models)
    return replace(dataset, table=None, models=models)


def _location(path: str | os.PathLike[str]) -> str | Path:
    return path if isinstance(path, str) else Path(path)
