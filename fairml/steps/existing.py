"""A `prediction` as the last step of a variant: it reads a column and trains nothing."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairml.data.conditions import holds
from fairml.data.values import is_number, key_of, numbers_of
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.predictors import Prediction, Predictor, calibrated
from fairml.rows import Array, Rows
from fairml.spec.conditions import Compare, Condition
from fairml.steps.calibration import platt


@dataclass(frozen=True)
class ExistingPrediction(Predictor):
    """The decisions that a column of `Rows.table` stands for."""

    column: str
    # None for predictions of a multi-class or continuous label.
    favorable: Condition | None = None
    # The label's classes, in the order of their codes.
    classes: tuple[Any, ...] = ()
    # The slope and intercept that turn a score into log odds, where it is no probability.
    calibration: tuple[float, float] | None = None

    def predict(self, rows: Rows) -> Prediction:
        column = rows.table[self.column]
        if absent := int(column.isna().sum()):
            raise FairMLError(
                f"The prediction {quoted(self.column)} is missing in {absent:,} rows."
            )
        if self.favorable is None:
            return Prediction(self._codes(column) if self.classes else self._numbers(column))
        decision = holds(self.favorable, column).astype(np.int64)
        if not isinstance(self.favorable, Compare):
            return Prediction(decision)
        score = self._numbers(column)
        if "<" in self.favorable.operator:
            score = turned_round(score)
        return Prediction(
            decision, calibrated(score, self.calibration) if self.calibration else score
        )

    def _numbers(self, column: pd.Series) -> Array:
        if not is_number(column):
            raise FairMLError(f"The prediction {quoted(self.column)} must hold numbers.")
        return numbers_of(column)

    def _codes(self, column: pd.Series) -> Array:
        code_of = {key_of(value): code for code, value in enumerate(self.classes)}
        positions, values = pd.factorize(column)
        for value in values:
            if key_of(value) not in code_of:
                raise FairMLError(
                    f"The prediction {quoted(self.column)} holds {quoted(str(value))}, which is no "
                    "class of the label."
                )
        return np.array([code_of[key_of(value)] for value in values], np.int64)[positions]


def turned_round(risk: Array) -> Array:
    """One minus a risk is the chance of the favourable label. Rounding makes 1 - 0.7 be 0.3."""
    return (1 - risk).round(15)


@dataclass(frozen=True)
class UsePrediction:
    """The function of the step. Post-processors and thresholds need it to `calibrate` points."""

    prediction: ExistingPrediction
    calibrate: bool = False

    def __call__(self, learner: Any, train: Rows, validation: Rows | None) -> Predictor:
        if not self.calibrate:
            return self.prediction
        rows = train if validation is None else validation
        score = self.prediction.predict(rows).scores_for("Calibration")
        return replace(self.prediction, calibration=platt(score, rows))
