"""Turning the `threshold` clause into a cut-off on a variant's scores."""

from dataclasses import dataclass, replace

import numpy as np

from fairml.engine.rounds import Part
from fairml.errors import FairMLError
from fairml.measure import at_thresholds
from fairml.measure.selection import merits
from fairml.results import SweptThreshold
from fairml.rows import Array
from fairml.spec.clauses import Sweep, Threshold
from fairml.spec.study import Experiment

DEFAULT_SEARCH = Sweep.evenly(0.01, 0.99, count=99)


@dataclass(frozen=True)
class Setting:
    """One setting of the `threshold` clause. It has a name only in a sweep."""

    threshold: Threshold | None = None
    text: str | None = None
    swept: SweptThreshold | None = None

    @property
    def rate(self) -> float | None:
        rate = self.threshold and self.threshold.rate
        return rate if isinstance(rate, int | float) else None


def settings(threshold: Threshold | None) -> list[Setting]:
    match threshold:
        case Threshold(value=Sweep(values)):
            return [
                Setting(replace(threshold, value=v), f"{v:.12g}", {"kind": "value", "value": v})
                for v in dict.fromkeys(values)
            ]
        case Threshold(rate=Sweep(values)):
            return [
                Setting(
                    replace(threshold, rate=v), f"rate {_percent(v)}", {"kind": "rate", "value": v}
                )
                for v in dict.fromkeys(values)
            ]
    return [Setting(threshold)]


def _percent(rate: float) -> str:
    return f"{rate * 100:.12g}%"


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
