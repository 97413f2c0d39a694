"""Predictors for AIF360's two equalised-odds post-processors.

The library's `predict` gives rows of neither side the unfavourable label and reseeds NumPy's
global generator, so that rows scored one at a time are never changed. These apply the rates that
it fitted, with one independent draw per row.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from aif360.algorithms.postprocessing import CalibratedEqOddsPostprocessing, EqOddsPostprocessing
from aif360.datasets import BinaryLabelDataset

from fairml.predictors import Prediction, Predictor
from fairml.rows import PRIVILEGED, UNPRIVILEGED, Array, Rows
from fairml.steps.replicating import by_weight

from .datasets import binary_dataset, dataset, predicted, require_both_labels


def unweighted_outcomes(
    rows: Rows, prediction: Prediction
) -> tuple[BinaryLabelDataset, BinaryLabelDataset]:
    """The true and the predicted dataset for `EqOddsPostprocessing.fit`.

    It divides unweighted counts by weighted rates, so weighted rows are repeated instead.
    """
    require_both_labels(rows, "EqualizedOdds", "validation")
    side, label, decision = rows.side, rows.y, prediction.decision
    if rows.weight is not None:
        repeats = by_weight(rows.weight, decision, label, side)
        side, label, decision = side[repeats], label[repeats], decision[repeats]
    return binary_dataset(side, label), binary_dataset(side, decision)


def scored_outcomes(
    rows: Rows, prediction: Prediction
) -> tuple[BinaryLabelDataset, BinaryLabelDataset]:
    """The true and the predicted dataset for `CalibratedEqOddsPostprocessing.fit`."""
    require_both_labels(rows, "CalibratedEqualizedOdds", "validation")
    prediction.scores_for("CalibratedEqualizedOdds")
    return dataset(rows), predicted(rows, prediction)


def _by_side(
    rows: Rows, privileged: Array | float, unprivileged: Array | float, rest: Array | float
) -> Array:
    sides = [rows.side == PRIVILEGED, rows.side == UNPRIVILEGED]
    return np.select(sides, [privileged, unprivileged], rest)


@dataclass(eq=False)
class FlippedDecisions(Predictor):
    """Each side's chances of a favourable decision after an unfavourable and a favourable one."""

    predictor: Predictor
    privileged: Array
    unprivileged: Array

    @classmethod
    def of(cls, predictor: Predictor, method: EqOddsPostprocessing) -> Self:
        privileged, unprivileged = np.clip(method.model_params.x, 0, 1).reshape(2, 2)[:, ::-1]
        return cls(predictor, privileged, unprivileged)

    def predict(self, rows: Rows) -> Prediction:
        before = self.predictor.predict(rows).decision
        chance = _by_side(rows, self.privileged[before], self.unprivileged[before], before)
        return Prediction.from_chances(chance, rows, "EqualizedOdds")


@dataclass(eq=False)
class WithheldScores(Predictor):
    """Replaces a random share of one side's scores with that side's base rate."""

    predictor: Predictor
    method: CalibratedEqOddsPostprocessing

    def predict(self, rows: Rows) -> Prediction:
        method, before = self.method, self.predictor.predict(rows)
        score = before.scores_for("CalibratedEqualizedOdds")
        share = _by_side(rows, method.priv_mix_rate, method.unpriv_mix_rate, 0.0).clip(0, 1)
        base_rate = _by_side(rows, method.base_rate_priv, method.base_rate_unpriv, score)
        instead = Prediction.from_scores(base_rate).decision
        withheld = rows.draws("CalibratedEqualizedOdds") < share
        return Prediction(
            np.where(withheld, instead, before.decision),
            score=np.where(withheld, base_rate, score),
            chance=share * instead + (1 - share) * before.decision,
        )
