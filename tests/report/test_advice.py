"""A study that fails names the cause, and following its advice makes a variant qualify."""

import re

import pytest
from report.built import FOUR_FIFTHS, MAX_ACCURACY, Built, mitigated, pooled
from report.reading import Page, run
from support import planted_table

TOPIC = "What to try"
PEOPLE = 'protected sex privileged "male" label hired favorable "yes" features merit, proxy'
LINEAR = "experiment classifier LogisticRegression select max accuracy"
GAP = "require disparate_impact in 0.8..1.25"


class Attempt:
    def __init__(self, study, dataset=PEOPLE, table=None):
        results = run(planted_table(3000) if table is None else table, dataset, study)
        self.qualifies = any(variant["selected"] for variant in results["variants"])
        self.page = Page.of(results)
        self.advice = self.page.points.get(TOPIC, "")
        self.clauses = self.page.root.xpath("//div[dt=$topic]//code/text()", topic=TOPIC)


def test_auto_is_advised_for_a_gap_and_then_meets_it():
    first = Attempt(f"{LINEAR} {GAP}")
    assert first.advice.startswith("No variant meets disparate_impact in 0.8..1.25. Add mitigation")
    assert "`" not in first.page.text
    assert Attempt(f"{LINEAR} {GAP} {first.clauses[1]}").qualifies


@pytest.mark.parametrize("mitigation", ["mitigation Reweighing", "mitigation auto"])
def test_a_floor_that_nothing_reaches_is_not_met_with_auto(mitigation):
    attempt = Attempt(f"{LINEAR} {mitigation} {GAP} require accuracy >= 0.99")
    assert attempt.advice.startswith("No variant reaches accuracy >= 0.99, whatever its gap")
    assert "mitigation auto" not in attempt.clauses
    assert "accuracy is" in attempt.page.headline


@pytest.mark.parametrize(
    "study",
    [
        f"{LINEAR} {GAP}",
        f"{LINEAR} require accuracy >= 0.99",
        f"{LINEAR} mitigation auto {GAP} require accuracy >= 0.99",
        f"{LINEAR} mitigation auto {GAP} require accuracy >= baseline",
    ],
)
def test_the_nearest_bound_is_marked_as_looser_and_can_be_met(study):
    attempt = Attempt(study)
    assert "That loosens the requirement" in attempt.advice
    pairs = zip(attempt.clauses, attempt.clauses[1:], strict=False)
    offers = [(old, new) for new, old in pairs if new.startswith("require ")]
    assert offers
    for old, new in offers:
        assert Attempt(study.replace(f"require {old}", new)).qualifies


def test_a_forbidden_variant_is_named_and_qualifies_without_the_clause():
    study = f"{LINEAR} {GAP} mitigation GroupThresholds"
    attempt = Attempt(f"{study} forbid protected at decision")
    assert re.search("GroupThresholds would qualify without forbid .* That loosens", attempt.advice)
    assert Attempt(study).qualifies


def test_trivial_variants_are_cured_by_the_threshold_that_is_advised():
    table = planted_table(3000)
    table["hired"] = table["hired"].where(table.index % 8 == 0, "no")
    study = f"{LINEAR} require accuracy >= 0.3"
    attempt = Attempt(study, table=table)
    assert not attempt.qualifies
    assert Attempt(f"{study} {attempt.clauses[0]}", table=table).qualifies


def test_wide_intervals_are_cured_by_more_rows():
    study = f"{LINEAR} require accuracy >= 0.68 with confidence"
    assert "intervals are too wide" in Attempt(study, table=planted_table(150)).advice
    assert Attempt(study).qualifies


def failing(value=0.5, met=False, group=None, **fields):
    built = Built(requirements=[FOUR_FIFTHS], select=MAX_ACCURACY, passed=False)
    built.variant(**fields).point(value, 0.8)
    return built.check(value, None, None, "outside", met, group, split="validation")


def advised(built):
    return Page.of(built.results).points[TOPIC]


@pytest.mark.parametrize("built", [mitigated, pooled])
def test_a_pass_and_an_audit_get_no_advice(built):
    assert TOPIC not in Page.of(built().results).points


def test_an_undefined_requirement_asks_for_rows_and_not_for_methods():
    said = advised(failing(value=None))
    assert "undefined on the validation rows" in said
    assert "mitigation" not in said


def test_a_small_group_is_never_advised_away():
    built = failing(group="rare").group("a", "privileged", 0.5, split="validation")
    built.group("b", "unprivileged", 0.5, split="validation")
    said = advised(built.group("rare", "unprivileged", 0.25, 4, small=True, split="validation"))
    assert "Among the validation rows, “rare” has 4 rows" in said
    assert "ignore" not in said


@pytest.mark.parametrize(("high", "margin_helps"), [(0.86, True), (1.2, False)])
def test_a_miss_on_test_asks_for_a_margin_where_one_could_fit(high, margin_helps):
    built = failing(value=0.81, met=True, selected=True, qualifies=True, passed=False)
    said = advised(built.check(0.78, 0.7, high, "inconclusive", False, "female"))
    assert ("leaves a margin" in said) is margin_helps
    assert ("For “female” the interval is wider" in said) is not margin_helps
    assert "Do not pick another variant by its test values" in said
