"""What fitting returns: objects that decide on rows without labels."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse, special

from fairml.errors import FairMLError
from fairml.rows import Array, Rows


@dataclass(frozen=True, eq=False)
class Prediction:
    """Decisions, coded like `Rows.label`.

    `score` is the probability of the favourable label, and is set only where a threshold on it
    makes sense. `chance` is the probability with which a randomised method decided favourably.
    """

    decision: Array
    score: Array | None = None
    chance: Array | None = None

    @classmethod
    def from_scores(cls, score: Array, threshold: float = 0.5) -> "Prediction":
        score = np.asarray(score, dtype=np.float64)
        return cls((score > threshold).astype(np.int64), score)

    @classmethod
    def from_chances(cls, chance: Array, rows: Rows, purpose: str) -> "Prediction":
        """Decide by one independent draw per row. `purpose` is the method's name."""
        return cls((rows.draws(purpose) < chance).astype(np.int64), chance=chance)

    def scores_for(self, method: str) -> Array:
        """The scores, for a method that cannot work on bare decisions."""
        if self.score is None:
            raise FairMLError(
                f"{method} needs scores, but the step before it gives only decisions."
            )
        return self.score


class Predictor(ABC):
    """A fitted variant. Subclasses live in importable modules, so that they can be saved."""

    @abstractmethod
    def predict(self, rows: Rows) -> Prediction: ...


@dataclass(eq=False)
class FittedEstimator(Predictor):
    """A fitted scikit-learn estimator."""

    estimator: Any
    sparse_input: bool = False

    def predict(self, rows: Rows) -> Prediction:
        matrix = sparse.csr_matrix(rows.features) if self.sparse_input else rows.features
        if rows.task == "binary":
            if hasattr(self.estimator, "predict_proba"):
                favourable = np.asarray(self.estimator.classes_) == 1
                probabilities = self.estimator.predict_proba(matrix)
                return Prediction.from_scores(probabilities[:, favourable].sum(axis=1))
            if hasattr(self.estimator, "decision_function"):
                # The logistic curve keeps the margins' order and puts the boundary at 0.5.
                margin = self.estimator.decision_function(matrix)
                return Prediction.from_scores(special.expit(margin))
        kind = np.float64 if rows.task == "regression" else np.int64
        return Prediction(np.asarray(self.estimator.predict(matrix), dtype=kind).ravel())


class Transform(Protocol):
    def __call__(self, rows: Rows) -> Rows: ...


@dataclass(eq=False)
class Transformed(Predictor):
    """A predictor behind a fitted change of the features."""

    transform: Transform
    predictor: Predictor

    def predict(self, rows: Rows) -> Prediction:
        return self.predictor.predict(self.transform(rows))


@dataclass(eq=False)
class Thresholded(Predictor):
    predictor: Predictor
    threshold: float

    def predict(self, rows: Rows) -> Prediction:
        score = self.predictor.predict(rows).scores_for("A threshold")
        return Prediction.from_scores(score, self.threshold)
