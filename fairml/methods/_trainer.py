"""What a refit needs of the user's model."""

from typing import Any, Protocol

import numpy as np

from fairml.methods._inputs import Array


class Trainer(Protocol):
    """Fits and runs the user's model on two fixed sets of rows, the training and the held-out."""

    @property
    def matrices(self) -> tuple[Any, Any]: ...

    @property
    def takes_weights(self) -> bool: ...

    def fit(self, positions: Array | None, label: Array, weight: Array | None) -> Any:
        """Fit to these training rows, or as it is to all of them. `weight` is None for none."""

    def is_linear(self, model: Any) -> bool: ...

    def outputs(self, model: Any, held_out: bool) -> tuple[Array, Array]:
        """Decisions and scores. Scores are as `Calibration` takes them."""


def favourable_score(model: Any, X: Any) -> Array:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X) @ (model.classes_ == 1)
    return model.decision_function(X)


def class_scores(model: Any, X: Any, classes: int) -> Array:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X) @ np.eye(classes)[model.classes_]
    return np.eye(classes)[model.predict(X)]
