import re

import pytest
from report.built import FOUR_FIFTHS, IMPACT, MAX_ACCURACY, Built, mitigated, pooled
from report.reading import Page

from fairml.report.finding import finding as finding_of
from fairml.report.view import studies


def finding(built):
    found = finding_of(studies(built.results)[0])
    sentences = [sentence for told in found.points.values() for sentence in told]
    return " ".join([f"{found.status}.", found.headline, *sentences])


def audit(value, low, high, verdict, met, requirement=FOUR_FIFTHS, **fields):
    built = Built("audit", requirements=[requirement], passed=met).variant(passed=met)
    built.measure(IMPACT, value, low, high, verdict=verdict, **fields)
    return built.check(value, low, high, verdict, met, **fields)


def test_the_page_opens_with_gap_choice_cost_requirement_and_side_effect():
    said = Page.of(mitigated().results).finding
    assert said.startswith("✓ Requirement met Tree with Reweighing was selected")
    assert "30.0% of “female” get the favourable decision, against 60.0% of “male”" in said
    assert "0.500 (95% interval 0.450 to 0.550), outside the required range" in said
    assert "The gap by sex narrows: disparate impact goes from 0.500 to 0.900" in said
    assert "45.0% of “female” get the favourable decision, against 50.0%" in said
    assert "Accuracy falls by 2.0 percentage points, from 0.850 to 0.830" in said
    assert "The gap by age widens: disparate impact goes from 0.900 to 0.700" in said


@pytest.mark.parametrize("built", [mitigated, pooled])
def test_nothing_is_called_fair(built):
    assert not re.search(r"\b(un)?fair(ly)?\b", Page.of(built().results).text, re.IGNORECASE)


def test_a_group_that_fails_while_the_pool_passes_is_named():
    said = finding(pooled())
    assert "The decisions do not meet the requirement for “Roma”." in said
    assert "For “Roma” it is 0.700 (95% interval 0.620 to 0.780)" in said
    assert "meet it at 0.850, but each must meet it on its own" in said
    assert "Sami" not in said


def test_a_requirement_met_on_a_straddling_interval_is_inconclusive():
    said = finding(audit(0.85, 0.7, 1.0, "inconclusive", True))
    assert said.startswith("! Requirement met, but inconclusive.")
    assert "the true value may lie outside the range" in said


def test_a_requirement_missed_on_a_straddling_interval_is_inconclusive():
    said = finding(audit(0.75, 0.6, 0.9, "inconclusive", False))
    assert said.startswith("✗ Requirement not met, but inconclusive.")
    assert "the true value may lie inside the range" in said


def test_with_confidence_explains_why_a_value_in_range_fails():
    requirement = FOUR_FIFTHS | {"with_confidence": True}
    said = finding(audit(0.85, 0.7, 1.0, "inconclusive", False, requirement))
    assert "The whole interval must lie in the range." in said


def test_a_clear_outcome_is_not_called_inconclusive():
    assert "inconclusive" not in finding(audit(0.5, 0.4, 0.6, "outside", False))


def test_an_undefined_value_comes_with_its_reason():
    said = finding(audit(None, None, None, "undefined", False, reason="nobody is selected"))
    assert "is undefined (nobody is selected)" in said
    assert "An undefined value does not meet a requirement." in said


def test_rounding_never_puts_a_failing_value_on_the_bound():
    said = finding(audit(0.79996, 0.7, 0.9, "inconclusive", False))
    assert "0.79996" in said
    assert "0.800" not in said


def test_a_difference_that_chance_could_explain_says_so():
    built = Built("audit").variant().measure(IMPACT, 0.789)
    built.group("a", "privileged", 215 / 412, 412, highest=True)
    built.group("b", "unprivileged", 7 / 17, 17, small=True, p_value=0.46)
    said = finding(built)
    assert "41.2% of “b” (only 17 rows)" in said
    assert "Chance alone could explain this difference (p = 0.460)" in said


def test_unknown_and_ignored_groups_stay_out_of_the_sentence():
    built = Built("audit").variant().measure("demographic_parity_ratio", 0.8)
    built.group("a", None, 0.5).group("b", None, 0.4)
    built.group("(unknown)", None, 0.1).group("tiny", None, 1.0, ignored=True)
    assert "40.0% of “b” get the favourable decision, against 50.0% of “a”" in finding(built)


def test_an_opportunity_gap_is_told_in_recall():
    built = Built("audit").variant().measure("equal_opportunity_difference", -0.2)
    built.group("f", "unprivileged", 0.5, recall=0.7).group("m", "privileged", 0.5, recall=0.9)
    assert "whose true outcome is favourable, 70.0% of “f”" in finding(built)


def test_an_overshoot_is_not_called_a_narrowing():
    built = Built(select=MAX_ACCURACY).variant().point(0.8, 0.9)
    built.variant("Strong", selected=True, qualifies=True).point(1.5, 0.8)
    assert "widens and changes direction" in finding(built)


def test_a_choice_that_fails_on_test_is_not_reported_as_met():
    built = Built(requirements=[FOUR_FIFTHS], select=MAX_ACCURACY, passed=False)
    built.variant(selected=True, qualifies=True, passed=False).point(0.7, 0.9)
    built.check(0.9, 0.85, 0.95, "within", True, split="validation")
    said = finding(built.check(0.7, 0.65, 0.75, "outside", False))
    assert "but on the test rows it misses the requirement" in said
    assert "Met:" not in said


def test_a_trivial_variant_that_meets_the_numbers_is_explained():
    flags = [{"code": "trivial", "message": "It passes nearly everyone."}]
    built = Built(requirements=[FOUR_FIFTHS], select=MAX_ACCURACY, passed=False)
    built.variant(flags=flags, passed=True).point(1.0, 0.9)
    said = finding(built.check(1.0, 0.99, 1.01, "within", True, split="validation"))
    assert said.startswith("✗ Requirement not met. No variant qualifies")
    assert "but is ruled out" in said
    assert "It passes nearly everyone." in said


def test_needing_the_group_and_drawing_lots_are_cautions():
    assert "decision time" not in finding(mitigated())
    said = finding(mitigated(needs_group=True, randomised=True))
    assert "protected attribute at decision time" in said
    assert "partly random" in said


def test_rounds_give_the_mean_the_spread_and_the_round_that_fails():
    built = Built(requirements=[FOUR_FIFTHS], select=MAX_ACCURACY, passed=False, rounds=3)
    for repeat, impact in enumerate([0.9, 0.7, 0.8]):
        met = impact >= 0.8
        built.variant(repeat=repeat, selected=True, passed=met).point(impact, 0.9)
        built.check(impact, impact, impact, "within" if met else "outside", met)
    built.add("summaries", metric=IMPACT, mean=0.8, spread=0.1, rounds=3, repeat=None)
    said = finding(built)
    assert "means and standard deviations over 3 rounds" in said
    assert "0.800 ± 0.100" in said
    assert "Met in 2 of 3 rounds" in said
    assert "0.700 in round 2" in said


def test_regression_is_told_in_the_labels_units():
    built = Built(task="regression").variant()
    built.measure("mean_squared_error", 12.5).measure("mean_prediction_difference", -3.0)
    built.group("f", "unprivileged", None, mean_prediction=41.0)
    built.group("m", "privileged", None, mean_prediction=44.0)
    said = finding(built)
    assert "mean prediction is 41.000 for “f” and 44.000 for “m”" in said
    assert "Mean squared error is 12.500" in said
    assert "favourable" not in said


@pytest.mark.parametrize(
    ("reversed_", "expected"),
    [([True, True], "reverses within every value of dept"), ([False, True], "dept is “law”")],
)
def test_a_reversal_between_strata_and_whole_is_pointed_out(reversed_, expected):
    built = Built("audit").variant().measure(IMPACT, 0.7)
    for stratum, turned in zip(["art", "law"], reversed_, strict=True):
        fields = {"group": "f", "rows": 10, "selection_rate": 0.5, "reversed": turned}
        built.add("strata", within="dept", stratum=stratum, **fields)
    assert expected in finding(built)
    assert ["f ! reversed", "10", "50.0%", ""] in Page.of(built.results).rows("Within strata")


def test_drift_is_told_against_the_test_rows():
    built = mitigated().measure(IMPACT, 0.6, 0.5, 0.7, split="test on later")
    built.check(0.6, 0.5, 0.7, "outside", False, split="test on later")
    said = finding(built)
    assert "On the dataset later, disparate impact by sex is 0.600" in said
    assert "against 0.900 on test. A requirement is not met there." in said


def test_a_failed_gap_over_all_groups_names_each_group_under_the_bound():
    metric = "demographic_parity_ratio"
    requirement = FOUR_FIFTHS | {"metric": metric, "high": None}
    built = Built("audit", requirements=[requirement], passed=False).variant(passed=False)
    for name, ratio in {"a": 1.0, "b": 0.8, "c": 0.5, "d": 0.75}.items():
        built.group(name, None, ratio / 2, impact_ratio=ratio)
    built.measure(metric, 0.5).check(0.5, 0.4, 0.6, "outside", False)
    built.results["requirements"][0]["metric"] = metric
    assert "The impact ratio is under 0.8 for “c” (0.500) and “d” (0.750)." in finding(built)


def test_an_odds_gap_is_told_in_the_rate_that_differs_most():
    built = Built("audit").variant().measure("equalized_odds_difference", 0.3)
    built.group("f", None, 0.5, recall=0.8, false_positive_rate=0.1)
    built.group("m", None, 0.5, recall=0.9, false_positive_rate=0.4)
    assert "whose true outcome is unfavourable, 10.0% of “f”" in finding(built)


def test_a_large_group_leads_and_a_small_one_is_not_forgotten():
    built = pooled().group("Few", "unprivileged", 0.1, rows=10, small=True)
    assert "of “Gadje”. For “Few” (only 10 rows) it is 10.0%." in finding(built)


def test_small_units_keep_their_digits():
    built = Built(task="regression").variant().measure("mean_squared_error", 0.00031)
    built.variant("Reweighing", selected=True).measure("mean_squared_error", 0.00042)
    built.study["select"] = MAX_ACCURACY | {"direction": "min", "metric": "mean_squared_error"}
    assert "rises by 0.000110, from 0.000310 to 0.000420" in finding(built)


def test_a_metric_added_to_the_script_is_shown_by_name():
    assert "My gap" in Page.of(pooled().measure("my_gap", 0.123).results).text


def test_a_gap_that_the_mitigation_opens_counts_as_a_cost():
    built = Built(select=MAX_ACCURACY).variant().point(0.5, 0.9)
    built.measure("equal_opportunity_difference", -0.05).measure("average_odds_difference", -0.2)
    built.variant("Reweighing", selected=True).point(0.9, 0.8)
    built.measure("equal_opportunity_difference", 0.15).measure("average_odds_difference", -0.15)
    expected = "takes equal opportunity difference by sex (−0.050 to 0.150) out of range."
    assert expected in finding(built)
