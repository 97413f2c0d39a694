"""Every number that FairML reports: metrics, intervals, verdicts and group tables."""

from fairml.measure.backend import BackendMetrics, WeightedRows
from fairml.measure.judging import Measured, is_trivial
from fairml.measure.parts import at_thresholds, measure, of_counts
from fairml.measure.request import needs_features, needs_rows
from fairml.measure.scope import too_small
from fairml.measure.summary import Summary

__all__ = [
    "BackendMetrics",
    "Measured",
    "Summary",
    "WeightedRows",
    "at_thresholds",
    "is_trivial",
    "measure",
    "needs_features",
    "needs_rows",
    "of_counts",
    "too_small",
]
