"""The API that generated code imports."""

from typing import TYPE_CHECKING

from fairml.api.runs import Run, run
from fairml.data import (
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
from fairml.engine.project import Project
from fairml.fits.options import Options
from fairml.notes import Subject, Table
from fairml.predictors import FittedEstimator, Prediction, Predictor, Transformed
from fairml.process.imports import imported_on_use
from fairml.rows import NEITHER, PRIVILEGED, UNKNOWN, UNPRIVILEGED, Feature, Groups, Rows
from fairml.spec import (
    AboveMedian,
    Among,
    Audit,
    Baseline,
    Between,
    Bottom,
    ByColumn,
    ByLabel,
    Compare,
    Dataset,
    Decisions,
    Experiment,
    Folds,
    Label,
    Metric,
    Model,
    OneOf,
    Over,
    Protected,
    Requirement,
    Sample,
    Select,
    SmallGroups,
    Source,
    Split,
    Step,
    Sweep,
    Text,
    Threshold,
    Top,
)
from fairml.steps.custom import custom_estimator

if TYPE_CHECKING:
    from fairml.api.walkthrough import Walkthrough
    from fairml.cli.script import main
    from fairml.steps.learner import Goal, Learner
else:
    # An audit's script needs none of these.
    __getattr__ = imported_on_use(
        __name__,
        Goal="fairml.steps.learner",
        Learner="fairml.steps.learner",
        Walkthrough="fairml.api.walkthrough",
        main="fairml.cli.script",
    )

__all__ = [
    "NEITHER",
    "PRIVILEGED",
    "UNKNOWN",
    "UNPRIVILEGED",
    "AboveMedian",
    "Among",
    "Audit",
    "Baseline",
    "Between",
    "Bottom",
    "ByColumn",
    "ByLabel",
    "Compare",
    "Dataset",
    "Decisions",
    "Experiment",
    "Feature",
    "FittedEstimator",
    "Folds",
    "Goal",
    "Groups",
    "Label",
    "Learner",
    "Metric",
    "Model",
    "OneOf",
    "Options",
    "Over",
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
    "Text",
    "Threshold",
    "Top",
    "Transformed",
    "Walkthrough",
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
    "main",
    "matches",
    "run",
    "truth",
]
