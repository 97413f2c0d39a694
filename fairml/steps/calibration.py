"""Turning margins and other scores into probabilities, by Platt's method."""

from typing import Any

import numpy as np

from fairml.rows import Array, FeatureMatrix, Rows

FOLDS = 3
# In log odds per standard deviation. A score that tells nothing still keeps its order.
LEAST_SLOPE = 1e-6


def has_only_margins(estimator: Any) -> bool:
    return hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba")


def calibrate_margins(estimator: Any, matrix: FeatureMatrix, train: Rows) -> tuple[float, float]:
    """Learn from margins out of fold, since those of the fitted rows are too sure."""
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    if np.bincount(train.y, minlength=2).min() < FOLDS:
        return platt(estimator.decision_function(matrix), train)
    margin = cross_val_predict(
        estimator,
        matrix,
        train.y,
        cv=StratifiedKFold(FOLDS, shuffle=True, random_state=train.seed),
        method="decision_function",
        params={} if train.weight is None else {"sample_weight": train.weight},
    )
    return platt(margin, train)


def platt(score: Array, rows: Rows) -> tuple[float, float]:
    """The slope and intercept of the log odds of the favourable label, given the score."""
    from sklearn.linear_model import LogisticRegression

    centre, spread = float(np.mean(score)), float(np.std(score)) or 1.0
    weight = None if rows.weight is None else rows.weight / rows.weight.mean()
    standard = ((score - centre) / spread).reshape(-1, 1)
    fitted = LogisticRegression().fit(standard, rows.y, sample_weight=weight)
    slope = max(float(fitted.coef_[0, 0]), LEAST_SLOPE) / spread
    return slope, float(fitted.intercept_[0]) - slope * centre
