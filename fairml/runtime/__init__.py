"""The API that generated code imports."""

from fairml.clauses import Metric, Requirement, Select, SmallGroups, Sweep, Threshold
from fairml.runtime.data import (
    Between,
    Compare,
    Dataset,
    Folds,
    Label,
    OneOf,
    Protected,
    Sample,
    Source,
    Split,
    bins,
    choose,
    date,
    divide,
    equal,
    floor,
    greatest,
    least,
    log,
    matches,
    truth,
)
from fairml.runtime.engine.audit import Audit
from fairml.runtime.engine.decisions import AboveMedian, Decisions, Top
from fairml.runtime.fits.options import Options
from fairml.runtime.notes import Subject, Table
from fairml.runtime.predictors import FittedEstimator, Prediction, Predictor
from fairml.runtime.project import Project, Run, run
from fairml.runtime.rows import NEITHER, PRIVILEGED, UNKNOWN, UNPRIVILEGED, Feature, Rows
from fairml.runtime.steps.custom import custom_estimator
from fairml.runtime.steps.learner import Learner
from fairml.runtime.study import Experiment, Step

__all__ = [
    "NEITHER",
    "PRIVILEGED",
    "UNKNOWN",
    "UNPRIVILEGED",
    "AboveMedian",
    "Audit",
    "Between",
    "Compare",
    "Dataset",
    "Decisions",
    "Experiment",
    "Feature",
    "FittedEstimator",
    "Folds",
    "Label",
    "Learner",
    "Metric",
    "OneOf",
    "Options",
    "Prediction",
    "Predictor",
    "Project",
    "Protected",
    "Requirement",
    "Rows",
    "Run",
    "Sample",
    "Select",
    "SmallGroups",
    "Source",
    "Split",
    "Step",
    "Subject",
    "Sweep",
    "Table",
    "Threshold",
    "Top",
    "bins",
    "choose",
    "custom_estimator",
    "date",
    "divide",
    "equal",
    "floor",
    "greatest",
    "least",
    "log",
    "matches",
    "run",
    "truth",
]
