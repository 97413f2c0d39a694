"""Signs that a `favorable` test does not read its column as the user meant."""

import numpy as np

from fairml.data import Data
from fairml.errors import FairMLError
from fairml.measure import Outcomes, Summary
from fairml.measure.intervals import Z
from fairml.names import quoted
from fairml.predictors import Prediction
from fairml.rows import Array
from fairml.spec import Compare, Decisions

# Guessing has a balanced accuracy of a half.
FAR_BELOW_CHANCE = 0.4
NEARLY_NOBODY = 0.02


def refuse_misread(decisions: Decisions, summary: Summary) -> None:
    if decisions.favorable is None:
        return
    labelled, everyone = summary.labelled, summary.everyone or summary.labelled
    confusion, decided = (
        next(iter(each.by_breakdown.values())).rows.sum(axis=(0, 1))
        for each in (labelled, everyone)
    )
    _check_direction(decisions, confusion)
    _check_scale(decisions, decided.sum(axis=0), labelled.evidence.probabilities)


def refuse_misread_rows(decisions: Decisions, prediction: Prediction, data: Data) -> None:
    """The same for an experiment, which has a row for each person."""
    if decisions.favorable is None or data.label is None:
        return
    decision, known = prediction.decision.astype(np.intp), data.labelled
    cells = 2 * data.label[known] + decision[known]
    _check_direction(decisions, np.bincount(cells, minlength=4).reshape(2, 2))
    probabilities = Outcomes.of(data, slice(None), prediction).probabilities
    _check_scale(decisions, np.bincount(decision, minlength=2), probabilities)


def _check_direction(decisions: Decisions, confusion: Array) -> None:
    """`confusion` counts people by label and decision. Upside down, every gap is reversed too."""
    if len(confusion) < 2:
        return
    # Two more right and wrong decisions for each label keep a few rows from raising this.
    people = confusion.sum(axis=1) + 4
    recall = (confusion.diagonal() + 2) / people
    if recall.mean() + Z * np.sqrt((recall * (1 - recall) / people).sum()) / 2 < FAR_BELOW_CHANCE:
        right = (confusion.diagonal() / confusion.sum(axis=1)).mean()
        raise FairMLError(
            f"The prediction {quoted(decisions.column)} with `favorable {decisions.favorable}` has "
            f"a balanced accuracy of {right:.2f}, where guessing has 0.5, so it or the label is "
            "upside down. Turn round the `favorable` test of the one that is. To judge the "
            "decisions alone, leave out the `label`."
        )


def _check_scale(decisions: Decisions, decided: Array, probabilities: bool) -> None:
    """`decided` counts people by decision. Where all get the same, the comparison is empty."""
    test = decisions.favorable
    if probabilities or not (isinstance(test, Compare) and 0 < test.value < 1):
        return
    if 0 < decided.min() < NEARLY_NOBODY * decided.sum():
        raise FairMLError(
            f"`favorable {test}` suits a probability, but {quoted(decisions.column)} has values "
            f"outside 0 to 1, and all but {round(decided.min()):,} of {round(decided.sum()):,} "
            "people get the same decision. Give the cut-off in the column's own units or, if this "
            f"one is meant, write `derive passed = {decisions.column} {test}` and judge that."
        )
