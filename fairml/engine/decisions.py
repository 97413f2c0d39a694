"""Existing decisions or scores, as predictions."""

import numpy as np
import pandas as pd

from fairml.data import Data
from fairml.errors import FairMLError
from fairml.predictors import Prediction
from fairml.rows import Array
from fairml.spec import AboveMedian, Compare, Decisions, Top


def read_decisions(decisions: Decisions, data: Data) -> tuple[Prediction, float | None]:
    """The prediction, and the cut-off where the rows themselves set it."""
    test = decisions.favorable
    assert test is not None
    if isinstance(test, Top | AboveMedian):
        score = _scores(decisions, data)
        cutoff = _cutoff(test, score, data.weight)
        return Prediction(score > cutoff, score), cutoff
    if not isinstance(test, Compare):
        return Prediction(data.passes(decisions.column, test)), None
    decision, score = data.passes(decisions.column, test), _scores(decisions, data)
    if decisions.lower_is_better:
        # One minus a risk is the chance of the favourable label. Rounding makes 1 - 0.7 be 0.3.
        score = (1 - score).round(15)
    return Prediction(decision, score), None


def _cutoff(test: Top | AboveMedian, score: Array, weight: Array | None) -> float:
    """The highest score that is not favourable."""
    if isinstance(test, AboveMedian) and weight is None:
        return float(np.median(score))
    share = 0.5 if isinstance(test, AboveMedian) else test.share
    assert share is not None
    order = np.argsort(-score)
    reached = np.arange(1, len(order) + 1) if weight is None else weight[order].cumsum()
    allowed = np.searchsorted(reached, share * reached[-1] * (1 + 1e-12), side="right")
    return float(score[order[min(allowed, len(order) - 1)]])


def _scores(decisions: Decisions, data: Data) -> Array:
    column = data.filled(decisions.column)
    if not pd.api.types.is_numeric_dtype(column):
        raise FairMLError(
            f"`{decisions.favorable}` needs numbers, but {decisions.column} holds text."
        )
    return column.to_numpy(np.float64)
