"""Concept erasure in closed form (Belrose and others 2023)."""

from typing import Any, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fairml.methods._group_moments import GroupMoments
from fairml.methods._inputs import Array, same_rows, share

# Smaller variances, and squared correlations, are rounding error.
_NEGLIGIBLE = 1e-10


class LEACE(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Gives every group the same mean features, by the least change that does so.

    No linear model can then tell the groups apart. With `by_class` the means become equal within
    each class of y instead, which aims at equal error rates and keeps what the class explains.
    With `bins`, y is a number and its quantile bin is the class. `transform` needs neither y nor
    the group. Rows without a group are not fitted on, but are changed like the rest.

    After `fit`, `transform(X)` is `X - (X - mean_) @ readers_ @ components_`, and `components_`
    has a row for each direction removed.
    """

    def __init__(self, *, by_class: bool = False, bins: int | None = None) -> None:
        self.by_class = by_class
        self.bins = bins

    @same_rows
    def fit(
        self, X: Any, y: Any = None, *, sensitive_features: Any, sample_weight: Any = None
    ) -> Self:
        X = validate_data(self, X, dtype=np.float64)
        moments = GroupMoments.of(self, X, y, sensitive_features, sample_weight)
        self.mean_: Array = moments.mean
        # The result does not depend on the columns' units, but what counts as negligible would.
        spread = np.sqrt(moments.covariance.diagonal())
        spread = np.where(spread > _NEGLIGIBLE * np.abs(moments.mean), spread, 0)
        inverse = share(1.0, spread)
        variances, axes = linalg.eigh(moments.covariance * np.outer(inverse, inverse))
        real = variances > _NEGLIGIBLE * max(variances.max(), 1)
        whiten = inverse[:, None] * axes[:, real] / np.sqrt(variances[real])
        colour = spread[:, None] * axes[:, real] * np.sqrt(variances[real])

        basis, sizes, _ = linalg.svd(whiten.T @ moments.with_group, full_matrices=False)
        basis = basis[:, sizes**2 > _NEGLIGIBLE]
        self.readers_: Array = whiten @ basis
        self.components_: Array = (colour @ basis).T
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(X - (X - self.mean_) @ self.readers_ @ self.components_)
