"""What generated code needs in order to call AIF360. Import it before AIF360 itself.

Adapters of the slower, rarer methods are modules that their templates import by name.
"""

from . import quiet  # noqa: F401

# isort: split
from fairml.process.side_effects import contained

from .datasets import SIDES, dataset, is_two_by_two, sided_dataset
from .odds import FlippedDecisions, WithheldScores, scored_outcomes, unweighted_outcomes
from .reject_option import RejectOptionPredictor, search_band

__all__ = [
    "SIDES",
    "FlippedDecisions",
    "RejectOptionPredictor",
    "WithheldScores",
    "contained",
    "dataset",
    "is_two_by_two",
    "scored_outcomes",
    "search_band",
    "sided_dataset",
    "unweighted_outcomes",
]
