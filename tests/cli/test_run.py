"""`fairml run` and `fairml compare`: exit statuses and output folders."""

import hashlib
import json
import sys

import pandas as pd
import pytest
from support import fairml, planted_model, planted_table, record

PLAIN = "classifier LogisticRegression"


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(study=PLAIN, **options):
        (tmp_path / "m.fairml").write_text(planted_model(tmp_path, study, **options))
        return "m.fairml"

    return write


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


@pytest.mark.parametrize(
    ("clauses", "status"),
    [
        ("", 0),
        ("require accuracy >= 0.6", 0),
        ("require accuracy >= 0.99", 1),
        ("classifier KNeighborsClassifier(n_neighbors = 5000)", 2),
        ("metrics acuracy", 2),
    ],
)
def test_exit_status(model, clauses, status):
    assert fairml("run", model(f"{PLAIN} {clauses}")).exit_code == status


def test_a_run_writes_its_script_results_tables_and_report(model, tmp_path):
    result = fairml("run", model(f"{PLAIN} seed 3"))
    out = tmp_path / "m_results"
    results = results_in(out)
    assert "report.html" in result.output
    assert (out / "report.html").exists()
    assert "LogisticRegression" in (out / "m_aif360.py").read_text()
    assert len(pd.read_csv(out / "tables" / "measures.csv")) == len(results["measures"])
    assert results["studies"][0]["seed"] == 3
    assert results["provenance"]["versions"]["pandas"] == pd.__version__
    for recorded, file in (
        (results["provenance"]["model"]["sha256"], "m.fairml"),
        (results["provenance"]["data"][0]["sha256"], "people.csv"),
        (results["provenance"]["script_sha256"], "m_results/m_aif360.py"),
    ):
        assert recorded == hashlib.sha256((tmp_path / file).read_bytes()).hexdigest()


def test_the_default_backend_has_every_method(model, tmp_path):
    fairml("run", model(f"{PLAIN} mitigation ThresholdOptimizer"))
    assert results_in(tmp_path / "m_results")["backend"] == "fairlearn"
    both = fairml("run", model(f"{PLAIN} mitigation ThresholdOptimizer mitigation RejectOption"))
    assert both.exit_code == 2
    assert "fairml compare" in both.output


def test_compare_selects_across_backends_and_that_sets_the_status(model, tmp_path):
    study = f"""{PLAIN} mitigation ThresholdOptimizer
        require statistical_parity_difference in -0.15..0.15"""
    assert fairml("compare", model(study), "-o", "out").exit_code == 0
    out = tmp_path / "out"
    assert results_in(out / "aif360")["passed"] is False
    (choice,) = json.loads((out / "comparison.json").read_text())["choices"]
    selected = record(results_in(out / "fairlearn"), "variants", selected=True)
    assert (choice["backend"], choice["variant"]) == ("fairlearn", selected["variant"])
    assert fairml("predict", out, "people.csv").stdout.count("\n") == 1 + len(planted_table())


def test_a_missing_extra_is_named_before_any_work(model, tmp_path, monkeypatch):
    monkeypatch.setattr("fairml.generators.support.find_spec", lambda name: None)
    path = model("classifier XGBClassifier")
    assert '".[xgboost]"' in fairml("check", path).output
    result = fairml("run", path)
    assert (result.exit_code, '".[xgboost]"' in result.output) == (2, True)
    assert not (tmp_path / "m_results").exists()


def test_an_edited_script_is_not_overwritten_unasked(model, tmp_path):
    fairml("run", model())
    script = tmp_path / "m_results" / "m_aif360.py"
    script.write_text(edited := script.read_text() + "# mine\n")
    refused = fairml("run", model())
    assert (refused.exit_code, "--overwrite" in refused.output) == (2, True)
    assert script.read_text() == edited
    assert fairml("run", model(), "--overwrite").exit_code == 0


def test_files_of_the_last_run_go_and_the_users_own_stay(model, tmp_path):
    out = tmp_path / "m_results"
    fairml("run", model(f"{PLAIN} select max accuracy"))
    assert (out / "models").exists()
    (out / "notes.txt").write_text("mine")
    fairml("run", model())
    assert not (out / "models").exists()
    assert (out / "notes.txt").read_text() == "mine"


def test_a_failed_run_keeps_the_old_results_and_says_that_they_are_old(model, tmp_path):
    fairml("run", model())
    before = (tmp_path / "m_results" / "results.json").read_bytes()
    result = fairml("run", model(table=planted_table().assign(hired="yes")))
    assert (result.exit_code, "from an earlier run" in result.output) == (2, True)
    assert (tmp_path / "m_results" / "results.json").read_bytes() == before


def test_a_value_that_looks_like_a_formula_stays_text_in_csv(model, tmp_path):
    table = planted_table()
    table["sex"] = table["sex"].replace("female", "=1+1")
    fairml("run", model(table=table))
    groups = pd.read_csv(tmp_path / "m_results" / "tables" / "groups.csv")
    assert set(groups["group"]) == {"male", "'=1+1"}


def test_results_and_report_hold_no_rows(model, tmp_path):
    table = planted_table()
    table.insert(0, "name", [f"Applicant{index:05}" for index in range(len(table))])
    fairml("run", model(f"{PLAIN} mitigation LocalMassaging select max accuracy", table=table))
    out = tmp_path / "m_results"
    for path in (out / "results.json", out / "report.html", *out.glob("models/*/*")):
        assert b"Applicant0" not in path.read_bytes(), path


def test_a_library_that_breaks_as_it_loads_is_named(model, tmp_path, monkeypatch):
    (tmp_path / "site" / "xgboost").mkdir(parents=True)
    (tmp_path / "site" / "xgboost" / "__init__.py").write_text(
        "import numpy\nnumpy.no_longer_there"
    )
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.delitem(sys.modules, "xgboost", raising=False)
    result = fairml("run", model("classifier XGBClassifier"))
    assert result.exit_code == 2
    assert "xgboost is installed but cannot be imported" in result.output
