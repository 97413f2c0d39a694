"""Tables and sentences for a terminal, wrapped between words only.

Users' text goes in as `Text`, which Rich never reads as markup.
"""

from collections.abc import Sequence
from itertools import chain, groupby

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from fairml.report import words
from fairml.report.blocks import Cell, Table, Tag, Tone

_STYLES: dict[Tone, str] = {
    "good": "green",
    "bad": "red",
    "unsure": "yellow",
    "chosen": "cyan",
    "plain": "dim",
}
_ASCII = str.maketrans("✓✗★“”–…", '+x*""-.')
_GUTTER = 2
_INDENT = 2
# Minor columns go before the names have to wrap at every word.
_SPARE = 14


def text(content: str, style: str = "") -> Text:
    # A minus that can be searched for and pasted.
    return Text(words.printable(content).replace("−", "-"), style)


def tag(one: Tag, bare: bool = False) -> Text:
    """A tag without a sign stands in brackets, unless it is `bare`."""
    return text(str(one) if bare or one.tone != "plain" else f"({one})", _STYLES[one.tone])


def say(console: Console, sentence: Text, indent: int = 0, first: int | None = None) -> None:
    """Indent the first line by `first`, if given. A word longer than the line runs over."""
    lines = sentence.wrap(console, max(console.width - indent, _longest_word(sentence)))
    for index, line in enumerate(lines):
        _emit(console, Text.assemble(" " * (indent if index or first is None else first), line))


def _emit(console: Console, line: Text) -> None:
    line.rstrip()
    # As on a Windows pipe, whose encoding lacks the signs.
    if console.options.ascii_only:
        encoded = line.plain.translate(_ASCII).encode(console.encoding, "backslashreplace")
        line.plain = encoded.decode(console.encoding)
    console.print(line, soft_wrap=True)


def _longest_word(content: Text) -> int:
    return max(map(cell_len, content.plain.split()), default=0)


def _tag_pieces(cell: Cell) -> list[Text]:
    """A long tag may break after its comma."""
    pieces = (piece for one in cell.tags for piece in tag(one).split(", ", include_separator=True))
    return [piece[: len(piece.plain.rstrip())] for piece in pieces]


class _Column:
    """A column's cells as pieces that stay whole, and the least and most width that they need."""

    def __init__(self, table: Table, index: int):
        column = table.columns[index]
        self.figures = column.kind == "figure"
        self.minor = column.minor
        self.header = text(f"{column.title} {column.note}".strip(), "bold")
        self.cells = [self._pieces(row.cells[index], row.tone == "chosen") for row in table.rows]
        widths = [[piece.cell_len for piece in pieces] for pieces in self.cells]
        self.least = max(_longest_word(self.header), *(max(row, default=1) for row in widths))
        self.most = max(self.least, *(sum(row) + len(row) - 1 for row in widths))

    def _pieces(self, cell: Cell, chosen: bool) -> list[Text]:
        parts = [cell.text] if self.figures and cell_len(cell.text) < 24 else cell.text.split(" ")
        return [*(text(part, "bold" * chosen) for part in parts if part), *_tag_pieces(cell)]

    def packed(self, row: int, width: int) -> Text:
        lines: list[Text] = []
        for piece in self.cells[row]:
            if lines and lines[-1].cell_len + piece.cell_len < width:
                lines[-1] = Text.assemble(lines[-1], " ", piece)
            else:
                lines.append(piece)
        return Text("\n").join(lines)


def print_table(table: Table, console: Console) -> None:
    """Print the texts and tags of a table. Columns that do not fit go in a further table."""
    if not table.rows:
        return
    first, *others = (
        _Column(table, index) for index, one in enumerate(table.columns) if one.kind != "strip"
    )
    for minor in [column for column in others if column.minor]:
        if _width([column.least for column in (first, *others)]) > console.width - _SPARE:
            others.remove(minor)
    console.print()
    if table.title:
        say(console, text(table.title, "bold"))
    batch = [first]
    for column in others:
        if len(batch) > 1 and _width([c.least for c in (*batch, column)]) > console.width - _INDENT:
            _print_columns(table, batch, console)
            console.print()
            batch = [first]
        batch.append(column)
    _print_columns(table, batch, console)
    if table.note:
        say(console, text(table.note, "dim"))


def _width(widths: Sequence[int]) -> int:
    return sum(widths) + _GUTTER * (len(widths) - 1)


def _shared_out(columns: Sequence[_Column], room: int) -> list[int]:
    """Spare room goes to the cells first, and then to the headers."""
    widths = [column.least for column in columns]
    for wanted in ([c.most for c in columns], [c.header.cell_len for c in columns]):
        for index, width in enumerate(wanted):
            widths[index] += max(min(width - widths[index], room - _width(widths)), 0)
    return widths


def _print_columns(table: Table, columns: Sequence[_Column], console: Console) -> None:
    """Rich's cells cannot span columns, so each run of rows under a heading is its own grid."""
    indent = _INDENT * any(row.heading for row in table.rows)
    widths = _shared_out(columns, console.width - indent)
    # In a part of a split table, a row may have nothing to show.
    shown = [row for row in range(len(table.rows)) if any(c.cells[row] for c in columns[1:])]
    runs = groupby(
        shown if len(columns) > 1 else range(len(table.rows)),
        key=lambda row: table.rows[row].heading,
    )
    for heading, rows in chain([(None, iter(()))], runs):
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
        grid.show_header = heading is None
        for column, width in zip(columns, widths, strict=True):
            grid.add_column(
                column.header, width=width, justify="right" if column.figures else "left"
            )
        for row in rows:
            grid.add_row(*(c.packed(row, width) for c, width in zip(columns, widths, strict=True)))
        if heading:
            say(console, text(heading, "italic"))
        options = console.options.update(width=_width(widths))
        for line in console.render_lines(grid, options, pad=False):
            parts = ((part.text, part.style or "") for part in line)
            _emit(console, Text.assemble(" " * indent, *parts))
