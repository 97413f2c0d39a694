import itertools
import subprocess
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from report.built import IMPACT, MAX_ACCURACY, Built, hostile, mitigated, pooled, swept
from report.reading import Page

from fairml.catalog import METRICS
from fairml.report import html_report, show, sweeps
from fairml.report.view import studies


@pytest.fixture(scope="module")
def page():
    return Page.of(mitigated().results)


def test_before_and_after_stand_side_by_side_with_intervals(page):
    accuracy, impact = page.rows("Before and after")
    assert accuracy[:3] == ["Accuracy", "0.850 0.830 to 0.870", "0.830 0.810 to 0.850"]
    assert impact[-1] == "✓ within required range: 0.8 to 1.25"


def test_a_dot_lies_in_the_band_just_when_its_value_is_in_the_range(page):
    def edge(element, name):
        return float(dict(p.split(":") for p in element.get("style").split(";"))[name][:-1])

    [line] = page.section("Before and after").xpath("(.//tbody)[1]/tr[last()]//span[@class='line']")
    [band], (before, after) = line.find_class("band"), line.find_class("dot")
    placed = [
        (edge(dot, "left") - edge(band, "left")) / edge(band, "width") for dot in (before, after)
    ]
    assert placed == pytest.approx([(0.5 - 0.8) / 0.45, (0.9 - 0.8) / 0.45], abs=0.01)


def test_each_metric_has_its_meaning_and_the_run_its_provenance(page):
    assert METRICS[IMPACT].help in page.text
    assert f"loans.csv, SHA-256 {'ef' * 32}" in page.text
    assert "audit" in page.section("The model").xpath(".//span[starts-with(@class, 'k')]/text()")


def test_the_page_refers_to_nothing_outside_itself(page):
    targets = [link for _, _, link, _ in page.root.iterlinks()]
    assert all(target.startswith(("#", "data:")) for target in targets)
    assert {t[1:] for t in targets if t.startswith("#")} <= set(page.root.xpath("//@id"))


def test_the_same_results_give_the_same_page(page):
    assert html_report(mitigated().results) == page.html


def test_in_sample_values_are_marked():
    built = mitigated().measure("accuracy", 0.99, split="validation", in_sample=True)
    assert Page.of(built.results).rows("Variants", table=2)[1][1] == "0.990 in-sample"


def test_rows_that_were_left_out_or_imputed_are_counted():
    counts = {"read": 1200, "filtered": 150, "unlabelled": 50, "used": 1000, "unknown": {"sex": 7}}
    built = Built(rows=counts, imputed={"income": 12}).variant().point(0.9, 0.8)
    assert [row[1] for row in Page.of(built.results).rows("The data")] == [
        "1,200", "150", "50", "1,000", "7", "12",
    ]  # fmt: skip


def test_an_analysis_shows_its_table_once_for_variants_that_share_it():
    built = Built()
    for mitigation in (None, "Reweighing"):
        records = [{"feature": "age", "score": 0.25}, {"feature": "zip", "score": -0.5}]
        built.variant(mitigation).add("details", title="Scores", bars="score", records=records)
    page = Page.of(built.results)
    assert page.rows("Analyses") == [["age", "0.250", ""], ["zip", "−0.500", ""]]
    assert len(page.section("Analyses").xpath(".//table")) == 1


def test_a_study_in_which_nothing_ran_still_has_a_report():
    page = Page.of(Built().variant(status="failed", reason="Out of memory.").results)
    assert "No variant ran." in page.finding
    assert page.rows("Flags and failures") == [["Tree ✗ failed", "Out of memory."]]


def test_the_pareto_front_leaves_out_beaten_and_trivial_variants():
    built = Built().variant().point(0.5, 0.9)
    built.variant("Good").point(0.9, 0.85).variant("Beaten").point(0.85, 0.8)
    # 1.25 is as far from even as 0.8 is.
    built.variant("Over").point(1.25, 0.84)
    built.variant("Blunt", flags=[{"code": "trivial", "message": ""}]).point(1.0, 0.7)
    assert {v.label for v in studies(built.results)[0].front} == {"Tree", "Tree + Good"}


def test_the_ranking_changes_where_the_lines_cross():
    # Early runs 0.8, 0.825, 0.85 and Late runs 0.6, 0.795, 0.99.
    [study] = studies(swept(3).results)
    [sweep] = sweeps.sweeps(study)
    ranked = sweeps.ranks(study, sweep, (IMPACT, "sex"))
    assert ranked == {"0": {0: 1, 1: 2}, "0.5": {0: 1, 1: 2}, "1": {0: 2, 1: 1}}


def test_many_variants_fold_away_and_the_page_grows_linearly():
    small, large = (Page.of(swept(steps).results) for steps in (20, 200))
    assert len(large.rows("Variants")) <= 24
    assert len(large.rows("Variants", table=1)) == 401
    assert "Rank by disparate impact" in large.plots("Sweeps")[-1]
    assert len(large.html) < 10 * len(small.html)


@pytest.mark.filterwarnings("error")
def test_hostile_text_stays_text_in_the_page_and_its_plots():
    page = Page.of(hostile().results)
    assert not page.root.xpath("//script | //*[@onerror]")
    assert "<script>document.title='hit'</script>" in page.finding
    assert "{{ 7*7 }} \\x1b[2J\\x07\\u202e" in page.finding
    assert not set(page.html) & set("\x1b\x07\u202e")
    [texts] = page.plots("Performance against the gap")
    assert any("$\\frac{$" in text for text in texts)


def test_a_notebook_shows_the_same_tables_and_plots(page):
    InteractiveShell.instance()
    try:
        with capture_output() as captured:
            show(mitigated().results)
    finally:
        InteractiveShell.clear_instance()
    inline = Page(captured.outputs[0].data["text/html"])
    assert inline.finding == page.finding
    assert inline.rows("Groups") == page.rows("Groups")
    assert inline.plots("Performance against the gap") == page.plots("Performance against the gap")


def test_an_audit_imports_no_plotting_or_array_library():
    code = (
        "import sys; from fairml.report import html_report; from report.built import pooled;"
        "html_report(pooled().results); print({'matplotlib', 'numpy'} & set(sys.modules))"
    )
    tests = Path(__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", code], cwd=tests, capture_output=True, text=True)
    assert done.stdout == "set()\n", done.stderr


def test_a_group_table_gives_counts_rates_ratios_and_tests():
    assert Page.of(pooled().results).rows("Groups")[1] == [
        "Roma unprivileged", "250 25.0%", "35.0%", "", "0.700", "<0.001",
    ]  # fmt: skip


def test_a_sweep_of_two_parameters_holds_one_at_the_selected_value():
    built = Built(select=MAX_ACCURACY)
    for depth, alpha in itertools.product(range(10), range(3)):
        swept = {"depth": depth, "alpha": alpha}
        built.variant(
            f"A({depth}, {alpha})", series="A", sweep=swept, selected=depth == 7 and alpha == 1
        )
        built.point(0.5 + depth / 100, 0.8)
    by_depth, by_alpha = sweeps.sweeps(studies(built.results)[0])
    assert (len(by_depth.lines), by_depth.fixed) == (3, {})
    [line] = by_alpha.lines
    assert [v.label for v in line.variants.values()] == [f"Tree + A(7, {a})" for a in range(3)]
