"""The searches behind `mitigation auto`, as scikit-learn estimators."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_regressor
from sklearn.model_selection import GroupShuffleSplit
from sklearn.utils import check_array, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from fairml.catalog.schema import Task
from fairml.errors import FairMLError
from fairml.methods._aim import Aim, Required
from fairml.methods._held_out import People, unit_codes
from fairml.methods._inputs import Array, classes_of, favourable_of, same_rows, weights_of
from fairml.methods._membership import memberships_of
from fairml.methods._refit import Refit, weighted
from fairml.methods._sampler import take
from fairml.methods._shifts import Shifted, search_shifts
from fairml.methods._trainer import class_scores, favourable_score


class _Searching(BaseEstimator):
    require: Required
    select: str | None
    rate: float | None
    confidence: float
    privileged: Any
    pos_label: Any

    def _read(
        self, y: Any, continuous: bool, sensitive_features: Any, sample_weight: Any, units: Any
    ) -> tuple[Aim, People]:
        rows, task = len(y), self._task(y, continuous)
        if task == "regression":
            label, classes = check_array(y, ensure_2d=False), 0
        else:
            coded = (
                favourable_of(y, self.pos_label, rows) if task == "binary" else classes_of(y, rows)
            )
            label, self._labels = coded
            self.classes_, classes = np.sort(self._labels), len(self._labels)
        people = People(
            label.astype(np.float64),
            classes,
            weights_of(sample_weight, rows),
            memberships_of(sensitive_features, self.privileged, rows),
            None if units is None else unit_codes(units, rows),
        )
        settings = {"rate": self.rate, "confidence": self.confidence}
        self._continuous = continuous
        return Aim.checked(task, self.require, self.select, **settings), people

    @staticmethod
    def _task(y: Any, continuous: bool) -> Task:
        return (
            "regression"
            if continuous
            else "binary"
            if pd.Series(y).nunique() <= 2
            else "multiclass"
        )

    def _decoded(self, decision: Array) -> Array:
        return decision if self._continuous else self._labels[decision]


class GroupShifts(_Searching):
    """Shifts each group's scores, for the best `select` metric within the ranges of `require`.

    Fit it on rows that the model has not seen. `scores` are one number for each row that rises
    with the chance of `pos_label`, a probability for each class in sorted order or, with
    `continuous`, predicted numbers. With `randomise`, lots are drawn where that clearly pays.

    `require` maps a metric's name to its lowest and highest value, either of which may be None.
    `rate` fixes the share of favourable decisions. All ranges together hold on another sample of
    the same size with about the chance `confidence`. `report_` says what the search found.
    """

    def __init__(
        self,
        *,
        require: Required = (),
        select: str | None = None,
        rate: float | None = None,
        confidence: float = 0.9,
        continuous: bool = False,
        randomise: bool = False,
        privileged: Any = None,
        pos_label: Any = 1,
        random_state: Any = None,
    ) -> None:
        self.require = require
        self.select = select
        self.rate = rate
        self.confidence = confidence
        self.continuous = continuous
        self.randomise = randomise
        self.privileged = privileged
        self.pos_label = pos_label
        self.random_state = random_state

    @same_rows
    def fit(
        self,
        scores: Any,
        y: Any,
        *,
        sensitive_features: Any,
        sample_weight: Any = None,
        units: Any = None,
    ) -> Self:
        """Rows with the same value of `units` count as one observation in the margins."""
        aim, people = self._read(y, self.continuous, sensitive_features, sample_weight, units)
        self._width = (people.classes,) if people.classes > 2 else ()
        self._random = check_random_state(self.random_state)
        draws = self._random.uniform(size=len(y)) if self.randomise else None
        self.rule_, self.report_ = search_shifts(aim, self._scores(scores, len(y)), people, draws)
        return self

    @same_rows
    def predict(self, scores: Any, *, sensitive_features: Any) -> Array:
        return self._decoded(self._shifted(scores, sensitive_features).decision)

    def _shifted(self, scores: Any, sensitive_features: Any) -> Shifted:
        check_is_fitted(self)
        memberships = memberships_of(sensitive_features, None, len(scores))
        if len(memberships) != len(self.rule_.names):
            raise FairMLError(f"sensitive_features must have {len(self.rule_.names)} columns.")
        draws = self._random.uniform(size=len(scores))
        return self.rule_(self._scores(scores, len(scores)), memberships, draws)

    def _scores(self, scores: Any, rows: int) -> Array:
        found = np.asarray(scores, dtype=np.float64)
        if found.shape != (rows, *self._width) or not np.isfinite(found).all():
            raise FairMLError(f"scores must be finite, and of the shape {(rows, *self._width)}.")
        return found


class FairRefit(MetaEstimatorMixin, _Searching):
    """Refits `estimator` so that it keeps the ranges of `require` without reading any group.

    The result, `estimator_`, is one model of the same kind, with `threshold_` on its score for two
    classes. A share `validation_size` of the rows is held out to aim on. The other parameters and
    `report_` are those of `GroupShifts`.
    """

    def __init__(
        self,
        estimator: Any,
        *,
        require: Required = (),
        select: str | None = None,
        rate: float | None = None,
        confidence: float = 0.9,
        max_refits: int = 5,
        validation_size: float = 0.25,
        privileged: Any = None,
        pos_label: Any = 1,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.require = require
        self.select = select
        self.rate = rate
        self.confidence = confidence
        self.max_refits = max_refits
        self.validation_size = validation_size
        self.privileged = privileged
        self.pos_label = pos_label
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)

    @same_rows
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any,
        sample_weight: Any = None,
        units: Any = None,
    ) -> Self:
        """`X` holds numbers. Rows with the same value of `units` stay on one side of the split."""
        continuous = is_regressor(self.estimator)
        aim, people = self._read(y, continuous, sensitive_features, sample_weight, units)
        if sample_weight is not None and not has_fit_parameter(self.estimator, "sample_weight"):
            raise FairMLError(f"{type(self.estimator).__name__} takes no sample weights.")
        if self.max_refits < 1:
            raise FairMLError("max_refits must be at least 1.")
        matrix = check_array(X, accept_sparse="csr", ensure_all_finite="allow-nan")
        if matrix.shape[0] != len(y):
            raise FairMLError(f"X must have {len(y)} rows, as y has.")
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        splitter = GroupShuffleSplit(1, test_size=self.validation_size, random_state=seed)
        unit = np.arange(len(y)) if people.unit is None else people.unit
        train, held = next(splitter.split(matrix, groups=unit))
        parts = (take(X, train), take(X, held))
        trainer = _Trainer(self.estimator, parts, (matrix[train], matrix[held]), people.classes)
        refit = Refit(aim, trainer, people.take(train), people.take(held), seed)
        found, self.report_ = refit.run(self.max_refits)
        self.estimator_, self.threshold_, self.n_refits_ = found.model, found.cutoff, found.refits
        self._calibration, self.class_weights_ = found.calibration, found.class_weights
        return self

    def predict(self, X: Any) -> Array:
        check_is_fitted(self)
        if self.class_weights_ is not None:
            return self._decoded(self.predict_proba(X).argmax(axis=1))
        if self.threshold_ is None:
            return self._decoded(self.estimator_.predict(X))
        return self._decoded(
            (favourable_score(self.estimator_, X) > self.threshold_).astype(np.int64)
        )

    @available_if(lambda self: not is_regressor(self.estimator))
    def predict_proba(self, X: Any) -> Array:
        """For two classes, the chance of each label given the model's score."""
        check_is_fitted(self)
        if self._calibration is None:
            scores = class_scores(self.estimator_, X, len(self.classes_))
            return scores if self.class_weights_ is None else weighted(scores, self.class_weights_)
        return self._calibration(favourable_score(self.estimator_, X))[:, np.argsort(self._labels)]


@dataclass(frozen=True, eq=False)
class _Trainer:
    estimator: Any
    # The training and the held-out rows as they were given, and as numbers.
    parts: tuple[Any, Any]
    matrices: tuple[Any, Any]
    classes: int

    @property
    def takes_weights(self) -> bool:
        return bool(has_fit_parameter(self.estimator, "sample_weight"))

    def fit(self, positions: Array | None, label: Array, weight: Array | None) -> Any:
        X = self.parts[0] if positions is None else take(self.parts[0], positions)
        weights = {} if weight is None else {"sample_weight": weight}
        label = label.astype(np.int64) if self.classes else label
        return clone(self.estimator).fit(X, label, **weights)

    def is_linear(self, model: Any) -> bool:
        return hasattr(model, "coef_")

    def outputs(self, model: Any, held_out: bool) -> tuple[Array, Array]:
        X = self.parts[held_out]
        if self.classes > 2:
            return model.predict(X), class_scores(model, X, self.classes)
        scores = favourable_score(model, X) if self.classes else model.predict(X)
        return scores, scores
