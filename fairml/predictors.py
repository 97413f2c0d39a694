"""What fitting returns: objects that decide on rows without labels."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from fairml.errors import FairMLError
from fairml.rows import Array, FeatureMatrix, Rows


@dataclass(frozen=True, eq=False)
class Prediction:
    """Decisions, coded like `Rows.label`.

    `score` is the probability of the favourable label, and is set only where a threshold on it
    makes sense. `chance` is the probability with which a randomised method decided favourably.
    `probabilities` has a column for each class of a multi-class label. Decisions that are `final`
    follow the study's `threshold` already, which then does not cut their scores again.
    """

    decision: Array
    score: Array | None = None
    chance: Array | None = None
    probabilities: Array | None = None
    final: bool = False

    @classmethod
    def from_scores(cls, score: Array, threshold: float = 0.5) -> "Prediction":
        score = np.asarray(score, dtype=np.float64)
        return cls((score > threshold).astype(np.int64), score)

    @classmethod
    def from_chances(cls, chance: Array, rows: Rows, purpose: str) -> "Prediction":
        """Decide by one independent draw per row. `purpose` is the method's name."""
        return cls((rows.draws(purpose) < chance).astype(np.int64), chance=chance)

    def take(self, which: Array) -> "Prediction":
        """The prediction for the rows at these positions, or where this mask is true."""
        arrays: dict[str, Any] = {
            name: values[which] for name, values in vars(self).items() if np.ndim(values)
        }
        return replace(self, **arrays)

    def scores_for(self, method: str) -> Array:
        """The scores, for a method that cannot work on bare decisions."""
        if self.score is None:
            raise FairMLError(
                f"{method} needs scores, but the step before it gives only decisions."
            )
        return self.score


class Predictor(ABC):
    """A fitted variant. Subclasses live in importable modules, so that they can be saved."""

    @property
    def reads_only_features(self) -> bool:
        """If so, new rows are not given their groups and draws, which takes time."""
        return False

    @abstractmethod
    def predict(self, rows: Rows) -> Prediction: ...


@dataclass(eq=False)
class FittedEstimator(Predictor):
    """A fitted scikit-learn estimator. One that has only margins needs `calibration` to score."""

    estimator: Any
    sparse_input: bool = False
    # The slope and intercept that turn a margin into log odds.
    calibration: tuple[float, float] | None = None

    @property
    def reads_only_features(self) -> bool:
        return True

    def predict(self, rows: Rows) -> Prediction:
        estimator, matrix = self.estimator, matrix_of(rows, self.sparse_input)
        has_probabilities = rows.task != "regression" and hasattr(estimator, "predict_proba")
        if rows.task == "binary" and has_probabilities:
            favourable = np.asarray(estimator.classes_) == 1
            return Prediction.from_scores(
                estimator.predict_proba(matrix)[:, favourable].sum(axis=1)
            )
        if self.calibration:
            margin = estimator.decision_function(matrix)
            return Prediction((margin > 0).astype(np.int64), calibrated(margin, self.calibration))
        kind = np.float64 if rows.task == "regression" else np.int64
        decision = np.asarray(estimator.predict(matrix), dtype=kind).ravel()
        if not has_probabilities:
            return Prediction(decision)
        # A class that the training rows lack gets a column of zeros, unless it is the last.
        classes = np.asarray(estimator.classes_, dtype=np.intp)
        probabilities = np.zeros((len(rows), classes.max() + 1))
        probabilities[:, classes] = estimator.predict_proba(matrix)
        return Prediction(decision, probabilities=probabilities)


def matrix_of(rows: Rows, as_sparse: bool) -> FeatureMatrix:
    """The features in the form that an estimator was fitted on."""
    if not as_sparse:
        return rows.features
    # SciPy is slow to import, and an audit does without it.
    from scipy import sparse

    return sparse.csr_matrix(rows.matrix)


def calibrated(margin: Array, calibration: tuple[float, float]) -> Array:
    """The probabilities for these margins, given the slope and intercept of their log odds."""
    from scipy import special

    slope, intercept = calibration
    return special.expit(slope * np.asarray(margin, np.float64) + intercept)


class Transform(Protocol):
    def __call__(self, rows: Rows) -> Rows: ...


@dataclass(eq=False)
class Transformed(Predictor):
    """A predictor behind a fitted change of the features."""

    transform: Transform
    predictor: Predictor

    def predict(self, rows: Rows) -> Prediction:
        return self.predictor.predict(self.transform(rows))


class FromScores(Predictor):
    """Decides from another predictor's scores, and from nothing else."""

    predictor: Predictor

    @property
    def reads_only_features(self) -> bool:
        return self.predictor.reads_only_features


@dataclass(eq=False)
class Thresholded(FromScores):
    predictor: Predictor
    threshold: float

    def predict(self, rows: Rows) -> Prediction:
        score = self.predictor.predict(rows).scores_for("A threshold")
        return Prediction.from_scores(score, self.threshold)
