"""What follows from a study and its dataset. The validators and the plan both read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from fairml.catalog import ESTIMATORS, METRICS, MITIGATIONS, Estimator, Metric, Mitigation, auto
from fairml.catalog.describing import labels_of
from fairml.catalog.schema import Task
from fairml.language.dataset_facts import features_of, parts_of
from fairml.language.expressions import Name
from fairml.language.model import (
    Call,
    Calls,
    Dataset,
    FreeText,
    Label,
    Prediction,
    Protect,
    Protected,
    Require,
    Select,
    Study,
)
from fairml.language.values import entry_for
from fairml.names import fold, select

_PERFORMANCE = (
    "accuracy",
    "balanced_accuracy",
    "macro_f1",
    "mean_squared_error",
    "mean_absolute_error",
    "r2",
)

Grouping = tuple[Protected, ...]


def has_sides(grouping: Grouping) -> bool:
    return all(attribute.privileged for attribute in grouping)


def is_auto(call: Call) -> bool:
    return call.name.text.lower() == "auto"


def is_score(prediction: Prediction) -> bool:
    return bool(prediction.favorable and prediction.favorable.operator not in ("in", "!="))


def estimator_for(call: Call) -> Estimator | None:
    """The catalog's entry, also where the model gives that class by its path."""
    by_path = (entry for entry in ESTIMATORS.values() if entry.path == call.name.text)
    return entry_for(call, ESTIMATORS) or next(by_path, None)


def ignored_weights(
    weighted: bool, steps: Sequence[Mitigation], classifier: Estimator | None
) -> Iterator[tuple[int | None, int]]:
    """Where weights go unused: the positions of the step that makes and the step that ignores them.

    None stands for the dataset's `weight`, and `len(steps)` for the classifier.
    """
    giver = None
    for position, step in enumerate(steps):
        # A post-processor learns from validation rows, which keep the dataset's own weights.
        reaching = None if step.stage == "post" else giver
        if not step.takes_weights and (weighted or reaching is not None):
            yield reaching, position
        if step.emits_weights:
            giver = position
    is_fitted = all(step.stage != "own" for step in steps)
    if (
        classifier
        and is_fitted
        and not classifier.takes_weights
        and (weighted or giver is not None)
    ):
        yield giver, len(steps)


@dataclass(frozen=True)
class Facts:
    study: Study
    dataset: Dataset

    @cached_property
    def certain(self) -> bool:
        """False where another mistake leaves the task, the groups or the clauses in doubt."""
        labelled = self.label is not None or self.study.kind == "audit"
        return self.study.complete and self.dataset.complete and labelled and bool(self.protected)

    @cached_property
    def label(self) -> Label | None:
        return self.dataset.first(Label)

    @property
    def task(self) -> Task:
        return self.label.task if self.label else "binary"

    @property
    def label_kind(self) -> str:
        return labels_of((self.task,))

    @cached_property
    def protected(self) -> dict[str, Protected]:
        return {fold(clause.column.text): clause for clause in self.dataset.all(Protected)}

    @cached_property
    def groupings(self) -> list[Grouping]:
        """The valid groupings of `protect` or, without that clause, each protected column."""
        clauses = self.study.all(Protect)
        if not clauses:
            return [(attribute,) for attribute in self.protected.values()]
        named = ([fold(n.text) for n in names] for clause in clauses for names in clause.groupings)
        return [
            tuple(self.protected[name] for name in names)
            for names in named
            if all(name in self.protected for name in names)
        ]

    @cached_property
    def estimated(self) -> list[Protected]:
        """The judged attributes that are known only by their probabilities."""
        return [one for grouping in self.groupings for one in grouping if one.probabilities]

    @cached_property
    def text_features(self) -> list[Name]:
        """The columns of free text that a classifier would see."""
        listed, dropped = features_of(self.dataset), self.dataset.names("drop")
        texts = (name for clause in self.dataset.all(FreeText) for name in clause.columns)
        return [
            name
            for name in texts
            if not any(select(drop.text, [name.text]) for drop in dropped)
            if not listed or any(select(feature.text, [name.text]) for feature in listed)
        ]

    @cached_property
    def parts(self) -> set[str]:
        return parts_of(self.dataset)

    @cached_property
    def classifiers(self) -> list[Call]:
        return self.study.calls("classifier", "regressor")

    @cached_property
    def chains(self) -> list[tuple[Call, ...]]:
        """The model's own chains, without `auto`."""
        clauses = self.study.all(Calls, "mitigation")
        return [clause.calls for clause in clauses if not any(map(is_auto, clause.calls))]

    @cached_property
    def auto_call(self) -> Call | None:
        return next(filter(is_auto, self.study.calls("mitigation")), None)

    @cached_property
    def predictions(self) -> list[Prediction]:
        return self.study.all(Prediction)

    @cached_property
    def trains(self) -> bool:
        """Whether some variant fits a classifier or regressor."""
        own = [brings_classifier(chain) for chain in self.chains]
        return bool(self.classifiers or (any(own) if self.predictions else own and all(own)))

    @cached_property
    def has_predictions(self) -> bool:
        return bool(self.predictions) or (self.study.kind == "experiment" and self.trains)

    @cached_property
    def has_scores(self) -> bool:
        return self.trains or any(map(is_score, self.predictions))

    @cached_property
    def repairs_features(self) -> bool:
        entries = (entry_for(c, MITIGATIONS) for c in self.study.calls("prepare", "mitigation"))
        return any(entry is None or entry.changes_features for entry in entries)

    def lack(self, metric: Metric) -> str | None:
        """The first thing that the metric needs and the study lacks."""
        return metric.lack(
            self.task,
            label=bool(self.label),
            predictions=self.has_predictions,
            scores=self.has_scores,
            repair=self.repairs_features,
            controls=bool(self.study.names("controls")),
            groups=not self.estimated,
            sides=any(map(has_sides, self.groupings)),
        )

    @cached_property
    def default_metrics(self) -> list[str]:
        names = [*(_PERFORMANCE if self.has_predictions else ("base_rate", "mean_prediction"))]
        families = ["two-sided"] + ["all-groups"] * (not all(map(has_sides, self.groupings)))
        names += [one.name for one in METRICS.values() if one.default and one.family in families]
        names += [one.name for one in METRICS.values() if one.needs_controls]
        names += (
            ["rms_tpr_gap", "class_share_gap"] if self.task == "multiclass" else ["theil_index"]
        )
        return [name for name in names if not self.lack(METRICS[name])]

    @cached_property
    def automatic_chains(self) -> list[auto.Chain]:
        """What `mitigation auto` stands for, less the chains that this study cannot take."""
        if self.auto_call is None:
            return []
        required = (entry_for(clause.metric, METRICS) for clause in self.study.all(Require))
        names = [metric.name for metric in required if metric]
        group_blind = bool(self.study.forbids("protected") or self.estimated)
        # The group-blind search on a prediction moves its cut-off, which takes a score.
        has_scored = any(map(is_score, self.predictions))
        chains = auto.chains(names, group_blind=group_blind, has_prediction=has_scored)
        return [
            chain for chain in chains if self._can_take([MITIGATIONS[name] for name, _ in chain])
        ]

    @cached_property
    def selects_by_score(self) -> bool:
        goals = [clause.goal for clause in self.study.all(Select)]
        calls = (call for goal in goals for call in (goal.metric, goal.gap) if call)
        return any(getattr(entry_for(call, METRICS), "needs_scores", False) for call in calls)

    def _can_take(self, chain: list[Mitigation]) -> bool:
        prepared = (entry_for(call, MITIGATIONS) for call in self.study.calls("prepare"))
        steps = [*filter(None, prepared), *chain]
        weighted = bool(self.dataset.names("weight"))
        classifiers = [estimator_for(call) for call in self.classifiers]
        return not any(
            self.task not in step.tasks
            or (self.text_features and not step.takes_text)
            or (self.estimated and not step.takes_estimated_groups)
            or (self.selects_by_score and not step.gives_scores)
            or (step.stage in ("pre", "in") and not self.classifiers)
            or (step.needs_validation and "validation" not in self.parts)
            or (step.needs_sides and not all(map(has_sides, self.groupings)))
            or (
                step.stage == "in"
                and not step.aims_at_goal
                and any(entry and not entry.path for entry in classifiers)
            )
            for step in chain
        ) and not any(any(ignored_weights(weighted, steps, entry)) for entry in classifiers)


def gives_scores(chain: Sequence[Call]) -> bool:
    entries = (entry_for(call, MITIGATIONS) for call in chain)
    return all(entry is None or entry.gives_scores for entry in entries)


def brings_classifier(chain: Sequence[Call]) -> bool:
    """An unknown name gets the benefit of the doubt."""
    entries = (entry_for(call, MITIGATIONS) for call in chain)
    return any(entry is None or entry.stage == "own" for entry in entries)
