"""Cheap models that are too small to learn their training rows by heart. None is ever kept."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from fairml.methods._inputs import Array

MOST_ROWS = 200_000
# Trees cost a fit for each class, and learn little from wide tables such as embeddings.
_MOST_CLASSES_FOR_TREES = 12
_MOST_COLUMNS_FOR_TREES = 300


def linear_model(continuous: bool = False) -> Any:
    """For `standardised` inputs."""
    return Ridge() if continuous else LogisticRegression(max_iter=60, tol=1e-3)


def small_trees(rows: int, seed: int, continuous: bool = False) -> Any:
    boosting = HistGradientBoostingRegressor if continuous else HistGradientBoostingClassifier
    return boosting(
        max_iter=30,
        learning_rate=0.25,
        max_leaf_nodes=int(np.clip(rows // 1000, 4, 24)),
        min_samples_leaf=40,
        l2_regularization=10,
        early_stopping=False,
        random_state=seed,
    )


def fit_roughly(model: Any, inputs: Any, target: Array, weight: Array) -> None:
    even = (weight == weight[0]).all()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(inputs, target, None if even else weight / weight.mean())


def suits_trees(matrix: Any, classes: int) -> bool:
    narrow = not sparse.issparse(matrix) and matrix.shape[1] <= _MOST_COLUMNS_FOR_TREES
    return narrow and classes <= _MOST_CLASSES_FOR_TREES


def stacked(matrices: Sequence[Any]) -> Any:
    return sparse.vstack(matrices, "csr") if sparse.issparse(matrices[0]) else np.vstack(matrices)


def standardised(matrix: Any) -> Any:
    if sparse.issparse(matrix):
        return matrix
    return StandardScaler().fit_transform(np.nan_to_num(matrix))
