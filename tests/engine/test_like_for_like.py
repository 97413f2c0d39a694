"""A variant is selected only on the terms that the study sets."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from support import planted_model, planted_table, record, records, run_model, split_positions

import fairml
from fairml import runtime as fm
from fairml.api.scripts import script_for

MODEL = """dataset d {{ label hired favorable "yes" protected sex privileged "male" {} }}
    experiment e on d {{ {} }}"""


def run(study, table=None, dataset=""):
    table = planted_table() if table is None else table
    text = MODEL.format(dataset, study)
    return fairml.run(text, data={"d": table}, backend="fairlearn", jobs=1).results


def codes(variant):
    return [flag["code"] for flag in variant["flags"]]


def test_a_variant_that_ignores_the_rate_is_never_selected():
    results = run("""classifier LogisticRegression mitigation EqualizedOdds threshold rate 20%
        metrics selection_rate select max accuracy""")
    loose = record(results, "variants", mitigation="EqualizedOdds")
    kept = record(results, "variants", variant="LogisticRegression")
    assert loose["objective"] > kept["objective"]
    assert ("off_rate" in codes(loose), loose["lost"]["cause"]) == (True, "off_rate")
    assert kept["selected"]
    rate = record(
        results, "measures", variant=kept["variant"], split="validation", metric="selection_rate"
    )
    assert rate["value"] == pytest.approx(0.2)


def test_a_small_budget_is_not_trivial():
    study = "classifier LogisticRegression select max accuracy threshold "
    assert records(run(study + "rate 8%"), "variants", selected=True)
    assert "trivial" in codes(record(run(study + "0.995"), "variants", kind="classifier"))


def test_tied_scores_that_cannot_reach_the_rate_do_not_qualify():
    results = run("""classifier DecisionTreeClassifier(max_depth = 1) threshold rate 20%
        select max accuracy""")
    assert "off_rate" in codes(record(results, "variants", kind="classifier"))
    assert not records(results, "variants", selected=True)


def test_a_method_that_aims_is_fitted_for_each_rate_of_a_sweep():
    results = run("""classifier LogisticRegression mitigation GroupShifts metrics selection_rate
        threshold rate sweep [30%, 60%] require disparate_impact in 0.7..1.4""")
    for rate in (0.3, 0.6):
        swept = {"kind": "rate", "value": rate}
        label = record(results, "variants", mitigation="GroupShifts", swept_threshold=swept)[
            "variant"
        ]
        found = record(
            results, "measures", variant=label, split="validation", metric="selection_rate"
        )
        assert found["value"] == pytest.approx(rate, abs=0.02)


def test_selecting_by_roc_auc_finds_a_mitigated_variant_with_scores():
    results = run("""classifier LogisticRegression mitigation auto
        require disparate_impact in 0.7..1.4 select max roc_auc""")
    assert record(results, "variants", selected=True)["objective"][0] > 0.7


def test_forbidding_random_decisions_rules_out_what_draws_lots():
    study = """classifier LogisticRegression mitigation EqualizedOdds
        select min equalized_odds_difference"""
    assert record(run(study), "variants", selected=True)["randomised"]
    results = run(f"{study} forbid random decisions")
    assert record(results, "variants", mitigation="EqualizedOdds")["lost"]["cause"] == "randomised"
    assert record(results, "variants", selected=True)["mitigation"] is None


def test_margins_are_calibrated_and_keep_the_classifiers_own_decisions():
    table = planted_table(6000)
    results = run(
        "classifier RidgeClassifier metrics accuracy, calibration_difference scale none", table
    )
    train, _, test = split_positions(len(table))
    features = pd.get_dummies(table[["merit", "proxy", "region"]]).to_numpy(float)
    label = (table["hired"] == "yes").to_numpy()
    ridge = RidgeClassifier().fit(features[train], label[train])
    found = {each["metric"]: each["value"] for each in records(results, "measures", split="test")}
    assert found["accuracy"] == pytest.approx(ridge.score(features[test], label[test]))
    for band in records(results, "calibration", split="test"):
        error = np.sqrt(0.25 / max(band["rows"], 1))
        assert band["rows"] < 30 or abs(band["mean_score"] - band["base_rate"]) < 3 * error
    assert found["calibration_difference"] is not None


def test_the_manifest_has_the_verdict_over_all_rounds(tmp_path):
    study = "classifier LogisticRegression repeat 4 select max accuracy"
    found = records(run(study), "measures", metric="accuracy", split="test")
    held = records(run(study), "measures", metric="accuracy", split="validation")
    lows = [min(a["value"], b["value"]) for a, b in zip(found, held, strict=True)]
    assert min(lows) < lows[0]
    model = planted_model(tmp_path, f"{study} require accuracy >= {lows[0] - 1e-6}")
    results = run_model(model, tmp_path)
    assert record(results, "variants", selected=True, repeat=0)["passed"]
    manifest = json.loads((tmp_path / "out/models/hiring/manifest.json").read_text())
    assert (results["passed"], manifest["passed"]) == (False, False)


class Nudged(fm.Predictor):
    """It favours one value of a column, and by so little that no decision may change."""

    def __init__(self, predictor, column):
        self.predictor, self.column = predictor, column

    def predict(self, rows):
        nudge = 1e-9 * (rows.table[self.column] == rows.table[self.column].iloc[0]).to_numpy()
        return fm.Prediction(
            fm.Prediction.from_scores(self.predictor.predict(rows).score + nudge).decision
        )


@pytest.mark.parametrize(("column", "needs"), [("sex", True), ("is_male", True), ("region", False)])
def test_a_step_that_reads_the_group_from_the_table_needs_it(tmp_path, column, needs):
    table = planted_table().assign(is_male=lambda t: (t["sex"] == "male").astype(int))
    study = "classifier LogisticRegression select max accuracy forbid protected at decision"
    script = script_for(
        planted_model(tmp_path, study, table=table).replace(
            '"people', f'"{tmp_path.as_posix()}/people'
        ),
        "fairlearn",
        tmp_path,
    )
    namespace = {"__name__": "generated", "__file__": str(script.path)}
    exec(script.text, namespace)

    def nudge(learner, train, validation):
        return Nudged(learner.fit(train, validation), column)

    project = namespace["PROJECT"]
    edited = replace(project.studies[0], mitigations=[fm.Step("Nudge", nudge, "post")])
    results = fm.run(replace(project, studies=[edited]), fm.Options(jobs=1)).results
    variant = record(results, "variants", mitigation="Nudge")
    # A copy is withheld from the table too, so a step that wants one fails.
    assert variant["needs_group"] == (column == "sex")
    assert variant["qualifies"] != needs


def test_selection_rates_cover_applicants_without_a_label():
    table = planted_table(4000)
    table["hired"] = table["hired"].where(table["proxy"] > 0.3)
    results = run("classifier LogisticRegression metrics selection_rate, accuracy", table)
    for metric, people in (("selection_rate", len(table)), ("accuracy", table["hired"].count())):
        found = record(results, "measures", metric=metric, split="test")
        assert found["rows"] == pytest.approx(people / 5, abs=2)


def test_a_weight_by_label_reaches_the_coded_class():
    table = planted_table()
    study = (
        'classifier LogisticRegression(class_weight = ["no" = 4]) metrics selection_rate scale none'
    )
    train, _, test = split_positions(len(table))
    features = pd.get_dummies(table[["merit", "proxy", "region"]]).to_numpy(float)
    direct = LogisticRegression(class_weight={"no": 4}).fit(features[train], table["hired"][train])
    found = record(run(study), "measures", metric="selection_rate", split="test")["value"]
    assert found == pytest.approx(np.mean(direct.predict(features[test]) == "yes"))


def test_a_constraint_by_column_reaches_its_feature():
    study = """classifier DecisionTreeClassifier(max_depth = 3, monotonic_cst = [merit = {}])
        select max accuracy"""
    new = pd.DataFrame({"merit": np.linspace(-3, 3, 30), "proxy": 1.0, "region": "north"})
    for sign in (1, -1):
        text = MODEL.format("", study.format(sign))
        model = fairml.run(text, data={"d": planted_table()}, jobs=1).selected
        steps = np.diff(model.predict(new)["score"]) * sign
        assert steps.min() >= 0
        assert (steps.max() > 0) == (sign == 1)


def test_the_repaired_labels_are_those_of_the_repair_and_not_of_a_later_refit():
    study = """classifier LogisticRegression mitigation Reweighing then FairRefit
        require disparate_impact in 0.8..1.25"""
    found = records(run(study), "measures", split="train", metric="disparate_impact")
    assert [each["value"] == pytest.approx(1) for each in found] == [False, True]
