"""The gap that remains after legitimate factors, by regression."""

from fairml.adjusted.regression import Adjusted, Effect, adjust

__all__ = ["Adjusted", "Effect", "adjust"]
