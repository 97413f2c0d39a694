"""Fairlearn's prototype learner as LFR.

It finds each gradient by finite differences, one pass over the rows per parameter, so it is fitted
on a sample. It also stops at SciPy's limit on evaluations without saying so.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from fairlearn import preprocessing

from fairml.backends.shared.groups import with_known_group
from fairml.backends.shared.internals import require_members
from fairml.errors import FairMLError
from fairml.predictors import Prediction, Predictor
from fairml.rows import Feature, Rows
from fairml.steps.learner import Learner

DEFAULT_ROWS = 2000
SCIPY_EVALUATIONS = 15_000


class PrototypeRepresentationLearner(preprocessing.PrototypeRepresentationLearner):
    """The library's learner, counting how often it evaluates its loss."""

    evaluations = 0

    def _objective(self, *arguments: Any) -> float:
        self.evaluations += 1
        return super()._objective(*arguments)


def sample(train: Rows, max_rows: int | None) -> Rows:
    """A seeded sample of the rows whose group is known."""
    known = with_known_group(train, "LFR")
    drawn = known.take(np.sort(np.argsort(known.draws("LFR"))[: max_rows or DEFAULT_ROWS]))
    if np.ptp(drawn.y) == 0 or np.ptp(drawn.group) == 0:
        raise FairMLError(
            f"The {len(drawn):,} rows that LFR is fitted on have one label or one group only; "
            "raise max_rows."
        )
    return drawn


def check_convergence(learner: Learner, method: PrototypeRepresentationLearner) -> None:
    require_members(preprocessing.PrototypeRepresentationLearner, "_objective")
    if method.n_iter_ >= method.max_iter:
        advice = "raise max_iter"
    elif method.evaluations > SCIPY_EVALUATIONS:
        advice = "the library allows no more, so use fewer features or prototypes"
    else:
        return
    learner.flag("not_converged", f"LFR stopped after {method.n_iter_} iterations; {advice}.")


@dataclass(eq=False)
class Prototypes(Predictor):
    method: PrototypeRepresentationLearner

    def memberships(self, rows: Rows) -> Rows:
        return rows.with_features(self.method.transform(rows.features), self._columns())

    def predict(self, rows: Rows) -> Prediction:
        return Prediction.from_scores(self.method.predict_proba(rows.features)[:, 1].clip(0, 1))

    def _columns(self) -> tuple[Feature, ...]:
        names = (f"prototype {index + 1}" for index in range(self.method.n_prototypes))
        return tuple(Feature(name, name) for name in names)
