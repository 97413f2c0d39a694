"""The slips of a first day, and the pointers to the next step."""

import json
import shlex

import pandas as pd
import pytest
from support import fairml, planted_model

from fairml.cli.faults import reporting_faults

PLAIN = "classifier LogisticRegression"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(clauses, command="run"):
        (tmp_path / "m.fairml").write_text(planted_model(tmp_path, f"{PLAIN} {clauses}"))
        return fairml(command, "m.fairml", "-o", "my results")

    return run


@pytest.mark.parametrize("command", ["run", "compare"])
def test_the_command_that_a_run_suggests_works(run, command):
    suggested = run("select max accuracy", command).output.splitlines()[-1].partition(": ")[2]
    _, *arguments = shlex.split(suggested.replace("DATA", "people.csv"))
    assert fairml(*arguments).stdout.startswith("prediction,score\n")


@pytest.mark.parametrize("clauses", ["", "require accuracy >= 0.99"])
def test_nothing_is_suggested_without_a_variant_to_apply(run, clauses):
    assert "fairml predict" not in run(clauses).output


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("run people.csv", "fairml init people.csv"),
        ("compare people.csv", "fairml init people.csv"),
        ("predict m.fairml people.csv", "fairml predict m_results new.csv"),
        ("predict people.csv .", "First comes the folder"),
        ("predict . .", "Name the file"),
        ("predict . people.csv -o decisions.xlsx", "name a .csv file"),
    ],
)
def test_a_slip_is_told_its_cure(tmp_path, monkeypatch, call, said):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.fairml").write_text(planted_model(tmp_path, PLAIN))
    result = fairml(*call.split())
    assert (result.exit_code, said in result.stderr) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.fairml", "people.csv"]


def test_a_variant_that_missed_its_requirements_decides_only_when_told_to(run, tmp_path):
    run("require accuracy >= 0.5")
    assert fairml("predict", "my results", "people.csv").stderr == ""
    manifest = tmp_path / "my results" / "models" / "hiring" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"passed": False}))
    refused = fairml("predict", "my results", "people.csv")
    assert (refused.exit_code, "--allow-failed" in refused.stderr) == (2, True)
    assert fairml("predict", "my results", "people.csv", "--allow-failed").exit_code == 0


def test_predict_takes_the_layout_options_that_its_errors_advise(run, tmp_path):
    run("select max accuracy")
    table = pd.read_csv("people.csv")
    with pd.ExcelWriter("new.xlsx") as book:
        table[:3].to_excel(book, sheet_name="Old", index=False)
        table[3:9].to_excel(book, sheet_name="New", index=False)
    assert 'as in --sheet "Old"' in fairml("predict", "my results", "new.xlsx").output
    assert 'as in --sheet "Old"' in fairml("init", "new.xlsx").output
    chosen = fairml("predict", "my results", "new.xlsx", "--sheet", "New").stdout.splitlines()
    every = fairml("predict", "my results", "people.csv").stdout.splitlines()
    assert [line[:12] for line in chosen[1:]] == [line[:12] for line in every[4:10]]


def test_a_file_name_in_an_error_cannot_steer_the_terminal(tmp_path):
    shown = fairml("init", tmp_path / "a\x07\x9b\u202e.csv").output
    assert "a\ufffd\ufffd\ufffd.csv" in shown


def test_running_out_of_memory_is_a_message(capsys):
    with pytest.raises(SystemExit, match="2"), reporting_faults():
        bytearray(1 << 62)
    assert capsys.readouterr().err.startswith("error: Out of memory")
