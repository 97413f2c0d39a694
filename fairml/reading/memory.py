"""A pandas, Polars or Arrow table, or plain records, as a table. It is never changed."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.header import header_names
from fairml.reading.numbers import Notation
from fairml.reading.table import ArrowBatch, Table, batch_rows, simplified
from fairml.reading.typed_files import index_columns, stored_fields

_NARROW = 50


@dataclass(frozen=True, eq=False)
class MemoryTable(Table):
    """Only the columns that are read are converted."""

    content: Any
    title: str = "The table"
    date_order: str | None = None

    @property
    def name(self) -> str:
        return self.title

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return header_names([str(name) for name in self._stored.names])

    @property
    def identity(self) -> Hashable:
        return id(self.content)

    @property
    def row_names(self) -> tuple[str, ...]:
        return header_names(self._stored.index)

    def notation(self, column: str) -> Notation:
        return Notation(date_order=self.date_order)

    def batches(self, names: Sequence[str]) -> Iterator[ArrowBatch]:
        wanted = {position for name in names for position in self.positions(name)}
        arrays = {position: _array(self._column(position)) for position in wanted}
        size, step = self._stored.size, batch_rows(len(arrays))
        for start in range(0, max(size, 1), step):
            rows = range(start, min(start + step, size))
            cut = arrays if size <= step else {at: a[start : rows.stop] for at, a in arrays.items()}
            yield self._batch(rows, names, cut)

    def raw(self, names: Sequence[str]) -> pd.DataFrame:
        columns = {name: _series(self._column(self.positions(name)[0])) for name in names}
        return pd.DataFrame(columns, pd.RangeIndex(self._stored.size))

    @cached_property
    def _stored(self) -> "_Columns":
        content = self.content
        if isinstance(content, pd.DataFrame):
            return _of_pandas(content)
        if isinstance(content, pd.Series):
            content = content.to_dict()
        if isinstance(content, Mapping):
            return _of_mapping(self.title, content)
        if isinstance(content, list | tuple) and all(isinstance(r, Mapping) for r in content):
            names = list(dict.fromkeys(name for row in content for name in row))
            return _Columns(names, [[row.get(n) for row in content] for n in names], len(content))
        if hasattr(content, "__arrow_c_stream__"):
            table = pa.table(content)
            kept = {field.name for field in stored_fields(table.schema)}
            table = table.select([at for at, name in enumerate(table.schema.names) if name in kept])
            index = index_columns(table.schema)
            return _Columns(table.schema.names, table.columns, len(table), index)
        advice = " Call its collect() first." if hasattr(content, "collect") else ""
        raise FairMLError(
            f"{self.title} is of the type {type(content).__name__}, and not a pandas, Polars or "
            f"Arrow table with named columns.{advice}"
        )

    def _column(self, position: int) -> Any:
        values = self._stored.values[position]
        return values if values is not None else self.content.iloc[:, position]


@dataclass(frozen=True)
class _Columns:
    names: Sequence[Hashable]
    # None stands for a DataFrame's column, which is taken when it is needed.
    values: Sequence[Any]
    size: int
    index: Sequence[str] = ()


def _of_pandas(frame: pd.DataFrame) -> _Columns:
    names = frame.columns.tolist()
    levels = [name for name in frame.index.names if name is not None and name not in names]
    index = [pd.Series(frame.index.get_level_values(name)) for name in levels]
    # Taking them one by one is slower, unless most of a wide table goes unread.
    own = [column for _, column in frame.items()] if len(names) <= _NARROW else [None] * len(names)
    values = [*own, *index]
    return _Columns([*names, *levels], values, len(frame), list(map(str, levels)))


def _of_mapping(title: str, content: Mapping[Hashable, Any]) -> _Columns:
    """Columns, if every value is a list. Otherwise it is one row, in which a list is a vector."""
    values = list(content.values())
    if not all(isinstance(v, list | tuple | np.ndarray | pd.Series) for v in values):
        return _Columns(list(content), [[value] for value in values], 1)
    for name, column in content.items():
        if len(column) != len(values[0]):
            raise FairMLError(
                f"{title} has {len(column):,} values for {quoted(str(name))}, and "
                f"{len(values[0]):,} for its first column."
            )
    return _Columns(list(content), values, len(values[0]) if values else 0)


def _array(column: Any) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        return column
    kind = getattr(column, "dtype", None)
    # Levels such as intervals keep the names that pandas shows.
    if isinstance(kind, pd.CategoricalDtype) and kind.categories.dtype.kind == "O":
        codes = column.array.codes
        names = pa.array(list(map(str, kind.categories.tolist())), pa.string())
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), names)
    if isinstance(kind, pd.StringDtype) and kind.storage == "pyarrow":
        return column.array.__arrow_array__()
    try:
        plain = isinstance(column, pd.Series) and isinstance(kind, np.dtype)
        values = pa.array(column.to_numpy() if plain else column, from_pandas=True)
        if not isinstance(values.type, pa.BaseExtensionType):
            return values
    except (pa.ArrowException, OverflowError, TypeError):
        pass
    # Mixed values, periods and the like are read as a CSV export would write them.
    return pa.array([None if pd.isna(v) is True else str(v) for v in column], pa.string())


def _series(column: Any) -> pd.Series:
    if isinstance(column, pa.ChunkedArray):
        return pd.Series(simplified(column).to_pandas())
    if isinstance(column, pd.Series):
        return column.reset_index(drop=True)
    return pd.Series([np.nan if value is None else value for value in column])
