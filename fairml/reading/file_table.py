"""One file as a table."""

import re
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import pyarrow as pa

from fairml.reading.files import File
from fairml.reading.layout import Layout, inspect
from fairml.reading.numbers import Notation, decimal_marks, is_word
from fairml.reading.records import checked_records
from fairml.reading.table import ArrowBatch, Table, batch_rows
from fairml.reading.text_batches import BLOCK_BYTES, TextReader
from fairml.reading.totals import LAST_ROWS, closing_summary, marked, summary_mark
from fairml.reading.typed_files import typed_batches
from fairml.spec.source import PartName, Source

if TYPE_CHECKING:
    import pandas as pd

_COMMA_IN_NUMBER = re.compile(r",\d")
_WORKBOOK_BATCH_CELLS = 1 << 19


@dataclass(frozen=True, eq=False)
class FileTable(Table):
    """The file is first opened when something is asked of it."""

    file: File
    source: Source
    # Names for a file without a header.
    header: Sequence[str] = ()
    # The values that the folders above it give to all its rows.
    partition: Mapping[str, str | None] = field(default_factory=dict)
    # Whether a row of empty cells counts as a row.
    keep_empty: bool = False

    @cached_property
    def layout(self) -> Layout:
        return inspect(self.file.path, self.source, self.header).with_partition(self.partition)

    @property
    def name(self) -> str:
        return str(self.file.path)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.layout.columns

    @property
    def identity(self) -> Hashable:
        return self.file.sha256, self.layout.sheet, tuple(self.partition.items())

    @property
    def part(self) -> PartName | None:
        return self.source.part

    @property
    def files(self) -> list[File]:
        return [self.file]

    @property
    def row_names(self) -> tuple[str, ...]:
        return self.layout.row_names

    @property
    def is_written(self) -> bool:
        return self.layout.is_written

    @property
    def separator(self) -> str:
        return self.layout.dialect.separator

    def batches(self, names: Sequence[str]) -> Iterator[ArrowBatch]:
        wanted = self._wanted(names)
        return self._named(_regrouped(self._read(wanted), len(wanted)), names, wanted)

    def head(self, names: Sequence[str], rows: int) -> ArrowBatch:
        wanted = self._wanted(names)
        if self.layout.format == "text":
            some = self.layout.sample[:20]
            size = sum(len(cell) + 1 for row in some for cell in row) * rows // max(len(some), 1)
            reader = TextReader(self.layout, wanted, self.keep_empty)
            first = next(filter(len, reader.tables(min(size, BLOCK_BYTES))), None)
        elif self.is_written:
            return super().head(names, rows)
        else:
            first = next(filter(len, self._typed(wanted, rows)), None)
        return next(self._named([first] if first else [], names, wanted))

    def raw(self, names: Sequence[str]) -> "pd.DataFrame":
        from fairml.reading.raw import raw_frame

        written = {name: self.notation(name) for name in names if self._is_text(name)}
        return raw_frame(self.whole(names), written)

    def place(self, row: int, column: str | None = None) -> str:
        if not self.is_written:
            return super().place(row, column)
        return self.layout.line(next(islice(self.layout.records(self.keep_empty), row, None))[0])

    def written_row(self, row: int) -> Sequence[str]:
        return next(islice(self.layout.records(self.keep_empty), row, None))[1]

    def notation(self, column: str) -> Notation:
        """The mark is the model's, else that of the column's first rows, else the others'."""
        declared, order = self.source.decimal, self.source.date_order
        if declared or not self.is_written:
            return Notation(declared, declared != ",", order)
        # Programs that separate cells with commas write decimal points.
        points = not self.layout.sheet and self.layout.dialect.separator in ", "
        if points and not self._has_commas:
            return Notation(None, True, order)
        own = self._marks[self.positions(column)[0]]
        # A workbook's true numbers say nothing of those that another column holds as text.
        marks = own if own or self.layout.sheet else self._all_marks
        mark = next(iter(marks)) if len(marks) == 1 else None
        return Notation(mark, points and "," not in self._all_marks, order)

    @cached_property
    def _marks(self) -> list[set[str]]:
        columns = map(self.layout.cells, range(len(self.columns)))
        marked = ({cell for cell in cells if "." in cell or "," in cell} for cells in columns)
        return [set() if any(map(is_word, cells)) else decimal_marks(cells) for cells in marked]

    @cached_property
    def _all_marks(self) -> set[str]:
        return set().union(*self._marks)

    @cached_property
    def _has_commas(self) -> bool:
        """Whether a cell of the first rows has a comma before a digit."""
        return any(map(_COMMA_IN_NUMBER.search, map("\n".join, self.layout.sample)))

    def _is_text(self, name: str) -> bool:
        return self.is_written or self.columns[self.positions(name)[0]] in self.layout.partition

    def _named(
        self,
        pieces: Iterable[pa.Table | pa.RecordBatch],
        names: Sequence[str],
        wanted: Sequence[int],
    ) -> Iterator[ArrowBatch]:
        start = 0
        for piece in pieces:
            rows = range(start, start := start + len(piece))
            yield self._batch(rows, names, dict(zip(wanted, piece.columns, strict=True)))
        if not start:
            yield ArrowBatch(self, range(0), dict.fromkeys(names, pa.array([], pa.string())))

    def _read(self, wanted: Sequence[int]) -> Iterator[pa.RecordBatch]:
        layout = self.layout
        if not self.is_written:
            yield from self._typed(wanted)
            return
        if layout.sample and (mark := summary_mark(layout, layout.sample[0])):
            raise marked(layout.line(next(layout.records())[0]), mark)
        if layout.format == "text":
            reader = TextReader(layout, wanted, self.keep_empty)
            for table in reader.tables():
                yield from table.to_batches()
            last = reader.last
        else:
            records, last = checked_records(layout, self.keep_empty), []
            while rows := list(islice(records, _WORKBOOK_BATCH_CELLS // len(self.columns) + 1)):
                arrays = [pa.array([row[at] or None for row in rows], pa.string()) for at in wanted]
                yield pa.record_batch(arrays, names=list(map(str, wanted)))
                last = [*last, *rows[-LAST_ROWS:]]
        if found := closing_summary(layout, last):
            behind, mark = found
            raise marked(layout.line(deque(layout.records(), behind + 1)[0][0]), mark)

    def _typed(self, wanted: Sequence[int], rows: int | None = None) -> Iterator[pa.RecordBatch]:
        stored = len(self.columns) - len(self.layout.partition)
        values = list(self.layout.partition.values())
        own = [position for position in wanted if position < stored]
        path, kind = self.file.path, self.layout.format
        for batch in typed_batches(path, kind, self.source, own or [0], rows):
            given = (
                pa.scalar(values[at - stored] or None, pa.string()) for at in wanted[len(own) :]
            )
            arrays = [*batch.columns[: len(own)], *(pa.repeat(one, len(batch)) for one in given)]
            yield pa.record_batch(arrays, names=list(map(str, wanted)))


def _regrouped(batches: Iterable[pa.RecordBatch], width: int) -> Iterator[pa.Table]:
    pending: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        pending.append(batch)
        if sum(map(len, pending)) * 2 > batch_rows(width):
            yield pa.Table.from_batches(pending)
            pending = []
    if pending:
        yield pa.Table.from_batches(pending)
