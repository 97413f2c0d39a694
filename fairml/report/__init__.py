"""Results for people: the HTML report, the notebook's display and the terminal's tables."""

from fairml.report.comparison import Comparison, compare
from fairml.report.comparison_views import (
    comparison_notebook_html,
    comparison_pages,
    comparison_report,
    print_comparison,
)
from fairml.report.page import html_report, notebook_html, pages, show
from fairml.report.terminal import print_results

__all__ = [
    "Comparison",
    "compare",
    "comparison_notebook_html",
    "comparison_pages",
    "comparison_report",
    "html_report",
    "notebook_html",
    "pages",
    "print_comparison",
    "print_results",
    "show",
]
