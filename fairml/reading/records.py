"""The rows of a workbook or text file one by one, each checked and with its line."""

from collections.abc import Iterator

from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.delimited import is_blank
from fairml.reading.layout import Layout
from fairml.reading.totals import Subtotals, marked, summary_mark


def checked_records(layout: Layout, keep_empty: bool = False) -> Iterator[list[str]]:
    """The cells of each record, which must be one for each column."""
    width, separator = len(layout.columns), layout.dialect.separator
    subtotals = Subtotals(layout)
    for line, cells in layout.records(keep_empty):
        if "" in cells:
            subtotals.refuse(cells, line)
        if len(cells) != width and (len(cells) < width or not is_blank(cells[width:])):
            if mark := summary_mark(layout, cells):
                raise marked(layout.line(line), mark)
            raise FairMLError(
                f"{layout.line(line)} has {len(cells)} cells, but there are {width} columns. "
                f"Each row needs one cell for each, and a cell that holds {quoted(separator)} "
                "needs quotes around it."
            )
        if width > 2 and layout.format == "text":
            for cell in (cell for cell in cells if "\n" in cell):
                if all(text.count(separator) == width - 1 for text in cell.split("\n")[1:]):
                    raise FairMLError(
                        f"{layout.line(line)}: a quotation mark opens a cell that takes in the "
                        'rows below it. Remove the mark, or write it as """".'
                    )
        yield cells
