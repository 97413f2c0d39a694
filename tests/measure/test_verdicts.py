"""Verdicts, requirements, side effects and the flag for trivial classifiers."""

import numpy as np
import pandas as pd
import pytest
from measure.cases import audit_of, counted, dataset_of, measured, selections
from scipy import stats
from support import record, records

from fairml import runtime as fm
from fairml.measure import is_trivial

IMPACT = fm.Metric("disparate_impact")


def judged(tmp_path, table, *requirements, **clauses):
    metrics = [IMPACT, *(requirement.metric for requirement in requirements)]
    study = audit_of(dataset_of(table, tmp_path), *metrics, requirements=requirements, **clauses)
    return measured(table, study)


@pytest.mark.parametrize(
    ("b", "verdict", "met", "met_with_confidence"),
    [
        ((495, 1000), "within", True, True),
        ((9, 20), "inconclusive", True, False),
        ((7, 20), "inconclusive", False, False),
        ((300, 1000), "outside", False, False),
    ],
)
def test_a_requirement_judges_the_value_or_the_interval(
    tmp_path, b, verdict, met, met_with_confidence
):
    both = [fm.Requirement(IMPACT, 0.8, 1.25, with_confidence=sure) for sure in (False, True)]
    result = judged(tmp_path, selections(a=(500, 1000), b=b), *both)
    assert record(result.tables, "measures")["verdict"] == verdict
    assert [found["met"] for found in result.tables["requirements"]] == [met, met_with_confidence]
    assert result.met is met_with_confidence


def test_exactly_four_fifths_is_enough(tmp_path):
    assert (4 / 6) / (5 / 6) < 0.8
    assert judged(tmp_path, selections(a=(5, 6), b=(4, 6)), fm.Requirement(IMPACT, 0.8)).met


def test_pooling_does_not_hide_a_group(tmp_path):
    table = selections(a=(50, 100), b=(60, 100), c=(30, 100))
    result = judged(tmp_path, table, fm.Requirement(IMPACT, 0.8))
    found = {r["group"]: (r["value"], r["met"]) for r in result.tables["requirements"]}
    assert found == {None: (0.9, True), "b": (1.2, True), "c": (0.6, False)}
    assert result.met is False


def test_an_ignored_group_is_shown_but_not_judged(tmp_path):
    table = selections(a=(50, 100), b=(45, 100), c=(3, 3), d=(0, 4))
    small = fm.SmallGroups(share=0.02)
    result = judged(tmp_path, table, fm.Requirement(IMPACT, 0.8), ignore_below=small)
    assert (result.met, result.value(IMPACT)) == (True, 0.9)
    shown = record(result.tables, "groups", group="c")
    assert (shown["ignored"], shown["selection_rate"], shown["impact_ratio"]) == (True, 1, None)
    assert record(result.tables, "groups", highest=True)["group"] == "a"


def test_every_stratum_must_meet_a_lopsided_requirement(tmp_path):
    ahead = selections(a=(20, 100), b=(60, 100)).assign(job="nurse")
    behind = selections(a=(50, 100), b=(30, 100)).assign(job="clerk")
    metric = fm.Metric("disparate_impact", {"within": "job"})
    result = judged(tmp_path, pd.concat([ahead, behind]), fm.Requirement(metric, 0.8))
    assert result.value(metric) == pytest.approx(3)
    found = record(result.tables, "requirements")
    assert (found["stratum"], found["value"], found["met"]) == ("clerk", 0.6, False)


def test_unlisted_attributes_are_measured_but_not_judged(tmp_path):
    table = selections(a=(50, 100), b=(50, 100)).assign(h=lambda t: np.where(t.p, "x", "z"))
    protected = [fm.Protected("g", privileged=fm.OneOf("a")), fm.Protected("h")]
    dataset = dataset_of(table, tmp_path, protected=protected)
    result = measured(table, audit_of(dataset, IMPACT, requirements=[fm.Requirement(IMPACT, 0.8)]))
    aside = record(result.tables, "measures", side_effect=True)
    assert (aside["attribute"], aside["metric"]) == ("h", "demographic_parity_difference")
    assert (aside["value"], result.met, result.value(IMPACT)) == (1, True, 1)
    assert len(records(result.tables, "groups", attribute="h")) == 2


def test_a_low_ratio_of_few_rows_is_not_significant(tmp_path):
    result = judged(tmp_path, selections(a=(215, 412), b=(7, 17)))
    found = record(result.tables, "groups", group="b")
    assert found["impact_ratio"] == pytest.approx(7 / 17 / (215 / 412))
    assert found["p_value"] == pytest.approx(stats.fisher_exact([[7, 10], [215, 197]]).pvalue)
    assert found["small"]
    assert found["impact_ratio_low"] < 0.8 < found["impact_ratio_high"]


def test_the_test_for_large_counts_agrees_with_fishers(tmp_path):
    result = judged(tmp_path, selections(a=(2100, 4000), b=(2000, 4000)))
    exact = stats.fisher_exact([[2100, 1900], [2000, 2000]]).pvalue
    assert record(result.tables, "groups", group="b")["p_value"] == pytest.approx(exact, rel=0.1)


@pytest.mark.parametrize(
    ("confusion", "trivial"),
    [
        ([[4, 16], [0, 80]], True),
        ([[5, 15], [0, 80]], False),
        ([[80, 0], [16, 4]], True),
        ([[0, 20], [80, 0]], False),
        ([[0, 50], [0, 50]], True),
        ([[60, 0, 0], [5, 30, 0], [5, 0, 0]], False),
        ([[60, 0, 0], [26, 9, 0], [5, 0, 0]], True),
    ],
)
def test_trivial_means_under_a_quarter_of_the_rarer_class(confusion, trivial):
    assert is_trivial(np.array(confusion)) == trivial


def test_a_classifier_that_passes_nearly_everyone_is_flagged(tmp_path):
    table = counted(["g", "y", "p"], {("a", 1, 1): 40, ("b", 1, 1): 40, ("b", 0, 1): 20})
    assert judged(tmp_path, table).trivial
    assert not judged(tmp_path, table.assign(p=table.y)).trivial
