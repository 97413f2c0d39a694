"""A cached fit is used only when nothing that could change it has changed."""

from dataclasses import replace

import pytest
from support import planted_model, planted_table, records

from fairml import runtime as fm
from fairml.api.scripts import script_for
from fairml.fits import cache
from fairml.fits.fitting import fit_task

STUDY = "classifier LogisticRegression mitigation Reweighing"


@pytest.fixture
def fitted(tmp_path, monkeypatch):
    """Runs a study, and gives the labels of the variants that had to be fitted."""
    monkeypatch.setenv("FAIRML_CACHE", str(tmp_path / "cache"))
    labels = []

    def spy(task, inputs):
        labels.extend(job.variant.label() for job in task.jobs)
        return fit_task(task, inputs)

    monkeypatch.setattr("fairml.engine.schedule.fit_task", spy)

    def run(study=STUDY, edit=lambda text: text, table=None, use_cache=True):
        model = tmp_path / "model.fairml"
        model.write_text(planted_model(tmp_path, study, table=table))
        script = script_for(model, "fairlearn", tmp_path)
        labels.clear()
        script = replace(script, text=edit(script.text))
        run.results = script.run(fm.Options(jobs=1, cache=use_cache)).results
        assert not records(run.results, "variants", status="failed")
        return set(labels)

    return run


BOTH = {"LogisticRegression", "LogisticRegression + Reweighing"}


def with_helper(helper):
    def edit(text):
        text = text.replace("random_state=seed", "random_state=seed, C=strength()")
        return text.replace("def logistic_regression", f"{helper}\ndef logistic_regression")

    return edit


def test_a_rerun_fits_nothing_and_gives_the_same(fitted):
    assert fitted() == BOTH
    first = fitted.results
    assert fitted() == set()
    assert fitted.results["measures"] == first["measures"]
    assert fitted(use_cache=False) == BOTH


def test_other_metrics_requirements_and_selection_fit_nothing(fitted):
    fitted()
    judged = f"{STUDY} metrics f1 require disparate_impact >= 0.5 select max f1 threshold 0.4"
    assert fitted(judged) == set()


def test_a_reduction_is_refitted_for_other_small_groups_but_not_other_requirements(fitted):
    study = "classifier LogisticRegression mitigation GridSearch(grid_size = 3)"
    table = planted_table()
    table.loc[:59, "sex"] = "other"
    fitted(study, table=table)
    assert fitted(f"{study} require accuracy >= 0.5", table=table) == set()
    refitted = fitted(f"{study} ignore groups below 5%", table=table)
    assert "LogisticRegression + GridSearch(grid_size = 3)" in refitted


def test_only_a_new_variant_is_fitted(fitted):
    fitted()
    assert fitted(f"{STUDY} mitigation EqualizedOdds") == {"LogisticRegression + EqualizedOdds"}


def test_a_method_that_aims_at_the_requirement_is_refitted_when_it_changes(fitted):
    study = "classifier LogisticRegression mitigation GroupThresholds require disparate_impact >= "
    fitted(study + "0.8")
    assert fitted(study + "0.8") == set()
    assert fitted(study + "0.6") == {"LogisticRegression + GroupThresholds"}


def test_other_data_or_another_seed_refits(fitted):
    fitted()
    table = planted_table()
    table.loc[0, "merit"] += 1
    assert fitted(table=table) == BOTH
    assert fitted(f"{STUDY} seed 1") == BOTH


def test_a_constant_behind_a_helper_is_part_of_the_key(fitted):
    helper = "STRENGTH = {}\ndef strength():\n    return STRENGTH"
    fitted(edit=with_helper(helper.format(1.0)))
    assert fitted(edit=with_helper(helper.format("1.0  # A comment"))) == set()
    assert fitted(edit=with_helper(helper.format(0.001))) == BOTH


@pytest.mark.parametrize(
    "helper",
    [
        "import os\ndef strength():\n    return float(os.environ.get('STRENGTH', 1))",
        "class Mine:\n    value = 1.0\ndef strength():\n    return Mine.value",
        "def strength():\n    return float(len(open(HERE / 'people.csv').read(1)))",
    ],
)
def test_code_that_reaches_outside_the_script_is_not_cached(fitted, helper):
    fitted(edit=with_helper(helper))
    assert fitted(edit=with_helper(helper)) == BOTH


def test_a_class_named_by_its_path_is_not_cached(fitted):
    study = "classifier sklearn.neighbors.NearestCentroid"
    assert fitted(study) == fitted(study) == {"sklearn.neighbors.NearestCentroid"}


def test_a_damaged_entry_is_refitted(fitted, tmp_path):
    fitted()
    for entry in (tmp_path / "cache").rglob("output.pkl"):
        entry.write_bytes(entry.read_bytes()[:100])
    assert fitted() == BOTH
    assert fitted() == set()


def test_an_entry_with_zeroed_bytes_is_refitted(fitted, tmp_path):
    fitted()
    first = fitted.results
    for entry in (tmp_path / "cache").rglob("output.pkl"):
        content = entry.read_bytes()
        middle = content.index(b"\x01" + bytes(7) + b"\x01" + bytes(7))
        entry.write_bytes(content[:middle] + bytes(512) + content[middle + 512 :])
    assert fitted() == BOTH
    assert fitted.results["measures"] == first["measures"]
    assert fitted() == set()


def test_the_cache_is_bounded(fitted, monkeypatch):
    monkeypatch.setattr(cache, "SIZE_LIMIT", 1)
    fitted()
    assert fitted() == BOTH
