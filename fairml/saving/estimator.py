"""A saved variant as a fitted scikit-learn estimator."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from fairml.errors import FairMLError
from fairml.predictors import Prediction
from fairml.rows import Array
from fairml.saving import reopen

if TYPE_CHECKING:
    from fairml.saving.model import SavedModel


class SavedEstimator(BaseEstimator):
    """Like scikit-learn's FrozenEstimator, it stays as it is when it is fitted or cloned."""

    def __init__(self, model: "SavedModel") -> None:
        self.model = model

    def __reduce__(self) -> tuple[Any, ...]:
        return reopen, (self.model.manifest, self.model.pickled, True)

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def predict(self, X: Any) -> Array:
        """Decisions in the label's own values."""
        return self.model.encoder.decode(self._decide(X).decision)

    def _decide(self, table: Any) -> Prediction:
        if isinstance(table, np.ndarray) or hasattr(table, "toarray"):
            raise FairMLError(
                "It finds its columns by name, so it needs a table and not an array. In a "
                'Pipeline, call set_output(transform="pandas").'
            )
        return self.model.decide(table)


class SavedRegressor(RegressorMixin, SavedEstimator):
    pass


class SavedClassifier(ClassifierMixin, SavedEstimator):
    @property
    def classes_(self) -> Array:
        """Sorted, as scikit-learn's scorers expect."""
        return np.sort(self._classes)

    def predict_proba(self, X: Any) -> Array:
        """The variant's scores. One without any gives the chance of each decision instead."""
        prediction, count = self._decide(X), len(self._classes)
        chances = np.eye(count)[prediction.decision.astype(np.intp)]
        if prediction.probabilities is not None:
            chances = np.pad(prediction.probabilities, [(0, 0), (0, count)])[:, :count]
        for favourable in (prediction.chance, prediction.score):
            if favourable is not None and favourable.min() >= 0 and favourable.max() <= 1:
                chances = np.column_stack([1 - favourable, favourable])
        return chances[:, np.argsort(self._classes)]

    @property
    def _classes(self) -> Array:
        encoder = self.model.encoder
        return encoder.decode(np.arange(len(encoder.classes)))
