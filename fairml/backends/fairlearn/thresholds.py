"""ThresholdOptimizer on the scores of any predictor.

The library refuses all groups when one has a single label, ignores sample weights, denies every
row of a group that it has not seen, and draws from one stream for a whole batch.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.base import BaseEstimator

from fairml.backends.shared.groups import constrained
from fairml.errors import FairMLError
from fairml.predictors import Prediction, Predictor
from fairml.rows import UNKNOWN, Array, Rows
from fairml.steps.learner import Learner
from fairml.steps.replicating import by_weight

_RULE_FIELDS = {"p0", "operation0", "p1", "operation1", "p_ignore", "prediction_constant"}


class GivenScores(BaseEstimator):
    """Stands in for a fitted classifier: its one input column is already the score."""

    def fit(self, scores: Array, label: Array) -> Self:
        return self

    def predict(self, scores: Array) -> Array:
        return scores[:, 0]

    def __sklearn_is_fitted__(self) -> bool:
        return True


def scored(learner: Learner, predictor: Predictor, validation: Rows) -> dict[str, Any]:
    """The arguments of `ThresholdOptimizer.fit`, from the groups that have both labels."""
    counts = np.ones(len(validation)) if validation.weight is None else validation.weight
    group, label = constrained(learner, validation), validation.y
    score = _scores(predictor.predict(validation))
    positions = np.flatnonzero((group != UNKNOWN) & (counts > 0))
    if validation.weight is not None and len(positions):
        keys = score[positions], label[positions], group[positions]
        positions = positions[by_weight(counts[positions], *keys)]
    usable = np.intersect1d(*(group[positions][label[positions] == value] for value in (0, 1)))
    if len(usable) < 2:
        raise FairMLError(
            "Thresholds by group need two groups with both labels in the validation part, "
            f"but it has {len(usable)}."
        )
    if left := [validation.group_names[code] for code in np.setdiff1d(group, [*usable, UNKNOWN])]:
        sentence = f"Left as they were, for want of both labels in validation: {', '.join(left)}."
        learner.flag("groups_left_out", sentence)
    positions = positions[np.isin(group[positions], usable)]
    return {
        "X": score[positions, np.newaxis],
        "y": label[positions],
        "sensitive_features": group[positions],
    }


@dataclass(eq=False)
class GroupRules(Predictor):
    """Applies the fitted rule of each row's group. Other rows keep their decision."""

    predictor: Predictor
    rules: dict[int, Any]

    @classmethod
    def of(cls, predictor: Predictor, optimizer: ThresholdOptimizer) -> Self:
        rules = optimizer.interpolated_thresholder_.interpolation_dict
        if unknown := {name for rule in rules.values() for name in rule} - _RULE_FIELDS:
            raise FairMLError(
                f"The installed ThresholdOptimizer's rules have `{min(unknown)}`, which FairML's "
                "adapter would ignore. Use a newer FairML, or the other backend."
            )
        return cls(predictor, rules)

    def predict(self, rows: Rows) -> Prediction:
        before = self.predictor.predict(rows)
        score, chance = _scores(before), before.decision.astype(np.float64)
        for group, rule in self.rules.items():
            own = rows.group == group
            mixed = rule.p0 * rule.operation0(score[own]) + rule.p1 * rule.operation1(score[own])
            ignored = rule.get("p_ignore", 0.0)
            chance[own] = ignored * rule.get("prediction_constant", 0.0) + (1 - ignored) * mixed
        return Prediction.from_chances(chance.clip(0, 1), rows, "ThresholdOptimizer")


def _scores(prediction: Prediction) -> Array:
    values = prediction.decision if prediction.score is None else prediction.score
    return values.astype(np.float64)
