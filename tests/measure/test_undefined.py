"""No row vanishes, and a zero denominator gives null with its reason."""

import json

import pandas as pd
import pytest
from measure.cases import audit_of, counted, dataset_of, measured, random_table, selections
from support import record

from fairml import runtime as fm
from fairml.catalog import METRICS
from fairml.errors import FairMLError

GYP = ["g", "y", "p"]
MIXED_A = {("a", 1, 1): 3, ("a", 0, 0): 2, ("a", 1, 0): 1, ("a", 0, 1): 1}
NO_POSITIVES_IN_B = MIXED_A | {("b", 0, 0): 2, ("b", 0, 1): 1}
NOBODY = {("a", 1, 0): 1, ("a", 0, 0): 1, ("b", 1, 0): 1, ("b", 0, 0): 1}


@pytest.mark.parametrize(
    ("counts", "metric", "reason"),
    [
        (
            NO_POSITIVES_IN_B,
            "equal_opportunity_difference",
            "The unprivileged side (b) has no favourable labels.",
        ),
        (NO_POSITIVES_IN_B, "equalized_odds_difference", "The group b has no favourable labels."),
        (NO_POSITIVES_IN_B, "rms_tpr_gap", "The group b has no label of one of the classes."),
        (NOBODY, "disparate_impact", "The privileged side (a) has a rate of zero."),
        (NOBODY, "demographic_parity_ratio", "No group has a favourable outcome."),
        (NOBODY, "precision", "The data has no favourable decisions."),
        (NOBODY, "roc_auc", "There are decisions but no scores."),
    ],
)
def test_an_undefined_metric_says_why(tmp_path, counts, metric, reason):
    table = counted(GYP, counts)
    result = measured(table, audit_of(dataset_of(table, tmp_path), metric))
    found = record(result.tables, "measures", metric=metric)
    assert (found["value"], found["low"], found["high"]) == (None, None, None)
    assert (found["reason"], found["verdict"]) == (reason, "undefined")
    assert result.value(fm.Metric(metric)) is None


def test_one_group_left_is_no_gap_of_zero(tmp_path):
    table = counted(GYP, NO_POSITIVES_IN_B | {("a", 1, 1): 30})
    study = audit_of(
        dataset_of(table, tmp_path),
        "demographic_parity_difference",
        "disparate_impact",
        ignore_below=fm.SmallGroups(rows=4),
    )
    result = measured(table, study)
    assert [found["reason"] for found in result.tables["measures"]] == [
        "There are fewer than two groups to compare, once small groups are ignored.",
        "The unprivileged side has no rows, once small groups are ignored.",
    ]
    assert record(result.tables, "groups", group="a")["impact_ratio"] is None


@pytest.mark.parametrize("name", ["disparate_impact", "illegal_discrimination"])
def test_a_stratum_with_one_side_is_named_and_left_out(tmp_path, name):
    table, metric = random_table(), fm.Metric(name, {"within": "job"})
    table.loc[table.index[table.g == "a"][:3], "job"] = "pilot"
    found, without = (
        record(measured(rows, audit_of(dataset_of(rows, tmp_path), metric)).tables, "measures")
        for rows in (table, table[table.job != "pilot"])
    )
    assert found["value"] == pytest.approx(without["value"])
    assert (found["strata_left_out"], found["left_out"]) == (["pilot"], {"strata": 3})
    assert found["rows"] == len(table) - 3


@pytest.mark.parametrize(("apart", "verdict"), [(0, "within"), (900, "inconclusive"), (2100, None)])
def test_strata_without_a_comparison_cannot_carry_a_pass(tmp_path, apart, verdict):
    shared = selections(a=(1000, 2000), b=(1000, 2000)).assign(job="clerk")
    table = pd.concat([shared, selections(b=(0, apart)).assign(job="cleaner")])
    metric = fm.Metric("disparate_impact", {"within": "job"})
    study = audit_of(
        dataset_of(table, tmp_path), metric, requirements=[fm.Requirement(metric, 0.8)]
    )
    found = record(measured(table, study).tables, "requirements")
    assert (found["verdict"], found["met"]) == (verdict or "undefined", bool(verdict))


def test_a_gap_over_all_groups_compares_those_that_a_stratum_has(tmp_path):
    clerks = selections(a=(5, 10), b=(5, 10), c=(4, 10)).assign(job="clerk")
    table = pd.concat([clerks, selections(a=(9, 10), b=(2, 10)).assign(job="pilot")])
    metric = fm.Metric("demographic_parity_difference", {"within": "job"})
    found = record(
        measured(table, audit_of(dataset_of(table, tmp_path), metric)).tables, "measures"
    )
    assert (found["value"], found["stratum"]) == (pytest.approx(0.7), "pilot")
    assert (found["harmed"], found["low"] < 0.7 < found["high"]) == (["b"], True)


def test_a_stratum_in_which_only_the_privileged_get_nothing_is_not_skipped(tmp_path):
    clerks = selections(a=(50, 100), b=(50, 100)).assign(job="clerk")
    table = pd.concat([clerks, selections(a=(0, 10), b=(9, 10)).assign(job="nurse")])
    metric = fm.Metric("disparate_impact", {"within": "job"})
    found = record(
        measured(table, audit_of(dataset_of(table, tmp_path), metric)).tables, "measures"
    )
    assert found["reason"] == "The privileged side (a) has a rate of zero where job is nurse."


def test_unknown_rows_count_overall_and_in_no_gap(tmp_path):
    known = {("a", 1, 1): 3, ("a", 0, 0): 1, ("b", 1, 1): 1, ("b", 0, 0): 1}
    table = counted(GYP, known | {(None, 1, 0): 4})
    names = ("accuracy", "statistical_parity_difference", "demographic_parity_ratio")
    result = measured(table, audit_of(dataset_of(table, tmp_path), *names))
    assert [result.value(fm.Metric(name)) for name in names] == pytest.approx([0.6, -0.25, 2 / 3])
    unknown = record(result.tables, "groups", group="(unknown)")
    assert (unknown["rows"], unknown["selection_rate"], unknown["impact_ratio"]) == (4, 0, None)


@pytest.mark.parametrize("counts", [NO_POSITIVES_IN_B, NOBODY, MIXED_A | {("b", 1, 1): 1}])
def test_every_metric_gives_plain_json_on_awkward_counts(tmp_path, counts):
    table = counted(GYP, counts).assign(s=lambda t: t.p / 2, job="clerk")
    metrics = [fm.Metric(name, {"within": "job"}) for name in METRICS if METRICS[name].parameters]
    plain = [name for name in METRICS if METRICS[name].family != "conditional"]
    result = measured(table, audit_of(dataset_of(table, tmp_path), *metrics, *plain))
    assert json.loads(json.dumps(result.tables, allow_nan=False)) == result.tables
    for found in result.tables["measures"]:
        assert (found["value"] is None) == bool(found["reason"] and not found["doubt"])
        assert found["low"] is None or found["low"] <= found["value"] <= found["high"]


def test_too_many_strata_are_refused_at_once(tmp_path):
    table = random_table(900, groups=list("abcdefghijklmnopqrst")).assign(job=range(900))
    study = audit_of(dataset_of(table, tmp_path), fm.Metric("disparate_impact", {"within": "job"}))
    with pytest.raises(FairMLError, match="900 values of job"):
        measured(table, study)


def test_a_prediction_that_is_not_a_number_is_refused(tmp_path):
    table = random_table(20)
    study = audit_of(dataset_of(table, tmp_path), "accuracy")
    table.loc[3, "s"] = float("nan")
    with pytest.raises(FairMLError, match="missing or infinite"):
        measured(table, study)
