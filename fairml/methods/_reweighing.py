"""Reweighing (Kamiran and Calders 2012), for any number of groups and classes."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from fairml.methods._binning import label_classes
from fairml.methods._inputs import MISSING, Array, codes_of, crosstab, same_rows, share, weights_of


class Reweighing(BaseEstimator):
    """Weights under which label and group are independent: P(g) P(y) / P(g, y).

    With `balanced`, the weight is n(y) / (G n(y, g)), which also makes the G groups equally
    heavy. With `bins`, y is a number and its quantile bin is the class. Rows without a group
    keep their weight.

    After `fit`, `sample_weight_` holds the new weights, and `incomplete_groups_` the groups that
    lack a class, which no weights can even out.
    """

    def __init__(self, *, balanced: bool = False, bins: int | None = None) -> None:
        self.balanced = balanced
        self.bins = bins

    @same_rows
    def fit(self, X: Any, y: Any, *, sensitive_features: Any, sample_weight: Any = None) -> Self:
        """Find the weights. X is not read; it is there for scikit-learn's convention."""
        weight = weights_of(sample_weight, len(y))
        label, classes = label_classes(y, weight, self.bins)
        group, groups = codes_of(sensitive_features, "sensitive_features", len(y))

        observed = crosstab(group, label, weight, (len(groups), classes))
        per_group, per_class = observed.sum(axis=1), observed.sum(axis=0)
        if self.balanced:
            per_group = (per_group > 0).astype(np.float64)
        expected = np.outer(share(per_group, per_group.sum()), per_class)

        known = group != MISSING
        self.sample_weight_: Array = weight.copy()
        self.sample_weight_[known] *= share(expected, observed)[group[known], label[known]]
        self.incomplete_groups_ = groups[((observed == 0) & (expected > 0)).any(axis=1)].tolist()
        return self
