"""Categorical naive Bayes, and its discrimination-free forms (Calders and Verwer 2010)."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from fairml.errors import FairMLError
from fairml.methods._binning import Discretizer
from fairml.methods._inputs import (
    MISSING,
    Array,
    classes_of,
    crosstab,
    favourable_of,
    require_both_sides,
    same_rows,
    sides_of,
    weights_of,
)

_UNPRIVILEGED, _PRIVILEGED = 0, 1
_MAX_SHIFTS = 20_000


class _Counting(ClassifierMixin, BaseEstimator):
    """Codes each feature's value as an indicator, so that counting is a matrix product."""

    bins: int
    smoothing: float

    def _start(self, X: Any, sample_weight: Any) -> tuple[sparse.csr_array, Array]:
        validate_data(self, X, skip_check_array=True)
        if not self.smoothing > 0:
            raise FairMLError(f"smoothing must be positive, not {self.smoothing}.")
        weight = weights_of(sample_weight, len(X))
        self.discretizer_ = Discretizer.fit(X, weight, self.bins)
        # Only relative weights matter: tiny ones must not drown in the smoothing.
        return self._indicators(X), weight / weight.mean()

    def _indicators(self, X: Any) -> sparse.csr_array:
        """A missing or unseen value has no indicator, so it is no evidence either way."""
        check_is_fitted(self)
        validate_data(self, X, skip_check_array=True, reset=False)
        codes, sizes = self.discretizer_.codes(X).T, self.discretizer_.sizes
        known = codes != MISSING
        columns = (codes + np.cumsum([0, *sizes[:-1]]))[known]
        starts = np.concatenate([[0], known.sum(axis=1).cumsum()])
        shape = (len(codes), sum(sizes))
        return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=shape)

    def _log_likelihoods(self, indicators: sparse.csr_array, membership: Array) -> Array:
        """log P(value | class), from each row's weight in each class."""
        counts = indicators.T @ membership + self.smoothing
        sizes = self.discretizer_.sizes
        feature = np.arange(len(sizes)).repeat(sizes)
        totals = np.zeros((len(sizes), counts.shape[1]))
        np.add.at(totals, feature, counts)
        return np.log(counts / totals[feature])


class NaiveBayes(_Counting):
    """Naive Bayes over categories. Numbers are cut into `bins` quantile bins."""

    def __init__(self, *, bins: int = 4, smoothing: float = 1.0) -> None:
        self.bins = bins
        self.smoothing = smoothing

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        indicators, weight = self._start(X, sample_weight)
        label, self.classes_ = classes_of(y, len(weight))
        membership = np.eye(len(self.classes_))[label] * weight[:, None]
        self.class_count_ = membership.sum(axis=0) + self.smoothing
        self.feature_log_prob_ = self._log_likelihoods(indicators, membership)
        return self

    def predict_proba(self, X: Any) -> Array:
        joint = self._indicators(X) @ self.feature_log_prob_ + np.log(self.class_count_)
        return special.softmax(joint, axis=1)

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class _TwoSided(_Counting):
    """Log odds of the favourable label that are a side's prior plus its evidence.

    `prior_` and `evidence_` have three entries: unprivileged, privileged, and last the plain
    model for rows without a group. `discrimination_` is the privileged side's selection rate less
    the other's, on the training rows.
    """

    privileged: Any
    pos_label: Any

    @same_rows
    def fit(self, X: Any, y: Any, *, sensitive_features: Any, sample_weight: Any = None) -> Self:
        indicators, weight = self._start(X, sample_weight)
        label, classes = favourable_of(y, self.pos_label, len(weight))
        self.classes_ = np.sort(classes)
        side = sides_of(sensitive_features, self.privileged, len(weight))
        require_both_sides(side, weight, self.privileged)

        self.prior_ = np.full(3, _log_odds(np.bincount(label, weight) + self.smoothing))
        self.evidence_ = np.tile(self._evidence(indicators, label, weight), (3, 1))
        known = side != MISSING
        indicators, label, side, weight = (
            part[known] for part in (indicators, label, side, weight)
        )
        self._fit_sides(indicators, label, side, weight)
        self.discrimination_ = _gap(self._log_odds(indicators, side) > 0, side, weight)
        return self

    @same_rows
    def predict_proba(self, X: Any, *, sensitive_features: Any) -> Array:
        side = sides_of(sensitive_features, self.privileged, len(X))
        log_odds = self._log_odds(self._indicators(X), side)
        return special.expit(np.outer(log_odds, np.where(self.classes_ == self.pos_label, 1, -1)))

    @same_rows
    def predict(self, X: Any, *, sensitive_features: Any) -> Array:
        best = self.predict_proba(X, sensitive_features=sensitive_features).argmax(axis=1)
        return self.classes_[best]

    @same_rows
    def score(self, X: Any, y: Any, sample_weight: Any = None, *, sensitive_features: Any) -> float:
        right = self.predict(X, sensitive_features=sensitive_features) == np.asarray(y)
        return float(np.average(right, weights=sample_weight))

    def _fit_sides(self, indicators: Any, label: Array, side: Array, weight: Array) -> None:
        raise NotImplementedError

    def _evidence(self, indicators: Any, favourable: Array, weight: Array) -> Array:
        """Each value's log likelihood ratio. `favourable` may be a probability."""
        membership = np.column_stack([1 - favourable, favourable]) * weight[:, None]
        return self._log_likelihoods(indicators, membership) @ [-1, 1]

    def _split_evidence(self, indicators: Any, label: Array, side: Array, weight: Array) -> None:
        for code in (_UNPRIVILEGED, _PRIVILEGED):
            self.evidence_[code] = self._evidence(indicators, label, weight * (side == code))

    def _log_odds(self, indicators: Any, side: Array) -> Array:
        return (indicators @ self.evidence_.T + self.prior_)[np.arange(len(side)), side]

    def _shift_priors(self, indicators: Any, label: Array, side: Array, weight: Array) -> None:
        """Move counts between the labels of a side until the privileged one is not ahead."""
        counts = crosstab(side, label, weight, (2, 2))
        sizes, positives = counts.sum(axis=1), counts[:, 1].sum()
        counts += self.smoothing
        evidence = indicators @ self.evidence_[:2].T
        selected_at = [
            _selected_weight(evidence[side == code, code], weight[side == code]) for code in (0, 1)
        ]
        for _ in range(_MAX_SHIFTS):
            self.prior_[:2] = _log_odds(counts)
            selected = np.array([selected_at[code](self.prior_[code]) for code in (0, 1)])
            if (selected / sizes) @ [-1, 1] <= 1e-12:
                return
            if selected.sum() < positives:
                moved, source, step = _UNPRIVILEGED, 0, 0.01 * counts[_PRIVILEGED, 0]
            else:
                moved, source, step = _PRIVILEGED, 1, 0.01 * counts[_UNPRIVILEGED, 1]
            # The paper's step follows the other side's size, so it can exceed a small side's
            # count, or dwindle to nothing.
            step = np.clip(step, 0.001 * counts[moved, source], 0.1 * counts[moved, source])
            counts[moved, source] -= step
            counts[moved, 1 - source] += step
        message = f"{type(self).__name__} did not close the gap in {_MAX_SHIFTS} steps."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)


class ModifiedNaiveBayes(_TwoSided):
    """P(S) P(C | S) Π P(A | C), with P(C | S) shifted until the privileged side is not ahead.

    Each shift goes the way that keeps the number of favourable decisions near the labels'.
    """

    def __init__(
        self, *, privileged: Any = 1, pos_label: Any = 1, bins: int = 4, smoothing: float = 1.0
    ) -> None:
        self.privileged = privileged
        self.pos_label = pos_label
        self.bins = bins
        self.smoothing = smoothing

    def _fit_sides(self, indicators: Any, label: Array, side: Array, weight: Array) -> None:
        self._shift_priors(indicators, label, side, weight)


class TwoNaiveBayes(_TwoSided):
    """One model for each side. With `balance`, the priors shift as in `ModifiedNaiveBayes`."""

    def __init__(
        self,
        *,
        balance: bool = True,
        privileged: Any = 1,
        pos_label: Any = 1,
        bins: int = 4,
        smoothing: float = 1.0,
    ) -> None:
        self.balance = balance
        self.privileged = privileged
        self.pos_label = pos_label
        self.bins = bins
        self.smoothing = smoothing

    def _fit_sides(self, indicators: Any, label: Array, side: Array, weight: Array) -> None:
        self._split_evidence(indicators, label, side, weight)
        if self.balance:
            self._shift_priors(indicators, label, side, weight)
        else:
            self.prior_[:2] = _log_odds(crosstab(side, label, weight, (2, 2)) + self.smoothing)


class LatentNaiveBayes(_TwoSided):
    """P(S) P(L) P(C | L, S) Π P(A | L, S), which predicts the hidden, unbiased label L.

    P(C | L, S) is fixed: it takes equally many labels on each side to be wrong, as many as close
    the gap. EM stops once the gap in its decisions is under `stop_below`. If that never happens
    in `max_iter` steps, the step with the smallest gap is kept; `n_iter_` is the step kept.
    """

    def __init__(
        self,
        *,
        stop_below: float = 0.01,
        max_iter: int = 100,
        privileged: Any = 1,
        pos_label: Any = 1,
        bins: int = 4,
        smoothing: float = 1.0,
    ) -> None:
        self.stop_below = stop_below
        self.max_iter = max_iter
        self.privileged = privileged
        self.pos_label = pos_label
        self.bins = bins
        self.smoothing = smoothing

    def _fit_sides(self, indicators: Any, label: Array, side: Array, weight: Array) -> None:
        if self.max_iter < 1:
            raise FairMLError(f"max_iter must be at least 1, not {self.max_iter}.")
        joint = _hidden_label_counts(crosstab(side, label, weight, (2, 2)))
        with np.errstate(divide="ignore", invalid="ignore"):
            hidden = (joint[..., 1] / joint.sum(axis=2))[side, label]
            # Infinite where the observed label is taken to be right.
            from_label = np.nan_to_num(_log_odds(joint / joint.sum(axis=1, keepdims=True)))
        hidden = np.nan_to_num(hidden)

        smallest = np.inf
        for step in range(1, self.max_iter + 1):
            self._split_evidence(indicators, hidden, side, weight)
            self.prior_[:2] = _log_odds(weight @ np.c_[1 - hidden, hidden] + self.smoothing)
            log_odds = self._log_odds(indicators, side)
            if (gap := abs(_gap(log_odds > 0, side, weight))) < smallest:
                smallest, best = gap, (step, self.prior_.copy(), self.evidence_.copy())
            if gap < self.stop_below:
                break
            hidden = special.expit(log_odds + from_label[side, label])
        self.n_iter_, self.prior_, self.evidence_ = best


def _hidden_label_counts(counts: Array) -> Array:
    """Weights by side, observed and hidden label, such that the hidden rates are equal."""
    sizes = counts.sum(axis=1)
    rates = counts[:, 1] / sizes
    ahead = int(rates.argmax())
    wrong = np.ptp(rates) * sizes.prod() / sizes.sum()
    joint = counts[:, :, None] * np.eye(2)
    joint[ahead, 1] += wrong, -wrong
    joint[1 - ahead, 0] += -wrong, wrong
    return joint.clip(min=0)


def _log_odds(counts: Array) -> Array:
    return np.log(counts[..., 1]) - np.log(counts[..., 0])


def _gap(selected: Array, side: Array, weight: Array) -> float:
    rates = np.bincount(side, weight * selected) / np.bincount(side, weight)
    return float(rates[_PRIVILEGED] - rates[_UNPRIVILEGED])


def _selected_weight(evidence: Array, weight: Array) -> Callable[[float], float]:
    """The weight of the rows that a prior selects, by bisection and not a pass over the rows."""
    order = np.argsort(-evidence)
    needed, reached = -evidence[order], np.concatenate([[0], weight[order].cumsum()])
    return lambda prior: reached[np.searchsorted(needed, prior)]
