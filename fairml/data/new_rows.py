"""Reads new rows to score, with the column types of the training data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeAlias

import pandas as pd
import pyarrow as pa

from fairml.data.kinds import Kind
from fairml.data.loading import joined
from fairml.data.preparing import prepared
from fairml.data.roles import stored_inputs
from fairml.data.schema import typed_batches
from fairml.data.table import Data
from fairml.data.values import spell
from fairml.errors import FairMLError
from fairml.reading import Layout, Source
from fairml.reading.cells import Cells, read_cells
from fairml.reading.data_file import DataFile
from fairml.reading.download import fetch
from fairml.reading.header import header_names
from fairml.spec.dataset import Dataset

NewRows: TypeAlias = str | Path | Source | pd.DataFrame


@dataclass(frozen=True, eq=False)
class NewRowsReader:
    dataset: Dataset
    kinds: Mapping[str, Kind]
    # The columns without which the features cannot be made.
    required: tuple[str, ...]
    separator: str

    @classmethod
    def like(cls, data: Data, columns: Sequence[str]) -> Self:
        kinds = data.schema.kinds
        vectors = [name for name in data.roles.features if kinds.get(name) == "vector"]
        wanted = set(stored_inputs(data.dataset, [*columns, *vectors]))
        required = set(stored_inputs(data.dataset, [*data.features, *vectors]))
        return cls(
            data.dataset,
            {name: kind for name, kind in kinds.items() if name in wanted},
            tuple(name for name in kinds if name in required),
            data.origins[0][0].layout.dialect.separator,
        )

    def read(self, new: NewRows) -> pd.DataFrame:
        """The prepared rows. `where` does not apply, and no label is needed."""
        tables = []
        for file in self._files(new):
            names = [name for name in self.kinds if name in self.required or file.has(name)]
            kinds = {name: self.kinds[name] for name in names}
            for _, table in typed_batches(
                _cells(new, file, names), file, self.dataset, kinds, scoring=True
            ):
                tables.append(prepared(table, self.dataset, kinds)[0])
        if not sum(map(len, tables)):
            raise FairMLError(f"{file.layout.path} has no rows.")
        return joined(tables)

    def texts(self, new: NewRows, columns: Sequence[str]) -> pd.DataFrame:
        """Those of these columns that the rows have, as they are written."""
        tables = []
        for file in self._files(new):
            names = list(filter(file.has, columns))
            for cells in _cells(new, file, names):
                texts = {n: pd.array(cells.columns[n].cast(pa.string()), "str") for n in names}
                tables.append(pd.DataFrame(texts, pd.RangeIndex(cells.size)))
        return pd.concat(tables, ignore_index=True)

    def absent(self, new: NewRows, columns: Iterable[str]) -> tuple[str, ...]:
        files = list(self._files(new))
        needed = stored_inputs(self.dataset, columns)
        return tuple(name for name in needed if not all(file.has(name) for file in files))

    def _files(self, new: NewRows) -> Iterator[DataFile]:
        if isinstance(new, pd.DataFrame):
            names = header_names([str(name) for name in new.columns])
            source = replace(self.dataset.sources[0], decimal=None)
            layout = Layout(Path("The table"), source, "parquet", names, (), False)
            yield DataFile(layout)
            return
        source = new if isinstance(new, Source) else Source(new)
        for found in fetch(source):
            yield self._settled(self._headed(found.path, source))

    def _headed(self, path: Path, source: Source) -> DataFile:
        """A dataset's `columns` name those of a new file that has no header either."""
        file = DataFile.open(path, source)
        names, label = list(self.dataset.columns), self.dataset.label
        if not names or any(map(file.has, names)):
            return file
        if label and label.column in names and len(file.layout.columns) == len(names) - 1:
            names.remove(label.column)
        return DataFile.open(path, source, names)

    def _settled(self, file: DataFile) -> DataFile:
        """A file in the training file's dialect gets its answers to ambiguous cells too."""
        layout, trained = file.layout, self.dataset.sources[0]
        if layout.dialect.separator != self.separator:
            return file
        source = replace(
            layout.source,
            decimal=layout.source.decimal or trained.decimal,
            date_order=layout.source.date_order or trained.date_order,
        )
        return DataFile(replace(layout, source=source))


def _cells(new: NewRows, file: DataFile, names: Sequence[str]) -> Iterable[Cells]:
    if not isinstance(new, pd.DataFrame):
        return read_cells(file, names or file.layout.columns[:1])
    columns = {name: _array(new.iloc[:, file.positions(name)[0]]) for name in names}
    return [Cells(file, 0, len(new), columns)]


def _array(column: pd.Series) -> pa.Array:
    try:
        values = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        values = pa.array([None if pd.isna(value) else spell(value) for value in column])
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    return values.cast(pa.string()) if values.null_count == len(values) else values
