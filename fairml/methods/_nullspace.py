"""Iterative nullspace projection (Ravfogel, Elazar, Gonen, Twiton and Goldberg 2020)."""

from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fairml.methods._group_moments import GroupMoments
from fairml.methods._inputs import Array, same_rows

# The ridge penalty of the group's predictor, in units of the features' total variance. A weak
# one leans on directions that hardly vary, and removing those hides little of the group.
_RIDGE = 1.0


class NullspaceProjection(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Removes, one a round, the direction along which ridge regression best predicts the group.

    It stops once the best linear predictor explains at most `tolerance` of the group's variance
    beyond chance, after `rounds`, or when one direction is left. X should be standardised. Rows
    without a group are not fitted on, but are projected like the rest.

    With `by_class` it removes only what predicts the group within a class of y, which aims at
    equal error rates. With `bins`, y is a number and its quantile bin is the class.

    After `fit`, `components_` holds the orthonormal directions removed, `explained_` the share
    of variance explained before each round and after the last, and `converged_` whether that
    came within `tolerance`.
    """

    def __init__(
        self,
        *,
        rounds: int = 50,
        tolerance: float = 0.001,
        by_class: bool = False,
        bins: int | None = None,
    ) -> None:
        self.rounds = rounds
        self.tolerance = tolerance
        self.by_class = by_class
        self.bins = bins

    @same_rows
    def fit(
        self, X: Any, y: Any = None, *, sensitive_features: Any, sample_weight: Any = None
    ) -> Self:
        X = validate_data(self, X, dtype=np.float64)
        # Every round needs only these moments, so the rows are read once.
        moments = GroupMoments.of(self, X, y, sensitive_features, sample_weight)
        self.mean_: Array = moments.mean
        covariance, with_group = moments.covariance, moments.with_group
        noise = 1e-10 * covariance.trace()

        removed: list[Array] = []
        self.explained_: list[float] = []
        while True:
            variances, axes = linalg.eigh(covariance)
            variances, axes = variances[variances > noise], axes[:, variances > noise]
            along = axes.T @ with_group
            self.explained_.append(float((along**2).sum(axis=1) @ (1 / variances)))
            by_chance = len(variances) * moments.chance
            self.converged_ = bool(self.explained_[-1] <= self.tolerance + by_chance)
            if self.converged_ or len(removed) >= self.rounds or len(variances) <= 1:
                break
            coefficients = along / (variances + _RIDGE * variances.sum())[:, None]
            direction = axes @ linalg.svd(coefficients, full_matrices=False)[0][:, 0]
            removed.append(direction)
            with_group -= np.outer(direction, direction @ with_group)
            covariance -= np.outer(direction, direction @ covariance)
            covariance -= np.outer(covariance @ direction, direction)
        self.components_: Array = np.reshape(removed, (-1, X.shape[1]))
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return X - (X - self.mean_) @ self.components_.T @ self.components_
