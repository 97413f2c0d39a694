"""The API that generated code imports."""

from fairml.runtime.learner import Learner
from fairml.runtime.notes import Subject, Table
from fairml.runtime.predictors import FittedEstimator, Prediction, Predictor
from fairml.runtime.rows import NEITHER, PRIVILEGED, UNKNOWN, UNPRIVILEGED, Feature, Rows
from fairml.runtime.study import (
    Experiment,
    Metric,
    Requirement,
    Select,
    SmallGroups,
    Step,
    Sweep,
    Threshold,
)

__all__ = [
    "NEITHER",
    "PRIVILEGED",
    "UNKNOWN",
    "UNPRIVILEGED",
    "Experiment",
    "Feature",
    "FittedEstimator",
    "Learner",
    "Metric",
    "Prediction",
    "Predictor",
    "Requirement",
    "Rows",
    "Select",
    "SmallGroups",
    "Step",
    "Subject",
    "Sweep",
    "Table",
    "Threshold",
]
