"""Cut-offs on a score. A row is favourable when its score is greater."""

import numpy as np

from fairml.methods._inputs import Array


def cutoffs_and_sums(score: Array, values: Array) -> tuple[Array, Array]:
    """Every cut-off that makes a difference, rising, and the sum of `values` above each."""
    levels, level = np.unique(score, return_inverse=True)
    lowest = np.nextafter(levels[:1], -np.inf)
    cutoffs = np.concatenate([lowest, (levels[:-1] + levels[1:]) / 2, levels[-1:]])
    below = np.concatenate([[0], np.bincount(level, values).cumsum()])
    return cutoffs, below[-1] - below


def cutoff_for_rate(score: Array, weight: Array, rate: float) -> float:
    cutoffs, above = cutoffs_and_sums(score, weight / weight.sum())
    return float(cutoffs[np.abs(above - rate).argmin()])


def spread_out(cutoffs: Array, most: int) -> Array:
    return cutoffs[np.unique(np.linspace(0, len(cutoffs) - 1, most).round().astype(np.int64))]
