"""What AIF360's LFR learnt, for use on new rows.

Its `transform` overwrites the labels with predictions and zeroes rows of neither side, although
the prototypes apply to any row. Its `fit` does not say when it ran out of evaluations.
"""

from dataclasses import dataclass
from typing import Self

from aif360.algorithms.preprocessing import LFR
from aif360.algorithms.preprocessing.lfr_helpers.helpers import LFR_optim_objective, get_xhat_y_hat

from fairml.runtime.learner import Learner
from fairml.runtime.predictors import Prediction, Predictor
from fairml.runtime.rows import Array, Rows


@dataclass(eq=False)
class Prototypes(Predictor):
    positions: Array
    scores: Array

    @classmethod
    def of(cls, method: LFR, learner: Learner, evaluations: int) -> Self:
        """Call it straight after `method.fit`: the library counts on its objective function."""
        if LFR_optim_objective.steps > evaluations:
            learner.flag(
                "not_converged",
                f"LFR stopped after {evaluations:,} evaluations, of which each iteration takes "
                f"{len(method.learned_model) + 1:,} or more; raise max_iter.",
            )
        return cls(method.prototypes, method.w)

    def rebuild(self, rows: Rows) -> Rows:
        _, features, _ = get_xhat_y_hat(self.positions, self.scores, rows.features)
        return rows.with_features(features)

    def predict(self, rows: Rows) -> Prediction:
        _, _, score = get_xhat_y_hat(self.positions, self.scores, rows.features)
        return Prediction.from_scores(score.ravel())
