"""A `prediction` as a variant of an experiment."""

import numpy as np
import pytest
from scipy.special import expit
from support import BACKENDS, planted_table, record, records, split_positions

import fairml

MODEL = """dataset d {{ label hired favorable "yes" protected sex privileged "male" {} }}
    experiment e on d {{ {} }}"""
POST = ("EqualizedOdds", "GroupThresholds", "GroupShifts", "OneThreshold")
POST_ON_AIF360 = ("RejectOption", "CalibratedEqualizedOdds")


@pytest.fixture(scope="module")
def table():
    table = planted_table(3000)
    odds = 1.8 * table["merit"] + 0.9 * table["proxy"] - 0.9
    return table.assign(score=expit(odds), risk=expit(-odds), points=(600 + 50 * odds).round())


def run(study, table, dataset="", backend="fairlearn"):
    return fairml.run(MODEL.format(dataset, study), data={"d": table}, backend=backend, jobs=1)


def on_test(results, metric, table="measures", **where):
    return record(results, table, metric=metric, split="test", **where)


@pytest.mark.parametrize(
    ("clause", "decide"),
    [
        ("score favorable > 0.6", lambda t: t["score"] > 0.6),
        ("risk favorable <= 0.3", lambda t: t["risk"] <= 0.3),
        ("points favorable >= 620", lambda t: t["points"] >= 620),
        ("score favorable top 600", lambda t: t["score"].rank(ascending=False) <= 600),
        ("risk favorable bottom 10%", lambda t: t["risk"].rank() <= 300),
    ],
)
def test_it_decides_as_its_clause_says(table, clause, decide):
    results = run(f"prediction {clause} metrics accuracy", table).results
    test = table.iloc[split_positions(len(table))[2]]
    expected = np.mean(decide(table)[test.index] == (test["hired"] == "yes"))
    assert on_test(results, "accuracy", kind=None)["value"] == pytest.approx(expected)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("clause", ["score favorable > 0.5", "points favorable >= 600"])
def test_every_post_processor_works_on_it_without_a_train_part(table, backend, clause):
    names = POST + POST_ON_AIF360 * (backend == "aif360")
    study = f"prediction {clause} require disparate_impact in 0.7..1.4 "
    study += " ".join(f"mitigation {name}" for name in names)
    results = run(study, table, "split validation 50%, test 50%", backend).results
    assert results["studies"][0]["parts"] == {"validation": 1500, "test": 1500}
    assert [each["status"] for each in results["variants"]] == ["ok"] * (len(names) + 1)
    assert on_test(results, "disparate_impact", mitigation=None)["value"] < 0.65
    assert on_test(results, "disparate_impact", mitigation="GroupShifts")["value"] > 0.7


def test_it_is_the_baseline_of_every_variant_and_never_a_feature(table):
    study = """prediction score favorable > 0.9 classifier LogisticRegression mitigation Reweighing
        require accuracy >= baseline + 0.01"""
    results = run(study, table[["merit", "proxy", "sex", "hired", "score"]]).results
    assert results["studies"][0]["features"] == ["merit", "proxy"]
    assert results["studies"][0]["baseline"] == "score"
    variants = {each["variant"]: each for each in records(results, "variants", kind="classifier")}
    assert list(variants) == ["score", "LogisticRegression", "LogisticRegression + Reweighing"]
    assert [each["baseline"] for each in variants.values()] == [None, "score", "score"]
    assert [each["passed"] for each in variants.values()] == [False, True, True]
    before = on_test(results, "accuracy", variant="score")["value"]
    after = on_test(results, "accuracy", variant="LogisticRegression")["value"]
    change = on_test(results, "accuracy", "changes", variant="LogisticRegression")
    assert change["value"] == pytest.approx(after - before)
    assert change["low"] < change["value"] < change["high"]


def test_a_threshold_adds_a_variant_and_leaves_the_one_in_use(table):
    study = "prediction points favorable >= 560 threshold rate 25% select max accuracy"
    finished = run(study, table)
    in_use, cut = finished.results["variants"][-2:]
    assert (in_use["variant"], in_use["lost"]["cause"]) == ("points", "off_rate")
    assert (cut["variant"], cut["selected"]) == ("points with a new threshold", True)
    decisions = finished.selected.predict(table[["points"]])["prediction"]
    assert np.mean(decisions == "yes") == pytest.approx(0.25, abs=0.04)


def test_among_puts_every_variant_on_those_rows(table):
    study = 'prediction score favorable > 0.5 among region == "north" classifier LogisticRegression'
    results = run(study, table[["merit", "region", "sex", "hired", "score"]]).results
    north = int((table["region"] == "north").sum())
    assert sum(results["studies"][0]["parts"].values()) == north
    assert record(results, "variants", variant="score")["rule"]["left_out"] == len(table) - north


def test_a_model_that_reads_the_group_needs_it(table):
    text = MODEL.format("model prod", "prediction prod favorable > 0.5")
    for needs, model in (
        (True, lambda t: expit(t["merit"] + (t["sex"] == "male"))),
        (False, lambda t: expit(t["merit"])),
    ):
        results = fairml.run(text, data={"d": table}, models={"prod": model}, jobs=1).results
        assert record(results, "variants", variant="prod")["needs_group"] == needs
        assert results["studies"][0]["models"][0]["reads_protected"] == needs
