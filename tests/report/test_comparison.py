import json

import pytest
from report.built import FOUR_FIFTHS, IMPACT, MAX_ACCURACY, Built
from report.reading import Page, printed, squeezed

from fairml.errors import FairMLError
from fairml.report import compare, comparison_report, print_comparison


def single(value, low=None, high=None, **fields):
    return Built().variant(**fields).measure(IMPACT, value, low, high).results


@pytest.mark.parametrize(
    ("other", "outcome"),
    [
        ((0.8 + 5e-10, 0.7, 0.9), "equal"),
        ((0.85, 0.75, 0.95), "different within sampling noise"),
        # The intervals overlap, but neither holds the other's value.
        ((0.95, 0.85, 1.05), "different"),
        ((0.85, 0.84, 0.86), "different"),
        ((0.8001, None, None), "different"),
        ((None, None, None), "different"),
    ],
)
def test_each_value_is_marked(other, outcome):
    compared = compare({"a": single(0.8, 0.7, 0.9), "b": single(*other)}, []).to_dict()
    assert [m["outcome"] for m in compared["measures"]] == [outcome]
    assert [v["outcome"] for v in compared["variants"]] == [outcome]


@pytest.mark.parametrize("value", [0.8 + 2e-9, None])
def test_identical_predictions_that_measure_differently_are_an_error(value):
    results = {"a": single(0.8, fingerprint="f"), "b": single(value, fingerprint="f")}
    with pytest.raises(FairMLError, match=r"identical predictions for 'Tree'.*disparate_impact"):
        compare(results, [])


def backend(name, impact, accuracy, algorithm):
    built = Built(backend=name, requirements=[FOUR_FIFTHS], select=MAX_ACCURACY, passed=True)
    built.variant(f"Repair{name}", classifier=None, kind="labels")
    built.variant(fingerprint="same").point(0.5, 0.9)
    built.variant("Odds", algorithm=algorithm, selected=True, qualifies=True, passed=True)
    return built.point(impact, accuracy).check(impact, 0.81, 1.0, "within", True)


@pytest.fixture(scope="module")
def comparison():
    one = backend("aif360", 0.85, 0.8, "a linear programme").variant("Reject").point(0.7, 0.7)
    other = backend("fairlearn", 0.95, 0.86, "two thresholds")
    other.variant("Reject", status="unsupported", reason="It lacks Reject.")
    choice = {"study": "approvals", "repeat": 0, "backend": "fairlearn", "variant": "Tree + Odds"}
    return compare({"aif360": one.results, "fairlearn": other.results}, [choice | {"passed": True}])


def test_each_variant_gets_its_outcome_and_reason(comparison):
    compared = json.loads(json.dumps(comparison.to_dict()))
    assert compared["passed"] is True
    assert [(v["outcome"], v["reason"]) for v in compared["variants"] if v["kind"] != "labels"] == [
        ("equal", "The predictions are identical."),
        (
            "different",
            "The algorithms differ: aif360 runs a linear programme; fairlearn runs two thresholds.",
        ),
        ("on one backend only", "Unsupported on fairlearn: It lacks Reject."),
    ]


def test_the_report_tells_of_the_choice_across_backends_alone(comparison):
    page = Page(comparison_report(comparison))
    assert "is 0.950 (0.500 before)" in page.finding
    assert "runs on fairlearn" in page.finding
    assert [(row[0], "selected" in row[-1]) for row in page.rows("What was tried")] == [
        ("1 No mitigation", False),
        ("2 Odds on aif360", False),
        ("3 Odds on fairlearn", True),
        ("4 Reject on aif360", False),
    ]
    assert len(page.tips("What was tried")[0]) == 4
    side_by_side = page.rows("Where the libraries differ", table=1)
    assert ["Accuracy", "0.800", "0.860", "! different"] in side_by_side


def test_the_terminal_says_where_and_why_they_differ(comparison):
    said = squeezed(printed(comparison, 200, print_comparison))
    assert "aif360 runs a linear programme" in said
    assert "Equal on each: 1 of 3 variants. Different: Tree + Odds." in said


def test_no_choice_fails_the_comparison_whatever_each_backend_said():
    results = {name: backend(name, 0.9, 0.8, None).results for name in ("a", "b")}
    nothing = {"study": "approvals", "repeat": 0, "backend": None, "variant": None, "passed": False}
    compared = compare(results, [nothing])
    assert compared.passed is False
    assert "No variant qualifies" in Page(comparison_report(compared)).finding


def test_where_all_is_equal_there_is_a_sentence_and_no_table():
    page = Page(comparison_report(compare({"a": single(0.9), "b": single(0.9)}, [])))
    assert page.points["Cross-check"].endswith("a and b. Every value is equal on each.")
    assert "Where the libraries differ" not in page.titles
