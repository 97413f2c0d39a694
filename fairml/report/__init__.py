"""Results for people: the HTML report, the notebook's display and the terminal's tables."""

from fairml.report.comparison import Comparison, compare
from fairml.report.comparison_views import comparison_report, print_comparison
from fairml.report.page import html_report, show
from fairml.report.terminal import print_results

__all__ = [
    "Comparison",
    "compare",
    "comparison_report",
    "html_report",
    "print_comparison",
    "print_results",
    "show",
]
