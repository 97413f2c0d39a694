"""Choosing among variants, or among thresholds, by their validation values."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np

from fairml.catalog import METRICS
from fairml.measure.intervals import Z
from fairml.results.ranges import distance_from_ideal
from fairml.rows import Array
from fairml.spec.clauses import Requirement

# A variant is safe when its requirements hold on another sample at least this often.
SAFE_CHANCE = 0.85
# The flag of a search that left all the margin there was room for, but not enough.
THIN_MARGIN = "thin_margin"

Variant = TypeVar("Variant", bound=Mapping[str, Any])


def is_safe(judged: Sequence[Mapping[str, Any]], requirements: Sequence[Requirement]) -> bool:
    """Whether these requirement records lie far enough inside their ranges to hold again.

    Both this sample and the next one err, so the difference has twice the variance.
    """
    # An interval overstates the error of a paired difference, so baseline bounds have no say.
    by_text = {str(each): each for each in requirements if not each.is_relative}
    chance = 1.0
    for record in judged:
        requirement = by_text.get(record["requirement"])
        if requirement is None or None in (record["value"], record["low"], record["high"]):
            continue
        for bound, end in (requirement.low, "low"), (requirement.high, "high"):
            reach = abs(record[end] - record["value"])
            if bound is not None and reach > 0:
                room = abs(bound - record["value"]) - reach * requirement.with_confidence
                chance *= NormalDist().cdf(room / (reach / Z) / np.sqrt(2))
    return all(record["met"] for record in judged) and bool(chance >= SAFE_CHANCE)


def rate_leeway(rate: float, rows: int) -> float:
    """How far from `threshold rate` a variant may be on this many validation rows."""
    return max(1 / rows, min(0.02, rate / 10, (1 - rate) / 10))


def merits(direction: str, metric: str, values: Array) -> Array:
    """Higher is better. The "smallest" signed difference or "largest" ratio is the most even."""
    entry = METRICS[metric]
    if entry.family in ("two-sided", "conditional") and (direction == "min") == (entry.ideal == 0):
        return -_gaps(metric, values)
    return values if direction == "max" else -values


def choose(
    select: Mapping[str, Any], variants: Sequence[Variant], rivals: Sequence[Variant] = ()
) -> Variant | None:
    """The first best of the safest variants that qualify. `select` is the clause's record.

    `rivals` cannot be chosen, but count towards the optimum that `closest` measures from.
    """
    candidates = [variant for variant in variants if variant["qualifies"]]
    if not candidates:
        return None
    field = [*candidates, *(rival for rival in rivals if rival["qualifies"])]
    values = np.array([variant["objective"] for variant in field], dtype=float)
    metric = select["metric_name"]
    if select["direction"] == "closest":
        merit = -_distances_to_optimum(metric, select["gap_name"], values)
    else:
        merit = merits(select["direction"], metric, values[:, 0])
    best = max(range(len(candidates)), key=lambda i: (_safety(candidates[i]), merit[i]))
    return candidates[best]


def _safety(variant: Mapping[str, Any]) -> tuple[bool, bool]:
    safe = variant.get("safe") is not False
    return safe, safe or any(flag["code"] == THIN_MARGIN for flag in variant["flags"])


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
    return np.asarray(distance_from_ideal(METRICS[metric], values))
