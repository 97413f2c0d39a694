"""The records of a spreadsheet, as the text that a CSV export would hold."""

from collections.abc import Iterator
from pathlib import Path

from fairml.errors import FairMLError
from fairml.sources.delimited import Record
from fairml.sources.names import fold, listed, quoted


def sheet_records(path: Path, sheet: str | int | None, skip: int = 0) -> Iterator[Record]:
    """The rows of the named sheet, or of the only visible one that holds anything."""
    import python_calamine as calamine

    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        names = _named(path, sheet, book.sheet_names) or [
            about.name
            for about in book.sheets_metadata
            if about.visible == calamine.SheetVisibleEnum.Visible
            and about.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        filled = [found for found in map(book.get_sheet_by_name, names) if found.height]
    except calamine.CalamineError as error:
        raise FairMLError(f"{path} cannot be read as a workbook: {error}.") from error
    if len(filled) > 1:
        raise FairMLError(
            f"{path} has the sheets {listed(found.name for found in filled)}. "
            f'Name one, as in source "…"(sheet = {quoted(filled[0].name)}).'
        )
    for found in filled:
        for line, row in enumerate(found.iter_rows(), 1):
            if line > skip:
                yield line, [_text(cell) for cell in row]


def _named(path: Path, sheet: str | int | None, names: list[str]) -> list[str]:
    if sheet is None:
        return []
    for position, name in enumerate(names, 1):
        if sheet == position or fold(str(sheet)) == fold(name):
            return [name]
    raise FairMLError(f"{path} has no sheet {quoted(str(sheet))}. It has {listed(names)}.")


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A fourth decimal keeps 1.234 from being taken for a thousand.
    return text + "0" if text[-4:-3] == "." else text
