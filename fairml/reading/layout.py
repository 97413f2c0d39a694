"""How a file is laid out, as every part of FairML reads it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from fairml.errors import FairMLError
from fairml.names import fold, tidy
from fairml.reading.delimited import (
    Dialect,
    Record,
    find_dialect,
    is_blank,
    is_code_fence,
    text_records,
)
from fairml.reading.files import TEXT_SUFFIXES, partitions
from fairml.reading.formats import Format, format_of, unsupported
from fairml.reading.header import find_header, first_data_row, header_names
from fairml.reading.workbook import open_sheet, sheet_records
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
    # A workbook's own name for the sheet.
    sheet: str | None = None
    # The columns that name the rows, as a pandas index or R's row names do.
    row_names: tuple[str, ...] = ()
    # The last columns, when they come from the names of folders.
    partition: Mapping[str, str] = field(default_factory=dict)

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

    def with_partition(self, values: Mapping[str, str | None]) -> Self:
        """With the columns that the folders above a file give. Some writers store them too."""
        added = {name: value or "" for name, value in values.items() if not self.positions(name)}
        sample = tuple((*row, *added.values()) for row in self.sample)
        return replace(self, columns=(*self.columns, *added), sample=sample, partition=added)

    @property
    def is_written(self) -> bool:
        """Whether its cells are text, as people write and format them."""
        return self.format in ("text", "workbook")

    def records(self, keep_empty: bool = False) -> Iterator[Record]:
        """The rows of data in a text file or workbook, with or without those of empty cells."""
        if self.sheet is None:
            records = text_records(self.path, self.dialect, self.skip)
        else:
            records = sheet_records(open_sheet(self.path, self.sheet), self.source, self.skip)
        for line, cells in records:
            if is_blank(cells):
                if keep_empty and max(len(cells), 1) >= len(self.columns):
                    yield line, [""] * len(self.columns)
            elif not is_code_fence(cells):
                yield line, cells

    def line(self, number: int) -> str:
        return f"{self.path}, {'line' if self.format == 'text' else 'row'} {number}"


def identifies(distinct: int, rows: int) -> bool:
    """Whether a column with so many different values is an identifier or free text."""
    return distinct > FEW_VALUES and distinct * 2 > rows


def inspect(path: Path, source: Source | None = None, columns: Sequence[str] = ()) -> Layout:
    """Read the head of a file. `columns` are the names for a file without a header."""
    source = source or Source(path)
    kind = format_of(path)
    layout = Layout(path, source, kind, (), (), True)
    if kind == "text":
        dialect, skip = find_dialect(path, source)
        layout = replace(layout, dialect=dialect)
        records, complete = _head(text_records(path, dialect, skip))
    elif kind == "workbook":
        sheet = open_sheet(path, source.sheet)
        layout = replace(layout, sheet=sheet.name)
        records, complete = _head(sheet_records(sheet, source, source.skip or 0))
    else:
        return _inspect_typed(path, source, kind)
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
        below = [row for _, row in records[start:] if not (is_blank(row) or is_code_fence(row))]
        if _has_row_names(cells, below):
            cells = ["", *cells]
            layout = replace(layout, row_names=header_names([""]))
        names = header_names(cells[: _width(cells, below)])
    layout = replace(
        layout,
        columns=names,
        sample=tuple(
            tuple(cells)
            for _, cells in records[start:]
            if not (is_blank(cells) or is_code_fence(cells))
        ),
        complete=complete,
        skip=records[start][0] - 1 if start < len(records) else records[-1][0],
    )
    if kind == "text":
        _refuse_other_text(layout)
    return layout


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


def _has_row_names(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """R's write.table names each row in a first column that the header has no cell for."""
    if not rows or any(len(row) != len(header) + 1 for row in rows):
        return False
    names = {row[0].strip() for row in rows} - {""}
    return len(names) == len(rows) and not is_blank(row[-1] for row in rows)


def _refuse_other_text(layout: Layout) -> None:
    """Messages list a table's names, and must not show the lines of a key or a letter so."""
    suffixes = {suffix.lower() for suffix in layout.path.suffixes}
    width = len(layout.columns)
    even = sum(len(row) >= width and is_blank(row[width:]) for row in layout.sample)
    # Two lines of prose can have as many words.
    least = 3 if layout.dialect.separator == " " else 1
    regular = width > 1 and even >= least and even * 10 >= len(layout.sample) * 9
    if not regular and suffixes.isdisjoint(TEXT_SUFFIXES):
        raise unsupported(layout.path, "is not a table: its lines do not divide into equal columns")


def _inspect_typed(path: Path, source: Source, kind: Format) -> Layout:
    from fairml.reading.typed_files import read_head

    file, values = next(iter(partitions(path).items())) if path.is_dir() else (path, {})
    head, index, total = read_head(file, kind, source, SAMPLE_ROWS, SAMPLE_CELLS)
    names = header_names([name for name, _ in head])
    rows = zip(*(cells for _, cells in head), strict=True)
    sample = tuple(tuple("" if cell is None else str(cell) for cell in row) for row in rows)
    layout = Layout(path, source, kind, names, sample, len(sample) == total and file == path)
    return replace(layout, row_names=tuple(map(tidy, index))).with_partition(values)
