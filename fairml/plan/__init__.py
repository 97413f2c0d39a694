"""What a model asks for, for any backend, in the classes of `fairml.spec`.

Imports are resolved and defaults filled. Method, metric, parameter and option names have their
catalog spelling, and a column has one spelling within a dataset and its studies. Steps have no
function yet, and expressions are still syntax: a generator writes both.
"""

from pathlib import Path

from fairml.language import Checked, Inputs, ModelError, check_file, check_text
from fairml.plan.datasets import DatasetPlanner
from fairml.plan.shapes import Derivations, Filter, Plan
from fairml.plan.studies import StudyPlanner

__all__ = [
    "Derivations",
    "Filter",
    "Plan",
    "plan_file",
    "plan_of",
    "plan_text",
]


def plan_of(checked: Checked) -> Plan:
    """Raises ModelError, which shows every diagnostic, if the model has an error."""
    if checked.errors or checked.model is None:
        raise ModelError(checked)
    studies = checked.model.studies
    used = [name.text for study in studies for name in (study.dataset, *study.names("test"))]
    planners = {name: DatasetPlanner(checked.datasets[name]) for name in dict.fromkeys(used)}
    return Plan(
        path=checked.document.path,
        text=checked.document.text,
        datasets=tuple(planner.planned for planner in planners.values()),
        studies=tuple(StudyPlanner(study, planners).planned() for study in studies),
        warnings=checked.diagnostics,
        tables={name: planner.table for name, planner in planners.items() if planner.table},
    )


def plan_file(path: str | Path, inputs: Inputs | None = None) -> Plan:
    return plan_of(check_file(path, inputs))


def plan_text(text: str, path: str | Path = "model.fairml", inputs: Inputs | None = None) -> Plan:
    return plan_of(check_text(text, path, inputs))
