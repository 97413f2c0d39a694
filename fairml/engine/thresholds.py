"""Turning the `threshold` clause into a cut-off on a variant's scores."""

from dataclasses import replace

import numpy as np

from fairml.engine.rounds import Part
from fairml.errors import FairMLError
from fairml.measure import at_thresholds
from fairml.measure.selection import merits
from fairml.rows import Array
from fairml.spec.clauses import Sweep, Threshold
from fairml.spec.study import Experiment

DEFAULT = Threshold(value=0.5)
DEFAULT_SEARCH = Sweep.evenly(0.01, 0.99, count=99)


def settings(threshold: Threshold | None) -> dict[str | None, Threshold]:
    """Each setting of the clause, by its text if it is swept."""
    match threshold:
        case Threshold(value=Sweep(values)):
            return {f"{value:.12g}": replace(threshold, value=value) for value in values}
        case Threshold(rate=Sweep(values)):
            return {f"rate {rate * 100:.12g}%": replace(threshold, rate=rate) for rate in values}
    return {None: threshold or DEFAULT}


def fit_cutoff(setting: Threshold, score: Array, validation: Part, study: Experiment) -> float:
    """The cut-off for a rate or a search, from the scores on validation."""
    if setting.best is None:
        assert isinstance(setting.rate, int | float)
        return _cutoff_for_rate(setting.rate, score, validation.rows.weight)
    cutoffs = np.asarray((setting.over or DEFAULT_SEARCH).values, dtype=float)
    metric = setting.best.metric
    values = at_thresholds(metric, validation.data, validation.positions, score, cutoffs, study)
    if np.isnan(values).all():
        raise FairMLError(f"No threshold can be chosen: {metric} is undefined at every one.")
    return float(cutoffs[np.nanargmax(merits(setting.best.direction, metric.name, values))])


def _cutoff_for_rate(rate: float, score: Array, weight: Array | None) -> float:
    """The cut-off that comes nearest to the rate. Equal scores stay on one side."""
    levels, level_of_row = np.unique(score, return_inverse=True)
    mass = np.bincount(level_of_row, weights=weight)
    cutoffs = np.concatenate([[np.nextafter(levels[0], -np.inf)], levels])
    above = 1 - np.concatenate([[0], np.cumsum(mass)]) / mass.sum()
    return float(cutoffs[np.argmin(np.abs(above - rate))])
