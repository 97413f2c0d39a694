"""Refuses rows that sum up the others, which would count as one more person."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from fairml.data.values import is_number, spell
from fairml.errors import FairMLError
from fairml.names import fold, quoted, tidy
from fairml.reading import numbers as written
from fairml.reading.data_file import DataFile
from fairml.reading.numbers import is_word

_TOTALS = frozenset(
    {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtergebnis"}
    | {"total général", "total general", "totale", "totaal", "合计", "合計"}
)
# These are also common ratings, so they mark a total only in a row with no other word.
_AVERAGES = frozenset({"average", "mean", "overall", "all"})
# Every word for a subtotal holds one of these, which a whole block can be searched for quickly.
STEMS = ("total", "summe", "ergebnis")
_SUBTOTAL = re.compile(r"\b((sub)?total[es]?|(zwischen)?summe|ergebnis)\b")
_ADVICE = "It would count as one more person, so delete it, and any like it, from the file."
# A first subtotal without a word is looked for in so many rows.
_HEAD_ROWS = 20_000


def refuse_total(
    file: DataFile, cells: Sequence[str], row: int | None, line: int | None = None
) -> None:
    """Raise if the row opens with a word for a total that is no ordinary value of its column."""
    position = next((index for index, cell in enumerate(cells) if cell.strip()), None)
    if position is None:
        return
    word = fold(cells[position]).rstrip(": ")
    rest = cells[position + 1 :]
    gaps = not all(map(str.strip, cells))
    if word in _TOTALS or (word in _AVERAGES and gaps and not any(map(is_word, rest))):
        sample = file.layout.cells(position)
        others = sample if row is None else sample[:row] + sample[row + 1 :]
        if line is not None or word not in map(fold, others):
            raise _marked(file.line(line or 0) if row is None else file.place(row), cells[position])


def _marked(place: str, cell: str) -> FairMLError:
    return FairMLError(f"{place}: the row marked {quoted(tidy(cell))} is a totals row. {_ADVICE}")


@dataclass
class Subtotals:
    """Finds rows such as `Sales Total`: a mark and numbers, with blanks where others have words."""

    file: DataFile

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
            raise _marked(self.file.line(line), mark)

    def _position(self, cells: Sequence[str]) -> int | None:
        if all(cells[at].strip() for at in self._worded if at < len(cells)):
            return None
        words = [at for at, cell in enumerate(cells) if is_word(cell)]
        # The group's name may stand in a cell of its own, beside the mark.
        marks = [at for at in words if _SUBTOTAL.search(fold(cells[at]))]
        alone = len(words) == 1 or (len(words) == 2 and marks and fold(cells[marks[0]]) in _TOTALS)
        return marks[0] if marks and alone and any(map(written.is_number, cells)) else None

    @cached_property
    def _worded(self) -> list[int]:
        """The columns in which most rows have a word."""
        layout = self.file.layout
        columns = (layout.cells(at)[:30] for at in range(len(layout.columns)))
        return [at for at, some in enumerate(columns) if sum(map(is_word, some)) * 2 > len(some)]

    @cached_property
    def _ordinary(self) -> set[tuple[int, str]]:
        """Values such as `Total loss`, which rows of people have too."""
        rows = (row for row in self.file.layout.sample if self._position(row) is None)
        return {(at, fold(cell)) for row in rows for at, cell in enumerate(row)}


@dataclass
class Sums:
    """Finds a row with gaps in it and with the sum of a column, but no word to say so."""

    file: DataFile
    totals: dict[str, float] = field(default_factory=dict)
    last: pd.DataFrame | None = None
    rows: int = 0

    def add(self, table: pd.DataFrame) -> None:
        if self.file.layout.format == "parquet":
            return
        for name, column in table.items():
            if is_number(column):
                numbers = column.to_numpy()
                total = numbers.sum()
                total = np.nansum(numbers) if np.isnan(total) else total
                self.totals[name] = self.totals.get(name, 0.0) + total
        if not self.rows:
            self._check_head(table.iloc[:_HEAD_ROWS])
        if len(table):
            self.last, self.rows = table.iloc[-1:], self.rows + len(table)

    def check(self) -> None:
        if self.last is None or self.rows < 10 or not len(self._bare(self.last)):
            return
        row = self.last.iloc[0]
        for name, total in self.totals.items():
            if abs(row[name]) > 2 and np.isclose(total, 2 * row[name], rtol=1e-6):
                raise self._error(self.rows - 1, name, row[name])

    def _check_head(self, head: pd.DataFrame) -> None:
        """The first subtotal is the sum of all above it. Small or round sums may be chance."""
        bare = self._bare(head)
        for name in self.totals if len(bare) else ():
            numbers = np.nan_to_num(head[name].to_numpy(np.float64))
            own, above = numbers[bare], np.cumsum(numbers)[bare] - numbers[bare]
            for row in bare[(own >= 100) & np.isclose(own, above, rtol=1e-9, atol=0)]:
                if len(np.unique(numbers[:row])) >= 5 and not self._has_words(row):
                    raise self._error(row, name, numbers[row])

    def _bare(self, table: pd.DataFrame) -> np.ndarray:
        """The rows with a gap, and with nothing but numbers."""
        absent = table.isna()
        wordless = absent.drop(columns=list(self.totals)).all(axis=1)
        return np.flatnonzero(wordless & absent.any(axis=1))

    def _has_words(self, row: int) -> bool:
        """Also in the columns that the study does not read. One word may name the group."""
        _, cells = next(islice(self.file.layout.records(), row, None))
        return sum(map(is_word, cells)) > 1

    def _error(self, row: int, name: str, value: float) -> FairMLError:
        return FairMLError(
            f"{self.file.place(row)}, column {quoted(name)}: {spell(value)} is the sum of the "
            f"rows above, so this is a totals row. {_ADVICE}"
        )
