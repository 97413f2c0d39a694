"""AIF360's LFR: its objective, minimised here, and what it learnt, for use on new rows.

The library's `fit` passes SciPy an argument that 1.18 removed, reseeds NumPy's global generator and
does not say when it ran out of evaluations. Its `transform` overwrites the labels with predictions
and zeroes rows of neither side, although the prototypes apply to any row.
"""

from dataclasses import dataclass

import numpy as np
from aif360.algorithms.preprocessing import LFR
from aif360.algorithms.preprocessing.lfr_helpers.helpers import LFR_optim_objective, get_xhat_y_hat
from scipy.optimize import minimize

from fairml.predictors import Prediction, Predictor
from fairml.rows import PRIVILEGED, UNPRIVILEGED, Array, Rows
from fairml.steps.learner import Learner

from .datasets import require_both_sides

# The library's step for finite differences.
STEP = 1e-5
OUT_OF_EVALUATIONS = 1


@dataclass(eq=False)
class Prototypes(Predictor):
    positions: Array
    scores: Array

    def rebuild(self, rows: Rows) -> Rows:
        _, features, _ = get_xhat_y_hat(self.positions, self.scores, rows.features)
        return rows.with_features(features)

    def predict(self, rows: Rows) -> Prediction:
        _, _, score = get_xhat_y_hat(self.positions, self.scores, rows.features)
        return Prediction.from_scores(score.ravel())


def fit_prototypes(method: LFR, train: Rows, max_iter: int, learner: Learner) -> Prototypes:
    """What `method.fit` finds: the same start, bounds and optimiser."""
    require_both_sides(train, "LFR")
    low, high = train.side == UNPRIVILEGED, train.side == PRIVILEGED
    data = (train.features[low], train.features[high], train.y[low], train.y[high])
    settings = (method.k, method.Ax, method.Ay, method.Az, method.print_interval, method.verbose)
    coordinates = method.k * train.features.shape[1]
    LFR_optim_objective.steps = 0  # It counts its calls there, and leaves the start to its caller.
    found = minimize(
        LFR_optim_objective,
        np.random.RandomState(method.seed).uniform(size=method.k + coordinates),
        args=(*data, *settings),
        method="L-BFGS-B",
        bounds=[(0, 1)] * method.k + [(None, None)] * coordinates,
        options={"eps": STEP, "maxiter": max_iter, "maxfun": max_iter},
    )
    if found.status == OUT_OF_EVALUATIONS:
        learner.flag(
            "not_converged",
            f"LFR stopped after {max_iter:,} evaluations, of which each iteration takes "
            f"{len(found.x) + 1:,} or more; raise max_iter.",
        )
    return Prototypes(found.x[method.k :].reshape(method.k, -1), found.x[: method.k])
