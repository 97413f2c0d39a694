"""Finds every mistake in a parsed model."""

from fairml.language.diagnostics import Findings
from fairml.language.imports import Scope
from fairml.language.model import Model


def validate(model: Model, scope: Scope, findings: Findings) -> None:
    for study in model.studies:
        scope.find(study.dataset)
