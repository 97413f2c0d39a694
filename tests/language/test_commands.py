import json
import subprocess
import sys

import pytest
import textx
from click.testing import CliRunner
from support import fairml
from textx.cli import textx as textx_command

from fairml.plan import plan_of


@pytest.fixture
def files(folder, model):
    (folder / "good.fairml").write_text(model())
    (folder / "bad.fairml").write_text(model("drop incom", "metrics base_rat"))
    (folder / "odd.fairml").write_text(model('source "absent.csv"'))
    (folder / "empty.fairml").write_text("")
    (folder / "binary.fairml").write_bytes(b"\xff\xfe\x00")


def test_check_goes_through_every_file(files):
    result = fairml("check", "bad.fairml", "absent.fairml", "good.fairml")
    assert result.exit_code == 2
    tallies = ["bad.fairml: 2 errors", "absent.fairml: 1 error", "good.fairml: no mistakes"]
    assert [line for line in result.output.splitlines() if ".fairml: " in line] == tallies


def test_a_warning_is_shown_and_is_no_failure(files):
    result = fairml("check", "odd.fairml")
    assert result.exit_code == 0 and "warning[missing-file]" in result.output


def test_json(files):
    result = fairml("check", "bad.fairml", "good.fairml", "--format", "json")
    place = {"file": "bad.fairml", "line": 5, "column": 8, "end_line": 5, "end_column": 13}
    first, second = json.loads(result.stdout)
    assert result.exit_code == 2 and second["code"] == "unknown-name"
    assert first == place | {
        "severity": "error",
        "code": "unknown-column",
        "message": "There is no column `incom` in `loans.csv`.",
        "fix": "Did you mean `income`?",
        "replacement": place | {"text": "income"},
        "related": [],
    }


def test_a_missing_extra_is_a_warning_at_the_method(folder, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    (folder / "m.fairml").write_text(model(study="classifier XGBClassifier"))
    result = fairml("check", "m.fairml", "--format", "json")
    (found,) = json.loads(result.stdout)
    assert (result.exit_code, found["code"], found["line"]) == (0, "not-installed", 7)
    assert "pip install" in found["fix"]


@pytest.mark.parametrize(
    ("clause", "module"),
    [
        ('model prod from "m.onnx"', "onnxruntime"),
        ('text grade embed "a/b"', "sentence_transformers"),
    ],
)
def test_a_missing_extra_of_a_dataset_is_a_warning(clause, module, folder, model, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    (folder / "m.onnx").touch()
    (folder / "m.fairml").write_text(model(clause))
    (found,) = json.loads(fairml("check", "m.fairml", "--format", "json").stdout)
    assert (found["code"], found["line"]) == ("not-installed", 5)
    assert module in found["message"]


def test_checking_opens_no_fitted_model(folder, model):
    # Loading this pickle would make the folder "opened".
    (folder / "m.pkl").write_bytes(b"cos\nmkdir\n(S'opened'\ntR.")
    (folder / "m.fairml").write_text(model('model prod from "m.pkl"'))
    assert fairml("check", "m.fairml").exit_code == 0
    assert not (folder / "opened").exists()


@pytest.mark.parametrize("command", [["check"], ["generate", "--target", "fairlearn"]])
@pytest.mark.parametrize(
    ("name", "said"),
    [("bad", "`base_rate`"), ("empty", "is empty"), ("binary", "UTF-8"), ("absent", "no file")],
)
def test_textx_shows_our_errors(command, name, said, files, caplog):
    result = CliRunner().invoke(textx_command, [*command, f"{name}.fairml"])
    assert isinstance(result.exception, SystemExit) and result.exit_code == 1
    assert said in caplog.text


def test_textx_draws_a_model(files, folder):
    result = CliRunner().invoke(textx_command, ["generate", "good.fairml", "--target", "dot"])
    assert result.exit_code == 0
    assert "LogisticRegression" in (folder / "good.dot").read_text()


def test_textx_hands_a_generator_the_checked_model(files, caplog):
    root = textx.metamodel_for_file("odd.fairml").model_from_file("odd.fairml")
    assert [declaration.name.text for declaration in root.declarations] == ["loans", "study"]
    assert plan_of(root.checked).studies[0].name == "study"
    assert "warning[missing-file]" in caplog.text


def test_checking_imports_nothing_heavy(files):
    program = (
        "import sys; from fairml.cli.main import main\n"
        "main(['check', 'good.fairml'], standalone_mode=False)\n"
        "print({'numpy', 'pandas', 'pyarrow', 'sklearn', 'rich'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["good.fairml: no mistakes", "set()"], done.stderr
