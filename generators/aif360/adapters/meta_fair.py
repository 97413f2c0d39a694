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
from scipy.special import softmax

from fairml.runtime.predictors import Prediction, Predictor
from fairml.runtime.rows import Array, Rows

# Every pair of label and side, in the library's coding.
_OUTCOMES = np.array([[-1, 0], [-1, 1], [1, 0], [1, 1]])
# Keeps the variance above zero where the features determine the side.
_LEAST_VARIANCE = 1e-13


class _ConditionalDensity:
    def prob(self, gaussian: Any, points: Array) -> Array:
        """The chance of each point's last two values, label and side, given its other values."""
        slopes, precision = _regression(gaussian)
        expected = gaussian.mean[-2:] + (points[:, :-2] - gaussian.mean[:-2]) @ slopes
        errors = _OUTCOMES - expected[:, np.newaxis]
        chances = softmax(-0.5 * ((errors @ precision) * errors).sum(axis=2), axis=1)
        outcome = (points[:, -2] + 1 + points[:, -1]).astype(int)
        return chances[np.arange(len(points)), outcome]


@lru_cache(maxsize=1)
def _regression(gaussian: Any) -> tuple[Array, Array]:
    """The slopes of label and side on the features, and the precision of what is left."""
    covariance = gaussian.cov
    spread = np.sqrt(np.diag(covariance)[:-2, np.newaxis])
    spread[spread == 0] = 1
    # Inverted as correlations, so that what counts as singular does not depend on the units.
    inverse = pinvh(covariance[:-2, :-2] / spread / spread.T, rtol=1e-10) / spread / spread.T
    slopes = inverse @ covariance[:-2, -2:]
    variances, axes = np.linalg.eigh(covariance[-2:, -2:] - covariance[-2:, :-2] @ slopes)
    return slopes, axes / variances.clip(_LEAST_VARIANCE) @ axes.T


class _StatisticalRate(_ConditionalDensity, celisMeta.StatisticalRate):
    pass


class _FalseDiscovery(_ConditionalDensity, celisMeta.FalseDiscovery):
    pass


class MetaFairClassifier(inprocessing.MetaFairClassifier):
    def __init__(self, tau: float, type: str, seed: int) -> None:
        super().__init__(tau=tau, type=type, seed=seed)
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
