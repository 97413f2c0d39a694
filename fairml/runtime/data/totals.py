"""Refuses rows that sum up the others, which would count as one more person."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairml.errors import FairMLError
from fairml.runtime.data.files import DataFile
from fairml.runtime.data.values import is_number, spell
from fairml.sources.names import fold, quoted, tidy
from fairml.sources.numbers import is_word

_TOTALS = frozenset(
    {"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "gesamtergebnis"}
    | {"total général", "total general", "totale", "totaal", "合计", "合計"}
)
# These are also common ratings, so they mark a total only in a row with no other word.
_AVERAGES = frozenset({"average", "mean", "overall", "all"})
_ADVICE = "It would count as one more person, so delete it from the file."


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
            place = file.line(line or 0) if row is None else file.place(row)
            raise FairMLError(
                f"{place}: the row marked {quoted(tidy(cells[position]))} is a totals row. "
                + _ADVICE
            )


@dataclass
class Sums:
    """Finds a last row with gaps in it and with the sum of a column, but no word to say so."""

    totals: dict[str, float] = field(default_factory=dict)
    last: pd.DataFrame | None = None
    rows: int = 0

    def add(self, table: pd.DataFrame) -> None:
        for name, column in table.items():
            if is_number(column):
                numbers = column.to_numpy()
                total = numbers.sum()
                total = np.nansum(numbers) if np.isnan(total) else total
                self.totals[name] = self.totals.get(name, 0.0) + total
        if len(table):
            self.last, self.rows = table.iloc[-1:], self.rows + len(table)

    def check(self, file: DataFile) -> None:
        if self.last is None or self.rows < 10 or file.layout.format == "parquet":
            return
        row = self.last.iloc[0]
        words = row.drop(list(self.totals))
        if not row.isna().any() or words.notna().any():
            return
        for name, total in self.totals.items():
            if abs(row[name]) > 2 and np.isclose(total, 2 * row[name], rtol=1e-6):
                raise FairMLError(
                    f"{file.place(self.rows - 1)}, column {quoted(name)}: {spell(row[name])} is "
                    f"the sum of the column, so this is a totals row. {_ADVICE}"
                )
