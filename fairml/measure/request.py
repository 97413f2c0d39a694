"""What a study asks of one set of outcomes, and which tallies answer it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fairml import catalog
from fairml.catalog.schema import Task
from fairml.errors import FairMLError
from fairml.measure import rates
from fairml.measure.formulas import formula_of
from fairml.spec.clauses import Metric, Requirement
from fairml.spec.study import Experiment, Study

Attributes = tuple[str, ...]

# What the group table shows, as far as it applies.
GROUP_COLUMNS = (
    "selection_rate",
    "base_rate",
    "accuracy",
    "balanced_accuracy",
    "precision",
    "recall",
    "f1",
    "false_positive_rate",
    "false_negative_rate",
    "macro_f1",
    "mean_prediction",
    "mean_squared_error",
    "mean_absolute_error",
    "r2",
)


class Breakdown(NamedTuple):
    """Names a tally: its grouping, and the column or the score bands that are its strata."""

    attributes: Attributes
    within: str | None = None
    by_score: bool = False


@dataclass(frozen=True)
class Evidence:
    """What is known about each row."""

    task: Task
    labels: bool
    predictions: bool
    scores: bool = False
    # The scores are probabilities of the favourable label, and not just an order.
    probabilities: bool = False
    features: bool = False
    # The features before and after a repair can be compared.
    repair: bool = False

    def concerns(self, metric: Metric) -> bool:
        """Whether outcomes of this kind get a record of the metric at all."""
        entry = entry_of(metric)
        return (
            self.task in entry.tasks
            and (self.labels or not entry.needs_labels)
            and (self.predictions or not entry.needs_predictions)
            and not (self.predictions and entry.needs_repair)
        )

    def lack(self, metric: Metric) -> str | None:
        """What is missing for the metric, if anything."""
        values = formula_of(metric).rate.values
        if not self.concerns(metric):
            return "It does not apply to these outcomes."
        if entry_of(metric).needs_scores and not self.scores:
            return "There are decisions but no scores."
        if rates.SCORE in values and not self.probabilities:
            return "The scores are not probabilities: some lie outside 0 to 1."
        if metric.name == "consistency" and not self.features:
            return "There are no features to find neighbours by."
        if entry_of(metric).needs_repair and not self.repair:
            return "There are no repaired rows with the same columns as the original ones."
        return None


def entry_of(metric: Metric) -> catalog.Metric:
    if metric.name not in catalog.METRICS:
        raise FairMLError(f"There is no metric {metric.name!r}. `fairml list` names them all.")
    return catalog.METRICS[metric.name]


def side_effects(study: Study) -> list[Attributes]:
    """The protected attributes that the study does not list on their own."""
    listed = {tuple(attributes) for attributes in study.protect}
    singles = [(protected.column,) for protected in study.dataset.protected]
    return [single for single in singles if single not in listed]


def metrics_of(study: Study) -> list[Metric]:
    """Every metric that the study names, once."""
    named = [*study.metrics, *(requirement.metric for requirement in study.requirements)]
    if isinstance(study, Experiment) and study.select:
        named += filter(None, [study.select.metric, study.select.gap])
    return list({str(metric): metric for metric in named}.values())


def needs_rows(study: Study) -> bool:
    """Whether a metric of the study needs more than counts."""
    return any(entry_of(metric).needs_rows for metric in metrics_of(study))


def needs_features(study: Study) -> bool:
    return any(metric.name == "consistency" for metric in metrics_of(study))


@dataclass(frozen=True)
class Request:
    study: Study
    evidence: Evidence

    @cached_property
    def protected(self) -> list[Attributes]:
        return [tuple(attributes) for attributes in self.study.protect]

    @cached_property
    def groupings(self) -> list[Attributes]:
        return self.protected + side_effects(self.study)

    @cached_property
    def metrics(self) -> list[Metric]:
        return list(filter(self.evidence.concerns, metrics_of(self.study)))

    @cached_property
    def requirements(self) -> list[Requirement]:
        """An experiment requires things of its classifiers, not of its training labels."""
        judged = self.evidence.predictions or not isinstance(self.study, Experiment)
        return list(self.study.requirements) if judged else []

    @cached_property
    def group_columns(self) -> list[str]:
        # The area under the curve costs a sort of all rows, so only those who ask get it.
        extra = ["roc_auc"] if Metric("roc_auc") in self.metrics else []
        return [name for name in (*GROUP_COLUMNS, *extra) if not self.evidence.lack(Metric(name))]

    def breakdown(self, metric: Metric, attributes: Attributes | None) -> Breakdown:
        """An overall metric pools the groups of the first grouping."""
        return Breakdown(attributes or self.groupings[0], metric.arguments.get("within"))

    def groupings_of(self, metric: Metric) -> list[Attributes | None]:
        return list(self.groupings) if entry_of(metric).per_grouping else [None]

    @cached_property
    def tallies(self) -> dict[Breakdown, set[str]]:
        """The tallies to make, each with the row values whose means need intervals."""
        needed: dict[Breakdown, set[str]] = {Breakdown(each): set() for each in self.groupings}
        for metric in self.metrics:
            values = () if self.evidence.lack(metric) else formula_of(metric).rate.values
            for attributes in self.groupings_of(metric):
                needed.setdefault(self.breakdown(metric, attributes), set()).update(values)
        for breakdown in self.strata_tables():
            needed.setdefault(breakdown, set())
        if "mean_prediction" in self.group_columns:
            for averaged in needed.values():
                averaged.add(rates.OUTCOME)
        if self.evidence.probabilities:
            needed |= {Breakdown(attributes, by_score=True): set() for attributes in self.protected}
        return needed

    def strata_tables(self) -> Iterator[Breakdown]:
        for within in dict.fromkeys(metric.arguments.get("within") for metric in self.metrics):
            if within:
                yield from (Breakdown(attributes, within) for attributes in self.protected)
