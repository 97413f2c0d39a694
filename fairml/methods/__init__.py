"""Methods that neither AIF360 nor Fairlearn has, in scikit-learn's style."""

from fairml.methods._reweighing import Reweighing

__all__ = ["Reweighing"]
