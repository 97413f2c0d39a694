"""What a refit needs of the user's model."""

from typing import Any, Protocol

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
