"""A tally as the keyword arguments that Fairlearn's and scikit-learn's metrics take."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fairml.measure import WeightedRows
from fairml.rows import PRIVILEGED, UNKNOWN, UNPRIVILEGED, Array

Arguments = dict[str, Array]


def all_rows(tally: WeightedRows) -> Arguments:
    return _rows(tally, slice(None))


class Sides:
    """Compares unprivileged with privileged rows. Fairlearn's own gaps have no direction."""

    def __init__(self, tally: WeightedRows) -> None:
        self.unprivileged = _rows(tally, tally.side == UNPRIVILEGED)
        self.privileged = _rows(tally, tally.side == PRIVILEGED)

    def difference(self, metric: Callable[..., float]) -> float:
        return metric(**self.unprivileged) - metric(**self.privileged)

    def ratio(self, metric: Callable[..., float]) -> float:
        return np.divide(metric(**self.unprivileged), metric(**self.privileged))


def by_group(tally: WeightedRows, *rates: Callable[..., float]) -> dict[str, Any]:
    """The arguments of a MetricFrame of these rates, by name, over the groups that are compared."""
    known = tally.group != UNKNOWN
    rows = _rows(tally, known)
    weights = {"sample_weight": rows.pop("sample_weight")}
    return {
        **rows,
        "metrics": {rate.__name__: rate for rate in rates},
        "sample_params": {rate.__name__: weights for rate in rates},
        "sensitive_features": tally.group[known],
    }


def _rows(tally: WeightedRows, which: Array | slice) -> Arguments:
    return {
        "y_true": tally.label[which],
        "y_pred": tally.decision[which],
        "sample_weight": tally.weight[which],
    }
