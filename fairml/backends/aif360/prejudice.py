"""AIF360's PrejudiceRemover, in this process and vectorised.

The library's class starts whichever `python` is on the PATH, keeps its model in a temporary file,
fails on a single row, ignores weights and loops over rows in Python. This subclasses the model
behind it, with the same start, objective and optimiser.

The library's gradient has a term that the objective's gradient lacks. The search then stops early,
often where it began, so the term is left out unless the library's own numbers are asked for.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fairml.backends.shared.internals import require_members
from fairml.predictors import Prediction, Predictor
from fairml.rows import NEITHER, PRIVILEGED, UNPRIVILEGED, Array, Rows
from fairml.steps.learner import Learner

from .datasets import require_both_labels

# The hyphen in its folder's name rules out an import statement.
_library: Any = import_module("aif360.algorithms.inprocessing.kamfadm-2012ecmlpkdd.fadm.lr.pr")
# The search has converged when no coefficient's slope, per row, is steeper than this.
TOLERANCE = 1e-3


class PrejudiceRemover(_library.LRwPRType4):
    def __init__(self, eta: float, exact_gradient: bool, max_iter: int) -> None:
        require_members(_library.LRwPRType4, "init_coef", "loss", "grad_loss")
        super().__init__(eta=eta)
        self.exact_gradient, self.max_iter = exact_gradient, max_iter

    def fit_rows(self, train: Rows, learner: Learner) -> "LogisticBySide":
        require_both_labels(train, "PrejudiceRemover", "train")
        weight = np.ones(len(train)) if train.weight is None else train.weight
        matrix = _with_intercept(train.features)
        # Indexed by the side's code, as the library's coefficients are.
        masks = (train.side == UNPRIVILEGED, train.side == PRIVILEGED)
        self._sides = [(matrix[mask], train.y[mask], weight[mask]) for mask in masks]
        sided = train.side != NEITHER
        self.fit(
            np.column_stack([train.features[sided], train.side[sided]]),
            train.y[sided],
            maxiter=self.max_iter,
        )
        if np.abs(self._gradient(self.coef_, exact=True)).max() > TOLERANCE * weight[sided].sum():
            advice = "raise max_iter" if self.exact_gradient else "use the exact gradient"
            learner.flag("not_converged", f"PrejudiceRemover stopped before its optimum; {advice}.")
        pooled = self._plain_fit(matrix, train.y, weight)
        return LogisticBySide(np.vstack([self.coef_.reshape(2, -1), pooled]))

    def init_coef(self, *_: Any) -> None:
        self.coef_ = np.concatenate([self._plain_fit(*side) for side in self._sides])

    def loss(self, coefficients: Array, *_: Any) -> float:
        scores, means, overall = self._scores(coefficients)
        total = 0.5 * self.C * coefficients @ coefficients
        for (_x, y, weight), p, q in zip(self._sides, scores, means, strict=True):
            likelihood = np.log(np.where(y == 1, p, 1 - p))
            prejudice = p * np.log(q / overall) + (1 - p) * np.log((1 - q) / (1 - overall))
            total += weight @ (self.eta * prejudice - likelihood)
        return float(total)

    def grad_loss(self, coefficients: Array, *_: Any) -> Array:
        return self._gradient(coefficients, self.exact_gradient)

    def _gradient(self, coefficients: Array, exact: bool) -> Array:
        scores, means, overall = self._scores(coefficients)
        sides = list(zip(self._sides, scores, means, strict=True))
        slopes = [(weight * p * (1 - p)) @ x for (x, _y, weight), p, _q in sides]
        overall_slope = sum(slopes) / sum(weight.sum() for _x, _y, weight in self._sides)
        gradient = []
        for ((x, y, weight), p, q), slope in zip(sides, slopes, strict=True):
            odds = np.log(q / overall) - np.log((1 - q) / (1 - overall))
            prejudice = odds * slope
            if not exact:
                prejudice -= weight.sum() * (q - overall) / (overall - overall**2) * overall_slope
            gradient.append((weight * (p - y)) @ x + self.eta * prejudice)
        return np.concatenate(gradient) + self.C * coefficients

    def _scores(self, coefficients: Array) -> tuple[list[Array], list[float], float]:
        """Each side's scores and their mean, and the mean over both."""
        by_side = zip(self._sides, coefficients.reshape(2, -1), strict=True)
        scores = [_sigmoid(x @ own) for (x, _y, _weight), own in by_side]
        weights = [weight for _x, _y, weight in self._sides]
        means = [np.average(p, weights=weight) for p, weight in zip(scores, weights, strict=True)]
        return scores, means, np.average(means, weights=[weight.sum() for weight in weights])

    def _plain_fit(self, matrix: Array, label: Array, weight: Array) -> Array:
        plain = LogisticRegression(C=self.C, max_iter=1000, fit_intercept=False)
        return plain.fit(matrix, label, sample_weight=weight).coef_[0]


@dataclass(eq=False)
class LogisticBySide(Predictor):
    # For the unprivileged side, the privileged side and, without the penalty, all other rows.
    coefficients: Array

    def predict(self, rows: Rows) -> Prediction:
        margins = _with_intercept(rows.features) @ self.coefficients.T
        return Prediction.from_scores(_sigmoid(margins[np.arange(len(rows)), rows.side]))


def _with_intercept(features: Array) -> Array:
    return np.column_stack([features, np.ones(len(features))])


def _sigmoid(margin: Array) -> Array:
    return expit(margin.clip(-_library.SIGMOID_RANGE, _library.SIGMOID_RANGE))
