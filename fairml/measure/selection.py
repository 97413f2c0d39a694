"""Choosing among variants, or among thresholds, by their validation values."""

from collections.abc import Sequence

import numpy as np

from fairml.catalog import METRICS
from fairml.results import Record
from fairml.rows import Array


def merits(direction: str, metric: str, values: Array) -> Array:
    """Higher is better. The "smallest" signed difference or "largest" ratio is the most even."""
    entry = METRICS[metric]
    if entry.family in ("two-sided", "conditional") and (direction == "min") == (entry.ideal == 0):
        return -_gaps(metric, values)
    return values if direction == "max" else -values


def choose(
    select: Record, variants: Sequence[Record], rivals: Sequence[Record] = ()
) -> Record | None:
    """The first best of the variants that qualify. `select` is a study's record of the clause.

    `rivals` cannot be chosen, but count towards the optimum that `closest` measures from.
    """
    candidates = [variant for variant in variants if variant["qualifies"]]
    if not candidates:
        return None
    field = [*candidates, *(rival for rival in rivals if rival["qualifies"])]
    values = np.array([variant["objective"] for variant in field], dtype=float)
    metric = _name(select["metric"])
    if select["direction"] == "closest":
        merit = -_distances_to_optimum(metric, _name(select["gap"]), values)
    else:
        merit = merits(select["direction"], metric, values[:, 0])
    return candidates[int(np.argmax(merit[: len(candidates)]))]


def _distances_to_optimum(metric: str, gap: str, values: Array) -> Array:
    """Han and others (2022): the shortfalls from the best performance and the best fairness."""
    performance = values[:, 0]
    if METRICS[metric].ideal == 0:
        lost = _relative(performance - performance.min(), performance)
    else:
        lost = _relative(performance.max() - performance, performance.max())
    gaps = _gaps(gap, values[:, 1])
    if "regression" in METRICS[gap].tasks:
        # These gaps are in the label's units, so only their proportions mean anything.
        return np.hypot(lost, _relative(gaps - gaps.min(), gaps.max()))
    fairness = 1 - gaps
    return np.hypot(lost, _relative(fairness.max() - fairness, fairness.max()))


def _relative(shortfall: Array, scale: Array) -> Array:
    return shortfall / np.where(scale == 0, 1, np.abs(scale))


def _gaps(metric: str, values: Array) -> Array:
    if METRICS[metric].ideal == 1:
        # A ratio and its inverse are the same gap.
        return 1 - np.minimum(values, 1 / np.maximum(values, 1))
    return np.abs(values)


def _name(metric: str) -> str:
    return metric.partition("(")[0]
