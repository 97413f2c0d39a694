"""The records of a spreadsheet, as the text that a CSV export would hold."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairml.errors import FairMLError
from fairml.names import fold, listed, quoted
from fairml.reading.delimited import Record
from fairml.reading.files import opened
from fairml.spec.source import Source


def sheet_records(sheet: Any, source: Source, skip: int = 0) -> Iterator[Record]:
    top, left = sheet.start
    # A cell that spans rows holds the value of each. One that spans columns is a title.
    ends = {
        (first, column - left): last
        for (first, column), (last, right) in sheet.merged_cell_ranges
        if column == right
    }
    spanning: dict[int, tuple[int, str]] = {}
    for index, row in enumerate(sheet.iter_rows(preserve_errors=True)):
        cells = [_text(cell, source.decimal or ".") for cell in row]
        for column in range(len(cells)) if ends else ():
            if (index, column) in ends:
                spanning[column] = ends[index, column], cells[column]
            elif index <= spanning.get(column, (-1, ""))[0]:
                cells[column] = spanning[column][1]
        if index >= max(skip, top):
            yield index + 1, cells


def open_sheet(path: Path, wanted: str | int | None) -> Any:
    """The named sheet, or the only visible one that holds a table."""
    import python_calamine as calamine

    try:
        with opened(path) as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        names = _named(path, wanted, book.sheet_names) or [
            about.name
            for about in book.sheets_metadata
            if about.visible == calamine.SheetVisibleEnum.Visible
            and about.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=True) for name in names]
    except calamine.CalamineError as error:
        raise FairMLError(
            f"{path} cannot be read as a workbook: {str(error).rstrip('.')}."
        ) from error
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled
    if len(tables) > 1:
        raise FairMLError(
            f"{path} has the sheets {listed(sheet.name for sheet in tables)}. "
            f'Name one, as in source "…"(sheet = {quoted(tables[0].name)}).'
        )
    if not tables:
        raise FairMLError(f"{path} is empty.")
    return tables[0]


def _named(path: Path, sheet: str | int | None, names: list[str]) -> list[str]:
    if sheet is None:
        return []
    for position, name in enumerate(names, 1):
        if sheet == position or (isinstance(sheet, str) and fold(sheet) == fold(name)):
            return [name]
    raise FairMLError(f"{path} has no sheet {quoted(str(sheet))}. It has {listed(names)}.")


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if not isinstance(cell, float):
        # An error such as #DIV/0! is an object with its text in `value`.
        return str(getattr(cell, "value", cell))
    # Spreadsheets show 15 digits, and so a formula's 0.7 is not a hair under it.
    text = f"{cell:.15g}" if cell % 1 else repr(cell).removesuffix(".0")
    # A fourth decimal keeps 1.234 from being taken for a thousand.
    return (text + "0" if text[-4:-3] == "." else text).replace(".", decimal)
