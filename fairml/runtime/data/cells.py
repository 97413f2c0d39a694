"""Reads chosen columns of a file in batches, as they are written, before any type is given."""

import codecs
import csv
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from fairml.errors import FairMLError
from fairml.runtime.data.files import DataFile
from fairml.runtime.data.totals import refuse_total
from fairml.sources.delimited import Record, is_blank
from fairml.sources.files import is_compressed, opened
from fairml.sources.names import quoted

BATCH_ROWS = 1 << 19
BATCH_CELLS = 1 << 23
_BLOCK_BYTES = 1 << 22
_SLOW_BATCH_CELLS = 1 << 19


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
    read = _parquet if file.layout.format == "parquet" else _delimited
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


_STRINGS = (pa.string(), pa.large_string())


def _delimited(file: DataFile, wanted: list[int]) -> Iterator[pa.RecordBatch]:
    """Arrow reads regular text. Python's reader takes over where that stops, and names faults."""
    layout = file.layout
    if layout.sample:
        refuse_total(file, layout.sample[0], 0)
    done = 0
    if _is_regular(file):
        done, finished = yield from _with_arrow(file, wanted)
        if finished:
            lines = file.survey.tail.decode(layout.dialect.encoding, "replace").splitlines()
            ending = csv.reader(lines[1:][-200:], delimiter=layout.dialect.separator)
            filled = [cells for cells in ending if not is_blank(cells)]
            refuse_total(file, filled[-1] if filled else (), done - 1)
            return
    records = _whole(file, islice(layout.records(), done, None))
    last: Sequence[str] = ()
    while rows := list(islice(records, _SLOW_BATCH_CELLS // len(layout.columns) + 1)):
        arrays = [pa.array([row[at] or None for row in rows], pa.string()) for at in wanted]
        yield pa.record_batch(arrays, names=list(map(str, wanted)))
        done, last = done + len(rows), rows[-1]
    refuse_total(file, last, done - 1)


def _is_regular(file: DataFile) -> bool:
    layout = file.layout
    widths = set(map(len, layout.sample))
    return (
        layout.format == "text"
        and len(widths) == 1
        and widths.pop() >= len(layout.columns)
        and layout.dialect.separator.isascii()
        and layout.dialect.separator != " "
        and not codecs.lookup(layout.dialect.encoding).name.startswith(("utf-16", "utf-32"))
        and not file.survey.padded
    )


def _with_arrow(
    file: DataFile, wanted: list[int]
) -> Generator[pa.RecordBatch, None, tuple[int, bool]]:
    """The result is the number of rows given, and whether those were all."""
    width, named = len(file.layout.sample[0]), len(file.layout.columns)
    names, unnamed = list(map(str, wanted)), list(map(str, range(named, width)))
    done = seen = 0
    try:
        # Rows that are empty in the wanted columns may be blank or not, which takes all to tell.
        for columns in (names + unnamed, list(map(str, range(width)))):
            for batch in _arrow_batches(file, columns, width, seen):
                blank = _blank_rows(batch)
                if blank is not None and len(columns) < width:
                    break
                if any(not pc.all(_is_empty(batch[name])).as_py() for name in unnamed):
                    return done, False
                seen += len(batch)
                kept = batch if blank is None else batch.filter(pc.invert(blank))
                done += len(kept)
                yield kept.select(names)
            else:
                break
    except (pa.ArrowException, UnicodeError, OSError):
        return done, False
    # Arrow lets an unclosed quote swallow the lines after it.
    if file.survey.quoted and _count_lines(file) != file.layout.skip + seen:
        for _ in _whole(file, file.layout.records()):
            pass
    return done, True


def _arrow_batches(
    file: DataFile, columns: list[str], width: int, skip_rows: int
) -> Iterator[pa.RecordBatch]:
    from pyarrow import csv as arrow_csv

    layout = file.layout
    encoding = codecs.lookup(layout.dialect.encoding).name.removesuffix("-sig")
    with pa.input_stream(layout.path, "gzip" if is_compressed(layout.path) else None) as stream:
        for batch in arrow_csv.open_csv(
            stream,
            arrow_csv.ReadOptions(
                skip_rows=layout.skip,
                column_names=list(map(str, range(width))),
                encoding=encoding,
                block_size=_BLOCK_BYTES,
            ),
            arrow_csv.ParseOptions(
                delimiter=layout.dialect.separator, newlines_in_values=file.survey.quoted
            ),
            arrow_csv.ConvertOptions(
                include_columns=columns,
                column_types=dict.fromkeys(columns, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        ):
            if skip_rows < len(batch):
                yield batch.slice(skip_rows)
            skip_rows = max(skip_rows - len(batch), 0)


def _is_empty(values: pa.Array) -> pa.Array:
    return pc.utf8_is_space(values).fill_null(True)


def _blank_rows(batch: pa.RecordBatch) -> pa.Array | None:
    blank = None
    for values in sorted(batch.columns, key=lambda values: values.null_count):
        blank = _is_empty(values) if blank is None else pc.and_(blank, _is_empty(values))
        if not blank.true_count:
            return None
    return blank


def _count_lines(file: DataFile) -> int:
    """Up to the last that holds anything."""
    with opened(file.layout.path) as stream:
        ends = sum(chunk.count(b"\n") for chunk in iter(lambda: stream.read(1 << 20), b""))
    tail = file.survey.tail
    return ends - tail[len(tail.rstrip(b"\r\n")) :].count(b"\n") + 1


def _whole(file: DataFile, records: Iterable[Record]) -> Iterator[list[str]]:
    """The cells of each record, which must be one for each column."""
    width, separator = len(file.layout.columns), file.layout.dialect.separator
    for line, cells in records:
        if len(cells) != width and (len(cells) < width or not is_blank(cells[width:])):
            if len(cells) == 1 and cells[0].strip() == "```":
                continue
            refuse_total(file, cells, None, line)
            raise FairMLError(
                f"{file.line(line)} has {len(cells)} cells, but there are {width} columns. "
                f"Each row needs one cell for each, and a cell that holds {quoted(separator)} "
                "needs quotes around it."
            )
        if width > 2 and file.survey.quoted and "\n" in "".join(cells):
            inner = [text for cell in cells for text in cell.split("\n")[1:]]
            if inner and all(text.count(separator) == width - 1 for text in inner):
                raise FairMLError(
                    f"{file.line(line)}: a quotation mark opens a cell that takes in the rows "
                    'below it. Remove the mark, or write it as """".'
                )
        yield cells
