"""Tests of a gap in selection rates, and what would close a gap or settle a verdict."""

import math
from collections.abc import Sequence

import numpy as np

from fairml.measure.rates import ALL, SELECTED, divide
from fairml.measure.tally import WEIGHT, Tally
from fairml.results.ranges import ROUNDING, Range
from fairml.rows import Array

# Fisher's test slows down as counts grow; from here on the chi-squared test agrees with it.
EXACT_BELOW = 1000
_MOST_TERMS = 1_000_000


def selection_p_value(tally: Tally, first: Array, second: Array) -> float | None:
    """Two-sided, for equal selection rates in two sets of groups."""
    if tally.products is not None:
        return None
    table = np.rint([_effective_counts(tally, groups) for groups in (first, second)])
    if np.isnan(table).any():
        return None
    margins = np.concatenate([table.sum(axis=0), table.sum(axis=1)])
    if table.min() < EXACT_BELOW and margins.min() < _MOST_TERMS:
        return _fisher(table)
    chi_squared = table.sum() * np.linalg.det(table) ** 2 / margins.prod()
    return math.erfc(math.sqrt(chi_squared / 2))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's correction for making all of these tests."""
    tested = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, place) in enumerate(tested):
        adjusted[place] = highest = max(highest, min(p * (len(tested) - rank), 1.0))
    return adjusted


def people(share: float, rows: float) -> int:
    """The fewest whole people who make up this share of the rows."""
    return max(math.ceil(share * rows - 1e-9), 0)


def rows_needed(
    allowed: Range, value: float | None, low: float | None, high: float | None, rows: int | None
) -> int | None:
    """The rows at which the interval would clear the bounds, if the value stayed as it is."""
    if value is None or low is None or high is None or not rows:
        return None
    crossed = [end for end in (allowed.low, allowed.high) if low + ROUNDING < end < high - ROUNDING]
    if not crossed or min(abs(value - end) for end in crossed) <= ROUNDING:
        return None
    shrinking = [((high if end > value else low) - value) / (end - value) for end in crossed]
    # A value outside need only clear the nearer bound, which is the harder of the two.
    needed = rows * max(shrinking) ** 2
    step = 10 ** max(int(math.log10(needed)) - 1, 0)
    return int(math.ceil(needed / step) * step)


def _effective_counts(tally: Tally, groups: Array) -> Array:
    """The favoured and the rest of as many independent, equal rows as tell the rate as well."""
    places = np.flatnonzero(groups)
    weight, squared = (cells[0, places].sum(0) for cells in (tally.weight, tally.squared_weight))
    total = ALL.total(weight)
    rate, size = divide(SELECTED.total(weight), total), divide(total**2, ALL.total(squared))
    if tally.clustered:
        blocks = tally.blocks[WEIGHT][:, 0, places].sum(axis=1)
        spread = divide(((SELECTED.total(blocks) - rate * ALL.total(blocks)) ** 2).sum(), total**2)
        rows = tally.group_rows[places].sum()
        size = np.fmax(np.minimum(divide(rate * (1 - rate), spread), rows), size)
    return np.array([rate * size, (1 - rate) * size])


def _fisher(table: Array) -> float:
    """Fisher's exact test. Importing SciPy's takes longer than the rest of a small audit."""
    (first, second), favoured = table.sum(axis=1), table[:, 0].sum()
    counts = np.arange(max(0, favoured - second), min(first, favoured) + 1)
    k = counts[:-1]
    # Each hypergeometric probability follows from the one before.
    steps = np.log((first - k) * (favoured - k) / ((k + 1) * (second - favoured + k + 1)))
    logs = np.concatenate([[0], steps.cumsum()])
    chances = np.exp(logs - logs.max())
    as_rare = logs <= logs[int(table[0, 0] - counts[0])] + 1e-7
    return float(min(chances[as_rare].sum() / chances.sum(), 1))
