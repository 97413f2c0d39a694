"""The first screen of an audit, against counts made by hand."""

import re

import pytest
from report.built import FOUR_FIFTHS, IMPACT, Built, mitigated, pooled
from report.reading import Page, cells, hires, people, printed, run, squeezed

SEX = 'protected sex privileged "male"'
AUDIT = 'audit prediction hired favorable "yes"'
GATE = "require disparate_impact in 0.8..1.25"


def audited(table, clauses="", dataset=SEX):
    return Page.of(run(table, dataset, f"{AUDIT} {clauses}"))


@pytest.mark.parametrize("metrics", ["", "metrics statistical_parity_difference"])
def test_a_rare_outcome_is_judged_by_its_ratio(metrics):
    page = audited(hires(("female", 8, 1000), ("male", 80, 1000)), metrics)
    assert page.tags == ["✗ Below four fifths", "No requirement set"]
    assert page.headline == (
        "Women are hired at 0.10 of the rate of men (0.8% against 8.0%), below four fifths."
    )
    # Four fifths of 8% is 64 of 1,000.
    assert "The shortfall is 56 people." in page.points["Who is worse off"]


def test_the_resume_experiment_is_not_called_within_range():
    # The callbacks in Bertrand and Mullainathan (2004): 6.45% and 9.65% of 2,435 each.
    table = hires(("black", 157, 2435), ("white", 235, 2435), by="race")
    page = audited(table, dataset='protected race privileged "white"')
    assert page.headline.startswith("Black people are hired at 0.67 of the rate of White people")
    assert "Below four fifths" in page.tags[0]
    assert "within" not in page.verdict


def test_an_intersection_is_named_in_plain_words_with_one_interval_throughout():
    lines = [("Female", "Black", 99, 300), ("Female", "White", 140, 300)]
    lines += [("Male", "Black", 140, 300), ("Male", "White", 150, 300)]
    clauses = "protect sex, race, sex * race metrics demographic_parity_ratio"
    page = audited(hires(*lines, by="sex race"), clauses, "protected sex protected race")
    assert page.headline.startswith("Black women are hired at 0.66 of the rate of White men")
    assert page.root.findtext(".//h1") == "Who is hired, by sex and race"
    spellings = set(re.findall(r"0\.660\D+(\d\.\d+ to \d\.\d{3})", page.text))
    assert len(spellings) == 1
    marked = page.root.xpath("//tr[@class='bad']/th")
    names = [squeezed(cell.text_content()) for cell in marked]
    assert names == ["Black women", "Female, Black", "Lowest impact ratio"]
    assert "parity ratio" not in page.text


def test_where_women_are_favoured_men_are_named_as_behind():
    page = audited(hires(("female", 600, 1000), ("male", 400, 1000)), GATE)
    assert page.headline == (
        "Men are behind: women are hired at 1.50 times their rate (60.0% against 40.0%), "
        "outside the required range (0.8 to 1.25)."
    )


def test_the_one_vendor_that_fails_leads():
    table = hires(("female", 500, 1000), ("male", 500, 1000))
    vendors = [f"vendor_{name}" for name in "abcdef"]
    table = table.assign(**dict.fromkeys(vendors, table["hired"]))
    table.loc[:249, "vendor_f"] = "no"
    predictions = " ".join(f'prediction {name} favorable "yes"' for name in vendors)
    page = Page.of(run(table, SEX, f"audit {predictions} {GATE}"))
    assert page.headline.startswith("Women have vendor_f “yes” at 0.50 of the rate of men")
    assert page.points["Requirements"].startswith("“vendor_f”: Not met")
    assert [row[-1] for row in cells(page.part("picture"))] == ["✓ within"] * 5 + ["✗ outside"]


def test_the_headline_counts_those_it_leaves_out():
    lines = ("female", 200, 400), ("male", 200, 400), ("other", 5, 10), (None, 15, 30)
    page = audited(hires(*lines), "ignore groups below 20 rows", "protected sex")
    assert "The verdict leaves out 40 of the 840 people." in page.verdict
    assert page.points["Left out"] == (
        "By sex: 30 whose group is unknown; 10 in groups too small to compare, namely “other” (10)."
    )


def test_unlabelled_people_are_left_out_of_error_rates_only():
    lines = [(sex, "yes", "yes", 100) for sex in ("female", "male")]
    lines += [(sex, "yes", "no", 20) for sex in ("female", "male")]
    lines += [("female", "no", None, 280), ("male", "no", None, 80)]
    page = audited(people("sex hired good", *lines), GATE, f'{SEX} label good favorable "yes"')
    assert "leaves out none of the 600 people" in page.verdict
    assert "360 without a label" in page.points["Left out"]


def test_a_met_requirement_does_not_hide_another_gap():
    table = hires(("female", 100, 10_000), ("male", 800, 10_000))
    page = audited(table, "require statistical_parity_difference in -0.1..0.1")
    assert page.tags == ["✓ Requirement met", "✗ Another gap is outside its range"]
    assert "But women are hired at 0.12 of the rate of men" in page.verdict


def test_an_empty_comparison_says_so():
    page = audited(hires(("female", 50, 50), ("male", 50, 50)), GATE)
    assert page.tags[0] == "✗ Requirement not met"
    assert "the comparison is empty" in page.headline
    assert "within, but" not in page.text


def test_an_audit_of_labels_counts_those_without_one_as_left_out():
    outcomes = ("yes", 40), ("no", 35), (None, 25)
    lines = [(sex, *outcome) for sex in ("female", "male") for outcome in outcomes]
    page = Page.of(run(people("sex hired", *lines), f'{SEX} label hired favorable "yes"', "audit"))
    assert "leaves out 50 of the 200 people, all for lack of a label." in page.verdict


def test_the_headline_tells_of_weights_and_of_a_sample():
    table = hires(("female", 100, 200), ("male", 100, 200)).assign(w=2)
    verdict = audited(table, dataset=f"{SEX} weight w sample 300").verdict
    assert "Another 100 fell outside the random sample. Rates are weighted by “w”" in verdict


def test_the_outcome_and_the_title_can_be_given():
    about = 'about outcome = "invited back", title = "Spring hiring"'
    page = audited(hires(("female", 30, 100), ("male", 60, 100)), about)
    assert page.root.findtext(".//title") == "Spring hiring"
    assert page.headline.startswith("Women are invited back at 0.50")


def test_a_difference_that_chance_could_explain_says_so():
    page = audited(hires(("female", 7, 17), ("male", 215, 412)))
    assert page.headline.startswith("Women (only 17) are hired at 0.79")
    assert page.headline.endswith("though that is inconclusive.")
    assert "Chance alone could explain the difference (p = 0.46" in page.finding
    assert re.search(r"A clear verdict would take about [\d,]+ rows", page.finding)


def test_a_group_that_fails_while_the_pool_passes_is_named():
    for said in (Page.of(pooled().results).finding, squeezed(printed(pooled().results))):
        assert "eople with sex “Roma” are selected at 0.70 of the rate of" in said
        assert "meet it at 0.850, but each must meet it on its own" in said


def gated(value, low, high, verdict, met, requirement=FOUR_FIFTHS, **fields):
    built = Built("audit", requirements=[requirement], passed=met).variant(passed=met)
    built.measure(IMPACT, value, low, high, verdict=verdict, **fields)
    return Page.of(built.check(value, low, high, verdict, met, **fields).results)


@pytest.mark.parametrize(
    ("check", "tag", "doubt"),
    [
        ((0.85, 0.7, 1.0, "inconclusive", True), "! Requirement met", "may lie outside"),
        ((0.75, 0.6, 0.9, "inconclusive", False), "✗ Requirement not met", "may lie inside"),
    ],
)
def test_an_interval_across_a_bound_is_inconclusive(check, tag, doubt):
    page = gated(*check)
    assert page.tags == [f"{tag}, but inconclusive"]
    assert doubt in page.points["Requirements"]


def test_with_confidence_explains_why_a_value_in_range_fails():
    page = gated(0.85, 0.7, 1.0, "inconclusive", False, FOUR_FIFTHS | {"with_confidence": True})
    assert page.headline.endswith("The requirement asks for the whole interval.")


def test_a_clear_outcome_is_not_called_inconclusive():
    page = gated(0.5, 0.4, 0.6, "outside", False)
    assert "inconclusive" not in " ".join([page.verdict, *page.points.values()])


def test_an_undefined_value_comes_with_its_reason():
    page = gated(None, None, None, "undefined", False, reason="Nobody is selected.")
    assert page.headline == "The impact ratio by sex is undefined (nobody is selected)."


def test_rounding_never_puts_a_failing_value_on_the_bound():
    said = gated(0.79996, 0.7, 0.9, "inconclusive", False).finding
    assert "0.79996" in said
    assert "0.800" not in said


@pytest.mark.parametrize("built", [mitigated, pooled])
def test_nothing_is_called_fair(built):
    assert not re.search(r"\b(un)?fair(ly)?\b", Page.of(built().results).text, re.IGNORECASE)
