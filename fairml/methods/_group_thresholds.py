"""A threshold for each group: the best that stays within bounds, with a margin."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse, special, stats
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, SplineTransformer
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from fairml.errors import FairMLError
from fairml.methods._inputs import (
    MISSING,
    Array,
    codes_of,
    favourable_of,
    same_rows,
    share,
    weights_of,
)
from fairml.methods._sampler import members
from fairml.methods._threshold_search import Cuts, Search, places_within_ties, thresholds_between

# From counts of shape (choices, groups + 1, label, decision) to a value for each choice.
Measure = Callable[[Array], Array]

PLAIN_THRESHOLD = 0.5
# How much of the objective random decisions must gain to be preferred to plain thresholds.
_WORTH_A_DRAW = 0.005
_RESAMPLES = 1000
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Bound:
    """A range for a measure.

    It is narrowed by the margin within which the measure's true value lies with this one-sided
    `confidence`, but never past the `ideal` value.
    """

    measure: Measure
    low: float = -np.inf
    high: float = np.inf
    ideal: float | None = None
    confidence: float = 0.95

    def excess(self, values: Array, margin: float = 0.0) -> Array:
        """How far each value is outside the narrowed range; 1 where it is undefined."""
        low, high = self.low + margin, self.high - margin
        if self.ideal is not None and self.low <= self.ideal <= self.high:
            low, high = min(low, self.ideal), max(high, self.ideal)
        outside = np.maximum(low - values, values - high) - _ROUNDING
        return np.nan_to_num(outside.clip(min=0), nan=1.0)


@dataclass(frozen=True, eq=False)
class _Solution:
    # Each group's cut number, and each bound's margin and value.
    places: list[float]
    margins: Array
    values: Array
    excess: float
    worth: float


class GroupThresholds(BaseEstimator):
    """Finds the thresholds on held-out scores with the highest `objective` within `bounds`.

    Both are functions of weighted counts, indexed by choice, group, label and decision. The groups
    come in sorted order, followed by the rows without one, and 1 is favourable. Those rows, unseen
    groups and the `fixed` ones keep the threshold 0.5.

    The bounds are judged on the labels as they are. The objective is judged on smoothed ones, so
    that a threshold does not chase a few lucky rows. A bound's margin gives way only where it
    would cost more of the objective than its own size.

    Where many rows share one score, no threshold may land within the bounds at a fair price. With
    `split_ties`, such rows are then decided at random, and `randomised_` is true.

    After `fit`, `thresholds_` has a row per group: scores above `threshold` are favourable, and
    other scores above `lower` are with the probability `chance`. `margins_` and `values_` have an
    entry for each bound, and `within_bounds_` says whether all of them hold on these rows.
    """

    def __init__(
        self,
        *,
        objective: Measure,
        bounds: Sequence[Bound] = (),
        fixed: Collection[Any] = (),
        split_ties: bool = True,
        pos_label: Any = 1,
        random_state: Any = None,
    ) -> None:
        self.objective = objective
        self.bounds = bounds
        self.fixed = fixed
        self.split_ties = split_ties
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
        scores = _probabilities(scores, len(y))
        weight = weights_of(sample_weight, len(y))
        label, self.classes_ = favourable_of(y, self.pos_label, len(y))
        group, names = codes_of(sensitive_features, "sensitive_features", len(y))
        parts = [*members(group, len(names)), np.flatnonzero(group == MISSING)]
        free = [*(name not in self.fixed for name in names), False]

        offered = [
            thresholds_between(scores[rows], sum(free)) if moves else np.array([PLAIN_THRESHOLD])
            for rows, moves in zip(parts, free, strict=True)
        ]

        def cuts(favourable: Array, weight: Array) -> list[Cuts]:
            return [
                Cuts.of(scores[rows], favourable[rows], weight[rows], thresholds)
                for rows, thresholds in zip(parts, offered, strict=True)
            ]

        unit = np.arange(len(y)) if units is None else codes_of(units, "units", len(y))[0] - MISSING
        unit_weight = np.bincount(unit, weight)[unit]
        self._random = check_random_state(self.random_state)
        smooth = _calibrated(scores, label, group, weight)
        tallies = cuts(label, weight), cuts(smooth, weight), cuts(label, weight * unit_weight)
        best = self._solve(*tallies, [np.arange(len(thresholds)) for thresholds in offered])
        fractional = [places_within_ties(rows) for rows in cuts(label, np.ones(len(y)))]
        if self.split_ties and any((places % 1).any() for places in fractional):
            split = self._solve(*tallies, fractional)
            if (-split.excess, split.worth) > (-best.excess, best.worth + _WORTH_A_DRAW):
                best = split

        chosen = [
            (own[math.floor(place)], own[math.ceil(place)], place % 1)
            for own, place in zip(offered, best.places, strict=True)
        ]
        columns = ["threshold", "lower", "chance"]
        self.thresholds_ = pd.DataFrame(chosen[:-1], names, columns, dtype=np.float64)
        self.randomised_ = bool(self.thresholds_["chance"].any())
        self.margins_, self.values_ = best.margins, best.values
        self.within_bounds_ = best.excess == 0
        return self

    @same_rows
    def chances(self, scores: Any, *, sensitive_features: Any) -> Array:
        """Each row's chance of the favourable decision: 0 or 1, except within a split tie."""
        check_is_fitted(self)
        group, names = codes_of(sensitive_features, "sensitive_features", len(scores))
        # Unknown and unseen groups get two equal thresholds, so their chance never applies.
        by_group = self.thresholds_.reindex([*names, None], fill_value=PLAIN_THRESHOLD)
        threshold, lower, chance = by_group.to_numpy()[group].T
        scores = _probabilities(scores, len(group))
        return np.where(scores > threshold, 1.0, chance * (scores > lower))

    @same_rows
    def predict(self, scores: Any, *, sensitive_features: Any) -> Array:
        """The decisions. Draws go on from call to call, so single rows do not share one."""
        chances = self.chances(scores, sensitive_features=sensitive_features)
        return self.classes_[(self._random.uniform(size=len(chances)) < chances).astype(np.int64)]

    def _solve(
        self, observed: list[Cuts], smooth: list[Cuts], squared: list[Cuts], places: list[Array]
    ) -> _Solution:
        observed, smooth, squared = (
            list(map(Cuts.at, tally, places)) for tally in (observed, smooth, squared)
        )
        margins = np.zeros(len(self.bounds))

        def judge(choices: Array) -> tuple[Array, Array]:
            counts, excess = _counts(observed, choices), np.zeros(len(choices))
            worth = np.nan_to_num(self.objective(_counts(smooth, choices)), nan=-np.inf)
            for bound, margin in zip(self.bounds, margins, strict=True):
                values = bound.measure(counts)
                excess += bound.excess(values)
                worth -= bound.excess(values, margin)
            return excess, worth

        search = Search(observed, judge)
        plain = np.array([abs(cuts.thresholds - PLAIN_THRESHOLD).argmin() for cuts in observed])
        # The margins depend on the thresholds, so a first search finds where to measure them.
        first = search.best(plain)
        margins = self._margins(_counts(observed, first), _counts(squared, first))
        chosen = search.best(plain) if margins.any() else first

        (excess,), (worth,) = judge(chosen[None])
        values = [bound.measure(_counts(observed, chosen[None]))[0] for bound in self.bounds]
        where = [own[index] for own, index in zip(places, chosen, strict=True)]
        return _Solution(where, margins, np.array(values), float(excess), float(worth))

    def _margins(self, counts: Array, squared_weights: Array) -> Array:
        """Each bound's standard error times its normal quantile, from resampled counts."""
        scale = share(squared_weights, counts)
        shape = share(counts, scale)
        resampled = self._random.gamma(shape, scale, (_RESAMPLES, *shape.shape))
        errors = [bound.measure(resampled) - bound.measure(counts[None]) for bound in self.bounds]
        spread = np.nan_to_num([np.sqrt(np.mean(error**2)) for error in errors])
        return spread * special.ndtri([bound.confidence for bound in self.bounds])


def _calibrated(scores: Array, label: Array, group: Array, weight: Array) -> Array:
    """Each row's chance of the favourable label, as a smooth function of its score and group."""
    log_odds = special.logit(scores.clip(1e-4, 1 - 1e-4))[:, None]
    rank = stats.rankdata(scores)[:, None] / (len(scores) + 1)
    curve = SplineTransformer(knots=np.linspace(0, 1, 4)[:, None]).fit_transform(rank)
    member = OneHotEncoder().fit_transform(group[:, None])
    terms = sparse.hstack([log_odds, curve, member, member.multiply(log_odds)], format="csr")
    model = LogisticRegression(solver="newton-cholesky")
    return model.fit(terms, label, sample_weight=weight / weight.mean()).predict_proba(terms)[:, 1]


def _counts(groups: list[Cuts], choices: Array) -> Array:
    by_group = [cuts.counts[choices[..., index]] for index, cuts in enumerate(groups)]
    return np.stack(by_group, axis=-3)


def _probabilities(scores: Any, rows: int) -> Array:
    scores = np.asarray(scores, dtype=np.float64)
    if scores.shape != (rows,) or not ((scores >= 0) & (scores <= 1)).all():
        raise FairMLError(f"scores must hold a probability for each of the {rows} rows.")
    return scores
