"""`fairml.run`, `check` and `compare`, `--data`, and `%%fairml`."""

import json
import re
import subprocess
import sys

import nbformat
import polars as pl
import pyarrow as pa
import pytest
from nbclient import NotebookClient
from support import ROOT, planted_table, record
from support import fairml as command

import fairml

DATASET = 'dataset people { %s label hired favorable "yes" protected sex privileged "male" }\n'
AUDIT = "audit a on people { require disparate_impact in 0.8..1.25 }"
EXPERIMENT = "experiment e on people { classifier LogisticRegression select max accuracy }"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FAIRML_CACHE", str(tmp_path / "cache"))


def impact(table):
    rates = (table["hired"] == "yes").groupby(table["sex"]).mean()
    return pytest.approx(rates["female"] / rates["male"])


def impact_in(results):
    return record(results, "measures", metric="disparate_impact")["value"]


def stored(folder):
    return json.loads((folder / "results.json").read_text("utf-8"))


@pytest.mark.parametrize("convert", [lambda t: t, pl.from_pandas, pa.Table.from_pandas])
def test_any_table_is_audited_and_left_as_it_was(convert):
    table = planted_table()
    run = fairml.run(DATASET % "" + AUDIT, data={"people": convert(table)})
    assert (run.passed, impact_in(run.results)) == (False, impact(table))
    assert table.equals(planted_table())


def test_nothing_is_written_until_the_run_is_saved_and_then_what_the_command_writes(tmp_path):
    planted_table().to_csv("people.csv", index=False)
    (tmp_path / "m.fairml").write_text(DATASET % 'source "people.csv"' + EXPERIMENT)
    run = fairml.run("m.fairml", jobs=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.fairml", "people.csv"]
    assert run.save("ours") == tmp_path.joinpath("ours", "report.html").relative_to(tmp_path)
    assert command("run", "m.fairml", "-o", "theirs", "-j", 1).exit_code == 0
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    assert {p.relative_to(ours) for p in ours.rglob("*")} == {
        p.relative_to(theirs) for p in theirs.rglob("*")
    }
    assert stored(ours) == run.results
    assert stored(theirs) | {"provenance": None} == run.results | {"provenance": None}
    assert run.tables["measures"]["value"].tolist() == [m["value"] for m in run.results["measures"]]
    assert run.tables["periods"].query("latest and metric == 'accuracy'").empty
    new = planted_table(20, seed=1)
    assert run.selected.predict(new).equals(fairml.load("theirs").predict(new))


def test_a_saved_variant_holds_none_of_the_table(tmp_path):
    table = planted_table().assign(note="a private remark")
    fairml.run(DATASET % "drop note" + EXPERIMENT, data={"people": table}, jobs=1).save("out")
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert [path for path in files if b"private remark" in path.read_bytes()] == []


def test_a_mistake_raises_the_text_that_the_command_prints(tmp_path):
    planted_table().to_csv("people.csv", index=False)
    (tmp_path / "m.fairml").write_text(DATASET % 'source "people.csv" drop meritt' + AUDIT)
    for function in (fairml.run, fairml.check, fairml.compare):
        with pytest.raises(fairml.FairMLError, match="meritt") as raised:
            function("m.fairml")
        assert str(raised.value) in command("run", "m.fairml").output


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({}, "people"),
        ({"data": planted_table(5)}, 'data={"loans": table}'),
        ({"data": {"peple": planted_table(5)}}, "peple"),
        ({"data": {"people": 3}}, "table"),
        ({"data": {"people": "absent.csv"}}, "absent.csv"),
        ({"data": {"people": planted_table()}, "jobs": 0}, "jobs"),
        ({"data": {"people": planted_table()}, "backend": "other"}, "fairlearn"),
    ],
)
def test_a_slip_in_the_call_is_named(arguments, said):
    with pytest.raises(fairml.FairMLError) as raised:
        fairml.run(DATASET % "" + AUDIT, **arguments)
    assert said in str(raised.value)


def test_check_needs_no_data_and_an_audit_selects_nothing():
    assert fairml.check(DATASET % "" + AUDIT) == []
    with pytest.raises(fairml.FairMLError, match="No variant was selected"):
        _ = fairml.run(DATASET % "" + AUDIT, data={"people": planted_table()}).selected


def test_a_variant_that_fails_warns():
    study = "experiment e on people { classifier KNeighborsClassifier(n_neighbors = 5000) }"
    with pytest.warns(fairml.FairMLWarning, match="KNeighborsClassifier.* failed"):
        run = fairml.run(DATASET % "" + study, data={"people": planted_table()}, jobs=1)
    assert len(run.failures) == 1


def test_compare_selects_across_backends_and_saves(tmp_path):
    both = fairml.compare(DATASET % "" + EXPERIMENT, data={"people": planted_table()}, jobs=1)
    assert list(both.runs) == ["aif360", "fairlearn"]
    assert set(both.tables["measures"]["outcome"]) == {"equal"}
    both.save("out")
    assert json.loads((tmp_path / "out/comparison.json").read_text("utf-8")) == both.results
    new = planted_table(20, seed=1)
    assert both.selected.predict(new).equals(fairml.load("out").predict(new))


def test_data_stands_in_for_the_source_on_the_command_line_and_in_a_script(tmp_path):
    march, april = planted_table(seed=3), planted_table(seed=4)
    march.to_csv("march.csv", index=False)
    april.to_csv("april.csv", index=False)
    (tmp_path / "m.fairml").write_text(DATASET % 'source "february.csv"' + AUDIT)
    assert command("compare", "m.fairml", "--data", "people=march.csv", "-o", "both").exit_code == 1
    assert impact_in(stored(tmp_path / "both/fairlearn")) == impact(march)
    script = [sys.executable, "both/fairlearn/m_fairlearn.py", "--data", "people=april.csv"]
    assert subprocess.run([*script, "-o", "again"], capture_output=True).returncode == 1
    assert impact_in(stored(tmp_path / "again")) == impact(april)
    slip = command("run", "m.fairml", "--data", "march.csv")
    assert (slip.exit_code, "loans=march.csv" in slip.output) == (2, True)


def test_a_cell_runs_as_a_model_on_the_notebooks_variables(tmp_path):
    planted_table().to_csv("people.csv", index=False)
    cells = [
        "import fairml, pandas\npeople = pandas.read_csv('people.csv')",
        f"%%fairml first\n{DATASET % ''}{EXPERIMENT}",
        "few = people[:500]",
        f"%%fairml second --data people=few\n{DATASET % ''}{AUDIT}",
        "[run.results['studies'][0]['rows']['used'] for run in (first, second)]",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert "LogisticRegression" in notebook.cells[1].outputs[-1].data["text/html"]
    assert notebook.cells[-1].outputs[0].data["text/plain"] == "[1500, 500]"


def test_the_example_in_the_docs_works(tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    table = planted_table(4000)
    table["decision"] = table.pop("hired").map({"yes": "approved", "no": "declined"})
    namespace = {"table": table}
    exec(code, namespace)
    assert len(namespace["accuracy"]) > 1
    assert set(namespace["decisions"]["prediction"]) <= {"approved", "declined"}
    assert (tmp_path / "out/report.html").exists()


def test_an_audit_imports_nothing_that_only_experiments_need():
    planted_table().to_csv("people.csv", index=False)
    program = """if True:
        import sys
        from fairml import runtime as fm
        label, sex = fm.Label("hired", fm.OneOf("yes")), fm.Protected("sex", fm.OneOf("male"))
        data = fm.Dataset(name="d", sources=[fm.Source("people.csv")], label=label, protected=[sex])
        metrics = [fm.Metric("disparate_impact")]
        audit = fm.Audit(name="a", dataset=data, protect=[("sex",)], metrics=metrics)
        fm.run(fm.Project(backend="none", studies=[audit], backend_metrics=None)).save("out")
        print(*sys.modules)"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert not {"sklearn", "scipy.stats", "fairml.engine.experiment"} & set(done.stdout.split())
