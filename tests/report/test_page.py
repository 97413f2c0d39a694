import itertools
import subprocess
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from report.built import IMPACT, MAX_ACCURACY, Built, mitigated, pooled, swept
from report.reading import Page, printed, squeezed, text_of

from fairml.catalog import METRICS
from fairml.report import html_report, show
from fairml.report.view import sweeps
from fairml.report.view.building import studies
from fairml.report.view.front import front
from fairml.results import completed

TRIED, METRICS_TITLE = "What was tried", "Every metric, before and after"


def study_of(built):
    return studies(completed(built.results))[0]


@pytest.fixture(scope="module")
def page():
    return Page.of(mitigated().results)


def test_before_and_after_stand_side_by_side_with_intervals(page):
    accuracy, impact = page.rows(METRICS_TITLE)
    assert accuracy[:3] == ["Accuracy", "0.850", "0.830 0.810 to 0.850"]
    assert impact[-1] == "✓ within required range: 0.8 to 1.25"


def test_a_dot_lies_in_the_band_just_when_its_value_is_in_the_range(page):
    def edge(element, name):
        return float(dict(p.split(":") for p in element.get("style").split(";"))[name][:-1])

    [line] = page.section(METRICS_TITLE).xpath("(.//tbody)[1]/tr[last()]//span[@class='line']")
    [band], (before, after) = line.find_class("band"), line.find_class("dot")
    placed = [
        (edge(dot, "left") - edge(band, "left")) / edge(band, "width") for dot in (before, after)
    ]
    assert placed == pytest.approx([(0.5 - 0.8) / 0.45, (0.9 - 0.8) / 0.45], abs=0.01)


def test_each_metric_has_its_meaning_and_the_run_its_provenance(page):
    assert METRICS[IMPACT].help[1:] in page.text
    assert f"loans.csv, SHA-256 {'ef' * 32}" in page.text
    assert "audit" in page.section("The study as it was written").xpath(
        ".//span[starts-with(@class, 'k')]/text()"
    )


def test_the_page_refers_to_nothing_outside_itself(page):
    targets = [link for _, _, link, _ in page.root.iterlinks()]
    assert all(target.startswith(("#", "data:")) for target in targets)
    assert {t[1:] for t in targets if t.startswith("#")} <= set(page.root.xpath("//@id"))


def test_the_same_results_give_the_same_page(page):
    assert html_report(mitigated().results) == page.html


def test_in_sample_values_are_marked():
    built = mitigated().measure("accuracy", 0.99, split="validation", in_sample=True)
    assert Page.of(built.results).rows(TRIED, table=2)[1][1] == "0.990 in-sample"


def test_rows_that_were_left_out_or_imputed_are_counted():
    counts = {
        "read": 1200,
        "filtered": 150,
        "undecided": 0,
        "unlabelled": 50,
        "used": 1000,
        "unknown": {"sex": 7},
    }
    built = Built(rows=counts, imputed={"income": 12}).variant().point(0.9, 0.8)
    said = text_of(Page.of(built.results).section("The data"))
    assert "1,200 read; 150 left out by where ; 50 left out for lack of a label; 1,000 used" in said
    assert "Rows of unknown group sex 7 Missing values filled in income 12" in said


def test_an_analysis_shows_its_table_once_for_variants_that_share_it():
    built = Built()
    for mitigation in (None, "Reweighing"):
        records = [{"feature": "age", "score": 0.25}, {"feature": "zip", "score": -0.5}]
        built.variant(mitigation).add(
            "details", title="Scores", text="", bars="score", records=records
        )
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
    assert {v.label for v in front(study_of(built))} == {"Tree", "Tree + Good"}


def test_the_ranking_changes_where_the_lines_cross():
    # Early runs 0.8, 0.825, 0.85 and Late runs 0.6, 0.795, 0.99.
    study = study_of(swept(3))
    [sweep] = sweeps.sweeps(study)
    ranked = sweeps.ranks(study, sweep, study.gap())
    assert ranked == {"0": {0: 1, 1: 2}, "0.5": {0: 1, 1: 2}, "1": {0: 2, 1: 1}}


def test_many_variants_fold_away_and_the_page_grows_linearly():
    small, large = (Page.of(swept(steps).results) for steps in (20, 200))
    assert len(large.rows(TRIED)) <= 42
    assert len(large.rows(TRIED, table=1)) == 401
    assert "Rank by impact ratio" in text_of(large.section("Sweeps"))
    assert len(large.html) < 10 * len(small.html)


def test_each_mark_carries_its_own_number_name_and_look():
    built = Built()
    for place, (classifier, step) in enumerate(itertools.product("AB", range(24))):
        mitigation = f"{'XY'[step % 2]}(alpha = {step})" if step else None
        sweep = {"alpha": step} if step else {}
        built.variant(
            mitigation, classifier=classifier, sweep=sweep, series=f"{classifier}{step % 2}"
        )
        built.point(0.5 + step / 50, 0.9 - step / 100 - place // 24 / 1000)
    page = Page.of(built.results)
    marks = page.section(TRIED).xpath(".//div[@class='area']/span[contains(@class, 'mark')]")
    numbered = {mark.findtext("b"): text_of(mark.getnext()) for mark in marks if len(mark)}
    assert len(marks) == 48
    assert all(tip.startswith(f"{number}. ") for number, tip in numbered.items())
    # The front is all of A, and the short table leaves none of it out.
    assert (
        {row[0].split()[0] for row in page.rows(TRIED)}
        == set(numbered)
        >= set(map(str, range(1, 25)))
    )
    looks = {
        (
            text_of(mark.getnext()).lstrip("0123456789. ")[:5].partition(":")[0],
            *mark.get("class").split()[1:3],
        )
        for mark in page.root.xpath("//div[@class='area']/span[contains(@class, 'mark')]")
    }
    assert len(looks) == len({look[0] for look in looks}) == len({look[1:] for look in looks}) == 6


def test_details_are_folded_and_a_table_of_zeros_is_a_sentence(page):
    assert not page.root.xpath("//details[@open]")
    assert len(page.root.xpath("//table[not(ancestor::details)]")) == 1
    built = mitigated().add(
        "details", title="Flips", text="", bars=None, records=[{"group": "a", "n": 0}]
    )
    section = Page.of(built.results).section("Analyses")
    assert "Flips. Every value is zero." in text_of(section)
    assert not section.xpath(".//table")


def test_a_search_shows_what_other_bounds_cost_and_what_conflicts():
    built = mitigated()
    for low, accuracy in ((0.95, None), (0.8, 0.83), (0.6, 0.85)):
        point = {
            "low": low,
            "high": None,
            "value": low,
            "objective": accuracy,
            "chosen": low == 0.8,
        }
        built.add(
            "trade_offs", requirement="r", metric=IMPACT, objective_metric="accuracy", **point
        )
    built.add("conflicts", requirement="r", conflicts_with=["s"], nearest="r2")
    page = Page.of(built.results)
    assert page.tips("What other bounds would cost") == [
        ["Bound at least 0.8: accuracy 0.830", "Bound at least 0.6: accuracy 0.850"]
    ]
    assert page.rows("What other bounds would cost", 1) == [["r", "s", "r2"]]
    assert "at least 0.95 0.950 not reached" in squeezed(printed(built.results))


def test_a_metric_added_to_the_script_is_shown_by_name():
    assert "My gap" in Page.of(pooled().measure("my_gap", 0.123).results).text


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
    assert inline.tips(TRIED) == page.tips(TRIED)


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
        "Roma", "250", "35.0%", "0.700 0.620 to 0.780", "✗ outside", "<0.001",
    ]  # fmt: skip


def test_a_sweep_of_two_parameters_holds_one_at_the_selected_value():
    built = Built(select=MAX_ACCURACY)
    for depth, alpha in itertools.product(range(10), range(3)):
        swept = {"depth": depth, "alpha": alpha}
        built.variant(
            f"A({depth}, {alpha})", series="A", sweep=swept, selected=depth == 7 and alpha == 1
        )
        built.point(0.5 + depth / 100, 0.8)
    by_depth, by_alpha = sweeps.sweeps(study_of(built))
    assert (len(by_depth.lines), by_depth.fixed) == (3, {})
    [line] = by_alpha.lines
    assert [v.label for v in line.variants.values()] == [f"Tree + A(7, {a})" for a in range(3)]
