"""What a model asks for, for any backend: imports resolved and defaults filled.

Method, metric, parameter and option names have their catalog spelling. Within a dataset and its
studies a column has one spelling, which matches the file's header after `sources.fold`.
"""

from pathlib import Path

from fairml.language import Checked, ModelError, check_file, check_text
from fairml.plan.builder import build
from fairml.plan.shapes import (
    Audit,
    Chain,
    Criterion,
    Dataset,
    Experiment,
    Label,
    Plan,
    Prediction,
    Protected,
    Sample,
    Source,
    Split,
    Step,
    Study,
    Sweep,
)
from fairml.spec.clauses import Metric, Requirement, Select, SmallGroups, Threshold

__all__ = [
    "Audit",
    "Chain",
    "Criterion",
    "Dataset",
    "Experiment",
    "Label",
    "Metric",
    "Plan",
    "Prediction",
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
    "Threshold",
    "plan_file",
    "plan_of",
    "plan_text",
]


def plan_of(checked: Checked) -> Plan:
    """Raises ModelError, which shows every diagnostic, if the model has an error."""
    if checked.errors:
        raise ModelError(checked)
    return build(checked)


def plan_file(path: str | Path) -> Plan:
    return plan_of(check_file(path))


def plan_text(text: str, path: str | Path = "model.fairml") -> Plan:
    return plan_of(check_text(text, path))
