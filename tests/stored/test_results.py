"""Results that an earlier release wrote still make a report. The stored file is never rewritten.

Its data is synthetic: 190 of 500 women and 340 of 500 men are admitted, though women lead in both
programmes. Its model is in its `provenance`.
"""

import json
from pathlib import Path

from report.reading import Page, printed, squeezed

from fairml.report import compare, comparison_report

RESULTS = json.loads(Path(__file__).with_name("results_format_1.json").read_bytes())


def test_format_1_makes_a_page_and_a_terminal_report():
    assert RESULTS["format"] == 1
    page = Page.of(RESULTS)
    for said in (page.text, squeezed(printed(RESULTS))):
        assert "38.0% of women are admitted, against 68.0% of men" in said
        assert f"The impact ratio is {190 / 340:.3f}" in said
        assert "reverses within every value of programme" in said
        assert "LogisticRegression + GroupThresholds was selected" in said
    assert "Thresholds by group" in page.text


def test_format_1_can_be_compared():
    page = Page(comparison_report(compare({"one": RESULTS, "other": RESULTS}, [])))
    assert "one and other. Every value is equal on each." in page.text
