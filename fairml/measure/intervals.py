"""From resampled values to 95% intervals. docs/intervals.md gives the method and its coverage."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from fairml.rows import Array

TAIL = 0.025
Z = NormalDist().inv_cdf(1 - TAIL)


class Band(NamedTuple):
    low: Array
    middle: Array
    high: Array

    def logarithm(self) -> "Band":
        return Band(*np.log(np.maximum(self, np.finfo(float).tiny)))

    def exponential(self) -> "Band":
        return Band(*np.exp(np.minimum(self, np.log(np.finfo(float).max) / 2)))

    def log_odds(self) -> "Band":
        shares = np.clip(self, 1e-15, 1 - 1e-15)
        return Band(*np.log(shares / (1 - shares)))

    def shares(self) -> "Band":
        """The inverse of `log_odds`."""
        odds = np.array(self.exponential())
        return Band(*(odds / (1 + odds)))

    def stretched(self, factor: Array | float) -> "Band":
        low, middle, high = self
        return Band(middle - factor * (middle - low), middle, middle + factor * (high - middle))


def percentiles(resampled: Array) -> Band:
    """The central 95% along the first axis; NaN where any resample is undefined."""
    ordered = np.sort(resampled, axis=0)
    outside = int(TAIL * len(ordered))
    ends = ordered[[outside - 1, len(ordered) // 2, -outside]]
    return Band(*np.where(np.isnan(ordered[-1]), np.nan, ends))


def small_sample_factor(units: Array) -> Array:
    """How much wider Student's interval is than the bootstrap's, for a mean of so many units."""
    from scipy import special

    freedom = np.where(units > 1.5, np.maximum(units - 1, 1), np.nan)
    return np.sqrt((freedom + 2) / freedom) * special.stdtrit(freedom, 1 - TAIL) / Z


def simultaneous_factor(comparisons: int) -> float:
    """How much wider each of so many intervals must be for all to hold at once (Bonferroni)."""
    return NormalDist().inv_cdf(1 - TAIL / max(comparisons, 1)) / Z


def leads(groups: Band, rates: int = 1) -> tuple[Array, Array]:
    """Bounds on how far the highest group leads each group, along the last axis.

    The true leader is one fixed group, so the upper bound needs only that pair's interval. Any
    pair can look far apart by chance, so the lower bound must hold for all pairs at once, in each
    of so many `rates`. A pair's interval combines the two groups' own (Newcombe's method). Groups
    without a band lead nobody.
    """
    below, above = groups.middle - groups.low, groups.high - groups.middle
    lead = groups.middle[..., None, :] - groups.middle[..., :, None]
    others = ~np.eye(lead.shape[-1], dtype=bool)
    down = np.hypot(below[..., None, :], above[..., :, None]) * others
    up = np.hypot(above[..., None, :], below[..., :, None]) * others
    count = lead.shape[-1]
    factor = simultaneous_factor(rates * count * (count - 1) // 2)
    return np.fmax.reduce(lead - factor * down, axis=-1), np.fmax.reduce(lead + up, axis=-1)
