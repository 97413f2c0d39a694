"""What a study asks of one set of outcomes, and which tallies answer it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from fairml.catalog.schema import Task
from fairml.errors import FairMLError
from fairml.measure import rates
from fairml.measure.definitions import argument, entry_of, has_formula, row_values_of
from fairml.spec.clauses import Metric, Requirement, open_sides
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
_LACKS = {
    "scores": "There are decisions but no scores.",
    "repair": "There are no repaired rows with the same columns as the original ones.",
}


class Breakdown(NamedTuple):
    """Names a tally: its grouping, and the column or the score bands that are its strata."""

    attributes: Attributes
    within: str | None = None
    by_score: bool = False
    # So many quantile bins of a continuous label stand in for classes.
    bins: int | None = None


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
    # The names of the classes of a multi-class label.
    classes: tuple[str, ...] = ()

    def concerns(self, metric: Metric) -> bool:
        """Whether outcomes of this kind get a record of the metric at all."""
        entry = entry_of(metric)
        # A repair is of the training rows, whose labels are judged.
        known = {"label": self.labels, "predictions": self.predictions}
        return not entry.lack(self.task, repair=not self.predictions, **known)

    def lack(self, metric: Metric) -> str | None:
        """What is missing for the metric, if anything."""
        if not self.concerns(metric):
            return "It does not apply to these outcomes."
        if lack := entry_of(metric).lack(self.task, scores=self.scores, repair=self.repair):
            return _LACKS[lack]
        if rates.SCORE in row_values_of(metric) and not self.probabilities:
            return "The scores are not probabilities: some lie outside 0 to 1."
        if metric.name == "consistency" and not self.features:
            return "There are no features to find neighbours by."
        return None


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


def needs_people(study: Study) -> bool:
    """Whether rows are resampled in blocks, so that a line of many people must become many rows."""
    label = study.dataset.label
    entries = map(entry_of, metrics_of(study))
    return (
        any(entry.needs_rows and not entry.needs_controls for entry in entries)
        or (label is not None and label.task == "regression")
        or needs_blocks(study)
    )


def needs_blocks(study: Study) -> bool:
    """Whether even counts are resampled by blocks of rows: for estimated groups, or in pairs."""
    estimated = any(protected.probabilities for protected in study.dataset.protected)
    return estimated or any(requirement.is_relative for requirement in study.requirements)


def refuse_open_sides(study: Study) -> None:
    """`fairml check` refuses these too, but a script can be edited."""
    for metric in open_sides(study.requirements):
        raise FairMLError(
            f"The requirements on {metric} leave open the side that harms the unprivileged: any "
            f"value {entry_of(metric).harms} {entry_of(metric).ideal:g} would pass. "
            "Give it both `low` and `high`."
        )


def needs_features(study: Study) -> bool:
    return any(metric.name == "consistency" for metric in metrics_of(study))


@dataclass(frozen=True)
class Request:
    study: Study
    evidence: Evidence
    # For one period, the metrics are enough: no table of groups, strata or scores is made.
    metrics_only: bool = False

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
        names = () if self.metrics_only else (*GROUP_COLUMNS, *extra)
        return [name for name in names if not self.evidence.lack(Metric(name))]

    def breakdown(self, metric: Metric, attributes: Attributes | None) -> Breakdown:
        """An overall metric pools the groups of the first grouping."""
        binned = self.evidence.task == "regression" and entry_of(metric).parameter("bins")
        return Breakdown(
            attributes or self.groupings[0],
            metric.arguments.get("within"),
            bins=argument(metric, "bins") if binned else None,
        )

    def groupings_of(self, metric: Metric) -> list[Attributes | None]:
        return list(self.groupings) if entry_of(metric).per_grouping else [None]

    @cached_property
    def tallies(self) -> dict[Breakdown, set[str]]:
        """The tallies to make, each with the row values whose means need intervals."""
        needed: dict[Breakdown, set[str]] = {Breakdown(each): set() for each in self.groupings}
        for metric in filter(has_formula, self.metrics):
            values = () if self.evidence.lack(metric) else row_values_of(metric)
            for attributes in self.groupings_of(metric):
                needed.setdefault(self.breakdown(metric, attributes), set()).update(values)
        for breakdown in self.strata_tables():
            needed.setdefault(breakdown, set())
        if "mean_prediction" in self.group_columns:
            for breakdown, averaged in needed.items():
                averaged.update(() if breakdown.bins else [rates.OUTCOME])
        if self.evidence.probabilities and not self.metrics_only:
            needed |= {Breakdown(attributes, by_score=True): set() for attributes in self.protected}
        return needed

    def strata_tables(self) -> Iterator[Breakdown]:
        named = (metric.arguments.get("within") for metric in metrics_of(self.study))
        for within in dict.fromkeys(named):
            if within and not self.metrics_only:
                yield from (Breakdown(attributes, within) for attributes in self.protected)
