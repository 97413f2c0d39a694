"""Sets up Fairlearn's reductions, which AIF360's wrap too, and turns their fits into predictors.

A fitted reduction holds its training rows, draws from one stream for a whole batch, and says
nothing when it misses its bound, so only its classifiers are kept.
"""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from fairlearn.reductions import ExponentiatedGradient, GridSearch, Moment

from fairml.predictors import FittedEstimator, Prediction, Predictor
from fairml.rows import Array, Rows
from fairml.steps.learner import Learner
from fairml.steps.refitting import Refits, Refitting

from . import grids, moments
from .groups import constrained, require_two_groups

# A bound counts as met within this much of a rate, or of the unmitigated mean loss.
BOUND_TOLERANCE = 1e-3
# The library's own precision for its duality gap.
GAP_PRECISION = 1e-8
BOUND_SEARCH_FITS = 11


@dataclass(eq=False)
class Mixture(Predictor):
    """Decides each row by one of its members, drawn with these chances."""

    members: list[FittedEstimator]
    chances: Array

    def predict(self, rows: Rows) -> Prediction:
        decisions = np.array([member.predict(rows).decision for member in self.members])
        if rows.task == "binary":
            chance = np.clip(self.chances @ decisions, 0, 1)
            return Prediction.from_chances(chance, rows, "ExponentiatedGradient")
        drawn = np.searchsorted(np.cumsum(self.chances)[:-1], rows.draws("ExponentiatedGradient"))
        return Prediction(decisions[drawn, np.arange(len(rows))])


class Problem:
    """What a reduction is given: `estimator`, `moment`, `row_numbers` as X, and `groups`."""

    def __init__(
        self,
        learner: Learner,
        train: Rows,
        constraint: str,
        *,
        loss: str = "square",
        difference_bound: float | None = None,
        ratio_bound: float | None = None,
        upper_bound: float | None = None,
    ) -> None:
        self._weight = (
            np.ones(len(train)) if train.weight is None else train.weight / train.weight.mean()
        )
        self.groups = constrained(learner, train)
        require_two_groups(self.groups, "A reduction")
        self._learner, self._label = learner, train.y
        self._refits = Refits(learner, train)
        self.estimator = Refitting(self._refits)
        self.row_numbers = self._refits.row_numbers
        if constraint == "auto":
            constraint = "demographic_parity" if train.task == "binary" else "bounded_group_loss"
        self._bounds_loss = constraint == "bounded_group_loss"
        if self._bounds_loss:
            self.moment = self._loss_moment(loss, upper_bound)
        else:
            parity = moments.PARITIES[constraint]
            difference_bound = difference_bound if ratio_bound is None else None
            self.moment = parity(
                self._weight, difference_bound=difference_bound, ratio_bound=ratio_bound
            )

    def grid(self, size: int, limit: float | None) -> dict[str, Any]:
        """Arguments for the library's own grid where a `limit` is given, else for a fitted one."""
        if limit is not None:
            return {"grid_size": size, "grid_limit": limit}
        line = grids.towards_worst_group if self._bounds_loss else grids.towards_parity
        return {"grid": line(self._loaded(self.moment), self._refits, self._label, size)}

    def mixture(self, reduction: ExponentiatedGradient) -> Mixture:
        chances = reduction.weights_[reduction.weights_ > 0].sort_index()
        members = reduction.predictors_[chances.index]
        moment = reduction.constraints_
        reached = sum(moment.gamma(h.predict) * p for h, p in zip(members, chances, strict=True))
        excess = (reached - moment.bound()).max()
        if excess > BOUND_TOLERANCE:
            unit = moment.reduction_loss.unit if self._bounds_loss else 1
            sentence = f"ExponentiatedGradient missed its bound on train by {excess * unit:.3g}."
            self._learner.flag("missed_bound", sentence)
        if reduction.best_gap_ > reduction.nu + GAP_PRECISION:
            sentence = (
                f"ExponentiatedGradient did not converge in {reduction.max_iter} iterations; "
                "a more accurate mix may meet the same bound."
            )
            self._learner.flag("not_converged", sentence)
        return Mixture([_predictor(member) for member in members], chances.to_numpy())

    def best_fit(self, search: GridSearch) -> FittedEstimator:
        multipliers = search.lambda_vecs_.iloc[:, search.best_idx_]
        shifts = search.constraints_.signed_weights(multipliers).to_numpy()
        if np.ptp(shifts[self._weight > 0] / self._weight[self._weight > 0]) < 1e-12:
            sentence = "GridSearch found no fit with a better trade-off than the unmitigated one."
            self._learner.flag("no_effect", sentence)
        return _predictor(search.predictors_[search.best_idx_])

    def _loss_moment(self, kind: str, upper_bound: float | None) -> Moment:
        plain = self._refits.fit(self._label, self._weight).on_train
        unit = float((self._weight * moments.Loss(kind).eval(self._label, plain)).mean()) or 1.0
        moment = moments.BoundedGroupLoss(moments.Loss(kind, unit), self._weight)
        if upper_bound is not None:
            moment.upper_bound = upper_bound / unit
        else:
            given = (self._loaded(moment), self._refits, self._label)
            line = grids.towards_worst_group(*given, BOUND_SEARCH_FITS)
            moment.upper_bound = min(grids.group_losses(*given, line[i]).max() for i in line)
        return moment

    def _loaded(self, moment: Moment) -> Moment:
        loaded = deepcopy(moment)
        loaded.load_data(self.row_numbers, self._label, sensitive_features=self.groups)
        return loaded


def _predictor(fitted: Any) -> FittedEstimator:
    # Where relabelling leaves one class, the library fits a constant instead of our estimator.
    return fitted.refit_.predictor if isinstance(fitted, Refitting) else FittedEstimator(fitted)
