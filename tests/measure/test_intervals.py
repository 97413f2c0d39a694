"""Intervals: their coverage in simulation, and their width where it is known."""

import runpy

import numpy as np
import pandas as pd
import pytest
from measure.cases import audit_of, counted, dataset_of, measured, random_table
from scipy import stats
from support import ROOT, record

from fairml import runtime as fm

SIMULATION = runpy.run_path(ROOT / "benchmarks" / "interval_coverage.py")
Scenario, coverage = SIMULATION["Scenario"], SIMULATION["coverage"]
PARITY = "statistical_parity_difference"


@pytest.mark.parametrize(
    "design", [{}, {"weighted": True}, {"units": 300, "rows_per_unit": 5}], ids=str
)
def test_coverage_is_nominal_at_ordinary_sizes(design):
    metrics = ("accuracy", PARITY, "disparate_impact", "equal_opportunity_difference")
    covered = coverage(Scenario(metrics, **design), samples=1000, units=50_000)
    assert len(covered) == 6
    assert all(0.93 <= share <= 0.97 for share in covered.values()), covered


@pytest.mark.slow
@pytest.mark.parametrize(
    "title",
    [
        "ratios, 1,000 rows",
        "pay, 1,000 rows",
        "changes, 1,000 rows",
        "estimated groups, 2,000 rows",
    ],
)
def test_coverage_of_ratios_changes_and_estimated_groups(title):
    covered = coverage(SIMULATION["SCENARIOS"][title], samples=1000)
    conservative = {"equalized_odds_ratio", "rms_tpr_gap"}
    for name, share in covered.items():
        spans = "estimated" in title and "alone" not in name
        assert 0.93 <= share <= (1 if spans or name in conservative else 0.97), covered


def test_largest_gaps_are_conservative_where_groups_are_alike():
    scenario = SIMULATION["SCENARIOS"]["2,000 rows, six like groups"]
    covered = coverage(scenario, samples=200, units=100_000)
    assert all(covered[name] >= 0.95 for name in scenario.metrics), covered


@pytest.mark.parametrize("selected", [0, 1])
@pytest.mark.parametrize("rows", [1, 5])
def test_an_all_or_nothing_group_gets_jeffreys_interval(tmp_path, selected, rows):
    table = counted(["g", "p"], {("a", 1): 500, ("a", 0): 500, ("b", selected): rows})
    result = measured(table, audit_of(dataset_of(table, tmp_path), PARITY))
    group = record(result.tables, "groups", group="b")
    width = stats.beta.ppf(0.975, 0.5, rows + 0.5)
    assert group["selection_rate_high"] - group["selection_rate_low"] == pytest.approx(
        width, abs=0.06
    )
    if (selected, rows) == (1, 5):
        assert (group["highest"], group["impact_ratio_low"]) == (True, None)
    else:
        assert group["impact_ratio_high"] - group["impact_ratio_low"] > 0.5
    gap = record(result.tables, "measures")
    assert gap["high"] - gap["low"] == pytest.approx(width, abs=0.08)


def width(table, tmp_path, metric, **clauses):
    result = measured(table, audit_of(dataset_of(table, tmp_path, **clauses), metric))
    found = record(result.tables, "measures")
    return found["high"] - found["low"], record(result.tables, "groups", group="b")["p_value"]


def test_the_scale_of_the_weights_does_not_matter(tmp_path):
    table = random_table()
    plain = width(table, tmp_path, PARITY)
    assert width(table.assign(w=1000), tmp_path, PARITY, weight="w") == pytest.approx(plain)


@pytest.mark.parametrize("metric", [PARITY, "roc_auc"])
def test_copies_of_a_person_are_no_further_evidence(tmp_path, metric):
    table = random_table().assign(person=range(400))
    once, p_value = width(table, tmp_path, metric)
    copies = pd.concat([table] * 9, ignore_index=True)
    as_units, p_of_units = width(copies, tmp_path, metric, unit="person")
    assert as_units == pytest.approx(once, rel=0.15)
    assert p_of_units == pytest.approx(p_value)
    assert width(copies, tmp_path, metric)[0] == pytest.approx(once / 3, rel=0.15)


@pytest.mark.parametrize("rows", [8, 5000])
def test_a_mean_gets_about_students_interval_even_when_rows_are_sorted(tmp_path, rows):
    values = np.sort(np.random.RandomState(0).normal(size=rows))
    table = pd.DataFrame({"g": ["a"] * (rows - 1) + ["b"], "y": values})
    expected = np.ptp(stats.ttest_1samp(values, 0).confidence_interval())
    got, _ = width(table, tmp_path, "mean_prediction", task="regression")
    assert got == pytest.approx(expected, rel=0.12)


def test_the_interval_of_consistency_is_as_wide_as_its_spread_over_samples(tmp_path):
    random, values, widths = np.random.RandomState(0), [], []
    table = random_table(300).drop(columns=["s", "p"])
    study = audit_of(dataset_of(table, tmp_path), "consistency")
    for _ in range(50):
        features = random.normal(size=(300, 2))
        label = features[:, 0] + random.normal(size=300) > 0
        found = record(measured(table, study, features=features, label=label).tables, "measures")
        values.append(found["value"])
        widths.append(found["high"] - found["low"])
    assert 1 < np.mean(widths) / (2 * 1.96 * np.std(values)) < 2


def test_the_mean_of_one_row_has_no_interval(tmp_path):
    table = pd.DataFrame({"g": list("aaab"), "y": [1.0, 2, 3, 5]})
    study = audit_of(dataset_of(table, tmp_path, task="regression"), "mean_prediction_difference")
    found = record(measured(table, study).tables, "measures")
    assert (found["value"], found["low"], found["high"]) == (3, None, None)


def test_an_interval_does_not_depend_on_what_else_is_measured(tmp_path):
    table = random_table()
    dataset = dataset_of(table, tmp_path)
    alone = measured(table, audit_of(dataset, PARITY)).tables["measures"]
    among = measured(table, audit_of(dataset, "roc_auc", "equalized_odds_difference", PARITY))
    assert among.tables["measures"][-1:] == alone


def test_the_worst_stratums_interval_allows_for_the_others(tmp_path):
    # Clerks are surely 0.2 behind. The few nurses might be far ahead or far behind.
    clerks = {("a", "clerk", 1): 3000, ("a", "clerk", 0): 2000}
    clerks |= {("b", "clerk", 1): 2000, ("b", "clerk", 0): 3000}
    nurses = {(g, "nurse", p): 3 for g in "ab" for p in (0, 1)}
    table = counted(["g", "job", "p"], clerks | nurses)
    study = audit_of(dataset_of(table, tmp_path), fm.Metric(PARITY, {"within": "job"}))
    found = record(measured(table, study).tables, "measures")
    assert (found["stratum"], found["value"]) == ("clerk", pytest.approx(-0.2))
    assert found["low"] < -0.4 and found["high"] > 0.4
