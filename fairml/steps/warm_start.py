"""Where a logistic regression's solver starts, when it is fitted to the same rows many times.

The start is the minimum of its loss, searched for in coordinates in which the loss is nearly
round. That takes a tenth of the steps. The estimator's own solver then goes on from there, and it
alone says whether it has converged.
"""

from typing import Any

import numpy as np
from scipy import linalg, optimize, sparse, special
from sklearn.linear_model import LogisticRegression

from fairml.rows import Array, FeatureMatrix

# With fewer cells a cold fit is as quick. With more features the Hessian costs too much.
LEAST_CELLS, MOST_FEATURES = 200_000, 500
MOST_STEPS = 50
# While these settings have their defaults, the loss is the one below.
_PLAIN = ("solver", "penalty", "l1_ratio", "class_weight", "fit_intercept", "dual", "warm_start")


def can_start_warm(estimator: Any, matrix: FeatureMatrix) -> bool:
    rows, width = matrix.shape
    if type(estimator) is not LogisticRegression or rows * width < LEAST_CELLS:
        return False
    given, default = estimator.get_params(), LogisticRegression().get_params()
    return width <= MOST_FEATURES and all(given.get(name) == default.get(name) for name in _PLAIN)


class WarmStarts:
    def __init__(self, matrix: FeatureMatrix) -> None:
        ones = np.ones((matrix.shape[0], 1))
        is_sparse = sparse.issparse(matrix)
        self._design = (
            sparse.hstack([matrix, ones], "csr") if is_sparse else np.hstack([matrix, ones])
        )
        # The label and weight of each earlier fit as one signed vector, thinned, and its solution.
        self._earlier: list[tuple[Array, Array]] = []
        self._rounding: Array | None = None

    def prepare(self, estimator: LogisticRegression, label: Array, weight: Array) -> None:
        """Have the estimator's next fit start near its end."""
        signed = (weight * (2 * label - 1))[:: len(label) // 1000 + 1]
        zero = np.zeros(self._design.shape[1])
        nearest = min(
            self._earlier, key=lambda e: np.abs(e[0] - signed).sum(), default=(signed, zero)
        )
        penalty = np.append(np.full(len(zero) - 1, 1 / estimator.C), 0) / weight.sum()
        share = weight / weight.sum()
        # The first start is zero, where the loss curves otherwise than near any solution.
        if len(self._earlier) < 2:
            self._rounding = self._rounding_at(nearest[1], share, penalty)
        best = self._search(nearest[1], label, share, penalty, estimator.tol)
        self._earlier.append((signed, best))
        estimator.set_params(warm_start=True)
        estimator.coef_, estimator.intercept_ = best[np.newaxis, :-1].copy(), best[-1:].copy()

    def _rounding_at(self, at: Array, share: Array, penalty: Array) -> Array:
        """The change of coordinates under which the Hessian at this point is the identity."""
        chance = special.expit(self._design @ at)
        scaled = sparse.diags_array(share * chance * (1 - chance)) @ self._design
        hessian = self._design.T @ scaled
        hessian = (hessian.toarray() if sparse.issparse(hessian) else hessian) + np.diag(penalty)
        values, vectors = linalg.eigh(hessian)
        # Without a penalty, indicators that add up to one leave directions that change nothing.
        kept = values > 1e-10 * values.max()
        return vectors[:, kept] / np.sqrt(values[kept])

    def _search(
        self, start: Array, label: Array, share: Array, penalty: Array, tol: float
    ) -> Array:
        rounding, sign = self._rounding, 1.0 - 2 * label
        assert rounding is not None

        def loss_and_slope(step: Array) -> tuple[float, Array]:
            at = start + rounding @ step
            against = sign * (self._design @ at)
            tail = np.exp(-np.abs(against))
            losses = np.maximum(against, 0) + np.log1p(tail)
            errors = sign * np.where(against > 0, 1, tail) / (1 + tail)
            slope = self._design.T @ (share * errors) + penalty * at
            return share @ losses + penalty @ at**2 / 2, rounding.T @ slope

        options = {"gtol": tol, "ftol": 0, "maxiter": MOST_STEPS}
        first = np.zeros(rounding.shape[1])
        found = optimize.minimize(
            loss_and_slope, first, jac=True, method="L-BFGS-B", options=options
        )
        return start + rounding @ found.x
