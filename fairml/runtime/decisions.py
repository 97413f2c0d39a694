"""An audit's existing decisions or scores, as predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairml.errors import FairMLError
from fairml.runtime.data import Compare, Data, OneOf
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
        return float(score[order[allowed]] if allowed < len(order) else score.min() - 1)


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
    favorable: OneOf | Compare | Top | AboveMedian

    @property
    def needs_all_rows(self) -> bool:
        return isinstance(self.favorable, Top | AboveMedian)

    @property
    def lower_is_better(self) -> bool:
        return isinstance(self.favorable, Compare) and self.favorable.operator in ("<", "<=")

    def read(self, data: Data) -> tuple[Prediction, float | None]:
        """The prediction, and the cut-off where the rows themselves set it."""
        test, column = self.favorable, data.column(self.column)
        numeric = pd.api.types.is_numeric_dtype(column)
        if isinstance(test, Top | AboveMedian):
            if not numeric:
                raise FairMLError(f"`{test}` needs numbers, but {self.column} holds none.")
            # This refuses a missing score in the same words as for any other test.
            data.passes(self.column, Compare(">", 0))
            score = column.to_numpy(np.float64)
            cutoff = test.cutoff(score, data.weight)
            return Prediction(score > cutoff, score), cutoff
        decision = data.passes(self.column, test)
        if not (numeric and isinstance(test, Compare) and test.operator in ("<", "<=", ">", ">=")):
            return Prediction(decision), None
        score = column.to_numpy(np.float64)
        # One minus a risk is the chance of the favourable label.
        return Prediction(decision, 1 - score if self.lower_is_better else score), None
