"""The ratio of two sides' medians, which no sum gives."""

import numpy as np

from fairml import catalog
from fairml.measure.estimates import Estimate, bounded
from fairml.measure.intervals import Z, small_sample_factor
from fairml.measure.outcomes import Outcomes
from fairml.rows import Array


def median_ratio(entry: catalog.Metric, unprivileged: Array, privileged: Array) -> Estimate:
    """From each side's `median_band`. The two intervals combine as in Newcombe's method."""
    if np.isnan([unprivileged[1], privileged[1]]).any():
        return Estimate(reason="One of the two sides has no rows.")
    if privileged[1] <= 0 or unprivileged[1] < 0:
        return Estimate(reason="A side's median is zero or negative, so a ratio would say nothing.")
    ratio = unprivileged[1] / privileged[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        (down, up), (other_down, other_up) = np.diff(np.log([unprivileged, privileged]))
        low, high = ratio * np.exp([-np.hypot(down, other_up), np.hypot(up, other_down)])
    return bounded(entry, ratio, low, high)


def median_band(outcomes: Outcomes, rows: Array) -> Array:
    """The low end, the median and the high end of these rows' outcomes, by Woodruff's method."""
    values = outcomes.outcome[rows]
    weight = np.ones(len(values)) if outcomes.weight is None else outcomes.weight[rows]
    if not weight.any():
        return np.full(3, np.nan)
    order = np.argsort(values)
    order = order[weight[order] > 0]
    values, share = values[order], weight[order] / weight.sum()
    reached = share.cumsum()

    def quantile(level: float) -> float:
        places = np.searchsorted(reached, [level - 1e-12, level + 1e-12])
        return float(values[places.clip(max=len(values) - 1)].mean())

    # The error of the share of rows below the median sets which quantiles bound it.
    median = quantile(0.5)
    below = share * np.where(values < median, 0.5, np.where(values > median, -0.5, 0))
    if outcomes.unit is None:
        margin = Z * np.linalg.norm(share) / 2
    else:
        unit = outcomes.unit[rows][order]
        units = 1 / (np.bincount(unit, share) ** 2).sum()
        error = max(np.linalg.norm(np.bincount(unit, below)), np.linalg.norm(share) / 2)
        margin = Z * error * small_sample_factor(np.array(units))
    if not margin < 0.5:
        return np.array([np.nan, median, np.nan])
    return np.array([quantile(0.5 - margin), median, quantile(0.5 + margin)])
