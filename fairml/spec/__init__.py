"""Datasets and studies as frozen classes, which need no NumPy."""

from fairml.spec.clauses import (
    Baseline,
    ByColumn,
    ByLabel,
    Metric,
    Requirement,
    Select,
    SmallGroups,
    Sweep,
    Threshold,
)
from fairml.spec.conditions import AboveMedian, Between, Bottom, Compare, Condition, OneOf, Top
from fairml.spec.dataset import Dataset, Folds, Label, Model, Protected, Sample, Split, Text
from fairml.spec.source import Source
from fairml.spec.study import Among, Audit, Decisions, Experiment, Over, Step, Study

__all__ = [
    "AboveMedian",
    "Among",
    "Audit",
    "Baseline",
    "Between",
    "Bottom",
    "ByColumn",
    "ByLabel",
    "Compare",
    "Condition",
    "Dataset",
    "Decisions",
    "Experiment",
    "Folds",
    "Label",
    "Metric",
    "Model",
    "OneOf",
    "Over",
    "Protected",
    "Requirement",
    "Sample",
    "Select",
    "SmallGroups",
    "Source",
    "Split",
    "Step",
    "Study",
    "Sweep",
    "Text",
    "Threshold",
    "Top",
]
