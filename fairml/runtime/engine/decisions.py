"""An audit's existing decisions or scores, as predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairml.errors import FairMLError
from fairml.runtime.data import Compare, Condition, Data
from fairml.runtime.predictors import Prediction
from fairml.runtime.rows import Array


@dataclass(frozen=True)
class Top:
    """The highest scores, up to this share of the rows. Tied rows are never split."""

    share: float

    def __str__(self) -> str:
        return f"top {self.share * 100:g}%"

    def cutoff(self, score: Array, weight: Array | None) -> float:
        """The highest score that is not favourable."""
        order = np.argsort(-score)
        reached = np.arange(1, len(order) + 1) if weight is None else weight[order].cumsum()
        allowed = np.searchsorted(reached, self.share * reached[-1] * (1 + 1e-12), side="right")
        return float(score[order[min(allowed, len(order) - 1)]])


@dataclass(frozen=True)
class AboveMedian:
    """Scores above the median of all rows, those of unknown group included."""

    def __str__(self) -> str:
        return "above median"

    def cutoff(self, score: Array, weight: Array | None) -> float:
        return float(np.median(score)) if weight is None else Top(0.5).cutoff(score, weight)


@dataclass(frozen=True)
class Decisions:
    """A column of decisions or scores, and which of its values are favourable."""

    column: str
    favorable: Condition | Top | AboveMedian

    @property
    def needs_all_rows(self) -> bool:
        return isinstance(self.favorable, Top | AboveMedian)

    @property
    def lower_is_better(self) -> bool:
        return isinstance(self.favorable, Compare) and self.favorable.operator in ("<", "<=")

    def read(self, data: Data) -> tuple[Prediction, float | None]:
        """The prediction, and the cut-off where the rows themselves set it."""
        test = self.favorable
        if isinstance(test, Top | AboveMedian):
            score = self._scores(data)
            cutoff = test.cutoff(score, data.weight)
            return Prediction(score > cutoff, score), cutoff
        if not isinstance(test, Compare):
            return Prediction(data.passes(self.column, test)), None
        decision, score = data.passes(self.column, test), self._scores(data)
        if self.lower_is_better:
            # One minus a risk is the chance of the favourable label. Rounding makes 1 - 0.7 be 0.3.
            score = (1 - score).round(15)
        return Prediction(decision, score), None

    def _scores(self, data: Data) -> Array:
        column = data.filled(self.column)
        if not pd.api.types.is_numeric_dtype(column):
            raise FairMLError(f"`{self.favorable}` needs numbers, but {self.column} holds text.")
        return column.to_numpy(np.float64)
