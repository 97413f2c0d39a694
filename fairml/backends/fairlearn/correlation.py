"""CorrelationRemover for any number of groups, unknown ones and sample weights.

The library wants the group as numeric columns of the matrix. One column of codes would leave the
groups' means unequal, so each group gets an indicator.
"""

from dataclasses import dataclass

import numpy as np
from fairlearn.preprocessing import CorrelationRemover

from fairml.backends.shared.groups import require_two_groups
from fairml.rows import Array, Rows


class Indicators:
    """Puts an indicator for each training group but the first in front of the features."""

    def __init__(self, train: Rows) -> None:
        weighty = train.group if train.weight is None else train.group[train.weight > 0]
        self.groups = require_two_groups(weighty, "CorrelationRemover")
        self.columns = list(range(len(self.groups) - 1))

    def training_matrix(self, train: Rows) -> Array:
        """A matrix whose unweighted fit is the weighted fit of the rows with a known group."""
        known = np.isin(train.group, self.groups)
        matrix = self.join(train.group, train.features).compress(known, axis=0)
        if train.weight is None:
            return matrix
        # Least squares reads only means and products. Deviations scaled by the root of the weight
        # have the weighted products, and their mirror image keeps the weighted mean.
        weight = train.weight[known]
        mean = np.average(matrix, axis=0, weights=weight)
        deviations = (matrix - mean) * np.sqrt(weight / weight.mean())[:, np.newaxis]
        return mean + np.vstack([deviations, -deviations])

    def join(self, group: Array, features: Array) -> Array:
        return np.hstack([group[:, np.newaxis] == self.groups[1:], features])


@dataclass(eq=False)
class Decorrelation:
    """Rows of an unknown or unseen group keep their features."""

    indicators: Indicators
    remover: CorrelationRemover

    def __call__(self, rows: Rows) -> Rows:
        removed = self.remover.transform(self.indicators.join(rows.group, rows.features))
        others = ~np.isin(rows.group, self.indicators.groups)
        removed[others] = rows.features[others]
        return rows.with_features(removed)
