"""Builds the plan from a model without errors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

from fairml.catalog import ANALYSES, ESTIMATORS, METRICS, MITIGATIONS, Entry, Parameter
from fairml.language import Checked, model
from fairml.language.expressions import Items, Name, Node
from fairml.language.facts import DEFAULT_SPLIT, Facts, derives_in_order, features_of
from fairml.language.source_options import source_options
from fairml.language.values import constant, entry_for, extent, members, parameter_for, value_of
from fairml.plan import shapes as plan
from fairml.reading import fold
from fairml.spec import clauses

_T = TypeVar("_T")


def build(checked: Checked) -> plan.Plan:
    assert checked.model
    studies = checked.model.studies
    used = [name.text for study in studies for name in (study.dataset, *study.names("test"))]
    planners = {name: _DatasetPlanner(checked.datasets[name]) for name in dict.fromkeys(used)}
    return plan.Plan(
        path=checked.document.path,
        text=checked.document.text,
        datasets=tuple(planner.planned for planner in planners.values()),
        studies=tuple(_StudyPlanner(study, planners).planned() for study in studies),
        warnings=checked.diagnostics,
    )


def _once(items: Iterable[_T]) -> tuple[_T, ...]:
    """Without repeats. Arguments are mappings, so the items have no hash."""
    kept: list[_T] = []
    kept.extend(item for item in items if item not in kept)
    return tuple(kept)


def _description(block: model.Block) -> str:
    return " ".join(clause.text for clause in block.all(model.Description))


def _criterion(written: model.Criterion) -> plan.Criterion:
    return plan.Criterion(written.operator, tuple(map(constant, written.values)))


class _DatasetPlanner:
    def __init__(self, dataset: model.Dataset) -> None:
        self.dataset = dataset
        declared: list[model.Derive | model.Protected]
        declared = [*dataset.all(model.Derive), *dataset.all(model.Protected)]
        self._spellings = {fold(clause.column.text): clause.column.text for clause in declared}
        self.planned = self._plan()

    def spell(self, column: str) -> str:
        return self._spellings.setdefault(fold(column), column)

    def _columns(self, keyword: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.spell(name.text) for name in self.dataset.names(keyword)))

    def _respelled(self, part: Any) -> Any:
        if isinstance(part, Name):
            return replace(part, text=self.spell(part.text))
        if isinstance(part, Node):
            inner = {field.name: getattr(part, field.name) for field in fields(part)[1:]}
            return replace(part, **{name: self._respelled(inner[name]) for name in inner})
        return tuple(map(self._respelled, part)) if isinstance(part, tuple) else part

    def _plan(self) -> plan.Dataset:
        dataset = self.dataset
        label, sample = dataset.first(model.Label), dataset.first(model.Count, "sample")
        markers = (marker for clause in dataset.all(model.Missing) for marker in clause.markers)
        return plan.Dataset(
            name=dataset.name.text,
            description=_description(dataset),
            sources=tuple(map(self._source, dataset.all(model.Source))),
            columns=self._columns("columns"),
            missing=_once(m.value if isinstance(m.value, str) else m.span.text for m in markers),
            label=self._label(label) if label else None,
            protected=tuple(map(self._protected, dataset.all(model.Protected))),
            derives={
                self.spell(derive.column.text): self._respelled(derive.expression)
                for derive in derives_in_order(dataset)
            },
            where=tuple(self._respelled(clause.condition) for clause in dataset.all(model.Where)),
            features=_once(self.spell(name.text) for name in features_of(dataset)) or None,
            drop=self._columns("drop"),
            categorical=self._columns("categorical"),
            reveal=self._columns("reveal"),
            weight=next(iter(self._columns("weight")), None),
            unit=next(iter(self._columns("unit")), None),
            split=self._split(),
            sample=plan.Sample(constant(sample.value), sample.balanced) if sample else None,
        )

    def _source(self, source: model.Source) -> plan.Source:
        folder = source.span.document.path.parent.absolute()
        part = source.part.text if source.part else None
        return plan.Source(source.path.text, folder, source_options(source), part)

    def _label(self, label: model.Label) -> plan.Label:
        favorable = _criterion(label.favorable) if label.favorable else None
        return plan.Label(self.spell(label.column.text), label.task, favorable)

    def _protected(self, clause: model.Protected) -> plan.Protected:
        sides = (_criterion(side) for side in (clause.privileged, clause.unprivileged) if side)
        return plan.Protected(self.spell(clause.column.text), *sides)

    def _split(self) -> plan.Split | None:
        split = self.dataset.first(model.Split)
        if split is None:
            assigned = all(source.part for source in self.dataset.all(model.Source))
            return None if assigned else plan.Split((DEFAULT_SPLIT,))
        stages: Any = tuple(
            tuple((part.text, percent.value) for part, percent in stage) for stage in split.stages
        )
        folds = constant(split.folds) if split.folds else None
        by = self.spell(split.by.text) if split.by else None
        return plan.Split(stages, folds, split.with_validation, split.order, by)


class _StudyPlanner:
    def __init__(self, study: model.Study, planners: Mapping[str, _DatasetPlanner]) -> None:
        self.study, self.planners = study, planners
        self.data = planners[study.dataset.text]
        self.facts = Facts(study, self.data.dataset)

    def planned(self) -> plan.Audit | plan.Experiment:
        study = self.study
        requirements = tuple(map(self._requirement, study.all(model.Require)))
        select, threshold = self._select(), self._threshold()
        goals = [goal for goal in (select, threshold and threshold.best) if goal]
        listed = [self._metric(call) for call in study.calls("metrics")]
        metrics = [
            *(listed or map(clauses.Metric, self.facts.default_metrics)),
            *(requirement.metric for requirement in requirements),
            *(metric for goal in goals for metric in (goal.metric, goal.gap) if metric),
        ]
        shared: dict[str, Any] = {
            "name": study.name.text,
            "dataset": self.data.planned,
            "description": _description(study),
            "protect": tuple(
                tuple(self.data.spell(attribute.column.text) for attribute in grouping)
                for grouping in self.facts.groupings
            ),
            "metrics": _once(metrics),
            "requirements": _once(requirements),
            "ignore_below": self._small_groups(),
            "analyses": tuple(self._step(call, ANALYSES) for call in study.calls("analyze")),
            "seed": self._count("seed", 0),
        }
        if study.kind == "audit":
            predictions = tuple(
                plan.Prediction(self.data.spell(clause.column.text), _criterion(clause.favorable))
                for clause in study.all(model.Prediction)
            )
            return plan.Audit(**shared, predictions=predictions)
        return plan.Experiment(
            **shared,
            classifiers=tuple(self._step(call, ESTIMATORS) for call in self.facts.classifiers),
            mitigations=self._chains(),
            prepare=tuple(self._step(call, MITIGATIONS) for call in study.calls("prepare")),
            scale=next((name.text.lower() for name in study.names("scale")), None),
            threshold=threshold,
            select=select,
            repeat=self._count("repeat", 1),
            test_on=tuple(self.planners[name.text].planned for name in study.names("test")),
            forbid_protected_at_decision=bool(study.all(model.Clause, "forbid")),
        )

    def _count(self, keyword: str, default: int) -> int:
        clause = self.study.first(model.Count, keyword)
        return constant(clause.value) if clause else default

    def _small_groups(self) -> clauses.SmallGroups | None:
        clause = self.study.first(model.Count, "ignore")
        if clause is None:
            return None
        size = constant(clause.value)
        return (
            clauses.SmallGroups(share=size)
            if clause.value.percent
            else clauses.SmallGroups(rows=size)
        )

    def _sweep(self, series: Items | model.Range, parameter: Parameter | None) -> plan.Sweep:
        values = tuple(value_of(node, parameter, self.data.spell) for node in members(series))
        ends = extent(series) if isinstance(series, model.Range) else None
        return plan.Sweep(values, ends[:2] if ends else None)

    def _value(self, node: Node | None, parameter: Parameter | None = None) -> Any:
        if isinstance(node, model.Sweep):
            return self._sweep(node.series, parameter)
        return node and value_of(node, parameter, self.data.spell)

    def _arguments(self, call: model.Call, parameters: Sequence[Parameter]) -> dict[str, Any]:
        arguments = {}
        for argument in call.arguments:
            parameter = parameter_for(argument.name, parameters)
            name = parameter.name if parameter else argument.name.text
            arguments[name] = self._value(argument.value, parameter)
        return arguments

    def _step(self, call: model.Call, catalog: Mapping[str, Entry]) -> plan.Step:
        entry = entry_for(call, catalog)
        if entry is None:
            return plan.Step(call.name.text, "estimator", self._arguments(call, ()))
        stage: Any = getattr(entry, "stage", "analysis" if catalog is ANALYSES else "estimator")
        return plan.Step(entry.name, stage, self._arguments(call, entry.parameters))

    def _chains(self) -> tuple[plan.Chain, ...]:
        written = [
            tuple(self._step(call, MITIGATIONS) for call in chain) for chain in self.facts.chains
        ]
        automatic = (
            tuple(plan.Step(name, MITIGATIONS[name].stage, arguments) for name, arguments in chain)
            for chain in self.facts.automatic_chains
        )
        added = [steps for steps in automatic if steps not in written]
        return tuple(map(plan.Chain, written + added))

    def _metric(self, call: model.Call) -> clauses.Metric:
        step = self._step(call, METRICS)
        return clauses.Metric(step.name, step.arguments)

    def _requirement(self, clause: model.Require) -> clauses.Requirement:
        low, high = self._value(clause.low), self._value(clause.high)
        return clauses.Requirement(self._metric(clause.metric), low, high, clause.with_confidence)

    def _goal(self, goal: model.Goal) -> clauses.Select:
        gap = self._metric(goal.gap) if goal.gap else None
        return clauses.Select(goal.direction, self._metric(goal.metric), gap)

    def _select(self) -> clauses.Select | None:
        if clause := self.study.first(model.Select):
            return self._goal(clause.goal)
        if self.study.kind == "audit" or not self.study.all(model.Require):
            return None
        if self.facts.task == "regression":
            return clauses.Select("min", clauses.Metric("mean_squared_error"))
        return clauses.Select("max", clauses.Metric("balanced_accuracy"))

    def _threshold(self) -> clauses.Threshold | None:
        clause = self.study.first(model.Threshold)
        if clause is None:
            return None
        return clauses.Threshold(
            value=self._value(clause.value),
            rate=self._value(clause.rate),
            best=self._goal(clause.goal) if clause.goal else None,
            over=self._sweep(clause.over, None) if clause.over else None,
            shared=clause.shared,
        )
