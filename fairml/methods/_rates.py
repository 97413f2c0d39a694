"""The rates behind each metric that a search can aim at, and their slopes in the counts."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from fairml.catalog import METRICS
from fairml.measure import of_counts
from fairml.methods._inputs import Array
from fairml.spec.clauses import Metric

Comparison = Literal["level", "difference", "ratio"]

# Rates with one value for each class.
CLASS_SHARE, CLASS_RECALL = "class share", "class recall"
MEAN, ODDS, AVERAGE_ODDS = "mean_prediction", "odds", "average odds"
# The gaps whose names are not a rate's name with a suffix.
_GAPS: dict[str, tuple[Comparison, tuple[str, ...]]] = {
    "statistical_parity_difference": ("difference", ("selection_rate",)),
    "disparate_impact": ("ratio", ("selection_rate",)),
    "demographic_parity_difference": ("difference", ("selection_rate",)),
    "demographic_parity_ratio": ("ratio", ("selection_rate",)),
    "equal_opportunity_difference": ("difference", ("recall",)),
    "equal_opportunity_gap": ("difference", ("recall",)),
    "true_positive_rate_ratio": ("ratio", ("recall",)),
    "average_odds_difference": ("difference", (AVERAGE_ODDS,)),
    "equalized_odds_difference": ("difference", ("recall", "false_positive_rate")),
    "equalized_odds_ratio": ("ratio", ("recall", "false_positive_rate")),
    "odds_ratio": ("ratio", (ODDS,)),
    "class_share_gap": ("difference", (CLASS_SHARE,)),
    "rms_tpr_gap": ("difference", (CLASS_RECALL,)),
    "mean_ratio": ("ratio", (MEAN,)),
}
_STEP = 1e-7


def rates_behind(metric: str) -> tuple[Comparison, tuple[str, ...]] | None:
    """How the metric compares which rates, or None if decisions' counts do not give it."""
    if metric in _GAPS:
        return _GAPS[metric]
    rate, _, suffix = metric.rpartition("_")
    if METRICS[metric].per_grouping and suffix in ("difference", "ratio") and _is_rate(rate):
        return "ratio" if suffix == "ratio" else "difference", (rate,)
    return ("level", (metric,)) if _is_rate(metric) else None


def reads_labels(rate: str) -> bool:
    return rate not in (CLASS_SHARE, MEAN, ODDS, "selection_rate")


def _is_rate(name: str) -> bool:
    entry = METRICS.get(name)
    return name == MEAN or bool(entry and not (entry.per_grouping or entry.needs_rows))


def rate_of(name: str, cells: Array, unit: float = 1.0) -> Array:
    """The rate of counts that end in a label and a decision axis, with one last axis instead."""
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
