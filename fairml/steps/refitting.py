"""Cheap refits for methods that fit one classifier hundreds of times on the same rows.

A reduction is handed `row_numbers` in place of the feature matrix, and a `Refitting` in place of
the classifier. The matrix is then converted and checked once, can be sparse where the library
would refuse that, and is never copied with the library's own objects.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from fairml.errors import FairMLError
from fairml.predictors import FittedEstimator, matrix_of
from fairml.rows import Array, Rows
from fairml.steps.learner import Learner
from fairml.steps.warm_start import WarmStarts, can_start_warm

# Repeated requests come close together, and a fitted forest is too large to keep hundreds of.
REMEMBERED_FITS = 16


@dataclass(frozen=True, eq=False)
class Refit:
    predictor: FittedEstimator
    on_train: Array


class Refits:
    """Fits the learner's classifier to the training rows under any labels and weights."""

    def __init__(self, learner: Learner, train: Rows) -> None:
        if not has_fit_parameter(learner.estimator(), "sample_weight"):
            name = learner.steps[-1].name
            raise FairMLError(f"A reduction fits with sample weights, and {name} takes none.")
        self.row_numbers = np.arange(len(train)).reshape(-1, 1)
        self._new_estimator: Callable[[], Any] = learner.estimator
        self._sparse = learner.prefers_sparse(train)
        self._matrix = matrix_of(train, self._sparse)
        self._label_type = np.float64 if train.task == "regression" else np.int64
        self._finite = bool(
            np.isfinite(train.matrix.data if train.is_sparse else train.matrix).all()
        )
        warm = can_start_warm(learner.estimator(), self._matrix) and train.task == "binary"
        self._starts = WarmStarts(self._matrix) if warm and self._finite else None
        self._fit_or_recall = lru_cache(REMEMBERED_FITS)(self._fit)
        self._kept: dict[tuple[bytes, bytes], Refit] = {}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # The libraries copy their estimator before each fit; the copies share this object.
        return self

    def fit(self, label: Array, weight: Array, *, keep: bool = False) -> Refit:
        """`keep` is for a fit that will be asked for again much later."""
        key = np.asarray(label, self._label_type).tobytes(), np.asarray(weight, float).tobytes()
        found = self._kept.get(key) or self._fit_or_recall(*key)
        if keep:
            self._kept[key] = found
        return found

    def _fit(self, label: bytes, weight: bytes) -> Refit:
        estimator = self._new_estimator()
        labels, weights = (
            np.frombuffer(label, self._label_type).copy(),
            np.frombuffer(weight).copy(),
        )
        if self._starts:
            self._starts.prepare(estimator, labels, weights)
        with config_context(assume_finite=self._finite):
            estimator.fit(self._matrix, labels, sample_weight=weights)
            on_train = np.asarray(estimator.predict(self._matrix), self._label_type).ravel()
        return Refit(FittedEstimator(estimator, self._sparse), on_train)


class Refitting(BaseEstimator):
    """The classifier as a reduction sees it. It predicts the training rows only."""

    def __init__(self, refits: Refits) -> None:
        self.refits = refits

    def fit(self, row_numbers: Any, label: Array, sample_weight: Array) -> Self:
        self.refit_ = self.refits.fit(label, sample_weight)
        return self

    def predict(self, row_numbers: Any) -> Array:
        return self.refit_.on_train[np.asarray(row_numbers, np.intp).ravel()]
