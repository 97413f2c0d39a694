"""Refuses rows that are marked as summing up the others, and would count as one more person."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from fairml.errors import FairMLError
from fairml.names import fold, quoted, tidy
from fairml.reading.layout import Layout
from fairml.reading.numbers import is_number, is_word

_TOTALS = frozenset(
    {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtergebnis"}
    | {"total général", "total general", "totale", "totaal", "合计", "合計"}
)
# These are also common ratings, so they mark a summary only in a row with no other word.
_AVERAGES = frozenset(
    {"average", "averages", "avg", "mean", "means", "median", "overall", "all", "grand average"}
    | {"durchschnitt", "mittelwert", "moyenne", "promedio", "gemiddelde", "平均"}
)
_STATISTICS = _AVERAGES | {"min", "max", "minimum", "maximum", "count", "sd", "std", "stdev"}
# In fewer rows than this, a rating may occur only once.
_ENOUGH_ROWS = 10
# Totals, averages and notes may follow each other in so many last rows.
LAST_ROWS = 6
# Every word for a subtotal holds one of these, which a whole block can be searched for quickly.
STEMS = ("total", "summe", "ergebnis")
_SUBTOTAL = re.compile(r"\b((sub)?total[es]?|(zwischen)?summe|ergebnis)\b")
ADVICE = "It would count as one more person, so delete it, and any like it, from the file."


def summary_mark(layout: Layout, cells: Sequence[str]) -> str | None:
    """The word that opens a first or last row as a total, and is no ordinary value there."""
    position = next((index for index, cell in enumerate(cells) if cell.strip()), None)
    if position is None:
        return None
    word = fold(cells[position]).rstrip(":. ")
    if word not in _TOTALS:
        has_gaps, has_numbers = not all(map(str.strip, cells)), any(map(is_number, cells))
        if word in _AVERAGES:
            likely = has_gaps or (has_numbers and len(layout.sample) > _ENOUGH_ROWS)
        else:
            # As in "Average score".
            likely = has_gaps and has_numbers and word.partition(" ")[0] in _AVERAGES
        if not likely or any(map(is_word, cells[position + 1 :])):
            return None
    values = [fold(cell).rstrip(":. ") for cell in layout.cells(position)]
    in_sample = tuple(cells) in layout.sample and (layout.complete or values[0] == word)
    return None if values.count(word) > in_sample else cells[position]


def closing_summary(layout: Layout, last: Sequence[Sequence[str]]) -> tuple[int, str] | None:
    """The mark of a summary among the last rows, and how many rows follow it."""
    for behind, cells in enumerate(reversed(last)):
        if mark := summary_mark(layout, cells):
            # A sorted file ends in a run of one value.
            return (behind, mark) if sum(mark in row for row in last) < 3 else None
        if not any(fold(cell).rstrip(":. ") in _STATISTICS for cell in cells[:2]):
            break
    return None


def names_a_margin(cell: str) -> bool:
    """Whether it may stand for all of a column's values, as `Total` and `Both sexes` do."""
    word = fold(cell).rstrip(":. ")
    return word in _TOTALS or word.partition(" ")[0] in ("all", "both", "overall", "total")


def marked(place: str, cell: str) -> FairMLError:
    return FairMLError(f"{place}: the row marked {quoted(tidy(cell))} is a totals row. {ADVICE}")


@dataclass
class Subtotals:
    """Finds rows such as `Sales Total`: a mark and numbers, with blanks where others have words."""

    layout: Layout

    def mark(self, cells: Sequence[str]) -> str | None:
        """The cell that makes this row a subtotal."""
        text = "".join(cells).lower()
        if not any(stem in text for stem in STEMS):
            return None
        position = self._position(cells)
        if position is None or (position, fold(cells[position])) in self._ordinary:
            return None
        return cells[position]

    def refuse(self, cells: Sequence[str], line: int) -> None:
        if mark := self.mark(cells):
            raise marked(self.layout.line(line), mark)

    def _position(self, cells: Sequence[str]) -> int | None:
        if all(cells[at].strip() for at in self._worded if at < len(cells)):
            return None
        words = [at for at, cell in enumerate(cells) if is_word(cell)]
        # The group's name may stand in a cell of its own, beside the mark.
        marks = [at for at in words if _SUBTOTAL.search(fold(cells[at]))]
        alone = len(words) == 1 or (len(words) == 2 and marks and fold(cells[marks[0]]) in _TOTALS)
        return marks[0] if marks and alone and any(map(is_number, cells)) else None

    @cached_property
    def _worded(self) -> list[int]:
        """The columns in which most rows have a word."""
        layout = self.layout
        columns = (layout.cells(at)[:30] for at in range(len(layout.columns)))
        return [at for at, some in enumerate(columns) if sum(map(is_word, some)) * 2 > len(some)]

    @cached_property
    def _ordinary(self) -> set[tuple[int, str]]:
        """Values such as `Total loss`, which rows of people have too."""
        rows = (row for row in self.layout.sample if self._position(row) is None)
        return {(at, fold(cell)) for row in rows for at, cell in enumerate(row)}
