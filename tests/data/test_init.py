"""`fairml init` and the example data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression
from support import record, records, run_model

from fairml.cli.main import main
from fairml.errors import FairMLError
from fairml.example import loans
from fairml.example.__main__ import main as write_example
from fairml.language import check_file
from fairml.plan import plan_text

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


def test_it_asks_for_the_encoding_and_shows_what_each_would_read(table):
    table.replace("south", "España").to_csv("loans.csv", index=False, encoding="cp1252")
    arguments = (*LOANS, "--protected", "sex", "--stages", "none")
    assert '--encoding "cp1252"' in init(*arguments).output
    asked = init(*arguments, typed="cp1252\n")
    assert '"España"' in asked.output
    assert '"Espańa"' in asked.output
    assert 'source "loans.csv"(encoding = "cp1252")' in written(asked)


def test_placeholders_are_no_side_and_no_outcome_and_copies_are_dropped(tmp_path, table):
    table["is_woman"] = (table["sex"] == "female").astype(int)
    table.loc[:39, "sex"] = "Sex Not Available"
    table.loc[40:59, "decision"] = "pending"
    table.to_csv("loans.csv", index=False)
    refused = init(*LOANS, "--protected", "sex=Sex Not Available")
    assert (refused.exit_code, "is not known" in refused.output) == (2, True)
    text = written(init(*LOANS, "--protected", "sex=male"))
    assert 'missing "pending" in decision' in text
    assert "under another name.\n  drop is_woman\n" in text
    audit = init(
        "loans.csv", "--prediction", "decision=approved", "--protected", "sex", "--overwrite"
    )
    groups = records(run_model(written(audit), tmp_path), "groups")
    assert sum(group["rows"] for group in groups) == 580


def test_it_asks_about_columns_that_give_the_label_only_together(table):
    random, approved = np.random.default_rng(0), table["decision"] == "approved"
    early = random.random(len(table)) < 0.5
    table = table.drop(columns="paid out").assign(
        paid_early=approved & early, paid_late=approved & ~early
    )
    table.to_csv("loans.csv", index=False)
    assert "drop paid_early, paid_late\n" in written(init(*LOANS, "--protected", "sex"))
    asked = init(*LOANS, "--overwrite", typed="sex\n\n\n\npaid_late\n")
    assert '"paid_early", "paid_late" may have been recorded after' in asked.output
    assert "drop paid_early\n" in written(asked)


def test_a_kept_column_is_revealed_and_honest_ones_are_not_suspected():
    text = written(init(*LOANS, "--protected", "sex", "--keep", "paid out"))
    assert ("reveal `paid out`\n" in text, "quick model" in text) == (True, False)


def test_compas_loses_what_was_recorded_after_the_outcome(public_data):
    answers = ("--label", "two_year_recid", "--favorable", "0", "--protected", "race=Caucasian")
    path = public_data / "compas-scores-two-years.csv"
    (dataset,) = plan_text(written(init(str(path), *answers, "-o", "loans.fairml"))).datasets
    assert {"is_recid", "event", "end", "is_violent_recid"} <= set(dataset.drop)
    assert not {"age", "priors_count", "c_charge_degree"} & set(dataset.drop)


def test_a_rare_outcome_gets_a_threshold_that_finds_it(tmp_path):
    random = np.random.default_rng(0)
    book = pd.DataFrame({"debt": random.normal(size=4000), "sex": random.choice(["f", "m"], 4000)})
    book["default"] = (random.logistic(size=4000) + book["debt"] > 3.4).astype(int)
    book.to_csv("loans.csv", index=False)
    answers = ("--label", "default", "--favorable", "0", "--protected", "sex=m")
    results = run_model(written(init("loans.csv", *answers)), tmp_path)
    (chosen,) = records(results, "variants", selected=True)
    assert not [flag for flag in chosen["flags"] if flag["kind"] == "trivial"]
    where = {"variant": chosen["variant"], "split": "test", "metric": "balanced_accuracy"}
    assert record(results, "measures", **where)["value"] > 0.6


# Men: 60 of 100 and 10 of 50. Women: 14 of 20 and 30 of 130.
ADMISSIONS = pd.DataFrame(
    {"dept": list("AABB"), "sex": list("mfmf"), "admitted": [60, 14, 10, 30]}
).assign(rejected=[40, 6, 40, 100])
LONG = ADMISSIONS.melt(["dept", "sex"], var_name="outcome", value_name="Freq")


@pytest.mark.parametrize(
    ("counts", "answers", "clause"),
    [
        (LONG, ("--label", "outcome", "--favorable", "admitted"), "frequency Freq"),
        (ADMISSIONS, ("--label", "admitted"), "derive people = admitted + rejected"),
        (
            ADMISSIONS.assign(applicants=[100, 20, 50, 130]),
            ("--label", "admitted"),
            "label admitted out of applicants",
        ),
    ],
)
def test_a_table_of_counts_is_recognised(tmp_path, counts, answers, clause):
    counts.to_csv("loans.csv")
    text = written(init("loans.csv", *answers, "--protected", "sex=m"))
    assert clause in text
    found = record(run_model(text, tmp_path), "measures", metric="disparate_impact")
    assert found["value"] == pytest.approx(44 / 70)


def test_counts_under_another_name_are_asked_about():
    LONG.rename(columns={"Freq": "x"}).to_csv("loans.csv", index=False)
    answers = ("loans.csv", "--label", "outcome", "--favorable", "admitted", "--protected", "sex")
    assert "Give one with --frequency" in init(*answers).output
    assert "frequency x" in written(init(*answers, "--frequency", "x"))


@pytest.mark.parametrize(("answer", "name"), [("race=white", "race"), ("p_white", "group")])
def test_probabilities_of_groups_are_recognised(table, answer, name):
    white = np.random.default_rng(0).random(len(table)).round(2)
    table.assign(p_white=white, p_black=1 - white, ratio=white / 2).to_csv("loans.csv", index=False)
    text = written(init("loans.csv", "--prediction", "decision=approved", "--protected", answer))
    assert f'{name} probabilities(white = p_white, black = p_black) privileged "white"' in text


def test_an_audit_takes_periods_controls_and_every_kind_of_prediction(tmp_path, table):
    days = pd.date_range("2026-01-01", periods=150).repeat(4)
    table.assign(born="1990-01-01", applied=days).to_csv("loans.csv", index=False)
    audit = ("loans.csv", "--protected", "sex=male", "--overwrite")
    text = written(init(*audit, "--prediction", "credit_score=top 10%"))
    assert ("favorable top 10%" in text, "add: over month(applied)" in text) == (True, True)
    answers = ("--label", "income", "--favorable", "continuous", "--prediction", "amount")
    text = written(init(*audit, *answers, "--over", "applied", "--controls", "age,housing"))
    for clause in ("prediction amount", "over month(applied)", "controls age, housing"):
        assert f"\n  {clause}\n" in text


def test_free_text_is_learnt_from_and_an_address_is_not(table):
    words = np.random.default_rng(0).choice(["need", "car", "new", "for", "my", "a"], (600, 8))
    table["story"] = list(map(" ".join, words))
    table["home address"] = table["story"] + " street"
    table["customer_id"] = np.arange(600) // 2
    table.to_csv("loans.csv", index=False)
    result = init(*LOANS, "--protected", "sex")
    for clause in ("text story\n", "drop applicant_id, `home address`", "unit customer_id"):
        assert clause in written(result)
    assert table["story"][0] not in result.output


def test_every_file_of_a_folder_is_looked_at(table):
    table.to_parquet("loans", partition_cols=["sex", "decision"])
    text = written(init("loans", *LOANS[1:], "--protected", "sex=male", "--stages", "none"))
    assert 'dataset loans {\n  source "loans"\n' in text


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


def test_a_small_group_that_is_clearly_behind_is_not_set_aside(tmp_path, table):
    table["decision"] = ["approved", "approved", "approved", "declined"] * 150
    table.loc[:24, ["region", "decision"]] = ["isles", "declined"]
    table.to_csv("loans.csv", index=False)
    for judged in (LOANS, ("loans.csv", "--prediction", "decision=approved")):
        text = written(init(*judged, "--protected", "region", "--stages", "none", "--overwrite"))
        assert "ignore" not in text
    assert run_model(text, tmp_path)["passed"] is False


def test_rows_without_a_decision_are_not_left_out_where_they_are_one_groups(tmp_path, table):
    refused_women = (table["sex"] == "female") & (table["decision"] == "declined")
    table.loc[refused_women, "decision"] = "pending"
    table.to_csv("loans.csv", index=False)
    result = init("loans.csv", "--prediction", "decision=approved", "--protected", "sex=male")
    share = refused_women.sum() / (table["sex"] == "female").sum()
    assert f'{share:.0%} of the people with sex "female"' in result.output
    with pytest.raises(FairMLError, match="is not missing"):
        run_model(written(result), tmp_path)
