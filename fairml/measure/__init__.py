"""Every number that FairML reports: metrics, intervals, verdicts and group tables."""

from fairml.measure.assessment import (
    TRIVIAL_BELOW,
    Baseline,
    Measured,
    assess,
    changes,
    is_trivial,
)
from fairml.measure.backend import BackendMetrics, WeightedRows
from fairml.measure.definitions import entry_of
from fairml.measure.outcomes import Outcomes
from fairml.measure.parts import at_thresholds, measure, of_counts
from fairml.measure.request import (
    needs_blocks,
    needs_features,
    needs_people,
    needs_rows,
    refuse_open_sides,
)
from fairml.measure.summary import Summary

__all__ = [
    "TRIVIAL_BELOW",
    "BackendMetrics",
    "Baseline",
    "Measured",
    "Outcomes",
    "Summary",
    "WeightedRows",
    "assess",
    "at_thresholds",
    "changes",
    "entry_of",
    "is_trivial",
    "measure",
    "needs_blocks",
    "needs_features",
    "needs_people",
    "needs_rows",
    "of_counts",
    "refuse_open_sides",
]
