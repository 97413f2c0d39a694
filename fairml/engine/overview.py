"""The record that says what a study asked for and what it read."""

from collections.abc import Mapping, Sequence
from typing import Any

from fairml.results import Record
from fairml.spec.clauses import Select
from fairml.spec.study import Experiment, Study


def study_record(
    study: Study, task: str | None, counts: Mapping[str, Any], warnings: Sequence[str]
) -> Record:
    """The fields that every study has. The caller fills in `passed` and what it alone knows."""
    label = study.dataset.label
    listed = [" * ".join(grouping) for grouping in study.protect]
    protected = [attribute.column for attribute in study.dataset.protected]
    select = study.select if isinstance(study, Experiment) else None
    return {
        "study": study.name,
        "kind": "experiment" if isinstance(study, Experiment) else "audit",
        "description": study.description,
        "dataset": study.dataset.name,
        "task": task,
        "label": label.column if label else None,
        "favorable": str(label.favorable) if label and label.favorable else None,
        "protect": listed,
        "side_effects": [column for column in protected if column not in listed],
        "metrics": [str(metric) for metric in study.metrics],
        "requirements": [
            {
                "text": str(requirement),
                "metric": str(requirement.metric),
                "low": requirement.low,
                "high": requirement.high,
                "with_confidence": requirement.with_confidence,
            }
            for requirement in study.requirements
        ],
        "select": select_record(select) if select else None,
        "seed": study.seed,
        "rounds": 1,
        "passed": None,
        "rows": dict(counts),
        "parts": {},
        "imputed": {},
        "features": [],
        "warnings": list(warnings),
    }


def select_record(select: Select) -> Record:
    return {
        "text": str(select),
        "direction": select.direction,
        "metric": str(select.metric),
        "gap": str(select.gap) if select.gap else None,
        "metric_name": select.metric.name,
        "gap_name": select.gap.name if select.gap else None,
    }
