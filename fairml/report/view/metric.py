"""A metric as the report names and explains it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fairml import catalog
from fairml.phrases import spell_value
from fairml.report import words
from fairml.results.ranges import distance_from_ideal

IMPACT_RATIO = "impact_ratio"
# Each of these is one selection rate over another, and so goes by that one name.
_IMPACT_RATIOS = {
    IMPACT_RATIO: "impact ratio",
    "disparate_impact": "impact ratio",
    "demographic_parity_ratio": "lowest impact ratio",
}
_TITLES = _IMPACT_RATIOS | {
    "illegal_discrimination": "unexplained gap",
    "explainable_discrimination": "explained gap",
    # The outcome may be a real salary as well as a prediction.
    "mean_prediction": "mean outcome",
    "mean_prediction_difference": "difference in means",
    "mean_ratio": "ratio of means",
    "median_ratio": "ratio of medians",
    "rms_tpr_gap": "gap in recall over the classes",
}
_OF_A_GROUP = catalog.Metric(
    name=IMPACT_RATIO,
    help="A group's selection rate over that of the group with the highest.",
    family="all-groups",
    per_grouping=True,
    ideal=1.0,
    bounds=(0.0, 1.0),
)


@dataclass(frozen=True)
class Metric:
    # As the model writes it.
    text: str
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def entry(self) -> catalog.Metric:
        """Of a metric that a user added to the script, only the name is known."""
        if self.name == IMPACT_RATIO:
            return _OF_A_GROUP
        return catalog.METRICS.get(self.name) or catalog.Metric(
            name=self.name, help="Defined in the script.", family="individual", per_grouping=False
        )

    @property
    def is_impact_ratio(self) -> bool:
        return self.name in _IMPACT_RATIOS and not self.arguments

    @property
    def is_share(self) -> bool:
        """Whether a change in it is told in percentage points."""
        return self.entry.bounds == (0, 1) and self.entry.family == "performance"

    @property
    def title(self) -> str:
        settings = [
            f" within {value}" if key == "within" else f" ({key} {spell_value(value)})"
            for key, value in self.arguments.items()
        ]
        return _TITLES.get(self.name, words.spaced(self.name)) + "".join(settings)

    @property
    def heading(self) -> str:
        return words.capital(self.title)

    def distance(self, value: float) -> float:
        """How far a value is from the ideal, for ordering."""
        return -value if self.entry.ideal is None else distance_from_ideal(self.entry, value)


class Measure(NamedTuple):
    """A metric for one grouping, or overall."""

    metric: Metric
    attribute: str | None


def named(name: str) -> Metric:
    return Metric(name, name)
