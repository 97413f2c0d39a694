"""The fitted models that users bring: opened from a file or from Python, and asked for outputs."""

from fairml.models.fitted import FittedModel
from fairml.models.misuse import refuse_misuse
from fairml.models.opening import open_model

__all__ = ["FittedModel", "open_model", "refuse_misuse"]
