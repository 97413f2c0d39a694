import pytest
from report.built import hostile, pooled
from report.reading import Page, hires, people, run, text_of
from support import planted_table

from fairml.report import pages

SUMMARY, CARD = "bias-audit-summary.html", "model-card.html"
DATASET = "protected sex protected race"
PROTECT = "protect sex, race, sex * race"
# By sex, these add up to the example in the law's rules: 667 of 1,390 and 555 of 1,181.
LINES = [
    ("Male", "White", 500, 1000),
    ("Male", "Black", 167, 390),
    ("Female", "White", 450, 850),
    ("Female", "Black", 100, 300),
    ("Female", "Samoan", 5, 20),
    ("Female", None, 0, 11),
    (None, "White", 3, 7),
]


def summary(clauses="ignore groups below 2%"):
    study = f'audit prediction hired favorable "yes" {PROTECT} {clauses}'
    return Page(pages(run(hires(*LINES, by="sex race"), DATASET, study))[SUMMARY])


def facts(page):
    return {text_of(name): text_of(value) for name, value in page.part("facts")}


def test_the_summary_has_the_three_tables_the_unknown_and_the_exclusion():
    page = summary()
    assert page.root.xpath("//caption/text()") == ["By sex", "By race", "By sex and race together"]
    assert page.rows("Results") == [
        ["Female", "1,181", "555", "47.0%", "0.979"],
        ["Male", "1,390", "667", "48.0%", "1.000"],
    ]
    assert ["Samoan", "20", "5", "25.0%", "excluded"] in page.rows("Results", 1)
    for unknown in ("sex is unknown: 7 ", "race is unknown: 11 ", "sex or race is unknown: 18 "):
        assert unknown in page.text
    assert "Below four fifths (0.8): Female, Black." in page.text
    assert "less than 2% of the data" in page.text
    assert not page.root.xpath("//pre | //code | //details")


def test_what_only_the_auditor_knows_is_given_or_marked():
    page = summary('about tool = "Sift 2", in_use_since = "1 May 2025"')
    assert facts(page)["Tool"] == "Sift 2"
    assert facts(page)["Distribution date of the tool"] == "1 May 2025"
    assert facts(page)["Independent auditor"] == "To be completed"
    assert len(page.root.find_class("blank")) == 4


def test_an_exclusion_that_the_law_does_not_allow_is_pointed_out():
    assert "Do not publish" not in summary().text
    assert "excluded “Female, Black”, at 2% or more" in summary("ignore groups below 12%").text


def test_a_scoring_tool_has_its_median():
    lines = [(sex, race, score, 10) for sex in "FM" for race in "AB" for score in (10, 30, 80)]
    study = f"audit prediction score favorable above median {PROTECT}"
    page = Page(pages(run(people("sex race score", *lines), DATASET, study))[SUMMARY])
    assert "The median score of everyone assessed is 30." in page.text
    assert page.rows("Results")[0] == ["F", "60", "20", "33.3%", "1.000"]


def test_an_audit_of_another_kind_writes_the_report_alone():
    assert list(pages(pooled().results)) == ["report.html"]


def test_the_model_card_says_why_each_variant_lost():
    dataset = 'protected sex privileged "male" label hired favorable "yes" features merit, proxy'
    study = """experiment classifier LogisticRegression mitigation Reweighing
        mitigation GroupThresholds mitigation CorrelationRemover
        mitigation Resample(balance = joint) about use = "Shortlisting"
        require disparate_impact in 0.6..1.6 select max accuracy forbid protected at decision"""
    results = run(planted_table(3000), dataset, study)
    page = Page(pages(results)[CARD])
    title = "The search for a less discriminatory alternative"
    why = {row[0].split()[1].partition("(")[0]: row[-1] for row in page.rows(title)}
    [unmitigated] = (
        record["value"]
        for record in results["measures"]
        if (record["variant"], record["split"], record["metric"])
        == ("LogisticRegression", "validation", "disparate_impact")
    )
    assert (
        why["No"]
        == f"It misses the required impact ratio from 0.6 to 1.6 (it has {unmitigated:.3f})."
    )
    assert why["GroupThresholds"].startswith("It needs the protected attribute")
    assert sorted(why[name][:12] for name in ("Reweighing", "Resample")) == [
        "It qualifies",
        "★ selected",
    ]
    assert "1,800 train rows, 600 validation rows and 600 test rows" in page.text
    assert (facts(page)["Intended use"], facts(page)["Owner"]) == (
        "Shortlisting",
        "To be completed",
    )


@pytest.mark.parametrize("name", ["report.html", CARD])
def test_hostile_text_stays_text(name):
    page = Page(pages(hostile().results)[name])
    assert not page.root.xpath("//script | //img | //*[@onerror]")
    assert "<script>document.title='hit'</script>" in page.text
    assert "{{ 7*7 }} \\x1b[2J\\x07\\u202e" in page.text
    assert not set(page.html) & set("\x1b\x07\u202e")
