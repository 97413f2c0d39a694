"""The report on results that a real run wrote, against counts made by hand."""

import pytest
import support
from report.reading import Page, printed, squeezed

from fairml.report import compare, comparison_report

# Programme, sex, applicants, admitted. Women lead in each programme and trail overall.
ADMISSIONS = [
    ("art", "f", 400, 100),
    ("art", "m", 100, 20),
    ("law", "f", 100, 90),
    ("law", "m", 400, 320),
]
DATASET = """dataset d {{ source "d.csv" label {label} protected sex privileged "m" }}"""
BINARY = DATASET.format(label='admitted favorable "yes"')


@pytest.fixture
def folder(tmp_path):
    lines = [
        f"{programme},{sex},{'yes' if row < admitted else 'no'},{row % 7},{'abc'[row % 3]}"
        for programme, sex, applicants, admitted in ADMISSIONS
        for row in range(applicants)
    ]
    (tmp_path / "d.csv").write_text("\n".join(["programme,sex,admitted,grade,track", *lines]))
    return tmp_path


def test_an_audit_tells_the_gap_and_its_reversal(folder):
    study = """audit a on d {
        metrics disparate_impact, illegal_discrimination(within = programme)
        require disparate_impact >= 0.8
    }"""
    results = support.run_model(f"{BINARY} {study}", folder, "fairlearn")
    for said in (Page.of(results).finding, squeezed(printed(results))):
        assert "The labels do not meet the requirement for “f”." in said
        assert "38.0% of “f” have the favourable label, against 68.0% of “m”" in said
        assert f"Disparate impact is {38 / 68:.3f}" in said
        assert "reverses within every value of programme" in said


@pytest.mark.parametrize(
    ("label", "estimator", "column"),
    [
        ("track multiclass", "classifier LogisticRegression", "Accuracy"),
        ("grade continuous", "regressor LinearRegression", "Mean prediction"),
    ],
)
def test_other_tasks_compare_groups_without_a_favourable_outcome(folder, label, estimator, column):
    study = f"experiment e on d {{ {estimator} mitigation Reweighing }}"
    page = Page.of(support.run_model(f"{DATASET.format(label=label)} {study}", folder, "fairlearn"))
    assert page.section("Groups").xpath(".//thead//th/text()")[:3] == ["Group", "Rows", column]
    assert sum(int(row[1]) for row in page.rows("Groups")) == 200
    assert "favourable" not in page.finding


def test_repeats_on_both_backends_make_one_report(folder):
    study = "experiment e on d { classifier LogisticRegression mitigation Reweighing repeat 2 }"
    results = {
        b: support.run_model(f"{BINARY} {study}", folder, b) for b in ("aif360", "fairlearn")
    }
    page = Page(comparison_report(compare(results, [])))
    assert "Every value is equal on aif360 and fairlearn." in page.finding
    first, second = (
        record["value"]
        for record in results["aif360"]["measures"]
        if (record["variant"], record["split"], record["metric"])
        == ("LogisticRegression", "test", "accuracy")
    )
    expected = f"{(first + second) / 2:.3f} ± {abs(first - second) / 2**0.5:.3f}"
    assert page.rows("Variants")[0][:2] == ["1 No mitigation", expected]
