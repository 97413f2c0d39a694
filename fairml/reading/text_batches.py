"""The rows of a text file or workbook, as Arrow strings.

Arrow parses a text file block by block while the blocks are regular. Python's reader takes over
at the first that is not: it is slower, but forgives more and knows the line of a fault.
"""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from fairml.data.totals import STEMS, Subtotals, refuse_total
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading import Layout
from fairml.reading.data_file import DataFile
from fairml.reading.delimited import LONGEST_CELL, Record, is_blank
from fairml.reading.files import opened

BLOCK_BYTES = 1 << 23
_SLOW_BATCH_CELLS = 1 << 19
# The first subtotal is looked for in so much of a regular file, and in so many likely lines.
_SEARCHED_BYTES, _SEARCHED_LINES = 1 << 20, 2000
_PADDED_QUOTE = re.compile(rb'[,;|\t] +"')


class _IrregularError(Exception):
    """Arrow might not read this block as Python's reader does."""


def delimited_batches(file: DataFile, wanted: list[int]) -> Iterator[pa.RecordBatch]:
    layout = file.layout
    if layout.sample:
        refuse_total(file, layout.sample[0], 0)
    done = 0
    last: Sequence[str] = ()
    try:
        for index, block in enumerate(_blocks(layout)):
            if not index and _has_subtotal(file, block):
                raise _IrregularError
            table = _parsed(block, layout, wanted, skip=0 if index else layout.skip)
            last = _last_row(block, layout) if len(table) else last
            done += len(table)
            yield from table.to_batches()
    except _IrregularError:
        records = _whole(file, islice(layout.records(), done, None))
        while rows := list(islice(records, _SLOW_BATCH_CELLS // len(layout.columns) + 1)):
            arrays = [pa.array([row[at] or None for row in rows], pa.string()) for at in wanted]
            yield pa.record_batch(arrays, names=list(map(str, wanted)))
            done, last = done + len(rows), rows[-1]
    refuse_total(file, last, done - 1)


def _blocks(layout: Layout) -> Iterator[bytes]:
    """Whole lines in UTF-8. Arrow's own streaming reader is not safe to abandon midway."""
    encoding = codecs.lookup(layout.dialect.encoding).name
    widths = set(map(len, layout.sample))
    if (
        layout.format != "text"
        or len(widths) != 1
        or widths.pop() < len(layout.columns)
        or layout.dialect.separator not in ",;|\t"
        or encoding.startswith(("utf-16", "utf-32"))
    ):
        raise _IrregularError
    with opened(layout.path) as stream:
        while block := stream.read(BLOCK_BYTES):
            ending = stream.readline(LONGEST_CELL)
            if len(ending) == LONGEST_CELL:
                raise _IrregularError
            block += ending
            try:
                yield block if encoding.startswith("utf-8") else block.decode(encoding).encode()
            except UnicodeError as error:
                raise _IrregularError from error


def _has_subtotal(file: DataFile, block: bytes) -> bool:
    text = block[:_SEARCHED_BYTES].decode(errors="replace").lower()
    lines = text.splitlines()[file.layout.skip :]
    body = "\n".join(lines)
    stems = [stem for stem in STEMS if stem in body]
    likely = (line for stem in stems for line in lines if stem in line)
    subtotals, separator = Subtotals(file), file.layout.dialect.separator
    rows = (next(csv.reader([line], delimiter=separator)) for line in likely)
    return any(map(subtotals.mark, islice(rows, _SEARCHED_LINES)))


def _parsed(block: bytes, layout: Layout, wanted: list[int], skip: int) -> pa.Table:
    """The wanted columns of the rows that are not blank."""
    width = len(layout.sample[0])
    unnamed = list(range(len(layout.columns), width))
    table = _table(block, layout, wanted + unnamed, skip)
    if b'"' in block:
        # Arrow lets an open quote swallow lines, and takes a quote after a space for text.
        lines = block.rstrip(b"\r\n").count(b"\n") + 1
        if lines != skip + len(table) or (b' "' in block and _PADDED_QUOTE.search(block)):
            raise _IrregularError
    if any(not pc.all(_is_empty(table[str(at)]), min_count=0).as_py() for at in unnamed):
        raise _IrregularError
    # A row that is empty in these columns may be blank or not, which takes all of them to tell.
    if _blank_rows(table) is not None:
        blank = _blank_rows(_table(block, layout, range(width), skip))
        table = table if blank is None else table.filter(pc.invert(blank))
    return table.select(range(len(wanted)))


def _table(block: bytes, layout: Layout, positions: Iterable[int], skip: int) -> pa.Table:
    names = [str(position) for position in range(len(layout.sample[0]))]
    columns = [names[position] for position in positions]
    # Arrow's threads could not release Python's own bytes while Python is shutting down.
    copy = pa.allocate_buffer(len(block))
    memoryview(copy).cast("B")[:] = block
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(copy),
            arrow_csv.ReadOptions(skip_rows=skip, column_names=names),
            arrow_csv.ParseOptions(delimiter=layout.dialect.separator),
            arrow_csv.ConvertOptions(
                include_columns=columns,
                column_types=dict.fromkeys(columns, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid as error:
        raise _IrregularError from error


def _last_row(block: bytes, layout: Layout) -> list[str]:
    separator = layout.dialect.separator
    filled = len(block.rstrip(f"{separator} \r\n".encode()))
    start = max(block.rfind(end, max(filled - LONGEST_CELL, 0), filled) for end in (b"\n", b"\r"))
    line = block[start + 1 :].splitlines()[0].decode(errors="replace")
    try:
        return next(csv.reader([line], delimiter=separator, strict=True))
    except csv.Error as error:
        raise _IrregularError from error


def _is_empty(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_is_space(values).fill_null(True)


def _blank_rows(table: pa.Table) -> pa.ChunkedArray | None:
    blank = None
    for values in sorted(table.columns, key=lambda values: values.null_count):
        blank = _is_empty(values) if blank is None else pc.and_(blank, _is_empty(values))
        if not pc.any(blank).as_py():
            return None
    return blank


def _whole(file: DataFile, records: Iterable[Record]) -> Iterator[list[str]]:
    """The cells of each record, which must be one for each column."""
    width, separator = len(file.layout.columns), file.layout.dialect.separator
    subtotals = Subtotals(file)
    for line, cells in records:
        if "" in cells:
            subtotals.refuse(cells, line)
        if len(cells) != width and (len(cells) < width or not is_blank(cells[width:])):
            if len(cells) == 1 and cells[0].strip() == "```":
                continue
            refuse_total(file, cells, None, line)
            raise FairMLError(
                f"{file.line(line)} has {len(cells)} cells, but there are {width} columns. "
                f"Each row needs one cell for each, and a cell that holds {quoted(separator)} "
                "needs quotes around it."
            )
        if width > 2 and file.layout.format == "text" and "\n" in "".join(cells):
            inner = [text for cell in cells for text in cell.split("\n")[1:]]
            if all(text.count(separator) == width - 1 for text in inner):
                raise FairMLError(
                    f"{file.line(line)}: a quotation mark opens a cell that takes in the rows "
                    'below it. Remove the mark, or write it as """".'
                )
        yield cells
