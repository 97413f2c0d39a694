"""AIF360's MetaFairClassifier, with densities that cannot vanish.

The library divides Gaussian densities of whole rows. They are all zero for a row that lies off the
training data's subspace or far from its mean (an unseen category, a revealed protected column,
many features), and then it crashes or silently decides against the row. Only the density of label
and side given the features matters to those ratios, so that is what it gets here.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from aif360.algorithms import inprocessing
from aif360.algorithms.inprocessing import celisMeta
from aif360.datasets import BinaryLabelDataset
from scipy.linalg import pinvh

from fairml.backends.shared.internals import require_members
from fairml.predictors import Prediction, Predictor
from fairml.rows import Array, Rows

# Every pair of label and side, in the library's coding.
_OUTCOMES = np.array([[-1, 0], [-1, 1], [1, 0], [1, 1]])


class _ConditionalDensity:
    def prob(self, gaussian: Any, points: Array) -> Array:
        """The chance of the label and side that all the points end in, given their features."""
        slopes, offsets = _log_density(gaussian)
        logs = points[:, :-2] @ slopes + offsets
        # The library calls this thousands of times on 20 points, where SciPy's softmax is slow.
        densities = np.exp(logs - logs.max(axis=1, keepdims=True))
        outcome = int(points[0, -2] + 1 + points[0, -1])
        return densities[:, outcome] / densities.sum(axis=1)


@lru_cache(maxsize=1)
def _log_density(gaussian: Any) -> tuple[Array, Array]:
    """The part of each outcome's log density that tells it from the others, linear in features.

    The pseudo-inverse takes a point off the data's subspace for its projection onto it.
    """
    spread = np.sqrt(np.diag(gaussian.cov))[:, np.newaxis]
    spread[spread == 0] = 1
    # Inverted as correlations, so that what counts as singular does not depend on the units.
    precision = pinvh(gaussian.cov / spread / spread.T, rtol=1e-10) / spread / spread.T
    outcomes = _OUTCOMES - gaussian.mean[-2:]
    slopes = -precision[:-2, -2:] @ outcomes.T
    own = (outcomes @ precision[-2:, -2:] * outcomes).sum(axis=1)
    return slopes, -gaussian.mean[:-2] @ slopes - own / 2


class _StatisticalRate(_ConditionalDensity, celisMeta.StatisticalRate):
    pass


class _FalseDiscovery(_ConditionalDensity, celisMeta.FalseDiscovery):
    pass


class MetaFairClassifier(inprocessing.MetaFairClassifier):
    def __init__(self, tau: float, type: str, seed: int) -> None:
        super().__init__(tau=tau, type=type, seed=seed)
        require_members(self, "obj")
        require_members(vars(self)["obj"], "prob")
        self.obj: Any = {"sr": _StatisticalRate, "fdr": _FalseDiscovery}[type]()

    def ratio_on(self, dataset: BinaryLabelDataset) -> float:
        """The smaller rate over the larger. The library settles for tau - 0.2, or for anything."""
        decisions = np.where(self.model(dataset.features) > 0, 1, -1)
        labels = 2 * dataset.labels.ravel() - 1
        return float(self.obj.gamma(labels, decisions, dataset.protected_attributes.ravel()))

    def predictor(self) -> "ShiftedGaussian":
        return ShiftedGaussian(self.model)


@dataclass(eq=False)
class ShiftedGaussian(Predictor):
    # The library's function from features to a margin, which is positive for favourable.
    margin: Any

    def predict(self, rows: Rows) -> Prediction:
        return Prediction.from_scores(((self.margin(rows.features) + 1) / 2).clip(0, 1))
