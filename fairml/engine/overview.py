"""The records that say what a study asked for and what it read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fairml.data import Census
from fairml.data.values import key_of
from fairml.engine.row_facts import RowFacts
from fairml.measure.request import metrics_of, side_effects
from fairml.results import (
    DataSource,
    Embedding,
    GroupingRecord,
    Outcome,
    RequirementClause,
    SelectClause,
    StudyRecord,
    Tables,
    call_of,
)
from fairml.spec import (
    Dataset,
    Experiment,
    Label,
    OneOf,
    Select,
    Sweep,
    Threshold,
)
from fairml.spec.conditions import spell_constant
from fairml.spec.study import Study

if TYPE_CHECKING:
    from fairml.saving.saved import SelectedVariant


@dataclass(eq=False)
class StudyOutput:
    """What running one study gives."""

    tables: Tables
    data: Sequence[DataSource]
    embeddings: Sequence[Embedding] = ()
    # That of the first round.
    selected: "SelectedVariant | None" = None
    # Row-level CSV files by name.
    listings: Mapping[str, bytes] = field(default_factory=dict)


def study_record(study: Study, census: Census, facts: RowFacts) -> StudyRecord:
    """The fields that every study has. The caller fills in `passed` and what it alone knows."""
    dataset, label, small, over = study.dataset, study.dataset.label, study.ignore_below, study.over
    experiment = study if isinstance(study, Experiment) else None
    select = experiment.select if experiment else None
    counts: Any = census.counts
    groupings = list(_groupings(study))
    return StudyRecord(
        study=study.name,
        kind="experiment" if experiment else "audit",
        description=study.description,
        about=dict(study.about),
        dataset=dataset.name,
        task=label.task if label else "binary",
        label=label.column if label else None,
        favorable=str(label.favorable) if label and label.favorable else None,
        outcome=_outcome(label, census) if label else None,
        classes=list(facts.classes),
        protect=[each["attribute"] for each in groupings if each["judged"]],
        side_effects=[each["attribute"] for each in groupings if not each["judged"]],
        groupings=groupings,
        metrics=[str(metric) for metric in study.metrics],
        metric_calls={str(m): call_of(m.name, m.arguments) for m in metrics_of(study)},
        requirements=[
            RequirementClause(
                text=str(requirement),
                metric=str(requirement.metric),
                low=requirement.low,
                high=requirement.high,
                with_confidence=requirement.with_confidence,
                relative=requirement.is_relative,
            )
            for requirement in study.requirements
        ],
        select=select_clause(select) if select else None,
        ignore_below={"share": small.share, "rows": small.rows} if small else None,
        threshold=_threshold_text(experiment.threshold)
        if experiment and experiment.threshold
        else None,
        forbid_protected_at_decision=bool(experiment and experiment.forbid_protected_at_decision),
        forbid_random_decisions=bool(experiment and experiment.forbid_random_decisions),
        weight=dataset.weight,
        frequency=dataset.frequency or (label.out_of if label else None),
        unit=dataset.unit,
        texts=[text.column for text in dataset.texts],
        controls=list(study.controls),
        over={"column": over.column, "period": over.period} if over else None,
        baseline=None,
        seed=study.seed,
        rounds=1,
        same_test_rows=False,
        passed=None,
        rows=counts,
        parts={},
        splits=[]
        if experiment
        else [
            {
                "name": "all",
                "part": "all",
                "dataset": dataset.name,
                "rows": counts["used"],
                "seen": 0,
            }
        ],
        dates=list(facts.dates.values()),
        imputed={},
        features=[],
        withheld=[],
        models=list(facts.models),
        warnings=list(census.warnings),
        failures=[],
    )


def sources_of(dataset: Dataset, census: Census) -> list[DataSource]:
    return [DataSource(dataset=dataset.name, name=f.name, sha256=f.sha256) for f in census.files]


def select_clause(select: Select) -> SelectClause:
    return SelectClause(
        text=str(select),
        direction=select.direction,
        metric=str(select.metric),
        gap=str(select.gap) if select.gap else None,
        metric_name=select.metric.name,
        gap_name=select.gap.name if select.gap else None,
    )


def _groupings(study: Study) -> Iterator[GroupingRecord]:
    judged = [tuple(grouping) for grouping in study.protect]
    for columns in (*judged, *side_effects(study)):
        yield GroupingRecord(
            attribute=" * ".join(columns),
            columns=list(columns),
            judged=columns in judged,
            estimated=any(study.dataset.protection(name).probabilities for name in columns),
        )


def _outcome(label: Label, census: Census) -> Outcome | None:
    test = label.favorable
    if label.out_of:
        text = f"out of {label.out_of}"
        return Outcome(column=label.column, test=text, favorable=[label.column], unfavorable=[])
    if test is None:
        return None
    named, spellings = (
        list(map(spell_constant, test.named)),
        census.vocabulary(label.column).spellings,
    )
    keys = set(map(key_of, test.named))
    others = [spelling for key, spelling in spellings.items() if key not in keys]
    others = others if named and len(others) == 1 else []
    negated = isinstance(test, OneOf) and test.negated
    favourable, unfavourable = (others, named) if negated else (named, others)
    return Outcome(
        column=label.column, test=str(test), favorable=favourable, unfavorable=unfavourable
    )


def _threshold_text(threshold: Threshold) -> str:
    if threshold.best:
        return str(threshold.best)
    if threshold.rate is not None:
        return (
            "rate sweep" if isinstance(threshold.rate, Sweep) else f"rate {threshold.rate * 100:g}%"
        )
    return "sweep" if isinstance(threshold.value, Sweep) else f"{threshold.value:g}"
