"""How nearly one column determines another.

The measure is Goodman and Kruskal's lambda: the share of the mistakes of always guessing the
commonest value that knowing the other column avoids. Each row is guessed from the other rows, so
a column with many different values gets no credit for remembering them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from fairml.data.values import count_codes, distinct, is_date, is_number, numbers_of
from fairml.reading.layout import FEW_VALUES
from fairml.rows import Array

NEARLY = 0.85
# With fewer mistakes to avoid, a perfect match may be chance.
_FEWEST_MISTAKES = 5
_SMALLEST_SHARE = 0.05
_MOST_CELLS = 2_000_000
_SAMPLE_ROWS = (10_000, 200_000)
_RAREST_IN_SAMPLE = 200


@dataclass(frozen=True, eq=False)
class Levels:
    """A code for each different value of a column, from 1 and in order for numbers; 0 is blank."""

    codes: Array
    size: int
    ordered: bool

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        if is_number(column) or is_date(column):
            numbers = numbers_of(column)
            values, codes = np.unique(numbers, return_inverse=True)
            return cls(np.where(np.isnan(numbers), 0, codes + 1), len(values) + 1, True)
        codes, texts = distinct(column)
        return cls(codes.astype(np.intp) + 1, len(texts) + 1, False)

    def coarse(self, most: int) -> "Levels":
        """Numbers in at most so many bands of about equal size."""
        if not self.ordered or self.size <= most + 1:
            return self
        below = np.bincount(self.codes, minlength=self.size)[1:].cumsum()
        bands = np.append(0, 1 + (below - 1) * most // below[-1])
        return Levels(bands[self.codes], most + 1, True)

    @cached_property
    def common(self) -> "Levels":
        """Numbers with all but the commonest as one value. A person's own income is no category,
        however many rows they have."""
        if not self.ordered or self.size <= FEW_VALUES + 1:
            return self
        counts = np.bincount(self.codes, minlength=self.size)[1:]
        codes = np.append(0, np.full(self.size - 1, FEW_VALUES + 1))
        codes[1 + np.argpartition(counts, -FEW_VALUES)[-FEW_VALUES:]] = np.arange(FEW_VALUES) + 1
        return Levels(codes[self.codes], FEW_VALUES + 2, False)

    def crossed(self, other: "Levels") -> "Levels":
        pairs = self.codes * other.size + other.codes
        known = (self.codes > 0) & (other.codes > 0)
        codes, values = pd.factorize(pairs)
        return Levels(np.where(known, codes + 1, 0), len(values) + 1, False)


def sample_for(targets: list[Array], rows: Array) -> Array:
    """Some of `rows`, with enough of both values of each true-or-false target."""
    shares = [min(target.mean(), 1 - target.mean()) for target in targets if len(target)]
    rarest = min(filter(None, shares), default=1)
    size = int(np.clip(_RAREST_IN_SAMPLE / rarest, *_SAMPLE_ROWS))
    return rows if len(rows) <= size else np.random.default_rng(0).choice(rows, size, replace=False)


def one_for_each(units: Array | None, rows: Array) -> Array:
    """The first of `rows` in each unit. Its other rows would vouch for it."""
    return rows if units is None else rows[np.sort(np.unique(units[rows], return_index=True)[1])]


def main_values(codes: Array) -> list[int]:
    """The codes to guess against all others: one of two, or each that is not rare."""
    counts = count_codes(codes, int(codes.max(initial=0)) + 1)
    present = np.flatnonzero(counts)
    common = counts[present] >= _SMALLEST_SHARE * counts.sum()
    return [int(code) for code in (present[:1] if len(present) <= 2 else present[common])]


def tells(levels: Levels, target: Array, rows: Array | slice = slice(None)) -> float:
    """Lambda for a true-or-false target on these rows, by value or by a cut between numbers."""
    answers = target[rows].astype(np.intp)
    table, common = (
        _table(one.codes[rows], one.size, answers, 2) for one in (levels, levels.common)
    )
    mistakes = _mistakes(common)
    if levels.ordered and len(table) > 1:
        below = table[1:].cumsum(axis=0)
        above = below[-1] - below
        by_cut = np.minimum(below[:, 0] + above[:, 1], below[:, 1] + above[:, 0]).min()
        mistakes = min(mistakes, by_cut + table[0].min())
    return _lambda(table, mistakes)


def follows(levels: Levels, source: Levels) -> float:
    """Lambda for a column, given the source. Blanks count as a value, or else are left out."""
    if levels.size * source.size > _MOST_CELLS or levels.size > 2 * source.size + 2:
        return 0.0
    table = _table(source.codes, source.size, levels.codes, levels.size)[1:]
    return max(_lambda(part, _mistakes(part)) for part in (table, table[:, 1:]))


def rank_correlation(first: Levels, second: Levels) -> float:
    """The size of Spearman's coefficient, on the rows that have both numbers."""
    known = (first.codes > 0) & (second.codes > 0)
    if not (first.ordered and second.ordered) or known.sum() < 4 * _FEWEST_MISTAKES:
        return 0.0
    ranks = []
    for levels in (first, second):
        counts = np.bincount(levels.codes[known], minlength=levels.size)
        if counts.sum() - counts.max() < _FEWEST_MISTAKES:
            return 0.0
        ranks.append((counts.cumsum() - counts / 2)[levels.codes[known]])
    return abs(float(np.corrcoef(ranks)[0, 1]))


def correlation_ratio(levels: Levels, numbers: Array) -> float:
    """The correlation of the numbers with their mean by level, adjusted for the count of levels."""
    levels = levels.common
    counts = np.bincount(levels.codes, minlength=levels.size)
    spare = len(numbers) - np.count_nonzero(counts)
    if spare < 4 * _FEWEST_MISTAKES or not np.ptp(numbers):
        return 0.0
    means = np.bincount(levels.codes, numbers, levels.size) / np.maximum(counts, 1)
    unexplained = ((numbers - means[levels.codes]) ** 2).sum() / spare / numbers.var(ddof=1)
    return float(np.sqrt(max(1 - unexplained, 0)))


def _table(rows: Array, height: int, columns: Array, width: int) -> Array:
    return np.bincount(rows * width + columns, minlength=height * width).reshape(height, width)


def _mistakes(table: Array) -> float:
    """Of guessing each row's column from the others in its line. Lone rows form one line."""
    if table.shape[1] < 2:
        return 0.0
    sizes = table.sum(axis=1)
    table = np.vstack([table[sizes > 1], table[sizes == 1].sum(axis=0)])
    second, first = np.partition(table, -2, axis=1)[:, -2:].T
    right = first * (np.sign(first - 1 - second) + 1) / 2
    return float(table.sum() - right.sum())


def _lambda(table: Array, mistakes: float) -> float:
    blind = table.sum() - table.sum(axis=0).max(initial=0)
    return float(1 - mistakes / blind) if blind >= _FEWEST_MISTAKES else 0.0
