"""The results in a terminal. Users' text goes in as `Text`, which Rich never reads as markup."""

from collections.abc import Sequence
from dataclasses import replace

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from fairml.report import measure_tables, variant_tables, words
from fairml.report.blocks import Cell, Column, Finding, Row, Table, Tag, Tone
from fairml.report.finding import finding
from fairml.report.view import Results, Study, studies

_STYLES: dict[Tone, str] = {
    "good": "green",
    "bad": "red",
    "unsure": "yellow",
    "chosen": "cyan",
    "plain": "dim",
}
_GUTTER = 2
_MOST_TROUBLES = 12
_MOST_GROUPS = 40


def print_results(results: Results, console: Console) -> None:
    """Print each study's main tables, and then its finding."""
    for study in studies(results):
        print_title(study, results["backend"], console)
        print_tables(study, console)
        print_finding(finding(study), console)


def print_title(study: Study, backend: str, console: Console) -> None:
    record = study.record
    console.print()
    title = f"{words.capital(record['kind'])} {study.name} on {record['dataset']} ({backend})"
    _say(console, _text(title, "bold"))


def print_tables(study: Study, console: Console) -> None:
    if len(study.ran) > 1:
        print_table(_overview(study), console)
    for variant in study.focus:
        whose = variant.label if len(study.ran) > 1 else ""
        measures = measure_tables.measures(study, variant, [None, *study.protect])
        print_table(replace(measures, title=whose), console)
        if not study.trains or len(study.ran) == 1:
            for attribute in study.protect:
                groups = measure_tables.groups(study, variant, attribute)
                print_table(shortened(groups, _MOST_GROUPS), console)
    troubles = variant_tables.troubles(study).rows
    if troubles:
        console.print()
    for name, message in (row.cells for row in troubles[:_MOST_TROUBLES]):
        _say(console, Text.assemble(_tag(name.tags[0]), _text(f": {name.text}")))
        _say(console, _text(" ".join(message.text.split())), indent=2)
    if len(troubles) > _MOST_TROUBLES:
        _say(console, _text(f"The report lists {len(troubles) - _MOST_TROUBLES} more."))


def _overview(study: Study) -> Table:
    """The variants without intervals, which leaves room for their names."""
    table = variant_tables.overview(study, shown := variant_tables.notable(study))
    rows = []
    for row in table.rows:
        cells = [
            replace(cell, note="") if column.kind == "figure" and study.rounds == 1 else cell
            for column, cell in zip(table.columns, row.cells, strict=True)
        ]
        if table.columns[-1].kind == "text":
            notes = [tag for tag in cells[-1].tags if tag.text != "Pareto front"]
            cells[-1] = Cell(tags=notes or ())
        rows.append(replace(row, cells=cells))
    note = variant_tables.scope(study, shown)
    note += f" {variant_tables.uncertainty_note(study)}" * (study.rounds > 1)
    return replace(table, rows=rows, note=note).without_empty_columns()


def shortened(table: Table, most: int) -> Table:
    if len(table.rows) <= most:
        return table
    more = f"The report has {len(table.rows) - most} more rows."
    return replace(table, rows=table.rows[:most], note=f"{table.note} {more}".strip())


def print_finding(found: Finding, console: Console) -> None:
    console.print()
    status = _tag(found.status)
    status.stylize("bold")
    _say(console, Text.assemble(status, ". ", _text(found.headline, "bold")))
    for topic, sentences in found.points.items():
        _say(console, _text(topic, "bold"), indent=2)
        for sentence in sentences:
            _say(console, _text(sentence), indent=4)


def print_table(table: Table, console: Console) -> None:
    """Print a table without breaking a word. Columns that do not fit go in a further table."""
    if not table.rows:
        return
    kept = [index for index, column in enumerate(table.columns) if column.kind != "strip"]
    columns = [_Printed(table.columns[index], table.rows, index) for index in kept]
    console.print()
    if table.title:
        _say(console, _text(table.title, "bold"))
    batch = columns[:1]
    for column in columns[1:]:
        if len(batch) > 1 and _needed([*batch, column]) > console.width:
            _print_grid(batch, console)
            console.print()
            batch = columns[:1]
        batch.append(column)
    _print_grid(batch, console)
    if table.note:
        _say(console, _text(table.note.replace("Small figures", "Ranges below values"), "dim"))


class _Printed:
    """A column's texts, and the widths between which no word is broken and no space is wasted."""

    def __init__(self, column: Column, rows: Sequence[Row], index: int):
        self.figures = column.kind == "figure"
        # A note that is not about a grouping explains a drawing, and here there is none.
        note = column.note if column.note.startswith("by ") else ""
        self.header = _text(f"{column.title} {note}".strip(), "bold")
        self.cells = [_cell(row.cells[index], row.chosen) for row in rows]
        lines = [line for cell in self.cells for line in cell.plain.split("\n")]
        pieces = [word for line in [self.header.plain, *lines] for word in line.split()]
        # An interval or a tag reads badly across two lines.
        pieces += [line for line in lines if column.kind != "name" and cell_len(line) <= 20]
        self.least = max(map(cell_len, pieces), default=1)
        self.most = max(self.least, *map(cell_len, lines))


def _needed(columns: Sequence[_Printed]) -> int:
    return sum(column.least for column in columns) + _GUTTER * (len(columns) - 1)


def _print_grid(columns: Sequence[_Printed], console: Console) -> None:
    spare = max(console.width - _needed(columns), 0)
    widths = [column.least for column in columns]
    # Spare room goes to the cells first, and then to the headers.
    for wanted in ([c.most for c in columns], [c.header.cell_len for c in columns]):
        for index, width in enumerate(wanted):
            extra = min(max(width - widths[index], 0), spare)
            widths[index] += extra
            spare -= extra
    total = sum(widths) + _GUTTER * (len(columns) - 1)
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for column, width in zip(columns, widths, strict=True):
        grid.add_column(column.header, width=width, justify="right" if column.figures else "left")
    for cells in zip(*(column.cells for column in columns), strict=True):
        grid.add_row(*cells)
    for line in console.render_lines(grid, console.options.update(width=total), pad=False):
        text = Text.assemble(*((piece.text, piece.style or "") for piece in line))
        text.rstrip()
        console.print(text, soft_wrap=True)


def _text(text: str, style: str = "") -> Text:
    return Text(words.printable(text), style)


def _tag(tag: Tag) -> Text:
    return _text(str(tag), _STYLES[tag.tone])


def _cell(cell: Cell, chosen: bool) -> Text:
    lines = [_text(cell.text, "bold" if chosen else ""), *map(_tag, cell.tags)]
    lines.insert(1 if cell.text else len(lines), _text(cell.note, "dim"))
    return Text("\n").join(line for line in lines if line)


def _say(console: Console, text: Text, indent: int = 0) -> None:
    """Wrap at spaces only: a word longer than the line runs over."""
    longest = max(map(cell_len, text.plain.split()), default=0)
    for line in text.wrap(console, max(console.width - indent, longest)):
        line.rstrip()
        console.print(Text.assemble(" " * indent, line), soft_wrap=True)
