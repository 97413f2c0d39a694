"""Refuses a row that holds the sum or the mean of the others, with no word to say so."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairml.data.values import is_number, spell
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.numbers import is_word
from fairml.reading.table import Table
from fairml.reading.totals import ADVICE

# A first subtotal without a word is looked for in so many rows.
_HEAD_ROWS = 20_000
# A number that is the mean to so many significant digits is not so by chance.
_MEAN_TOLERANCE = 1e-6


@dataclass
class UnmarkedTotals:
    """Such a row has gaps in it, and nothing but numbers."""

    table: Table
    totals: dict[str, float] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    last: pd.DataFrame | None = None
    rows: int = 0
    _varied: set[str] = field(default_factory=set)

    def add(self, frame: pd.DataFrame) -> None:
        if not self.table.is_written:
            return
        for name, column in frame.items():
            if is_number(column):
                numbers = column.to_numpy()
                if np.isnan(total := numbers.sum()):
                    numbers = numbers[~np.isnan(numbers)]
                    total = numbers.sum()
                self.counts[name] = self.counts.get(name, 0) + len(numbers)
                if len(numbers) and (numbers[:100] != numbers[0]).any():
                    self._varied.add(name)
                self.totals[name] = self.totals.get(name, 0.0) + total
        if not self.rows:
            self._check_head(frame.iloc[:_HEAD_ROWS])
        if len(frame):
            self.last, self.rows = frame.iloc[-1:], self.rows + len(frame)

    def check(self) -> None:
        if self.last is None or self.rows < 10 or not len(self._bare(self.last)):
            return
        row = self.last.iloc[0]
        for name, total in self.totals.items():
            if abs(row[name]) > 2 and np.isclose(total, 2 * row[name], rtol=1e-6):
                raise self._error(self.rows - 1, name, row[name])
            mean = total / max(self.counts[name], 1)
            # A mean that is rounded to a few digits may be anybody's number, as may a constant.
            exact = abs(mean - row[name]) < _MEAN_TOLERANCE * abs(mean)
            precise = float(f"{row[name]:.5g}") != row[name] and name in self._varied
            if exact and precise and not self._has_words(self.rows - 1):
                raise self._error(self.rows - 1, name, row[name], "mean")

    def _check_head(self, head: pd.DataFrame) -> None:
        """The first subtotal is the sum of all above it. Small or round sums may be chance."""
        bare = self._bare(head)
        for name in self.totals if len(bare) else ():
            numbers = np.nan_to_num(head[name].to_numpy(np.float64))
            own, above = numbers[bare], np.cumsum(numbers)[bare] - numbers[bare]
            for row in bare[(own >= 100) & np.isclose(own, above, rtol=1e-9, atol=0)]:
                if len(np.unique(numbers[:row])) >= 5 and not self._has_words(row):
                    raise self._error(row, name, numbers[row])

    def _bare(self, frame: pd.DataFrame) -> np.ndarray:
        """The rows with a gap, and with nothing but numbers."""
        absent = frame.isna()
        wordless = absent.drop(columns=list(self.totals)).all(axis=1)
        return np.flatnonzero(wordless & absent.any(axis=1))

    def _has_words(self, row: int) -> bool:
        """Also in the columns that the study does not read. One word may name the group."""
        return sum(map(is_word, self.table.written_row(row))) > 1

    def _error(self, row: int, name: str, value: float, what: str = "sum") -> FairMLError:
        return FairMLError(
            f"{self.table.place(row)}, column {quoted(name)}: {spell(value)} is the {what} of the "
            f"rows above, so this is a totals row. {ADVICE}"
        )
