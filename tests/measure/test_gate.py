"""A pass is earned: which rows a metric uses, and which comparisons count."""

import numpy as np
import pandas as pd
import pytest
from measure.cases import (
    audit,
    audit_of,
    counted,
    dataset_of,
    measured,
    random_table,
    selections,
    value,
)
from scipy import stats
from statsmodels.stats.multitest import multipletests
from support import BACKENDS, record, run_model

import fairml
from fairml import runtime as fm
from fairml.catalog import METRICS
from fairml.errors import FairMLError
from fairml.measure.significance import _fisher
from fairml.results.ranges import distance_from_ideal, worst_verdict

IMPACT = fm.Metric("disparate_impact")
FOUR_FIFTHS = fm.Requirement(IMPACT, 0.8, 1.25)
SIDES = 'protected g privileged "a"'
# Only the approved have a label.
LOAN_BOOK = counted(
    ["g", "y", "p"],
    {("a", 1, 1): 60, ("a", 0, 1): 20, ("b", 1, 1): 27, ("b", 0, 1): 3}
    | {("a", None, 0): 20, ("b", None, 0): 70},
)


def judged(tmp_path, table, *requirements, metrics=(IMPACT,), **clauses):
    study = audit_of(dataset_of(table, tmp_path), *metrics, requirements=requirements, **clauses)
    return measured(table, study)


@pytest.mark.parametrize("backend", BACKENDS)
def test_selection_rates_use_the_unlabelled_rows_and_error_rates_count_them(tmp_path, backend):
    clauses = """prediction p favorable 1 metrics precision, disparate_impact
        require equal_opportunity_difference in -0.1..0.1"""
    results = audit(tmp_path, LOAN_BOOK, f"label y favorable 1 {SIDES}", clauses, backend)
    impact, precision = (
        record(results, "measures", metric=name) for name in ("disparate_impact", "precision")
    )
    assert (impact["value"], impact["rows"], impact["left_out"]) == (pytest.approx(0.375), 200, {})
    assert precision["value"] == pytest.approx(87 / 110)
    assert (precision["rows"], precision["left_out"]) == (110, {"unlabelled": 90})
    group = record(results, "groups", group="b")
    assert (group["rows"], group["labelled"], group["precision"]) == (100, 30, 0.9)
    # Every labelled row was approved, so equal recall shows nothing.
    check = record(results, "requirements")
    assert (check["value"], check["doubt"], check["met"]) == (0, "empty", False)
    assert record(results, "variants")["flags"] == []


def test_a_file_without_unlabelled_rows_adds_up_with_one_that_has_only_those(tmp_path):
    for name, rows in LOAN_BOOK.assign(s=LOAN_BOOK.p * 0.5 + 0.2).groupby("p"):
        rows.to_csv(tmp_path / f"part{name}.csv", index=False)
    model = f"""dataset d {{ source "part*.csv" label y favorable 1 {SIDES} }}
        audit a on d {{ prediction s favorable > 0.5 metrics disparate_impact, precision }}"""
    results = run_model(model, tmp_path)
    assert value(results, "disparate_impact") == pytest.approx(0.375)
    assert value(results, "precision") == pytest.approx(87 / 110)
    point = record(results, "curves", metric="disparate_impact", cutoff=0.5)
    assert point["value"] == pytest.approx(0.375)


@pytest.mark.parametrize(("selected", "word"), [(500, "Everyone"), (0, "Nobody")])
def test_an_empty_comparison_meets_no_requirement(tmp_path, selected, word):
    gap = fm.Metric("statistical_parity_difference")
    table = selections(a=(selected, 500), b=(selected, 500))
    result = judged(tmp_path, table, fm.Requirement(gap, -0.1, 0.1), metrics=[gap])
    assert result.met is False
    for name in ("measures", "requirements"):
        found = record(result.tables, name)
        assert (found["verdict"], found["doubt"]) == ("inconclusive", "empty")
        assert found["reason"].startswith(word)
    assert "within" not in [group["verdict"] for group in result.tables["groups"]]


@pytest.mark.parametrize(
    ("unknown", "small", "verdict"),
    [(20, None, "inconclusive"), (50, None, "within"), (20, fm.SmallGroups(rows=101), "within")],
)
@pytest.mark.parametrize("metric", [IMPACT, fm.Metric("demographic_parity_ratio")])
def test_unknown_rows_that_would_miss_make_a_pass_inconclusive(
    tmp_path, metric, unknown, small, verdict
):
    table = selections(a=(1000, 2000), b=(1000, 2000), x=(unknown, 100)).replace({"g": {"x": None}})
    both = [fm.Requirement(metric, 0.8, with_confidence=sure) for sure in (False, True)]
    result = judged(tmp_path, table, *both, metrics=[metric], ignore_below=small)
    plain, sure = result.tables["requirements"]
    assert (plain["verdict"], plain["met"], sure["met"]) == (verdict, True, verdict == "within")
    assert plain["left_out"] == {"unknown": 100}


def test_a_group_is_small_by_the_whole_dataset_and_not_by_the_part(tmp_path):
    table = selections(a=(200, 400), b=(200, 400), c=(10, 110)).assign(stage=1)
    table.loc[table.index[table.g == "c"][24:], "stage"] = 0
    clauses = """prediction p favorable 1 among stage == 1 ignore groups below 30 rows
        require demographic_parity_ratio >= 0.9"""
    results = audit(tmp_path, table, "protected g", clauses)
    group = record(results, "groups", group="c")
    assert (group["rows"], group["ignored"], results["passed"]) == (24, False, False)


def test_an_edited_script_cannot_leave_the_harmful_side_open(tmp_path):
    metric = fm.Metric("false_negative_rate_ratio")
    with pytest.raises(FairMLError, match="above 1 would pass"):
        judged(tmp_path, random_table(), fm.Requirement(metric, low=0.8))


def test_a_rare_outcome_fails_by_its_ratio_although_the_difference_is_small(tmp_path):
    table = selections(a=(400, 5000), b=(40, 5000))
    tables = judged(tmp_path, table, metrics=["statistical_parity_difference"]).tables
    assert worst_verdict(each["verdict"] for each in tables["measures"]) == "within"
    assert worst_verdict(each["verdict"] for each in tables["groups"]) == "outside"


@pytest.mark.parametrize(
    ("a", "b", "harmed", "side", "shortfall"),
    [
        ((50, 100), (61, 200), "b", "unprivileged", 19),
        ((30, 100), (120, 200), "a", "privileged", 18),
    ],
)
def test_a_miss_names_who_is_harmed_and_by_how_many(tmp_path, a, b, harmed, side, shortfall):
    def check(**groups):
        return record(judged(tmp_path, selections(**groups), FOUR_FIFTHS).tables, "requirements")

    counts = {"a": a, "b": b}
    found = check(**counts)
    assert (found["harmed"], found["harmed_side"], found["shortfall"]) == (
        [harmed],
        side,
        shortfall,
    )
    selected, rows = counts[harmed]
    assert found["harmed_rate"] == selected / rows
    assert check(**counts | {harmed: (selected + shortfall, rows)})["met"]
    assert not check(**counts | {harmed: (selected + shortfall - 1, rows)})["met"]


def test_every_gap_against_one_group_names_that_group(tmp_path):
    # Group b is refused whatever it deserves, far more often than a.
    a = {("a", 1, 1): 80, ("a", 1, 0): 5, ("a", 0, 1): 20, ("a", 0, 0): 95}
    b = {("b", 1, 1): 30, ("b", 1, 0): 55, ("b", 0, 1): 2, ("b", 0, 0): 113}
    table = counted(["g", "y", "p"], a | b).assign(s=lambda t: 0.2 + 0.6 * t.p)
    names = [
        name
        for name, entry in METRICS.items()
        if entry.family in ("two-sided", "all-groups") and not entry.needs_controls
    ]
    found = judged(tmp_path, table, metrics=names).tables["measures"]
    assert len(found) > 25
    assert {each["metric"] for each in found if each["harmed"] != ["b"]} == set()


def test_p_values_are_adjusted_for_the_number_of_groups(tmp_path):
    counts = {"b": (41, 100), "c": (44, 100), "d": (30, 100)}
    result = judged(tmp_path, selections(a=(55, 100), **counts), FOUR_FIFTHS)
    raw = [stats.fisher_exact([[k, n - k], [55, 45]]).pvalue for k, n in counts.values()]
    for table in ("groups", "requirements"):
        found = [record(result.tables, table, group=name) for name in counts]
        assert [each["p_value"] for each in found] == pytest.approx(raw)
        assert [e["p_adjusted"] for e in found] == pytest.approx(
            multipletests(raw, method="holm")[1]
        )


def test_fishers_test_equals_scipys():
    random = np.random.default_rng(0)
    for table in [*random.integers(0, 8, (60, 2, 2)), *random.integers(0, 3000, (20, 2, 2))]:
        assert _fisher(table.astype(float)) == pytest.approx(stats.fisher_exact(table).pvalue)


def test_the_rows_needed_do_settle_the_verdict(tmp_path):
    def check(times):
        table = selections(a=(50 * times, 100 * times), b=(44 * times, 100 * times))
        return record(judged(tmp_path, table, FOUR_FIFTHS).tables, "requirements")

    times = check(1)["rows_needed"] / 200
    assert check(round(times * 0.6))["verdict"] == "inconclusive"
    assert (found := check(round(times * 1.5)))["verdict"] == "within"
    assert found["rows_needed"] is None


@pytest.mark.parametrize(
    ("metric", "groups"),
    [("disparate_impact", {}), ("demographic_parity_ratio", {"c": (190, 400), "d": (480, 1000)})],
)
def test_an_impact_ratio_has_the_interval_and_verdict_of_its_metric(tmp_path, metric, groups):
    table = selections(a=(500, 1000), b=(68, 200), **groups)
    tables = judged(tmp_path, table, metrics=[metric]).tables
    found, group = record(tables, "measures"), record(tables, "groups", group="b")
    assert [group[f"impact_ratio{end}"] for end in ("", "_low", "_high")] == pytest.approx(
        [found[name] for name in ("value", "low", "high")]
    )
    assert (group["verdict"], group["range"]) == (found["verdict"], found["range"])
    assert (group["shortfall"], group["shortfall_to_parity"]) == (12, 32)


def test_a_ratio_and_its_inverse_are_equally_far_from_the_ideal():
    ratios = np.array([0.8, 1.25, 1, 0])
    assert distance_from_ideal(METRICS["disparate_impact"], ratios) == pytest.approx(
        [0.2, 0.2, 0, 1]
    )
    assert distance_from_ideal(METRICS["accuracy"], 0.75) == 0.25


def test_the_drivers_of_a_gap_cover_the_unlabelled_rows_as_the_gap_does():
    table = random_table(groups=["a", "b"]).drop(columns="p")
    table["y"] = table.y.where(table.s > 0.5)
    model = f"""dataset d {{ label y favorable 1 {SIDES} model prod }}
        audit a on d {{ prediction prod favorable > 0.5 analyze GapDrivers }}"""
    run = fairml.run(model, data={"d": table}, models={"prod": lambda rows: rows.s}, jobs=1)
    parts = pd.DataFrame(record(run.results, "details")["records"])["part of the gap"]
    assert parts.sum() == pytest.approx((table.s > 0.5).groupby(table.g).mean().diff().b)


@pytest.mark.parametrize("metric", [IMPACT, fm.Metric("demographic_parity_ratio")])
@pytest.mark.parametrize(("hired", "doubt"), [(2, "ignored"), (10, None)])
def test_ignored_groups_that_miss_together_make_a_pass_inconclusive(tmp_path, metric, hired, doubt):
    table = selections(a=(1000, 2000), b=(1000, 2000), **dict.fromkeys("cde", (hired, 20)))
    small, bound = fm.SmallGroups(rows=30), fm.Requirement(metric, 0.8)
    result = judged(tmp_path, table, bound, metrics=[metric], ignore_below=small)
    found = record(result.tables, "requirements")
    assert (found["doubt"], found["verdict"]) == (doubt, "inconclusive" if doubt else "within")
    assert doubt is None or "60 rows of ignored g would give 0.2," in found["reason"]


def test_a_prediction_that_is_upside_down_is_an_error(tmp_path):
    with pytest.raises(FairMLError, match="upside down"):
        audit(
            tmp_path, random_table(), f"label y favorable 1 {SIDES}", "prediction s favorable < 0.5"
        )


def test_a_stray_zero_does_not_excuse_a_cutoff_on_the_wrong_scale(tmp_path):
    table = random_table().assign(s=lambda t: (100 * t.s).where(t.index > 2, 0))
    with pytest.raises(FairMLError, match="all but 3 of 400 people"):
        audit(tmp_path, table, SIDES, "prediction s favorable >= 0.6")


def test_a_tie_that_leaves_nobody_favoured_is_named(tmp_path):
    table = counted(["g", "s"], {("a", 5): 30, ("b", 5): 25, ("a", 3): 20, ("b", 3): 25})
    results = audit(tmp_path, table, SIDES, "prediction s favorable top 30%")
    assert "`favorable >= 5`" in record(results, "studies")["warnings"][0]
