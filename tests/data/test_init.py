"""`fairml init` and the example data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression
from support import record, records, run_model

from fairml.cli.main import main
from fairml.example import loans
from fairml.example.__main__ import main as write_example
from fairml.language import check_file

SAMPLES = Path(__file__).parents[2] / "samples"
LOANS = ("loans.csv", "--label", "decision", "--favorable", "approved")


def init(*arguments, typed=""):
    return CliRunner().invoke(main, ["init", *arguments], input=typed)


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.read_csv(SAMPLES / "data/loans.csv", nrows=600)
    table["paid out"] = table["amount"].where(table["decision"] == "approved", 0)
    table["ticket"] = ["7", "7", "8", "oops"] * 150
    table.to_csv("loans.csv", index=False)
    return table


def written(result):
    assert result.exit_code == 0, result.output
    assert not check_file(Path("loans.fairml")).diagnostics
    return Path("loans.fairml").read_text()


def test_questions_and_flags_write_the_same_model():
    typed = "decison\ndecision\nyes\nApproved\nsex, age\nmale\n>= 25\nopportunity\ndata\n"
    asked = init("loans.csv", typed=typed)
    assert 'Did you mean "decision"?' in asked.output
    text = written(asked)
    flags = ("--protected", "sex=male", "--protected", "age>=25", "--harm", "opportunity")
    assert written(init(*LOANS, *flags, "--stages", "data", "--overwrite")) == text
    for clause in (
        "protected age privileged >= 25",
        "drop applicant_id\n",
        "drop `paid out`\n",
        "drop ticket\n",
        "require equal_opportunity_difference in -0.1..0.1",
    ):
        assert clause in text
    assert "auto" not in text


@pytest.mark.parametrize(
    ("label", "favorable", "stages"),
    [
        ("decision", "approved", "data,training,decisions"),
        ("credit_score", ">= 660", "none"),
        ("housing", "multiclass", "data,training"),
        ("income", "continuous", "data,training"),
    ],
)
def test_the_model_runs(tmp_path, label, favorable, stages):
    answers = ("--label", label, "--favorable", favorable, "--stages", stages)
    results = run_model(written(init("loans.csv", *answers, "--protected", "sex=male")), tmp_path)
    assert {variant["status"] for variant in results["variants"]} == {"ok"}
    assert not {"applicant_id", "ticket"} & set(results["studies"][0]["features"] or ())


def test_a_regression_is_selected_with_an_eye_on_the_gap(table):
    answers = ("--label", "income", "--favorable", "continuous", "--protected", "sex=male")
    text = written(init("loans.csv", *answers))
    most = float(f"{table['income'].std() / 10:.2g}")
    assert f"require mean_prediction_difference in -{most:g}..{most:g}\n" in text


def test_an_audit_of_decisions_needs_no_label(tmp_path, table):
    text = written(init("loans.csv", "--prediction", "decision=approved", "--protected", "sex"))
    women = record(run_model(text, tmp_path), "groups", group="female")
    approved = table["decision"][table["sex"] == "female"] == "approved"
    assert women["selection_rate"] == pytest.approx(approved.mean())


def test_small_groups_are_set_aside_only_where_a_comparison_is_left(table):
    table.loc[:3, "region"] = "isles"
    table.to_csv("loans.csv", index=False)
    text = written(init(*LOANS, "--protected", "age=25..60", "--protected", "region"))
    for clause in ("privileged in 25..60", "protect age, region", "ignore groups below 30 rows"):
        assert clause in text
    assert "ignore" not in written(
        init(*LOANS, "--protected", "age<70", "--overwrite", "--stages", "none")
    )


def test_a_file_without_a_header_gets_names(table):
    table[["age", "sex", "amount", "decision"]].to_csv("loans.csv", index=False, header=False)
    answers = ("--label", "column_4", "--favorable", "approved", "--protected", "column_2")
    assert "columns column_1, column_2, column_3, column_4" in written(init("loans.csv", *answers))


def test_awkward_names_and_values_are_quoted():
    rows = '"a ""b""",1,>50K\nc,2,>50K.\nc,3,<=50K\n"a ""b""",4,<=50K\n' * 30
    Path("2026 list.csv").write_text("if,x,a=`b`\n" + rows)
    answers = ("--label", "a=`b`", "--favorable", ">50K", "--protected", 'if=a "b"')
    text = written(init("2026 list.csv", *answers, "--stages", "none", "-o", "loans.fairml"))
    assert 'favorable ">50K", ">50K."' in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("absent.csv",), "There is no file"),
        (LOANS, "Give one with --protected"),
        ((*LOANS, "--protected", "sex=man"), 'no value "man". Its values are'),
        ((*LOANS, "--protected", "income"), "with a comparison"),
        ((*LOANS, "--protected", "ticket"), 'line 5, column "ticket": "oops"'),
        ((*LOANS, "--protected", "decision"), "two roles"),
        ((*LOANS, "--protected", "sex", "--stages", "all"), "not a choice of stages"),
        ((*LOANS, "--protected", "sex", "-o", "loans.csv"), "must end in .fairml"),
    ],
)
def test_faults_write_nothing(tmp_path, arguments, message):
    result = init(*arguments)
    assert (result.exit_code, message in result.output) == (2, True), result.output
    assert [path.name for path in tmp_path.iterdir()] == ["loans.csv"]


def test_no_edit_is_overwritten():
    Path("loans.fairml").write_text("mine")
    for arguments in ((*LOANS, "--protected", "sex"), ("--example",)):
        assert init(*arguments).exit_code == 2
    assert (Path("loans.fairml").read_text(), Path("data").exists()) == ("mine", False)


def test_the_example_is_the_main_sample():
    assert init("--example", "demo").exit_code == 0
    for name in ("loans.fairml", "data/loans.csv"):
        assert Path("demo", name).read_bytes() == (SAMPLES / name).read_bytes()


def test_the_main_sample_finds_the_bias_and_removes_it(tmp_path):
    init("--example")
    # The reduction takes most of the sample's time, and has tests of its own.
    lines = Path("loans.fairml").read_text().splitlines()
    results = run_model("\n".join(line for line in lines if "Exponent" not in line), tmp_path)
    where = {"metric": "disparate_impact", "attribute": "sex", "split": "test", "mitigation": None}
    assert [found["high"] < 0.8 for found in records(results, "measures", **where)] == [True] * 3
    assert results["passed"]


def test_the_example_data_has_the_planted_bias_in_both_formats(monkeypatch):
    monkeypatch.setattr(loans, "BATCH_ROWS", 9000)
    for name in ("big.csv", "big.parquet"):
        assert CliRunner().invoke(write_example, ["20000", name]).exit_code == 0
    table = pd.read_parquet("big.parquet")
    pd.testing.assert_frame_equal(pd.read_csv("big.csv"), table, check_dtype=False)
    assert table["applicant_id"].nunique() == 20_000
    table = table.dropna()
    groups = [table["sex"] == "female", table["age"] < 25, table["region"] == "south"]
    merits = [table["credit_score"] / 100 - 6, table["amount"] / table["income"]]
    merits += [np.log(table["income"]) - 10, table["late_payments"]]
    fitted = LogisticRegression(C=100).fit(np.column_stack(groups + merits), table["decision"])
    assert fitted.coef_[0, :3] == pytest.approx([2.0, 0.8, 0.6], abs=0.15)
