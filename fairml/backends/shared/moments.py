"""Fairlearn's constraints, for rows whose group may be unknown and losses of any scale.

The library wants a group for every row. Here rows without one count towards the error, and
towards no constraint.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from fairlearn import reductions

from fairml.rows import UNKNOWN, Array


class _Parity(reductions.UtilityParity):
    _projected: tuple[bytes, pd.Series] | None = None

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
        known = sensitive_features != UNKNOWN
        groups = sensitive_features.where(known, sensitive_features[known].iloc[0])
        super().load_data(X, y, sensitive_features=groups, event=event.where(known), **rest)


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
    """The library finds its weights with a Python call per row and refit; these are the same."""

    def default_objective(self) -> reductions.MeanLoss:
        return _MeanLoss(self.reduction_loss)

    def gamma(self, predictor: Callable[[Any], Array]) -> pd.Series:
        return super().gamma(predictor).where(self.index != UNKNOWN, 0.0)

    def signed_weights(self, lambda_vec: pd.Series) -> pd.Series:
        return self.tags["group_id"].map(lambda_vec / self.prob_attr)


class _MeanLoss(reductions.MeanLoss):
    def signed_weights(self) -> pd.Series:
        return pd.Series(1.0, self.tags.index)
