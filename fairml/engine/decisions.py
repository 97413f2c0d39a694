"""Existing decisions or scores, as predictions."""

import numpy as np

from fairml.data import Data
from fairml.data.values import distinct, is_number, key_of, numbers_of, recode, spell
from fairml.errors import FairMLError
from fairml.names import listed, quoted
from fairml.predictors import Prediction
from fairml.rows import Array
from fairml.spec import AboveMedian, Compare, Condition, Decisions, Top
from fairml.steps.existing import turned_round


def read_decisions(decisions: Decisions, data: Data) -> tuple[Prediction, float | None]:
    """The prediction, and the cut-off where the rows themselves set it."""
    test, name = decisions.favorable, quoted(decisions.column)
    if (test is None) == (data.task == "binary"):
        raise FairMLError(
            f"The prediction {name} needs a `favorable` test."
            if test is None
            else f"The label is {data.task}, so the prediction {name} takes no `favorable` test."
        )
    if test is None:
        read = _classes if data.task == "multiclass" else _numbers
        return Prediction(read(decisions, data)), None
    if not isinstance(test, Top | AboveMedian | Compare):
        return Prediction(data.passes(decisions.column, test)), None
    numbers = _numbers(decisions, data)
    score = turned_round(numbers) if decisions.lower_is_better else numbers
    if isinstance(test, Compare):
        return Prediction(data.passes(decisions.column, test), score), None
    sign = -1 if decisions.lower_is_better else 1
    cutoff = _cutoff(test, sign * numbers, data)
    return Prediction(sign * numbers > cutoff, score), sign * cutoff


def fixed_test(decisions: Decisions, cutoff: float | None) -> Condition | None:
    """A test that needs no other rows: `top` and the like become the cut-off that they gave."""
    if not isinstance(decisions.favorable, Top | AboveMedian):
        return decisions.favorable
    assert cutoff is not None
    return Compare("<" if decisions.lower_is_better else ">", cutoff)


def _cutoff(test: Top | AboveMedian, score: Array, data: Data) -> float:
    """The highest score that is not favourable. A share is one of the weight, a count of people."""
    order = np.argsort(-score)
    ranked = score[order]
    people = np.ones(len(score)) if data.frequency is None else data.frequency[order]
    count = test.count if isinstance(test, Top) else None
    weight = data.weight if count is None else None
    reached = (people if weight is None else people * weight[order]).cumsum()
    if isinstance(test, AboveMedian) and weight is None:
        middle = np.searchsorted(reached, [reached[-1] / 2, reached[-1] / 2 + 0.5])
        return float(ranked[middle].mean())
    share = test.share if isinstance(test, Top) else 0.5
    places = (count or 0) + (share or 0) * reached[-1] * (1 + 1e-12)
    first_refused = np.searchsorted(reached, places, side="right")
    if first_refused == len(ranked):
        return float(np.nextafter(ranked[-1], -np.inf))
    return float(ranked[first_refused])


def _numbers(decisions: Decisions, data: Data) -> Array:
    column = data.filled(decisions.column)
    if not is_number(column):
        needs = f"`{decisions.favorable}`" if decisions.favorable else "A continuous label"
        raise FairMLError(f"{needs} needs numbers, but {decisions.column} holds text.")
    return numbers_of(column)


def _classes(decisions: Decisions, data: Data) -> Array:
    codes, values = distinct(data.filled(decisions.column))
    known = {key_of(value): code for code, value in enumerate(data.classes)}
    classes = recode(codes, [known.get(key_of(value), -1) for value in values], -1, np.int64)
    if (strange := classes < 0).any():
        row = int(strange.argmax())
        raise FairMLError(
            f"{data.place(row)}, column {quoted(decisions.column)}: "
            f"{quoted(spell(values[codes[row]]))} is no class of the label. "
            f"Its classes are {listed(map(spell, data.classes))}."
        )
    return classes
