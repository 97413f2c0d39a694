"""How a file is laid out, as every part of FairML reads it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairml.errors import FairMLError
from fairml.names import fold, tidy
from fairml.reading.delimited import Dialect, Record, find_dialect, is_blank, text_records
from fairml.reading.files import Format, format_of
from fairml.reading.header import find_header, first_data_row, header_names
from fairml.reading.workbook import sheet_records
from fairml.spec.source import Source

SAMPLE_ROWS = 500
SAMPLE_CELLS = 20_000
# Spreadsheets can export a million blank rows under a small table.
SAMPLE_RECORDS = 10_000
# A column with more distinct values than this, most of them different, may name people.
FEW_VALUES = 20


@dataclass(frozen=True)
class Layout:
    path: Path
    source: Source
    format: Format
    # As the header spells them. A name may repeat.
    columns: tuple[str, ...]
    # The first rows of data, and whether they are all that there are.
    sample: tuple[tuple[str, ...], ...]
    complete: bool
    dialect: Dialect = Dialect()  # noqa: RUF009
    # The number of lines above the data.
    skip: int = 0

    def positions(self, column: str) -> list[int]:
        wanted = fold(column)
        return [index for index, name in enumerate(self.columns) if fold(name) == wanted]

    def cells(self, position: int) -> list[str]:
        """One column of the sample."""
        return [row[position] if position < len(row) else "" for row in self.sample]

    def values(self, column: str) -> list[str]:
        """A column's values in the sample, commonest first; none if they may identify people."""
        cells = [tidy(cell) for index in self.positions(column)[:1] for cell in self.cells(index)]
        spellings = Counter(filter(None, cells))
        distinct = {fold(text): text for text, _ in reversed(spellings.most_common())}
        if identifies(len(distinct), spellings.total()):
            return []
        return sorted(distinct.values(), key=lambda text: (-spellings[text], text))

    def records(self) -> Iterator[Record]:
        """The rows of data in a text file or workbook, without the blank ones."""
        return (record for record in self.raw_records(self.skip) if not is_blank(record[1]))

    def raw_records(self, skip: int) -> Iterator[Record]:
        if self.format == "workbook":
            return sheet_records(self.path, self.source, skip)
        return text_records(self.path, self.dialect, skip)


def identifies(distinct: int, rows: int) -> bool:
    """Whether a column with so many different values is an identifier or free text."""
    return distinct > FEW_VALUES and distinct * 2 > rows


def inspect(
    path: Path, source: Source | None = None, columns: Sequence[str] = (), probe: bytes = b""
) -> Layout:
    """Read the head of a file. `columns` are the names for a file without a header.

    `probe` is non-ASCII text from further down, which settles the encoding of an ASCII head.
    """
    source = source or Source(path)
    kind = format_of(path)
    if kind == "parquet":
        return _inspect_parquet(path, source)
    dialect, skip = (Dialect(), source.skip or 0)
    if kind == "text":
        dialect, skip = find_dialect(path, source, probe)
    layout = Layout(path, source, kind, (), (), True, dialect)
    records, complete = _head(layout.raw_records(skip))
    if all(is_blank(cells) for _, cells in records):
        raise FairMLError(
            f"{path} is empty."
            if complete
            else f"{path} starts with {SAMPLE_RECORDS:,} empty rows."
        )
    if columns:
        start = first_data_row(path, records, columns)
        names = tuple(columns)
    else:
        start = find_header(records) + 1
        cells = records[start - 1][1]
        names = header_names(cells[: _width(cells, (row for _, row in records[start:]))])
    return replace(
        layout,
        columns=names,
        sample=tuple(tuple(cells) for _, cells in records[start:] if not is_blank(cells)),
        complete=complete,
        skip=records[start][0] - 1 if start < len(records) else records[-1][0],
    )


def _head(records: Iterable[Record]) -> tuple[list[Record], bool]:
    head: list[Record] = []
    rows = cells = 0
    for record in records:
        enough = rows >= SAMPLE_ROWS or (cells >= SAMPLE_CELLS and rows >= 10)
        if enough or len(head) >= SAMPLE_RECORDS:
            return head, False
        head.append(record)
        if not is_blank(record[1]):
            rows, cells = rows + 1, cells + len(record[1])
    return head, True


def _width(header: Sequence[str], rows: Iterable[Sequence[str]]) -> int:
    """The header's length without the nameless, empty columns that a trailing separator makes."""
    width = len(header)
    below = list(rows)
    while not header[width - 1].strip() and all(is_blank(row[width - 1 :]) for row in below):
        width -= 1
    return width


def _inspect_parquet(path: Path, source: Source) -> Layout:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            # pandas stores an unnamed index as a column of its own.
            fields = [f for f in file.schema_arrow if not f.name.startswith("__index_level_")]
            flat = [f.name for f in fields if not pa.types.is_nested(f.type)]
            rows = min(SAMPLE_ROWS, SAMPLE_CELLS // max(len(flat), 1) + 10)
            head = next(file.iter_batches(rows, columns=flat), None) if flat else None
            total = file.metadata.num_rows
    except (pa.ArrowException, OSError) as error:
        raise FairMLError(f"{path} cannot be read as Parquet: {error}") from error
    sample = tuple(
        tuple("" if row.get(field.name) is None else str(row[field.name]) for field in fields)
        for row in (head.to_pylist() if head else [])
    )
    names = header_names([field.name for field in fields])
    return Layout(path, source, "parquet", names, sample, len(sample) == total)
