"""The results in a terminal: the report's main tables, pared down, and the finding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich.console import Console
from rich.text import Text

from fairml.report import words
from fairml.report.blocks import Cell, Column, Finding, Table, Tag
from fairml.report.charts import trade_off
from fairml.report.finding import gaps
from fairml.report.finding.opening import finding
from fairml.report.finding.title import subject, title
from fairml.report.grid import print_table, say, tag, text
from fairml.report.tables import analyses, groups, measures, variants
from fairml.report.view.building import studies
from fairml.report.view.front import notable
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant
from fairml.results import Results, completed

_MOST_NOTICES = 12
_MOST_ROWS = 24
_MOST_COLUMNS = 4


def print_results(results: Results, console: Console) -> None:
    """Print each study's main tables, and then its finding, which so stays on the screen."""
    for study in studies(completed(results)):
        print_tables(study, results["backend"], console)
        print_finding(finding(study), console)


def print_tables(study: Study, backend: str, console: Console) -> None:
    console.print()
    say(console, text(title(study), "bold"))
    say(console, text(f"{subject(study)} Computed with {backend}.", "dim"))
    for table in _tables(study):
        print_table(_pared(table), console)
    rows = [row.cells for row in variants.troubles(study).rows]
    print_notices([(name.tags[0], name.text, message.text) for name, message in rows], console)


def _tables(study: Study) -> Iterator[Table]:
    if len(study.ran) > 1:
        shown = notable(study)
        note = variants.scope(study, shown) + f" Means over {study.rounds} rounds." * (
            study.rounds > 1
        )
        yield _compact(replace(variants.overview(study, shown), note=note))
    if searched := trade_off.searched(study):
        yield variants.bounds_tried(study, *searched)
    yield variants.conflicts(study)
    for variant in study.focus:
        yield from _tables_of(study, variant)
    for record, block in analyses.details(study)[0]:
        if record["kind"] == "gap_drivers" and isinstance(block, Table):
            yield block


def _tables_of(study: Study, variant: Variant) -> Iterator[Table]:
    metrics = measures.metrics(study, variant, [None, *study.protect])
    note = f"Measured on {study.rows()}." * (len(study.ran) == 1)
    yield replace(metrics, title=variant.label * (len(study.ran) > 1), note=note)
    for attribute in study.protect:
        if study.is_audit or len(study.ran) == 1:
            table = groups.selection(study, variant, attribute)
            yield replace(table, note=f"Of {study.shown_rows(variant)}." * (study.rounds > 1))
        yield groups.estimated(study, variant, attribute)
        yield groups.classes(study, variant, attribute)
    yield measures.periods(study, variant)
    for record in gaps.adjustments(study, variant)[: gaps.MOST_TOLD]:
        yield measures.walk(study, variant, record)


def _pared(table: Table) -> Table:
    """One line a row: small print goes, unless its column gives it a title of its own."""
    last = len(table.rows) - 1
    # Of a long table, the rows that stay are the selected, the last, and those out of range.
    order = {"chosen": 0, "bad": 2}
    urgent = sorted(
        range(last + 1), key=lambda i: order.get(table.rows[i].tone, 3) if i < last else 1
    )
    shown = [table.rows[index] for index in sorted(urgent[:_MOST_ROWS])]
    columns: list[Column] = []
    rows: list[list[Cell]] = [[] for _ in shown]
    notes = dict.fromkeys([table.note])
    for index, column in enumerate(table.columns):
        extra = bool(column.notes_title)
        columns += [column, *[Column(column.notes_title)] * extra]
        for cells, row in zip(rows, shown, strict=True):
            cell = row.cells[index]
            if extra and cell.text == words.number(None) and cell.note:
                # A sentence would stretch the column, and is often the same on every row.
                notes[f"Undefined: {words.uncapitalised(cell.note)}"] = None
                cell = replace(cell, note="")
            cells += [Cell(cell.text, tags=cell.tags or ()), *[Cell(cell.note)] * extra]
    if more := len(table.rows) - len(shown):
        notes[f"The report has {words.count(more, 'more row')}."] = None
    pared = [replace(row, cells=cells) for row, cells in zip(shown, rows, strict=True)]
    return Table(table.title, columns, pared, " ".join(notes).strip()).without_empty_columns()


def _compact(table: Table) -> Table:
    """Beside many figures the notes have no room for a column, so they follow the name."""
    if len(table.columns) <= _MOST_COLUMNS or table.columns[-1].kind != "text":
        return table
    rows = [
        replace(row, cells=[replace(row.cells[0], tags=row.cells[-1].tags), *row.cells[1:-1]])
        for row in table.rows
    ]
    return replace(table, columns=table.columns[:-1], rows=rows)


def print_notices(notices: Sequence[tuple[Tag, str, str]], console: Console) -> None:
    """Each notice is a tag, whom it concerns, and a message."""
    if notices:
        console.print()
    for mark, whom, message in notices[:_MOST_NOTICES]:
        say(console, Text.assemble(tag(mark, bare=True), text(f": {whom}")))
        if message:
            say(console, text(" ".join(message.split())), indent=2)
    if len(notices) > _MOST_NOTICES:
        say(console, text(f"The report lists {len(notices) - _MOST_NOTICES} more."))


def print_finding(found: Finding, console: Console) -> None:
    console.print()
    tags = [part for one in found.headline.tags for part in (tag(one, bare=True), ". ")]
    say(console, Text.assemble(*tags, style="bold"))
    say(console, text(found.headline.sentence, "bold"))
    for rider in found.headline.riders:
        say(console, text(rider))
    console.print()
    for topic, sentences in found.points.items():
        for index, sentence in enumerate(sentences):
            lead = text(f"{topic}. " * (index == 0), "bold")
            say(console, Text.assemble(lead, text(sentence)), indent=4, first=4 if index else 2)
