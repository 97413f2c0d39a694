"""The encoding, separator and records of a text file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.files import opened
from fairml.reading.numbers import is_word
from fairml.spec.source import Source

HEAD_BYTES = 1 << 18
LONGEST_CELL = 1 << 20
LONGEST_LINE = 1 << 24
SEPARATORS = ("\t", ";", "|", ",")
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp932", "cp949", "gb18030", "big5"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|table)[\s>]", re.IGNORECASE)

# The line on which a record starts, and its cells.
Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Dialect:
    encoding: str = "utf-8"
    separator: str = ","


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip()


def is_web_page(head: bytes) -> bool:
    return bool(_WEB_PAGE.match(head))


def find_dialect(path: Path, source: Source, probe: bytes = b"") -> tuple[Dialect, int]:
    """The dialect and the lines to skip. `probe` is non-ASCII text from anywhere in the file."""
    with opened(path) as file:
        head = file.read(HEAD_BYTES)
    if is_web_page(head):
        raise FairMLError(f"{path} is a web page. Save its table as CSV or xlsx.")
    encoding = source.encoding or _encoding(probe or non_ascii_lines(head))
    try:
        text = head.decode(encoding, errors="replace").removeprefix("\ufeff")
    except (LookupError, ValueError) as error:
        raise FairMLError(f"{quoted(encoding)} is not a known encoding.") from error
    if text.count("\x00") * 4 > len(text):
        raise _not_text(path)
    hint = _EXCEL_HINT.match(text)
    skip = source.skip or int(bool(hint))
    lines = list(islice(io.StringIO(text, newline=""), skip, skip + 100))
    if len(head) == HEAD_BYTES:
        if len(lines) == 1 and not skip:
            raise FairMLError(
                f"{path} is not a table: its first line is over {HEAD_BYTES:,} bytes."
            )
        lines = lines[:-1]
    separator = source.separator or (hint[1] if hint else _separator(lines))
    if len(separator) != 1 or separator in '"\r\n':
        raise FairMLError(f"The separator must be one character, not {quoted(separator)}.")
    return Dialect(encoding, separator), skip


def non_ascii_lines(chunk: bytes) -> bytes:
    """The only lines that tell encodings apart."""
    return b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())


def _encoding(sample: bytes) -> str:
    if not sample:
        return "utf-8"
    import chardet

    return chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _not_text(path: Path) -> FairMLError:
    return FairMLError(
        f"{path} is not a CSV, TSV, Parquet or xlsx file. "
        'If it is text, give its encoding, as in source "…"(encoding = "utf-16-le").'
    )


def _separator(lines: list[str]) -> str:
    """The separator that gives most lines the same number of cells."""
    csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))

    def fit(separator: str) -> tuple[bool, float, bool, int]:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = [row for row in reader if not is_blank(row)]
        width, count = max(
            Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(1, 0)
        )
        # Decimal commas line up as well as semicolons do, but leave the semicolons in the cells.
        words = sum(is_word(cell) for row in rows[-3:] for cell in row[:20])
        clean = not words or not any(mark in "".join(rows[-1]) for mark in "\t;|")
        return width > 1, count / max(len(rows), 1), clean, width

    fits = {separator: fit(separator) for separator in SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    if fits[best][0]:
        return best
    if any(splits := [s for s in SEPARATORS if lines and s in lines[0]]):
        return splits[0]
    # A lone name over names such as Ann Lee is one column, and not a title over two.
    spaced, share, _, width = fit(" ")
    return " " if spaced and (share == 1 or (share > 0.9 and width > 3)) else ","


def text_records(path: Path, dialect: Dialect, skip: int = 0) -> Iterator[Record]:
    """Every record after the first `skip` lines, blank ones included."""
    csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))
    with opened(path) as file:
        text = io.TextIOWrapper(file, dialect.encoding, "surrogateescape", newline="")  # type: ignore[type-var]
        lines = _checked_lines(path, text, dialect, skip)
        reader = csv.reader(lines, delimiter=dialect.separator, skipinitialspace=True, strict=True)
        line = skip + 1
        try:
            for cells in reader:
                yield line, cells
                line = skip + reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise FairMLError(
                    f"{path}, line {line}: a cell is over {LONGEST_CELL:,} characters long, or a "
                    "quotation mark opens it and none closes it."
                ) from error
            raise FairMLError(
                f"{path}, line {line}: a quotation mark opens a cell and does not close it "
                f'({error}). Inside a quoted cell, write the mark twice ("").'
            ) from error
        except UnicodeError as error:
            raise _not_text(path) from error


_UNDECODED = re.compile("[\udc80-\udcff]")
_SPACE_AFTER_QUOTE = re.compile(r'(?<!")"((?:"")*) +(?=[,;|\t\r\n]|$)')


def _checked_lines(path: Path, text: TextIO, dialect: Dialect, skip: int) -> Iterator[str]:
    lines = iter(partial(text.readline, LONGEST_LINE), "")
    for number, line in enumerate(islice(lines, skip, None), skip + 1):
        if len(line) == LONGEST_LINE:
            raise FairMLError(f"{path}, line {number} is over {LONGEST_LINE:,} characters long.")
        if not line.isascii() and _UNDECODED.search(line):
            raise FairMLError(
                f"{path}, line {number} is not {dialect.encoding} text. Save the file as UTF-8, "
                'or give its encoding, as in source "…"(encoding = "cp1252").'
            )
        if '" ' in line:
            line = _SPACE_AFTER_QUOTE.sub(r'"\1', line)
        yield line.removeprefix("\ufeff")
