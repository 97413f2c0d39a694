"""The predictors that the searches of `mitigation auto` give."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fairml.methods import Membership
from fairml.methods._calibration import Calibration
from fairml.methods._membership import indicators
from fairml.methods._refit import weighted
from fairml.methods._shifts import ShiftRule
from fairml.predictors import FromScores, Prediction, Predictor
from fairml.rows import NEITHER, Array, Groups, Rows


@dataclass(eq=False)
class GroupShifted(Predictor):
    """A predictor whose scores are shifted by group. Two classes divide at a score of 0.5."""

    predictor: Predictor
    rule: ShiftRule

    def predict(self, rows: Rows) -> Prediction:
        scores = scores_of(self.predictor.predict(rows), rows, self.rule.calibration.classes)
        draws = rows.draws("GroupShifts") if self.rule.randomised else None
        shifted = self.rule(scores, list(map(membership_of, rows.groupings)), draws)
        return Prediction(shifted.decision, shifted.score, shifted.chance, final=True)


@dataclass(eq=False)
class Recalibrated(FromScores):
    """Favourable where the predictor's score is above `cutoff`. No group is read.

    A `calibration` maps that score, keeping its order, to the chance of the favourable label.
    """

    predictor: Predictor
    cutoff: float
    calibration: Calibration | None = None

    def predict(self, rows: Rows) -> Prediction:
        score = scores_of(self.predictor.predict(rows), rows, classes=2)
        shown = score if self.calibration is None else self.calibration(score)[:, 1]
        return Prediction((score > self.cutoff).astype(np.int64), shown, final=True)


@dataclass(eq=False)
class ClassWeighted(FromScores):
    """The likeliest class, once each probability is multiplied by its weight. No group is read."""

    predictor: Predictor
    weights: Array

    def predict(self, rows: Rows) -> Prediction:
        scores = scores_of(self.predictor.predict(rows), rows, len(self.weights))
        chances = weighted(scores, self.weights)
        return Prediction(chances.argmax(axis=1), probabilities=chances)


def scores_of(prediction: Prediction, rows: Rows, classes: int) -> Array:
    """What a search works on. A predictor without scores is taken to be sure of its decisions."""
    if rows.task != "multiclass":
        given = prediction.decision if prediction.score is None else prediction.score
        return np.asarray(given, dtype=np.float64)
    if prediction.probabilities is None:
        return np.eye(classes)[prediction.decision]
    return np.pad(
        prediction.probabilities, [(0, 0), (0, classes - prediction.probabilities.shape[1])]
    )


def membership_of(groups: Groups) -> Membership:
    """The rows of ignored groups count as unknown."""
    sides = np.array(groups.sides or [NEITHER] * len(groups.names), dtype=np.int64)
    if groups.probabilities is None:
        return Membership(indicators(groups.judged, len(groups.names)), groups.names, sides)
    judged = ~np.isin(np.arange(len(groups.names)), groups.ignored)
    shares = sparse.csr_array(np.nan_to_num(groups.probabilities) * judged)
    return Membership(shares, groups.names, sides, estimated=True)
