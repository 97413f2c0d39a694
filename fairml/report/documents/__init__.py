"""Documents that people must hand in, made from the same results as the report."""

from collections.abc import Sequence

from fairml.report.documents.bias_audit import bias_audit_summary, is_bias_audit
from fairml.report.documents.model_card import model_card
from fairml.report.rendering import render
from fairml.report.view.study import Study
from fairml.results import Results


def documents(studies: Sequence[Study], runs: Sequence[Results]) -> dict[str, str]:
    """By file name. Each file has a part for every study that it applies to."""
    found = {
        "bias-audit-summary.html": [
            bias_audit_summary(s, runs[0]) for s in studies if is_bias_audit(s)
        ],
        "model-card.html": [model_card(study, runs) for study in studies if study.selected],
    }
    return {
        name: render("document", title=parts[0].title, documents=parts)
        for name, parts in found.items()
        if parts
    }
