"""Tables with columns added to them: from a joined file, or by a fitted model."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairml.errors import FairMLError
from fairml.names import fold, quoted
from fairml.reading.files import File
from fairml.reading.memory import MemoryTable
from fairml.reading.numbers import Notation
from fairml.reading.table import ArrowBatch, Table, chunked, refuse_different, simplified
from fairml.spec.source import PartName


@dataclass(frozen=True, eq=False)
class _Extended(Table):
    """It has the rows of `base`."""

    base: Table

    @property
    def name(self) -> str:
        return self.base.name

    @property
    def identity(self) -> Hashable:
        return self.base.identity

    @property
    def part(self) -> PartName | None:
        return self.base.part

    @property
    def files(self) -> list[File]:
        return self.base.files

    @property
    def row_names(self) -> tuple[str, ...]:
        return self.base.row_names

    @property
    def is_written(self) -> bool:
        return self.base.is_written

    @property
    def separator(self) -> str:
        return self.base.separator

    def written_row(self, row: int) -> Sequence[str]:
        return self.base.written_row(row)

    def place(self, row: int, column: str | None = None) -> str:
        return self.base.place(row, column if column and self.base.has(column) else None)

    def notation(self, column: str) -> Notation:
        return self.base.notation(column) if self.base.has(column) else Notation()

    def batches(self, names: Sequence[str]) -> Iterator[ArrowBatch]:
        return (self._extend(batch, names) for batch in self.base.batches(self._own(names)))

    def head(self, names: Sequence[str], rows: int) -> ArrowBatch:
        return self._extend(self.base.head(self._own(names), rows), names)

    def _own(self, names: Sequence[str]) -> list[str]:
        """The columns to read from `base`."""
        return [name for name in names if self.positions(name) and self.base.has(name)]

    @abstractmethod
    def _extend(self, batch: ArrowBatch, names: Sequence[str]) -> ArrowBatch: ...


@dataclass(frozen=True, eq=False)
class Lookup:
    """The files of one source that is joined, held in memory and shared by all that it joins."""

    tables: Sequence[Table]
    key: str
    _read: dict[str, pa.Array] = field(default_factory=dict)

    @cached_property
    def keys(self) -> pa.Array:
        keys = _keys(chunked(self._pieces).combine_chunks())
        filled = keys.drop_null()
        if pc.count_distinct(filled).as_py() < len(filled):
            first = pc.index_in(keys, keys, skip_nulls=True).fill_null(-1).to_numpy()
            row = int(((first >= 0) & (first != np.arange(len(keys)))).argmax())
            raise FairMLError(
                f"{self.place(row)}, column {quoted(self.key)}: the key "
                f"{quoted(keys[row].as_py())} is also in {self.place(int(first[row]))}. "
                "A joined file needs one row for each key, or people would count twice."
            )
        return keys

    @cached_property
    def _pieces(self) -> list[pa.Array]:
        return [table.whole([self.key])[self.key].combine_chunks() for table in self.tables]

    def columns(self, names: Sequence[str]) -> dict[str, pa.Array]:
        if unread := [name for name in names if name not in self._read]:
            pieces = [table.whole(unread) for table in self.tables]
            for name in unread:
                arrays = (piece[name].combine_chunks() for piece in pieces)
                self._read[name] = chunked(arrays).combine_chunks()
        return {name: self._read[name] for name in names}

    def find(self, keys: pa.Array) -> pa.Array:
        """The row of each key, and null for one without a match."""
        return pc.index_in(_keys(keys), self.keys, skip_nulls=True)

    def place(self, row: int) -> str:
        for table, piece in zip(self.tables, self._pieces, strict=True):
            if row < len(piece):
                return table.place(row)
            row -= len(piece)
        raise IndexError(row)


def _keys(values: pa.Array) -> pa.Array:
    """Keys match as they are written, but for spaces around them and the .0 of a whole number."""
    if pa.types.is_floating(values.type) and pc.all(pc.equal(pc.trunc(values), values)).as_py():
        values = values.cast(pa.int64(), safe=False)
    texts = pc.utf8_trim_whitespace(values.cast(pa.string()))
    if pc.ends_with(texts, ".0").true_count:
        texts = pc.replace_substring_regex(texts, r"^(-?\d+)\.0$", r"\1")
    return pc.if_else(pc.equal(texts, ""), None, texts)


@dataclass(frozen=True, eq=False)
class JoinedTable(_Extended):
    """A row without a match stays, and has missing values in the joined columns."""

    lookup: Lookup

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return (*self.base.columns, *(n for n in self._other.columns if not self.base.has(n)))

    @property
    def files(self) -> list[File]:
        return [*self.base.files, *(file for one in self.lookup.tables for file in one.files)]

    @property
    def row_names(self) -> tuple[str, ...]:
        return (*self.base.row_names, *self._other.row_names, self.lookup.key)

    def place(self, row: int, column: str | None = None) -> str:
        if column and not self.base.has(column) and self._matches[row].is_valid:
            return self.lookup.place(self._matches[row].as_py())
        return super().place(row, column)

    def notation(self, column: str) -> Notation:
        if self.base.has(column):
            return self.base.notation(column)
        first, *others = (table.notation(column) for table in self.lookup.tables)
        return first if set(others) <= {first} else Notation(None, False, first.date_order)

    def raw(self, names: Sequence[str]) -> pd.DataFrame:
        own = [name for name in names if self.positions(name) and self.base.has(name)]
        if not (added := [name for name in names if name not in own]):
            return self.base.raw(own)
        other = pd.concat([table.raw(added) for table in self.lookup.tables], ignore_index=True)
        joined = other.reindex(self._matches.fill_null(-1).to_numpy()).reset_index(drop=True)
        return (self.base.raw(own).join(joined) if own else joined)[list(names)]

    @property
    def _other(self) -> Table:
        return self.lookup.tables[0]

    @cached_property
    def _matches(self) -> pa.Array:
        key = self.lookup.key
        return self.lookup.find(self.base.whole([key])[key].combine_chunks())

    def _own(self, names: Sequence[str]) -> list[str]:
        return list(dict.fromkeys([*super()._own(names), self.lookup.key]))

    def _extend(self, batch: ArrowBatch, names: Sequence[str]) -> ArrowBatch:
        key, other = self.lookup.key, self._other
        rows = self.lookup.find(batch.columns[key])
        wanted = [name for name in names if other.has(name) and fold(name) != fold(key)]
        added = {name: values.take(rows) for name, values in self.lookup.columns(wanted).items()}
        for name in added.keys() & batch.columns.keys():
            own = batch.columns[name].cast(pa.string())
            copy = pc.if_else(rows.is_valid(), added[name].cast(pa.string()), own)
            refuse_different(batch, name, copy, f"{other.name} has a column of this name too")
        columns = added | batch.columns
        title = other.files[0].name if other.files else other.name
        unmatched = {**batch.unmatched, title: rows.null_count}
        return ArrowBatch(self, batch.rows, {name: columns[name] for name in names}, unmatched)


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def columns_in(self, header: Iterable[str]) -> list[str]: ...

    def output(self, raw: pd.DataFrame) -> pd.Series: ...


@dataclass(frozen=True, eq=False)
class ModelTable(_Extended):
    """A table with one more column, which a fitted model makes from raw ones."""

    model: Model

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return (*self.base.columns, self.model.name)

    @property
    def models(self) -> Mapping[str, Any]:
        return {**self.base.models, self.model.name: self.model}

    def raw(self, names: Sequence[str]) -> pd.DataFrame:
        own = self._own(names)
        added = {name: self._values.to_pandas() for name in self._added(names)}
        frame = self.base.raw(own).assign(**added) if own else pd.DataFrame(added)
        return frame[list(names)]

    def _added(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self.base.has(name)]

    def model_inputs(self, name: str) -> pd.DataFrame:
        return self._inputs if name == self.model.name else self.base.model_inputs(name)

    @cached_property
    def _inputs(self) -> pd.DataFrame:
        """A column's type in pandas depends on all its rows, so they are read together."""
        return self.base.raw(self.model.columns_in(self.base.columns))

    @cached_property
    def _values(self) -> pa.Array:
        # A user's function may change the frame that it is given.
        name, raw = self.model.name, self._inputs.copy(deep=False)
        return simplified(MemoryTable({name: self.model.output(raw)}).whole([name])[name])

    def _extend(self, batch: ArrowBatch, names: Sequence[str]) -> ArrowBatch:
        rows = slice(batch.rows.start, batch.rows.stop)
        columns = batch.columns | dict.fromkeys(self._added(names), self._values[rows])
        return replace(batch, table=self, columns={name: columns[name] for name in names})
