"""A study that fails says what to try, and the advice fits the cause."""

import pytest
from report.built import FOUR_FIFTHS, IMPACT, MAX_ACCURACY, Built, mitigated, pooled
from report.reading import Page, printed, squeezed

from fairml.report.advice import advice
from fairml.report.view import studies

RULED_OUT = [{"code": "ruled_out", "message": "It needs the group."}]


def advised(built):
    return " ".join(advice(studies(built.results)[0]))


def tried(built, mitigation=None, value=0.5, met=False, group=None, **fields):
    built.variant(mitigation, **fields).point(value, 0.8)
    built.check(value, None, None, "outside", met, group, split="validation")
    return built


def failing(requirement=FOUR_FIFTHS, **options):
    return tried(Built(requirements=[requirement], select=MAX_ACCURACY, passed=False), **options)


@pytest.mark.parametrize("built", [mitigated, pooled])
def test_a_pass_and_an_audit_get_no_advice(built):
    assert "What to try" not in Page.of(built().results).finding


def test_auto_is_named_in_the_page_and_the_terminal():
    results = tried(failing(), "Reweighing", 0.6).results
    assert "What to try Add `mitigation auto`" in Page.of(results).finding
    assert "What to try. Add `mitigation auto`" in squeezed(printed(results))


def test_after_a_direct_method_the_strong_proxies_are_named():
    built = tried(failing(), "ExponentiatedGradient(constraint = demographic_parity)", 0.7)
    for feature, strength in (("height", 0.6), ("income", 0.05)):
        built.results["proxies"].append(
            {"study": "approvals", "attribute": "sex", "feature": feature, "strength": strength}
        )
    said = advised(built)
    assert said.startswith("`sweep`")
    assert said.endswith("`drop` what gives the group away: “height”.")


@pytest.mark.parametrize("met", [True, False])
def test_a_forbidden_variant_is_named_only_if_it_meets_the_requirement(met):
    built = tried(failing(), "EqualizedOdds", 0.9 if met else 0.6, met, flags=RULED_OUT)
    assert ("Tree + EqualizedOdds would qualify without `forbid" in advised(built)) is met


def test_an_undefined_requirement_asks_for_rows_and_not_for_methods():
    said = advised(failing(value=None))
    assert "undefined on the validation rows" in said
    assert "mitigation" not in said


@pytest.mark.parametrize(("value", "too_wide"), [(0.9, True), (0.5, False)])
def test_wide_intervals_are_told_from_bad_values(value, too_wide):
    built = failing(FOUR_FIFTHS | {"with_confidence": True}, value=value)
    assert ("intervals are too wide" in advised(built)) is too_wide


@pytest.mark.parametrize(("others", "named"), [(["b"], True), ([], False)])
def test_a_small_group_is_set_aside_only_if_a_comparison_remains(others, named):
    built = failing(group="rare").group("a", "privileged", 0.5, split="validation")
    built.group("rare", "unprivileged", 0.25, 4, small=True, split="validation")
    for name in others:
        built.group(name, "unprivileged", 0.5, split="validation")
    said = advised(built)
    assert "Among the validation rows, “rare” has 4 rows" in said
    assert ("`ignore groups below" in said) is named


def test_trivial_variants_ask_for_another_threshold():
    built = failing(flags=[{"code": "trivial", "message": "Nearly all alike."}])
    assert "`threshold max balanced_accuracy`" in advised(built)


@pytest.mark.parametrize(("high", "margin_helps"), [(0.86, True), (1.2, False)])
def test_a_miss_on_test_asks_for_a_margin_where_one_could_fit(high, margin_helps):
    built = failing(value=0.81, met=True, selected=True, qualifies=True, passed=False)
    said = advised(built.check(0.78, 0.7, high, "inconclusive", False, "female"))
    assert ("`with confidence`" in said) is margin_helps
    assert ("For “female” the interval is wider" in said) is not margin_helps
    assert "Do not pick another variant by its test values" in said


def test_the_terminal_gives_a_shared_reason_once_below_the_table():
    built = Built("audit").variant()
    for metric in (IMPACT, "statistical_parity_difference"):
        built.measure(metric, None, reason="A side has no rows.")
    tables = squeezed(printed(built.results)).partition("No requirement set")[0]
    assert tables.lower().count("a side has no rows") == 1
