"""Fairlearn's constraints, for rows with weights, unknown groups and losses of any scale.

The library counts rows and wants a group for each. Here rows count by their `weight`, whose mean is
1, and those without a group count towards the error and towards no constraint. The library's
interface for a constraint is `gamma` and `signed_weights`, so those are what is replaced.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from fairlearn import reductions

from fairml.rows import UNKNOWN, Array

Decide = Callable[[Any], Array]


class _Parity(reductions.UtilityParity):
    _projected: tuple[bytes, pd.Series] | None = None

    def __init__(self, weight: Array, **bounds: float | None) -> None:
        super().__init__(**bounds)
        self.weight = weight

    def default_objective(self) -> reductions.ErrorRate:
        return _ErrorRate(self.weight)

    def project_lambda(self, lambda_vec: pd.Series) -> pd.Series:
        # It takes as long as a small fit, and is asked for the same multipliers several times over.
        key = lambda_vec.to_numpy().tobytes()
        if self._projected is None or self._projected[0] != key:
            self._projected = key, super().project_lambda(lambda_vec)
        return self._projected[1]

    def load_data(
        self, X: Any, y: pd.Series, *, sensitive_features: pd.Series, event: pd.Series, **rest: Any
    ) -> None:
        # A row without an event is in no constraint. It borrows a group, so as not to add one.
        known = (sensitive_features != UNKNOWN) & (self.weight > 0)
        groups = sensitive_features.where(known, sensitive_features[known].iloc[0])
        event = event.where(known)
        super().load_data(X, y, sensitive_features=groups, event=event, **rest)
        shares = pd.Series(self.weight / len(y))
        self.prob_event[:] = shares.groupby(event).sum()[self.prob_event.index]
        self.prob_group_event[:] = shares.groupby([event, groups]).sum()[
            self.prob_group_event.index
        ]
        # Each constraint's value is the mean of a row of this matrix times the rows' utilities.
        self._terms = np.empty((len(self.index), len(y)))
        for row, (sign, name, group) in enumerate(self.index):
            among = (event == name).to_numpy()
            overall = among / self.prob_event[name]
            own = (among & (groups == group).to_numpy()) / self.prob_group_event[name, group]
            ahead, behind = {"+": (own, overall), "-": (overall, own)}[sign]
            self._terms[row] = self.weight * (self.ratio * ahead - behind)

    def gamma(self, predictor: Decide) -> pd.Series:
        utility = self.utilities[:, 0] + self.utility_diff * np.ravel(predictor(self.X))
        return pd.Series(self._terms @ utility / len(utility), self.index)

    def signed_weights(self, lambda_vec: pd.Series) -> pd.Series:
        return pd.Series(-self.utility_diff * (lambda_vec[self.index].to_numpy() @ self._terms))


class _ErrorRate(reductions.ErrorRate):
    def __init__(self, weight: Array) -> None:
        super().__init__()
        self.weight = weight

    def load_data(self, X: Any, y: Any, *, sensitive_features: Any) -> None:
        super().load_data(X, y, sensitive_features=sensitive_features)
        self._label = np.asarray(y)

    def gamma(self, predictor: Decide) -> pd.Series:
        wrong = np.ravel(predictor(self.X)) != self._label
        return pd.Series(self.weight @ wrong / len(wrong), self.index)

    def signed_weights(self) -> pd.Series:
        return pd.Series(self.weight * (2 * self._label - 1))


class DemographicParity(reductions.DemographicParity, _Parity): ...


class EqualizedOdds(reductions.EqualizedOdds, _Parity): ...


class TruePositiveRateParity(reductions.TruePositiveRateParity, _Parity): ...


class FalsePositiveRateParity(reductions.FalsePositiveRateParity, _Parity): ...


class ErrorRateParity(reductions.ErrorRateParity, _Parity): ...


PARITIES = {
    "demographic_parity": DemographicParity,
    "equalized_odds": EqualizedOdds,
    "true_positive_rate_parity": TruePositiveRateParity,
    "false_positive_rate_parity": FalsePositiveRateParity,
    "error_rate_parity": ErrorRateParity,
}


class Loss:
    """The square or absolute error, in multiples of `unit`.

    The library's step sizes assume losses near 1, and overflow on a label such as a price.
    """

    def __init__(self, kind: str, unit: float = 1.0) -> None:
        loss = reductions.SquareLoss if kind == "square" else reductions.AbsoluteLoss
        self._loss = loss(-np.inf, np.inf)
        self.unit = unit

    def eval(self, y_true: Array, y_pred: Array) -> Array:
        return self._loss.eval(y_true, y_pred) / self.unit


class BoundedGroupLoss(reductions.BoundedGroupLoss):
    def __init__(self, loss: Loss, weight: Array) -> None:
        super().__init__(loss)
        self.weight = weight

    def default_objective(self) -> reductions.MeanLoss:
        return _MeanLoss(self.reduction_loss, self.weight)

    def load_data(self, X: Any, y: Any, *, sensitive_features: Any) -> None:
        super().load_data(X, y, sensitive_features=sensitive_features)
        self._label = np.asarray(y)
        self._group = self.index.get_indexer(np.ravel(sensitive_features))
        shares = np.bincount(self._group, self.weight) / len(y)
        self.prob_attr[:] = self.default_objective_lambda_vec[:] = shares.clip(min=1e-300)

    def gamma(self, predictor: Decide) -> pd.Series:
        losses = self.weight * self.reduction_loss.eval(self._label, np.ravel(predictor(self.X)))
        means = np.bincount(self._group, losses) / len(losses) / self.prob_attr
        return means.where(self.index != UNKNOWN, 0.0)

    def signed_weights(self, lambda_vec: pd.Series) -> pd.Series:
        by_group = (lambda_vec[self.index] / self.prob_attr).to_numpy()
        return pd.Series(self.weight * by_group[self._group])


class _MeanLoss(reductions.MeanLoss):
    def __init__(self, loss: Loss, weight: Array) -> None:
        super().__init__(loss)
        self.weight = weight

    def load_data(self, X: Any, y: Any, *, sensitive_features: Any) -> None:
        super().load_data(X, y, sensitive_features=sensitive_features)
        self._label = np.asarray(y)

    def gamma(self, predictor: Decide) -> pd.Series:
        losses = self.reduction_loss.eval(self._label, np.ravel(predictor(self.X)))
        return pd.Series(self.weight @ losses / len(losses), self.index)

    def signed_weights(self) -> pd.Series:
        return pd.Series(self.weight)
