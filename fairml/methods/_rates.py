"""The rates behind each metric that a search can aim at, and their slopes in the counts."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from sklearn import metrics

from fairml.catalog import METRICS
from fairml.catalog.auto import can_aim_at
from fairml.measure import of_counts
from fairml.measure.row_values import placements
from fairml.methods._inputs import Array
from fairml.results.ranges import is_ratio
from fairml.spec.clauses import Metric

Comparison = Literal["level", "difference", "ratio"]

# Rates with one value for each class.
CLASS_SHARE, CLASS_RECALL = "class share", "class recall"
MEAN, ODDS, AVERAGE_ODDS = "mean_prediction", "odds", "average_odds"
# The gaps that do not simply compare the catalog's `rate`.
_OTHER_RATES = {
    "equalized_odds_difference": ("recall", "false_positive_rate"),
    "equalized_odds_ratio": ("recall", "false_positive_rate"),
    "odds_ratio": (ODDS,),
    "class_share_gap": (CLASS_SHARE,),
    "rms_tpr_gap": (CLASS_RECALL,),
}


def _area_under_curve(label: Array, score: Array, sample_weight: Array) -> float:
    placed = placements(score, label, sample_weight, np.zeros(len(label), dtype=np.int64))
    return float(np.average(placed, weights=sample_weight * label))


# Counts do not give these, so a search cannot steer them. It measures them, and gives up margin
# or names a conflict where they fall short.
WATCHED = {
    "roc_auc": _area_under_curve,
    "r2": metrics.r2_score,
    "mean_squared_error": metrics.mean_squared_error,
    "mean_absolute_error": metrics.mean_absolute_error,
}
_STEP = 1e-7


def rates_behind(metric: Metric) -> tuple[Comparison, tuple[str, ...]] | None:
    """How the metric compares which rates, or None if a search cannot aim at it."""
    entry = METRICS[metric.name]
    if metric.arguments or not (can_aim_at(entry) or entry.name in WATCHED):
        return None
    if not entry.per_grouping:
        return "level", (entry.name,)
    rates = _OTHER_RATES.get(entry.name) or (str(entry.rate),)
    return "ratio" if is_ratio(entry) else "difference", rates


def reads_labels(rate: str) -> bool:
    return rate not in (CLASS_SHARE, MEAN, ODDS, "selection_rate")


def rate_of(name: str, cells: Array, unit: float = 1.0) -> Array:
    """The rate of counts that end in a label and a decision axis, with one last axis instead."""
    if name in WATCHED:
        return np.zeros((*cells.shape[:-2], 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        if name in (CLASS_SHARE, MEAN, "selection_rate"):
            shares = cells.sum(axis=-2) / cells.sum(axis=(-2, -1))[..., None]
            return shares if name == CLASS_SHARE else unit * shares[..., 1:]
        if name == ODDS:
            selected = rate_of("selection_rate", cells)
            return selected / (1 - selected)
        # The other rates leave out the rows without a label.
        cells = cells[..., : cells.shape[-1], :]
        if name == CLASS_RECALL:
            return np.diagonal(cells, axis1=-2, axis2=-1) / cells.sum(axis=-1)
        if name == AVERAGE_ODDS:
            return (rate_of("recall", cells) + rate_of("false_positive_rate", cells)) / 2
    return of_counts(Metric(name), cells[..., None, :, :], None)[..., None]


class Rates:
    """Some rates of every set of people, as one vector. `unit` is that of a regression."""

    def __init__(self, names: Sequence[str], sets: Array, classes: int, unit: float = 1.0) -> None:
        self._sets, self._unit = sets, unit
        self._places: dict[str, Array] = {}
        self.size = 0
        for name in dict.fromkeys(names):
            width = classes if name in (CLASS_SHARE, CLASS_RECALL) else 1
            self._places[name] = self.size + np.arange(len(sets) * width).reshape(-1, width)
            self.size += len(sets) * width

    @property
    def watched(self) -> list[str]:
        return [name for name in self._places if name in WATCHED]

    def places(self, name: str, sets: Sequence[int]) -> Array:
        return self._places[name][list(sets)].ravel()

    def values(self, counts: Array) -> Array:
        cells = np.tensordot(self._sets, counts, 1)
        return np.concatenate([rate_of(name, cells, self._unit).ravel() for name in self._places])

    def slopes(self, counts: Array) -> Array:
        """Each rate's derivatives by the flattened counts; zero where it is undefined."""
        cells = np.tensordot(self._sets, counts, 1)
        steps = _STEP * np.abs(cells).sum(axis=(1, 2))[:, None, None]
        nudges = np.eye(counts[0].size).reshape(-1, 1, *counts[0].shape) * steps
        found = []
        for name in self._places:
            change = rate_of(name, cells + nudges, self._unit) - rate_of(name, cells, self._unit)
            own = np.nan_to_num(change / steps[:, 0], posinf=0, neginf=0)
            found.append(np.einsum("csm,sb->smbc", own, self._sets).reshape(-1, counts.size))
        return np.concatenate(found)
