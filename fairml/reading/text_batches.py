"""The rows of a text file as Arrow strings. Arrow parses them, a block of whole lines at a time.

Arrow's own streaming reader is not safe to abandon midway, and no reader of Arrow's knows the
line of a fault. That is found afterwards, among the records that the header was found in.
"""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, NoReturn

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from fairml.errors import FairMLError
from fairml.reading.delimited import LONGEST_CELL, LONGEST_LINE, is_blank, is_code_fence
from fairml.reading.files import opened
from fairml.reading.layout import Layout
from fairml.reading.records import checked_records
from fairml.reading.table import arrow_copy
from fairml.reading.totals import LAST_ROWS, STEMS, Subtotals

BLOCK_BYTES = 1 << 23
# The first subtotal is looked for in so much of a file, and in so many likely lines.
_SEARCHED_BYTES, _SEARCHED_LINES = 1 << 20, 2000
# Arrow's threads reserve the size of their text for each column, all at one time.
_MANY_COLUMNS = 200
# Arrow separates by one byte, so this one stands in for a separator that takes several.
_STAND_IN = "\x1f"


@dataclass
class TextReader:
    layout: Layout
    wanted: Sequence[int]
    keep_empty: bool = False
    # The last rows that were read, with all their cells.
    last: Sequence[Sequence[str]] = ()

    def tables(self, block_bytes: int | None = None) -> Iterator[pa.Table]:
        blocks = self._blocks(block_bytes or BLOCK_BYTES)
        for index, block in enumerate(blocks):
            if not index and self._has_subtotal(block):
                self._refuse("it holds subtotals")
            table = self._as_written(block)
            if table is None:
                block = self._tidied(block, blocks)
                table = self._after_tidying(block)
            self.last = [*self.last, *self._last_rows(block)][-LAST_ROWS:]
            yield table

    @cached_property
    def _separator(self) -> str:
        separator = self.layout.dialect.separator
        return separator if separator.isascii() else _STAND_IN

    def _pattern(self, pattern: str) -> re.Pattern[bytes]:
        """A pattern in which SEP stands for the separator."""
        return re.compile(pattern.replace("SEP", f"\\x{ord(self._separator):02x}").encode())

    def _refuse(self, cause: object) -> NoReturn:
        for _ in checked_records(self.layout):
            pass
        raise FairMLError(f"{self.layout.path} cannot be read as a table: {cause}.")

    def _chunks(self, size: int) -> Iterator[bytes]:
        """What follows the header, in UTF-8."""
        layout = self.layout
        is_utf8 = codecs.lookup(layout.dialect.encoding).name.startswith("utf-8")
        with opened(layout.path) as file:
            # In Latin-1 a character is a byte, so the lines above the data can be measured.
            encoding = "latin-1" if is_utf8 else layout.dialect.encoding
            text = io.TextIOWrapper(file, encoding, newline="")
            above = sum(map(len, islice(text, layout.skip)))
            if is_utf8:
                file.seek(above)
                yield from iter(partial(file.read, size), b"")
            else:
                yield from map(str.encode, iter(partial(text.read, size), ""))

    def _blocks(self, size: int) -> Iterator[bytes]:
        rest, separator = b"", self.layout.dialect.separator
        try:
            for chunk in chain(self._chunks(size), [b""]):
                end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
                if chunk and not end:
                    rest += chunk
                    if len(rest) > LONGEST_LINE:
                        self._refuse("a line is too long")
                    continue
                block, rest = b"".join((rest, memoryview(chunk)[:end])), chunk[end:]
                if not block.isascii():
                    # Arrow would check only the columns that are read.
                    block.decode()
                    block = block.removeprefix(codecs.BOM_UTF8)
                    if separator != self._separator:
                        block = block.replace(separator.encode(), _STAND_IN.encode())
                if block:
                    yield block
        except UnicodeError as error:
            self._refuse(error)

    def _has_subtotal(self, block: bytes) -> bool:
        body = block[:_SEARCHED_BYTES].decode(errors="replace").lower()
        stems = [stem for stem in STEMS if stem in body]
        likely = (line for stem in stems for line in body.splitlines() if stem in line)
        rows = map(self._cells, islice(likely, _SEARCHED_LINES))
        return any(map(Subtotals(self.layout).mark, rows))

    def _cells(self, line: str) -> list[str]:
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=self._separator, skipinitialspace=True))
        return []

    def _last_rows(self, block: bytes) -> list[list[str]]:
        filled = len(block.rstrip(f"{self._separator} \r\n".encode()))
        tail = block[max(filled - (1 << 16), 0) : filled + len(self.layout.columns)]
        lines = tail.decode(errors="replace").splitlines()[-3 * LAST_ROWS :]
        rows = (row for row in map(self._cells, lines) if len(row) >= len(self.layout.columns))
        return [row for row in rows if not is_blank(row)]

    def _as_written(self, block: bytes) -> pa.Table | None:
        """The rows of a block that has one on each line, all of one length; else None."""
        width = max(min(map(len, self.layout.sample), default=0), len(self.layout.columns))
        has_quotes = b'"' in block
        if self._separator == " " or (has_quotes and self._has_loose_quotes(block)):
            return None
        unnamed = list(range(len(self.layout.columns), width))
        try:
            table = self._parse(block, width, [*self.wanted, *unnamed])
        except pa.ArrowInvalid:
            return None
        # An open quote swallows lines.
        if has_quotes and len(table) != block.count(b"\n") + (not block.endswith(b"\n")):
            return None
        if any(not pc.all(_is_empty(table[str(at)]), min_count=0).as_py() for at in unnamed):
            return None
        return self._without_blanks(table, block, width).select(range(len(self.wanted)))

    def _has_loose_quotes(self, block: bytes) -> bool:
        """Arrow takes a quote after a space for text, and closes one that is open at the end."""
        if b' "' in block and self._pattern(r'(?<![^SEP\r\n]) +"').search(block):
            return True
        return block[block.rfind(b"\n", 0, -1) + 1 :].count(b'"') % 2 == 1

    def _tidied(self, block: bytes, following: Iterator[bytes]) -> bytes:
        """Whole rows, without spaces around quotes and without separators after the last cell."""
        spaced, width = self._separator == " ", len(self.layout.columns)
        pad = "" if spaced else " *+"
        quoted = self._pattern(rf'(?<![^SEP\r\n]){pad}("(?:[^"]++|"")*+)("?){pad}')
        while b'"' in block and (start := _open_quote(quoted, block)) is not None:
            more = next(following, None) if len(block) - start < LONGEST_CELL else None
            block += more or self._refuse("a quotation mark opens a cell and none closes it")
        if b'"' in block:
            block = quoted.sub(self._bare_quotes, block)
        if spaced:
            runs = rb'((?<![^ \r\n])"(?:[^"]++|"")*+")|(?<![^\r\n]) +|( ) +'
            block = re.sub(runs, rb"\1\2", block)
        empty = r'SEP(?:[ \t]|\xc2\xa0|"\s*")*+'
        if self._pattern(rf"{empty}(?![^\r\n])").search(block):
            cell = r'(?>"(?:[^"]++|"")*+"|[^SEP\r\n]*+)'
            row = rf"(?<![^\r\n])((?:{cell}SEP){{{width - 1}}}{cell})(?:{empty})*+(?![^\r\n])"
            block = self._pattern(row).sub(rb"\1", block)
        return block

    def _bare_quotes(self, found: re.Match[bytes]) -> bytes:
        """A quoted cell that ends where a cell does, and that holds no whole rows."""
        cell, separator = found[1], self._separator.encode()
        if found.string[found.end() : found.end() + 1] not in b"\r\n" + separator:
            self._refuse("text follows a closing quotation mark")
        width, inner = len(self.layout.columns), cell.split(b"\n")[1:]
        if width > 2 and inner and all(line.count(separator) == width - 1 for line in inner):
            self._refuse("a quoted cell takes in whole rows")
        return cell + b'"'

    def _after_tidying(self, block: bytes) -> pa.Table:
        width = len(self.layout.columns)
        try:
            table = self._parse(block, width, self.wanted, tidied=True)
            table = self._without_blanks(table, block, width, tidied=True)
        except pa.ArrowInvalid as error:
            self._refuse(error)
        if len(block) > LONGEST_CELL and any(
            (pc.max(pc.binary_length(column)).as_py() or 0) > LONGEST_CELL
            for column in table.columns
        ):
            self._refuse("a cell is too long")
        return table

    def _parse(
        self, block: bytes, width: int, positions: Iterable[int], tidied: bool = False
    ) -> pa.Table:
        columns = list(map(str, positions))
        at_once = tidied or len(columns) > _MANY_COLUMNS
        table = arrow_csv.read_csv(
            arrow_copy(block or b"\n"),
            arrow_csv.ReadOptions(
                column_names=list(map(str, range(width))),
                use_threads=not at_once,
                block_size=len(block) + 1 if at_once else None,
            ),
            arrow_csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=tidied,
                ignore_empty_lines=not (self.keep_empty and width == 1),
                invalid_row_handler=self._skip_blank if tidied else None,
            ),
            arrow_csv.ConvertOptions(
                include_columns=columns,
                column_types=dict.fromkeys(columns, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        if (separator := self.layout.dialect.separator) == self._separator:
            return table
        return pa.table([pc.replace_substring(c, _STAND_IN, separator) for c in table], columns)

    def _skip_blank(self, row: Any) -> str:
        cells = self._cells(row.text)
        return "skip" if cells and (is_blank(cells) or is_code_fence(cells)) else "error"

    def _without_blanks(
        self, table: pa.Table, block: bytes, width: int, tidied: bool = False
    ) -> pa.Table:
        """A row that is empty in these columns may be blank or not. It takes them all to tell."""
        if self.keep_empty or _blank_rows(table) is None:
            return table
        blank = _blank_rows(self._parse(block, width, range(width), tidied))
        return table if blank is None else table.filter(pc.invert(blank))


def _open_quote(quoted: re.Pattern[bytes], block: bytes) -> int | None:
    return next((found.start() for found in quoted.finditer(block) if not found[2]), None)


def _is_empty(values: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_is_space(values).fill_null(True)


def _blank_rows(table: pa.Table) -> pa.ChunkedArray | None:
    blank = None
    for values in sorted(table.columns, key=lambda values: values.null_count):
        blank = _is_empty(values) if blank is None else pc.and_(blank, _is_empty(values))
        if not pc.any(blank).as_py():
            return None
    return blank
