"""Every number that FairML reports: metrics, intervals, verdicts and group tables."""

from fairml.runtime.measure.agenda import needs_features, needs_rows
from fairml.runtime.measure.backend import BackendMetrics, WeightedRows
from fairml.runtime.measure.judging import Measured, is_trivial
from fairml.runtime.measure.parts import at_thresholds, measure, of_counts
from fairml.runtime.measure.scope import too_small
from fairml.runtime.measure.summary import Summary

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
