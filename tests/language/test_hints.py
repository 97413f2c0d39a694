"""An edit that is offered for a wrong argument gives a model without mistakes."""

import pytest

from fairml.catalog import ANALYSES, ESTIMATORS, METRICS, MITIGATIONS
from fairml.language import check_text
from fairml.language.rendering import render_all

WRONG = ['"3"', '"0"', '"true"', "2.0", "0", "1", "[1, 2]", "[2, 2]", "[0.5]", '["a", "b"]', "[]"]
CLAUSES = {
    "classifier": ESTIMATORS,
    "mitigation": MITIGATIONS,
    "metrics": METRICS,
    "analyze": ANALYSES,
}


def parameters(catalog):
    """One parameter of each shape, with its entry."""
    usable = (e for e in catalog.values() if "binary" in e.tasks)
    return {
        (one.kinds, one.minimum, one.maximum): (entry, one)
        for entry in usable
        for one in entry.parameters
        if not any(other.required and other is not one for other in entry.parameters)
    }.values()


@pytest.mark.parametrize("keyword", CLAUSES)
def test_the_edit_for_a_wrong_value_is_right(keyword, model):
    edits = 0
    for entry, parameter in parameters(CLAUSES[keyword]):
        for value in WRONG:
            clause = f"{keyword} {entry.name}({parameter.name} = {value})"
            text = model(study=f"classifier GaussianNB(var_smoothing = 1)\n{clause}")
            for found in check_text(text).diagnostics:
                if (edit := found.replacement) and found.code == "wrong-type":
                    left = check_text(text[: edit.span.start] + edit.text + text[edit.span.end :])
                    faults = [one for one in left.errors if one.span.start >= edit.span.start]
                    faults += [one for one in left.errors if one.code == "duplicate"]
                    assert not faults, f"{clause}\n{render_all(faults)}"
                    edits += 1
    assert edits


@pytest.mark.parametrize("metric", [name for name, metric in METRICS.items() if metric.harms])
def test_the_edit_for_an_open_side_closes_it(metric, model):
    entry = METRICS[metric]
    bound = f"<= {entry.ideal + 0.25}" if entry.harms == "below" else f">= {entry.ideal - 0.2}"
    call = metric + "(within = region)" * any(one.required for one in entry.parameters)
    binary = "binary" in entry.tasks
    clauses = f"prediction score {'favorable > 0.5' * binary}\nrequire {call} {bound}"
    clauses += "\ncontrols age" * entry.needs_controls
    text = model("" if binary else "label income continuous", clauses, "audit")
    (found,) = [one for one in check_text(text).errors if one.code == "bad-requirement"]
    edit = found.replacement
    left = check_text(text[: edit.span.start] + edit.text + text[edit.span.end :]).diagnostics
    assert "bad-requirement" not in [one.code for one in left], render_all(left)
