"""The results in a terminal: the report's main tables, pared down, and the finding."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from rich.console import Console
from rich.text import Text

from fairml.report import measure_tables, variant_tables, words
from fairml.report.blocks import Cell, Column, Finding, Table, Tag
from fairml.report.finding import finding
from fairml.report.grid import print_table, say, tag, text
from fairml.report.records import Results
from fairml.report.view import Study, studies

_MOST_NOTICES = 12
_MOST_GROUPS = 40
_MOST_COLUMNS = 4
_OMITTED_TAGS = ("Pareto front", "randomised", "unprivileged")
_OMITTED_COLUMNS = ("Favourable",)


def print_results(results: Results, console: Console) -> None:
    """Print each study's main tables, and then its finding."""
    for study in studies(results):
        print_tables(study, results["backend"], console)
        print_finding(finding(study), console)


def print_tables(study: Study, backend: str, console: Console) -> None:
    kind, dataset = words.capital(study.record["kind"]), study.record["dataset"]
    console.print()
    say(console, text(f"{kind} {study.name} on {dataset} ({backend})", "bold"))
    spread = "Spread" if study.rounds > 1 else "95% interval"
    if len(study.ran) > 1:
        shown = variant_tables.notable(study)
        note = variant_tables.scope(study, shown)
        note += f" Means over {study.rounds} rounds." * (study.rounds > 1)
        print_table(_compact(_pared(variant_tables.overview(study, shown), note=note)), console)
    for variant in study.focus:
        table = measure_tables.measures(study, variant, [None, *study.protect])
        table = replace(table, title=variant.label * (len(study.ran) > 1))
        note = variant_tables.scope(study, study.ran) * (len(study.ran) == 1)
        if study.rounds == 1 and any(row.cells[-1].tags for row in table.rows):
            note += " Verdicts are against the required or customary range."
        print_table(_pared(table, ("Value", "After"), spread, note.strip()), console)
        for attribute in study.protect if study.is_audit or len(study.ran) == 1 else ():
            table = measure_tables.groups(study, variant, attribute)
            more = len(table.rows) - _MOST_GROUPS
            note = f"The report has {words.count(more, 'more group')}." * (more > 0)
            note += f" {measure_tables.where(study, variant)}" * (study.rounds > 1)
            table = replace(table, rows=table.rows[:_MOST_GROUPS])
            print_table(_pared(table, ("Impact ratio",), note=note.strip()), console)
    rows = [row.cells for row in variant_tables.troubles(study).rows]
    print_notices([(name.tags[0], name.text, message.text) for name, message in rows], console)


def _pared(
    table: Table, annotated: Collection[str] = (), heading: str = "95% interval", note: str = ""
) -> Table:
    """One line a row: small print goes, but that of the `annotated` columns gets a column."""
    columns: list[Column] = []
    rows: list[list[Cell]] = [[] for _ in table.rows]
    reasons: dict[str, None] = {}
    for index, column in enumerate(table.columns):
        if column.title in _OMITTED_COLUMNS:
            continue
        extra = column.title in annotated
        columns += [column, *[Column(heading)] * extra]
        for cells, row in zip(rows, table.rows, strict=True):
            cell = row.cells[index]
            if extra and cell.text == words.number(None) and cell.note:
                # A sentence would stretch the column, and is often the same on every row.
                reasons[f"Undefined: {words.uncapitalised(cell.note)}"] = None
                cell = replace(cell, note="")
            tags = [one for one in cell.tags if one.text not in _OMITTED_TAGS]
            cells += [Cell(cell.text, tags=tags or ()), *[Cell(cell.note)] * extra]
    pared = [replace(row, cells=cells) for row, cells in zip(table.rows, rows, strict=True)]
    return Table(
        table.title, columns, pared, " ".join([note, *reasons]).strip()
    ).without_empty_columns()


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
    opening = Text.assemble(tag(found.status, bare=True), ". ", text(found.headline), style="bold")
    say(console, opening)
    for topic, sentences in found.points.items():
        for index, sentence in enumerate(sentences):
            lead = text(f"{topic}. " * (index == 0), "bold")
            say(console, Text.assemble(lead, text(sentence)), indent=4, first=4 if index else 2)
