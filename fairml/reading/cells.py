"""Reads chosen columns of a file in batches, as they are written, before any type is given."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.data_file import DataFile
from fairml.reading.text_batches import delimited_batches

BATCH_ROWS = 1 << 19
BATCH_CELLS = 1 << 23
_STRINGS = (pa.string(), pa.large_string())


@dataclass(frozen=True, eq=False)
class Cells:
    file: DataFile
    # The number of rows of data before these.
    start: int
    size: int
    columns: dict[str, pa.Array]

    def error(self, row: int, column: str, problem: str) -> FairMLError:
        return FairMLError(
            f"{self.file.place(self.start + row)}, column {quoted(column)}: {problem}"
        )


def read_cells(file: DataFile, names: Sequence[str]) -> Iterator[Cells]:
    """At least one batch, even of a file without rows."""
    wanted = sorted({position for name in names for position in file.positions(name)})
    read = _parquet if file.layout.format == "parquet" else delimited_batches
    start = 0
    for table in _regrouped(read(file, wanted), len(wanted)):
        arrays = dict(zip(wanted, (c.combine_chunks() for c in table.columns), strict=True))
        columns = {name: arrays[file.positions(name)[0]] for name in names}
        cells = Cells(file, start, len(table), columns)
        for name in names:
            for copy in file.positions(name)[1:]:
                _refuse_different(cells, name, arrays[copy])
        yield cells
        start += len(table)
    if not start:
        yield Cells(file, 0, 0, dict.fromkeys(names, pa.array([], pa.string())))


def read_ahead(batches: Iterator[Cells]) -> Iterator[Cells]:
    """Arrow reads the next batch, without the GIL, while the caller works on this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (cells := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield cells


def _batch_rows(width: int) -> int:
    return min(BATCH_ROWS, BATCH_CELLS // max(width, 1))


def _regrouped(batches: Iterable[pa.RecordBatch], width: int) -> Iterator[pa.Table]:
    pending: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        pending.append(batch)
        if sum(map(len, pending)) * 2 > _batch_rows(width):
            yield pa.Table.from_batches(pending)
            pending = []
    if pending:
        yield pa.Table.from_batches(pending)


def _refuse_different(cells: Cells, name: str, copy: pa.Array) -> None:
    first, second = (
        pc.utf8_trim_whitespace(values.cast(pa.string())).fill_null("")
        for values in (cells.columns[name], copy)
    )
    if (row := pc.index(pc.equal(first, second), False).as_py()) >= 0:
        raise cells.error(
            row,
            name,
            f"two columns have this name, and here one holds {quoted(first[row].as_py())} and "
            f"the other {quoted(second[row].as_py())}. Rename one of them.",
        )


def _parquet(file: DataFile, wanted: list[int]) -> Iterator[pa.RecordBatch]:
    import pyarrow.parquet as pq

    path = file.layout.path
    try:
        fields = [f for f in pq.read_schema(path) if not f.name.startswith("__index_level_")]
        names = [fields[position].name for position in wanted]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise FairMLError(f"{path} has two columns called {quoted(repeated[0])}. Rename one.")
        texts = [f.name for f in fields if f.name in names and f.type in _STRINGS]
        lists = sum(pa.types.is_nested(fields[position].type) for position in wanted)
        with pq.ParquetFile(path, read_dictionary=texts, pre_buffer=False) as parquet:
            rows = _batch_rows(len(names) + 1000 * lists)
            for batch in parquet.iter_batches(rows, columns=names):
                yield batch.select(names)
    except (pa.ArrowException, OSError) as error:
        raise FairMLError(f"{path} cannot be read as Parquet: {error}") from error
