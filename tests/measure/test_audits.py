"""Audits from the model's text to its results, including those that broke other tools."""

import runpy

import numpy as np
import pandas as pd
import pytest
from measure.cases import audit, counted, random_table, value
from support import BACKENDS, SAMPLES, record, records, run_model

from fairml.errors import FairMLError


# Of those with the good label, a gets 3 of 4 good decisions and b gets 1 of 2.
def outcomes(good, bad):
    a = {("a", good, good): 3, ("a", good, bad): 1, ("a", bad, bad): 1}
    b = {("b", good, good): 1, ("b", good, bad): 1, ("b", bad, bad): 3}
    return counted(["g", "y", "p"], a | b)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("good", "bad"), [(1, 0), (0, 1), (2, 0), ("hire", "reject")])
def test_every_metric_follows_the_favourable_value(tmp_path, backend, good, bad):
    test = f'"{good}"' if isinstance(good, str) else good
    results = audit(
        tmp_path,
        outcomes(good, bad),
        f'label y favorable {test} protected g privileged "a"',
        f"prediction p favorable {test} metrics disparate_impact, equal_opportunity_difference",
        backend,
    )
    assert value(results, "disparate_impact") == pytest.approx(1 / 3)
    assert value(results, "equal_opportunity_difference") == pytest.approx(-0.25)


def test_number_coded_groups_give_what_text_does(tmp_path):
    table, clauses = outcomes(1, 0), "prediction p favorable 1"
    text = audit(
        tmp_path, table, 'label y favorable 1 protected g privileged "a"', clauses, "aif360"
    )
    table["g"] = table.g.map({"a": 1, "b": 2})
    coded = audit(
        tmp_path, table, "label y favorable 1 protected g privileged 1", clauses, "aif360"
    )
    assert len(text["measures"]) == 7
    for found in (*coded["measures"], *text["measures"]):
        del found["harmed"], found["favored"]
    assert coded["measures"] == text["measures"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_missing_group_is_counted_and_in_no_gap(tmp_path, backend):
    table = pd.concat([outcomes(1, 0), counted(["g", "y", "p"], {(None, 1, 1): 3})])
    clauses = "prediction p favorable 1 metrics demographic_parity_difference"
    results = audit(tmp_path, table, "protected g", clauses, backend)
    assert value(results, "demographic_parity_difference") == pytest.approx(0.4)
    assert record(results, "groups", group="(unknown)")["rows"] == 3
    assert record(results, "studies")["rows"]["unknown"] == {"g": 3}


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_group_without_positives_is_undefined_and_meets_nothing(tmp_path, backend):
    table = outcomes(1, 0).query("g == 'a' or y == 0")
    clauses = "prediction p favorable 1 require equal_opportunity_gap <= 0.99"
    results = audit(tmp_path, table, "label y favorable 1 protected g", clauses, backend)
    found = record(results, "measures", metric="equal_opportunity_gap")
    assert (found["value"], found["reason"]) == (None, "The group b has no favourable labels.")
    assert results["passed"] is False


@pytest.mark.parametrize("backend", BACKENDS)
def test_when_nobody_is_selected_the_ratio_is_undefined(tmp_path, backend):
    clauses = "prediction p favorable > 5 require disparate_impact >= 0.8"
    results = audit(tmp_path, outcomes(1, 0), 'protected g privileged "a"', clauses, backend)
    assert [(g["selection_rate"], g["impact_ratio"]) for g in results["groups"]] == [(0, None)] * 2
    assert (value(results, "disparate_impact"), results["passed"]) == (None, False)


def test_four_regions_are_all_reported_and_an_absent_one_is_an_error(tmp_path):
    table = random_table(groups=["east", "north", "south", "west"])
    results = audit(tmp_path, table, 'label y favorable 1 protected g privileged "north"', "")
    rates = {found["group"]: found["selection_rate"] for found in results["groups"]}
    assert rates == pytest.approx(table.groupby("g").y.mean().to_dict())
    with pytest.raises(FairMLError, match="centre") as refusal:
        audit(tmp_path, table, 'label y favorable 1 protected g privileged "centre"', "")
    assert all(region in str(refusal.value) for region in rates)


def test_two_cutoffs_and_two_vendors_each_keep_their_rows(tmp_path):
    table = random_table()
    clauses = """
        prediction s favorable > 0.4 prediction s favorable > 0.6 prediction p favorable 1
        metrics selection_rate require selection_rate >= 0.5
    """
    results = audit(tmp_path, table, "protected g", clauses)
    expected = {"s(> 0.4)": table.s > 0.4, "s(> 0.6)": table.s > 0.6, "p": table.p == 1}
    for name, selected in expected.items():
        assert value(results, "selection_rate", classifier=name) == pytest.approx(selected.mean())
    assert [variant["passed"] for variant in results["variants"]] == [True, False, True]
    assert results["passed"] is False


@pytest.mark.parametrize(
    ("test", "weight", "selected", "cutoff"),
    [
        ("above median", "", 5, 5.5),
        ("top 30%", "", 3, 7),
        ("top 10%", "", 0, 9),
        ("above median", "weight w", 9, 1),
    ],
)
def test_ranked_cutoffs_never_split_a_tie(tmp_path, test, weight, selected, cutoff):
    scores = [1, 2, 3, 4, 5, 6, 7, 8, 9, 9]
    table = pd.DataFrame({"g": list("ab") * 5, "s": scores, "w": [9] + [1] * 9})
    results = audit(tmp_path, table, f"protected g {weight}", f"prediction s favorable {test}")
    assert sum(group["favorable"] for group in results["groups"]) == selected
    assert record(results, "variants")["cutoff"] == cutoff


def test_a_risk_score_reads_as_its_complement(tmp_path):
    table = random_table().assign(risk=lambda t: (1 - t.s).round(2))
    dataset = 'label y favorable 1 protected g privileged "a"'
    metrics = "metrics roc_auc, calibration_difference, selection_rate"
    chance = audit(tmp_path, table, dataset, f"prediction s favorable > 0.6 {metrics}")
    risk = audit(tmp_path, table, dataset, f"prediction risk favorable < 0.4 {metrics}")
    for name in ("roc_auc", "calibration_difference"):
        assert value(risk, name) == pytest.approx(value(chance, name))
    curve = {point["cutoff"]: point["value"] for point in risk["curves"]}
    assert curve == pytest.approx({cutoff: (table.risk < cutoff).mean() for cutoff in curve})
    assert len(curve) == 19


def test_deciles_are_ranks_and_not_probabilities(tmp_path):
    table = random_table().assign(decile=lambda t: np.ceil(t.s * 10))
    clauses = "prediction decile favorable > 5 metrics roc_auc, calibration_difference"
    results = audit(tmp_path, table, 'label y favorable 1 protected g privileged "a"', clauses)
    assert value(results, "roc_auc") > 0.5
    found = record(results, "measures", metric="calibration_difference")
    assert "not probabilities" in found["reason"]
    assert results["calibration"] == []


def test_a_vendor_that_passes_nearly_everyone_is_flagged(tmp_path):
    clauses = "prediction s favorable > 0.1 prediction p favorable 1"
    results = audit(tmp_path, random_table(), "label y favorable 1 protected g", clauses)
    assert [[flag["code"] for flag in v["flags"]] for v in results["variants"]] == [["trivial"], []]


def test_a_prediction_is_not_among_the_features_that_find_neighbours(tmp_path):
    # Each row has one twin in x, with the opposite decision.
    table = pd.DataFrame({"g": list("ab") * 10, "x": np.arange(20) // 2, "p": [0, 1] * 10})
    clauses = "prediction p favorable 1 metrics consistency(neighbors = 2)"
    assert (
        value(audit(tmp_path, table, "protected g", clauses), "consistency(neighbors = 2)") == 0.5
    )


@pytest.mark.parametrize(
    ("task", "metric", "expected"),
    [("continuous", "mean_prediction_difference", 0.75), ("multiclass", "class_share_gap", 0.5)],
)
def test_labels_of_other_tasks_can_be_audited(tmp_path, task, metric, expected):
    table = pd.DataFrame({"g": list("aaaabbbb"), "y": [1, 1, 2, 3, 2, 2, 3, 3]})
    dataset = f'label y {task} protected g privileged "a"'
    assert value(audit(tmp_path, table, dataset, f"metrics {metric}"), metric) == expected


@pytest.mark.parametrize("test", ["> 0.5", "above median"])
def test_a_missing_prediction_is_an_error_unless_the_model_handles_it(tmp_path, test):
    table = random_table(30)
    table.loc[4, "s"] = None
    clauses = f"prediction s favorable {test}"
    with pytest.raises(FairMLError, match="line 6"):
        audit(tmp_path, table, "protected g", clauses)
    results = audit(tmp_path, table, "protected g where s is not missing", clauses)
    assert record(results, "studies")["rows"]["used"] == 29


def test_files_that_differ_in_groups_and_spelling_add_up_to_the_whole(tmp_path):
    table = random_table(600).assign(h=lambda t: np.where(t.w > 1, "x", "z")).sort_values("g")
    table.iloc[:10, 0], table.iloc[10:15, 0] = "A", None
    for index, rows in enumerate(np.split(np.arange(600), [15, 300])):
        table.iloc[rows].to_csv(tmp_path / f"part{index}.csv", index=False)
    model = """
        dataset d {
          source "part*.csv" label y favorable 1 protected g privileged "a" protected h weight w
        }
        audit a on d {
          prediction s favorable > 0.5 protect g, g * h
          metrics accuracy, equalized_odds_difference, demographic_parity_ratio(within = job) %s
        }
    """
    streamed = run_model(model % "", tmp_path)
    # The area under the curve needs all rows at once.
    whole = run_model(model % ", roc_auc", tmp_path)
    assert [g["group"] for g in records(streamed, "groups", attribute="g")] == [*"abc", "(unknown)"]
    whole["measures"].pop()
    for name in ("measures", "groups", "strata", "calibration", "curves"):
        got, expected = pd.DataFrame(streamed[name]), pd.DataFrame(whole[name])
        pd.testing.assert_frame_equal(got, expected[got.columns], atol=1e-9, rtol=0)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_hiring_sample_has_the_tables_of_local_law_144(tmp_path, backend):
    applicants = pd.read_csv(SAMPLES / "data" / "hiring.csv")
    text = (SAMPLES / "hiring_audit.fairml").read_text(encoding="utf-8")
    results = run_model(text.replace('"data/', f'"{SAMPLES.as_posix()}/data/'), tmp_path, backend)
    favourable = {
        "selection_rates": applicants.interviewed == "yes",
        "scoring_rates": applicants.score > applicants.score.median(),
    }
    applicants["sex * race"] = applicants.sex + " * " + applicants.race
    for study, selected in favourable.items():
        for attribute in ("sex", "race", "sex * race"):
            expected = selected.groupby(applicants[attribute]).agg(["size", "sum", "mean"])
            large = expected["mean"].where(expected["size"] >= 0.02 * len(applicants))
            found = records(results, "groups", study=study, attribute=attribute)
            got = pd.DataFrame(found).set_index("group")
            columns = ["rows", "favorable", "selection_rate", "impact_ratio"]
            np.testing.assert_allclose(
                got.loc[expected.index, columns].to_numpy(float),
                expected.assign(ratio=large / large.max()),
            )
            assert got.rows["(unknown)"] == applicants[attribute].isna().sum()


def test_the_hiring_data_is_what_its_script_writes():
    made = runpy.run_path(SAMPLES / "data" / "make_hiring.py")["applicants"]()
    stored = pd.read_csv(SAMPLES / "data" / "hiring.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(made, stored)


def test_compas_gives_propublicas_error_rates(tmp_path, public_data):
    model = f"""
        dataset compas {{
          source "{public_data.as_posix()}/compas-scores-two-years.csv"
          label two_year_recid favorable 0 protected race
        }}
        audit risk on compas {{ prediction decile_score favorable < 5 }}
    """
    rates = {g["group"]: g["false_negative_rate"] for g in run_model(model, tmp_path)["groups"]}
    assert rates["African-American"] == pytest.approx(0.4485, abs=5e-5)
    assert rates["Caucasian"] == pytest.approx(0.2345, abs=5e-5)
