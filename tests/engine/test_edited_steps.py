"""Slips in a step that a user has added to a script."""

from dataclasses import replace

import pytest
from support import planted_model, record, records

from fairml import runtime as fm
from fairml.api.scripts import script_for
from fairml.errors import FairMLError

STUDY = "classifier LogisticRegression mitigation Reweighing"
MINE = 'mitigations=[fm.Step("Mine", mine, "pre"), '


def run(folder, *edits, body=None):
    model = folder / "model.fairml"
    model.write_text(planted_model(folder, STUDY))
    script = script_for(model, "fairlearn", folder)
    text = script.text
    if body:
        step = f"def mine(learner, train, validation):\n    {body}\n\n\ndef reweighing"
        edits = [*edits, ("def reweighing", step), ("mitigations=[", MINE)]
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return replace(script, text=text).run(fm.Options(jobs=1, cache=False)).results, text


@pytest.mark.parametrize(
    "slip", ["train.features[:, 0] = 0", "train.y[:300] = 1", "validation.features[:] = 0"]
)
def test_a_step_cannot_change_the_rows_of_other_variants(tmp_path, slip):
    clean, _ = run(tmp_path)
    edited, text = run(tmp_path, body=f"{slip}\n    return learner.fit(train, validation)")
    assert records(edited, "measures", mitigation="Reweighing") == records(
        clean, "measures", mitigation="Reweighing"
    )
    reason = record(edited, "variants", status="failed")["reason"]
    assert "read-only" in reason
    assert reason.endswith(f"line {text.splitlines().index(f'    {slip}') + 1})")


def test_a_step_that_returns_nothing_is_named(tmp_path):
    results, _ = run(tmp_path, body="learner.fit(train, validation)")
    assert record(results, "variants", status="failed")["reason"].startswith("Mine returned no")


def test_a_misspelt_metric_is_named(tmp_path):
    with pytest.raises(FairMLError, match="no metric 'f1_scor'"):
        run(tmp_path, ('fm.Metric("theil_index")', 'fm.Metric("f1_scor")'))
