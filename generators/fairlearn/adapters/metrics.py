"""A tally as the keyword arguments that Fairlearn's and scikit-learn's metrics take."""

from collections.abc import Callable

import numpy as np

from fairml.runtime.measure import WeightedRows
from fairml.runtime.rows import PRIVILEGED, UNKNOWN, UNPRIVILEGED, Array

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


def by_group(tally: WeightedRows) -> Arguments:
    """The rows of the groups that are compared, with the group as the sensitive feature."""
    known = tally.group != UNKNOWN
    return {**_rows(tally, known), "sensitive_features": tally.group[known]}


def _rows(tally: WeightedRows, which: Array | slice) -> Arguments:
    return {
        "y_true": tally.label[which],
        "y_pred": tally.decision[which],
        "sample_weight": tally.weight[which],
    }
