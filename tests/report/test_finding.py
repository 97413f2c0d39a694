"""The sentences under the headline of an experiment."""

import pytest
from report.built import FOUR_FIFTHS, IMPACT, MAX_ACCURACY, Built, mitigated
from report.reading import Page, cells, run
from support import planted_table

from fairml.catalog import MITIGATIONS

PEOPLE = 'protected sex privileged "male" label hired favorable "yes" features merit, proxy'
LINEAR = "experiment classifier LogisticRegression"


def test_the_page_opens_with_the_change_its_cost_and_the_method():
    page = Page.of(mitigated().results)
    assert page.headline == (
        "With Reweighing, women are approved at 0.90 of the rate of men (0.50 before), "
        "within the required range (0.8 to 1.25)."
    )
    assert "But the impact ratio by age is 0.700, below four fifths." in page.verdict
    figures = [figure.findtext(".//b") for figure in page.part("figures")]
    assert figures == ["0.500 → 0.900", "0.850 → 0.830", "30.0% → 45.0%", "2"]
    assert page.points["Who bore the cost"] == (
        "50.0% of men are approved, down from 60.0%; 45.0% of women are approved, up from 30.0%. "
        "Accuracy falls by 2.0 percentage points, from 0.850 to 0.830."
    )
    assert MITIGATIONS["Reweighing"].help[1:40] in page.points["Selected"]
    assert "favourable decision" not in page.finding


def test_a_change_has_its_own_interval():
    built = mitigated()
    change = {"metric": "accuracy", "attribute": None, "value": -0.02, "low": -0.045, "high": 0.005}
    said = Page.of(built.add("changes", **change).results).points["Who bore the cost"]
    assert said.endswith("that change is −4.5 to 0.5 points, so it may be chance.")


def test_the_cost_is_also_given_against_the_best_unmitigated_model():
    built = mitigated().variant(classifier="Forest").point(0.4, 0.9)
    assert (
        "Against the best unmitigated model, Forest, accuracy falls by 7.0 percentage points, "
        "from 0.900 to 0.830."
    ) in Page.of(built.results).finding


def test_a_choice_that_fails_on_test_is_not_reported_as_met():
    built = Built(requirements=[FOUR_FIFTHS], select=MAX_ACCURACY, passed=False)
    built.variant(selected=True, qualifies=True, passed=False).point(0.7, 0.9)
    built.check(0.9, 0.85, 0.95, "within", True, split="validation")
    page = Page.of(built.check(0.7, 0.65, 0.75, "outside", False).results)
    assert page.tags == ["✗ Requirement not met"]
    assert page.points["Requirements"].startswith("Not met on the test rows")


def test_no_tick_stands_under_no_variant_qualifies():
    built = Built(requirements=[FOUR_FIFTHS], select=MAX_ACCURACY, passed=False)
    for mitigation, value in ((None, 0.5), ("Reweighing", 0.78)):
        built.variant(mitigation, passed=bool(mitigation)).point(value + 0.04, 0.9)
        built.check(value, value - 0.01, value + 0.01, "outside", False, split="validation")
    page = Page.of(built.results)
    assert page.headline == (
        "No variant qualifies. At best, with Reweighing, on the validation rows, the impact ratio "
        "by sex is 0.780 (0.500 before), below four fifths."
    )
    assert [row[-1] for row in page.rows("What was tried")] == ["✗ does not qualify"] * 2


def test_a_trivial_variant_that_meets_the_numbers_is_explained():
    flags = [{"code": "trivial", "message": "It passes nearly everyone."}]
    built = Built(requirements=[FOUR_FIFTHS], select=MAX_ACCURACY, passed=False)
    built.variant(flags=flags, passed=True).point(1.0, 0.9)
    page = Page.of(built.check(1.0, 0.99, 1.01, "within", True, split="validation").results)
    assert page.headline == (
        "No variant qualifies. Tree meets the bounds, but is ruled out. It passes nearly everyone."
    )


def test_needing_the_group_and_drawing_lots_are_cautions():
    assert "Cautions" not in Page.of(mitigated().results).points
    said = Page.of(mitigated(needs_group=True, randomised=True).results).points["Cautions"]
    assert "protected attribute at decision time" in said
    assert "partly random" in said


def test_rounds_give_the_mean_the_spread_and_the_round_that_fails():
    built = Built(requirements=[FOUR_FIFTHS], select=MAX_ACCURACY, passed=False, rounds=3)
    for repeat, impact in enumerate([0.9, 0.7, 0.8]):
        met = impact >= 0.8
        built.variant(repeat=repeat, selected=True, passed=met).point(impact, 0.9)
        built.check(impact, impact, impact, "within" if met else "outside", met)
    built.add("summaries", metric=IMPACT, mean=0.8, spread=0.1, rounds=3, repeat=None)
    page = Page.of(built.results)
    assert page.headline.startswith("In round 2 of 3, the impact ratio by sex is 0.700")
    assert "0.800 ± 0.100" in page.finding
    assert page.points["Who is worse off"].startswith("In round 2 of 3")
    assert "Met in 2 of 3 rounds" in page.points["Requirements"]


@pytest.mark.parametrize(("order", "told"), [("in order", "the same rows"), ("", "its own split")])
def test_it_says_whether_rounds_share_their_test_rows(order, told):
    dataset = f"{PEOPLE} split train 70%, test 30% {order}"
    assert told in Page.of(run(planted_table(300), dataset, f"{LINEAR} repeat 2")).points["Rounds"]


def test_a_prepared_variant_is_not_called_unmitigated():
    built = Built()
    for mitigation, impact in ((None, 0.5), ("EqualizedOdds", 0.9)):
        built.variant(mitigation, prepare="Reweighing").point(impact, 0.8)
    assert Page.of(built.results).headline.startswith("With Reweighing alone, ")


def regression(errors):
    select = MAX_ACCURACY | {"direction": "min", "metric": "mean_squared_error"}
    built = Built(task="regression", label="pay", favorable=None, select=select)
    for mitigation, (women, men) in zip((None, "Reweighing"), errors, strict=True):
        built.variant(mitigation, selected=bool(mitigation))
        built.measure("mean_squared_error", (women + men) / 2)
        gap = {"harmed": ["f"], "favored": ["m"], "rate": "mean_prediction"}
        built.measure("mean_prediction_difference", -3.0, harmed_rate=41, favored_rate=44, **gap)
        built.group("f", "unprivileged", None, mean_prediction=41.0, mean_squared_error=women)
        built.group("m", "privileged", None, mean_prediction=44.0, mean_squared_error=men)
    return Page.of(built.results)


def test_a_regression_says_who_bears_the_whole_cost():
    page = regression([(7.0, 7.0), (9.0, 6.9)])
    assert "mean predicted pay is 41.00 for women, against 44.00 for men" in page.headline
    assert page.points["Who bore the cost"].startswith(
        "Women bear the whole cost in mean squared error: it goes from 7.000 to 9.000 for them"
    )
    assert "favourable" not in page.finding


def test_small_units_keep_their_digits():
    said = regression([(0.00031, 0.00031), (0.00042, 0.00042)]).finding
    assert "rises by 0.000110, from 0.000310 to 0.000420" in said


def test_drift_is_told_against_the_test_rows():
    built = mitigated().measure(IMPACT, 0.6, 0.5, 0.7, split="test on later")
    page = Page.of(built.check(0.6, 0.5, 0.7, "outside", False, split="test on later").results)
    assert "But on the dataset later, the impact ratio by sex is 0.600" in page.verdict
    assert page.points["Other data"].endswith(
        "against 0.900 on the test rows. A requirement is not met there."
    )


def test_a_gap_that_the_mitigation_opens_is_told_as_before_and_after():
    built = Built(select=MAX_ACCURACY)
    for mitigation, impact, gap in ((None, 0.5, -0.05), ("Reweighing", 0.7, 0.15)):
        built.variant(mitigation, selected=bool(mitigation)).point(impact, 0.9)
        built.measure("equal_opportunity_difference", gap, range=[-0.1, 0.1])
    assert (
        "is 0.150 (−0.050 before), outside the customary range (−0.1 to 0.1). "
        "The mitigation opened this gap."
    ) in Page.of(built.results).finding


def test_a_users_own_predictions_are_the_baseline_and_withheld_columns_are_named():
    table = planted_table(600)
    table["score"] = 1 / (1 + 2.718 ** -(table["merit"] + table["proxy"]))
    table["is_male"] = (table["sex"] == "male").astype(int)
    dataset = 'protected sex privileged "male" label hired favorable "yes"'
    study = "experiment prediction score favorable > 0.5 classifier LogisticRegression"
    page = Page.of(run(table, dataset, f"{study} mitigation Reweighing"))
    assert "“score”, FairML cannot know which rows it was trained on" in page.points["Cautions"]
    assert "“Before” is score." in page.finding
    assert "“is_male”" in page.points["Withheld"]
    assert "is_male" in [row[0] for row in cells(page.section("The data").xpath(".//table")[0])]


def test_a_gap_that_opens_beside_a_met_requirement_is_told_before_a_side_effect():
    built = mitigated().measure(
        "equal_opportunity_difference", 0.3, verdict="outside", range=[-0.1, 0.1]
    )
    page = Page.of(built.results)
    assert "But the equal opportunity difference by sex is 0.300" in page.verdict
    assert "equal opportunity difference by sex is 0.300" in page.points["Who is still worse off"]
