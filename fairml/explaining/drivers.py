"""How much of a gap each input accounts for, and what it is worth in performance.

Both are Shapley values. An input is taken away by giving each row that of a random other row, so
with none left every group is treated alike.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairml.errors import FairMLError
from fairml.explaining.swaps import FeatureSwaps, ModelSwaps, Swaps
from fairml.notes import Subject, Table
from fairml.predictors import Prediction, Predictor
from fairml.regrouping import regrouped
from fairml.rows import PRIVILEGED, UNPRIVILEGED, Array, Groups, Rows

MOST_INPUTS = 300
# By gap, the label of the rows that it is measured on, and its name.
_GAPS = {
    "selection_rate": (None, "selection rates"),
    "true_positive_rate": (1, "true positive rates"),
    "false_positive_rate": (0, "false positive rates"),
}


def gap_drivers(subject: Subject, gap: str, samples: int) -> list[Table]:
    """A table for each grouping."""
    labelled = subject
    if gap == "selection_rate":
        subject = subject.everyone or subject
    shares = _shares_of(subject, samples)
    worth = shares if subject is labelled else _shares_of(labelled, samples)
    rows, outcome = subject.rows, _outcome(subject.prediction)
    return [_table(shares, worth.merit, rows, groups, outcome, gap) for groups in rows.groupings]


def _shares_of(subject: Subject, samples: int) -> "_Shares":
    rows, predictor = subject.rows, subject.predictor
    if predictor is None:
        raise FairMLError("GapDrivers must query the model. Name it with a `model` clause.")
    swaps: Swaps = FeatureSwaps.by_source(rows)
    if subject.model is not None and subject.raw is not None:
        swaps = ModelSwaps(rows, subject.model, subject.raw)
    if len(swaps.names) > MOST_INPUTS:
        raise FairMLError(f"GapDrivers takes at most {MOST_INPUTS} columns.")
    return _Shares.estimate(swaps, rows, predictor, samples)


@dataclass(frozen=True, eq=False)
class _Shares:
    names: list[str]
    # The positions of the rows that were drawn, and for each of those what every input adds.
    drawn: Array
    to_outcome: Array
    # What every input adds to accuracy or R², where the rows have labels.
    merit: Array | None

    @classmethod
    def estimate(cls, swaps: Swaps, rows: Rows, predictor: Predictor, samples: int) -> "_Shares":
        random = np.random.default_rng(rows.seed)
        drawn = np.resize(random.permutation(len(rows)), samples)
        if len(rows) < samples:
            drawn = drawn[: samples // len(rows) * len(rows)]
        chances = None if rows.weight is None else rows.weight / rows.weight.sum()
        donor = random.choice(len(rows), len(drawn), p=chances)
        # The last input is the group. Each drawn row gains the inputs in an order of its own.
        inputs = len(swaps.names) + 1
        turn = random.permuted(np.tile(np.arange(inputs), (len(drawn), 1)), axis=1)
        outcomes = np.column_stack(list(_steps(swaps, rows, predictor, drawn, donor, turn)))

        def added(values: Array) -> Array:
            return np.take_along_axis(np.diff(values, axis=1), turn, axis=1)

        merit = None
        if rows.label is not None:
            weight = None if rows.weight is None else rows.weight[drawn]
            merit = np.average(added(_merit(rows, drawn, outcomes)), 0, weight)
        names = [*swaps.names, f"{' * '.join(rows.attributes)} (as the group)"]
        return cls(names, drawn, added(outcomes), merit)


def _steps(
    swaps: Swaps, rows: Rows, predictor: Predictor, drawn: Array, donor: Array, turn: Array
) -> Iterator[Array]:
    """The outcomes with none of a row's own inputs, then with one, and so on."""
    for count in range(turn.shape[1] + 1):
        kept = turn < count
        mixed = swaps.mixed(drawn, donor, kept[:, :-1]).with_labels(None).with_weights(None)
        members = rows.take(np.where(kept[:, -1], drawn, donor))
        yield _outcome(predictor.predict(regrouped(mixed, members)))


def _outcome(prediction: Prediction) -> Array:
    return prediction.decision.astype(np.float64)


def _merit(rows: Rows, drawn: Array, outcomes: Array) -> Array:
    """Its mean over the rows is the accuracy or, less 1, R²."""
    label = rows.y[drawn, None]
    if rows.task != "regression":
        return (outcomes == label).astype(np.float64)
    spread = np.cov(rows.y, aweights=rows.weight, ddof=0)
    return -((outcomes - label) ** 2) / spread


def _table(
    shares: _Shares, merit: Array | None, rows: Rows, groups: Groups, outcome: Array, gap: str
) -> Table:
    label, what = _GAPS[gap]
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    if label is not None and (rows.label is None or rows.task != "binary"):
        raise FairMLError(f"A gap in {what} needs a label that is favourable or not.")
    counted = weight if label is None else weight * (rows.y == label)
    first, second, between = _compared(groups, outcome, counted)

    def difference(positions: Array | slice, values: Array) -> Array:
        sides = [(counted * side)[positions] for side in (first, second)]
        if not all(side.sum() for side in sides):
            raise FairMLError(f"One side of {groups.name} has nobody to compare.")
        return (sides[0] / sides[0].sum() - sides[1] / sides[1].sum()) @ values

    whole = float(difference(slice(None), outcome))
    parts = difference(shares.drawn, shares.to_outcome)
    # The draws leave a little over, which goes to the inputs by the size of their parts.
    if sizes := np.abs(parts).sum():
        parts = parts + (whole - parts.sum()) * np.abs(parts) / sizes
    frame = pd.DataFrame({"feature": shares.names, "part of the gap": parts})
    what = "mean predictions" if rows.task == "regression" else what
    text = f"The gap in {what}, {between}, is {whole:.3g}. The parts add up to it."
    if merit is not None:
        worth = "R²" if rows.task == "regression" else "accuracy"
        frame[f"adds to {worth}"] = merit
        text += f" Beside each is what the column adds to {worth}."
    if not shares.to_outcome[:, -1].any():
        frame = frame[:-1]
    frame = frame.sort_values("part of the gap", key=abs, ascending=False, kind="stable")
    text += " They describe this model: one refitted without a column may find a stand-in for it."
    title = f"What drives the gap by {groups.name}"
    return Table(title, frame, text, bars="part of the gap", kind="gap_drivers")


def _compared(groups: Groups, outcome: Array, weight: Array) -> tuple[Array, Array, str]:
    """The two sides or, without any, the groups with the lowest and the highest mean outcome."""
    if groups.probabilities is not None:
        raise FairMLError(f"GapDrivers needs recorded groups, and {groups.name} is estimated.")
    codes = groups.judged
    if (groups.side == PRIVILEGED).any():
        first, second = ((groups.side == s) & (codes >= 0) for s in (UNPRIVILEGED, PRIVILEGED))
        return first, second, "the unprivileged less the privileged"
    known = pd.DataFrame({"sum": weight * outcome, "weight": weight})[codes >= 0]
    sums = known.groupby(codes[codes >= 0]).sum()
    if len(means := (sums["sum"] / sums["weight"]).dropna()) < 2:
        raise FairMLError(f"{groups.name} has fewer than two groups to compare.")
    low, high = means.sort_values().index[[0, -1]]
    return codes == low, codes == high, f"{groups.names[low]} less {groups.names[high]}"
