"""The encoding, separator and records of a text file."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.files import DATA_SUFFIXES, opened
from fairml.reading.formats import unsupported
from fairml.reading.numbers import is_word
from fairml.spec.source import Source

HEAD_BYTES = 1 << 18
LONGEST_CELL = 1 << 20
LONGEST_LINE = 1 << 24
SEPARATORS = ("\t", ";", "|", ",")
_UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Without a mark, these show in the zero bytes beside the first letters.
_WIDE_ENCODINGS = {
    "utf-32": rb"\xff\xfe\x00\x00|\x00\x00\xfe\xff",
    "utf-16-le": rb"([\t -~]\x00){4}",
    "utf-16-be": rb"(\x00[\t -~]){4}",
}
_CODE_PAGE = re.compile(r"cp125\d|iso8859|mac-")
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0e-\x19]")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[\r\n]')

# The line on which a record starts, and its cells.
Record = tuple[int, list[str]]


class EncodingError(FairMLError):
    """A file is not in the encoding that it was read in."""

    # The first cell that shows it.
    cell = b""


@dataclass(frozen=True)
class Dialect:
    encoding: str = "utf-8"
    separator: str = ","


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip()


def is_code_fence(cells: Sequence[str]) -> bool:
    """The line that ends a table that was copied from Markdown."""
    return len(cells) == 1 and cells[0].strip() == "```"


def find_dialect(path: Path, source: Source) -> tuple[Dialect, int]:
    """The dialect and the lines to skip."""
    with opened(path) as file:
        head = file.read(HEAD_BYTES)
    encoding = source.encoding or _encoding(path, head)
    try:
        text = head.decode(encoding, errors="replace").removeprefix("\ufeff")
    except (LookupError, ValueError) as error:
        raise FairMLError(f"{quoted(encoding)} is not a known encoding.") from error
    if _CODE_PAGE.match(codecs.lookup(encoding).name) and _is_utf8_beyond_ascii(head):
        raise FairMLError(
            f"{path} is UTF-8 text, and {encoding} would garble its letters. "
            "Give `encoding` only for the files that need it."
        )
    binary = len(_CONTROL_CHARACTERS.findall(text, 0, 4096)) * 25 > len(text[:4096])
    if binary and (source.separator or ",").isprintable():
        raise unsupported(path, "is in an unknown format")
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


def _encoding(path: Path, head: bytes) -> str:
    """UTF-8, or UTF-16 with its mark. Bytes do not say which code page they are in."""
    for name, start in _WIDE_ENCODINGS.items():
        if re.match(start, head):
            raise FairMLError(f"{path}, line 1 is not UTF-8 text. {_advice(name)}")
    return "utf-16" if head.startswith(_UTF_16_MARKS) else "utf-8"


def _is_utf8_beyond_ascii(head: bytes) -> bool:
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(head).isascii()
    except UnicodeError:
        return False


def _advice(encoding: str) -> str:
    return (
        f'Save the file as UTF-8, or give its encoding, as in source "…"(encoding = "{encoding}").'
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
    # R's write.table quotes the names, and gives one fewer than the rows have cells.
    regular = share == 1 or (share > 0.9 and width > 3) or '" "' in "".join(lines[:1])
    return " " if spaced and regular else ","


def text_records(path: Path, dialect: Dialect, skip: int = 0) -> Iterator[Record]:
    """Every record after the first `skip` lines, blank ones included."""
    csv.field_size_limit(max(LONGEST_CELL, csv.field_size_limit()))
    with opened(path) as file:
        text = io.TextIOWrapper(file, dialect.encoding, "surrogateescape", newline="")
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
            raise FairMLError(
                f"{path} is not {dialect.encoding} text from line {line} on: {error}."
            ) from error


_UNDECODED = re.compile("[\udc80-\udcff]")
_SPACE_AFTER_QUOTE = re.compile(r'(?<!")"((?:"")*) +(?=[,;|\t\r\n]|$)')


def _checked_lines(path: Path, text: TextIO, dialect: Dialect, skip: int) -> Iterator[str]:
    lines = iter(partial(text.readline, LONGEST_LINE), "")
    for number, line in enumerate(islice(lines, skip, None), skip + 1):
        if len(line) == LONGEST_LINE:
            raise FairMLError(f"{path}, line {number} is over {LONGEST_LINE:,} characters long.")
        if not line.isascii() and _UNDECODED.search(line):
            raise _undecodable(path, number, line, dialect)
        if '" ' in line:
            line = _SPACE_AFTER_QUOTE.sub(r'"\1', line)
        yield line.removeprefix("\ufeff")


def _undecodable(path: Path, number: int, line: str, dialect: Dialect) -> EncodingError:
    cells = line.split(dialect.separator)
    cell = next(filter(_UNDECODED.search, cells)).strip()
    written = cell.encode(dialect.encoding.removesuffix("-sig"), "surrogateescape")
    shown = quoted(written.decode("cp1252", "replace"))
    # What is not in a table may be anything, and is not for a message to repeat.
    is_table = len(cells) > 1 and path.suffix.lower() in DATA_SUFFIXES
    example = f" In cp1252, which Windows uses for Western languages, it holds {shown}."
    error = EncodingError(
        f"{path}, line {number} is not {dialect.encoding.upper()} text."
        f"{example * is_table} "
        f"{_advice('cp1252')} Others are cp1250 (Central European), cp1251 (Cyrillic), "
        "mac-roman, cp932 (Japanese) and gb18030 (Chinese)."
    )
    error.cell = written * is_table
    return error
