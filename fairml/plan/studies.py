"""A study of a model without errors, as its spec."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from fairml import spec
from fairml.catalog import ANALYSES, ESTIMATORS, METRICS, MITIGATIONS, Entry, Parameter
from fairml.language import model
from fairml.language.expressions import Items, Literal, Node
from fairml.language.facts import Facts
from fairml.language.values import constant, entry_for, members, parameter_for, value_of
from fairml.plan.datasets import DatasetPlanner, condition, description

_T = TypeVar("_T")


class StudyPlanner:
    def __init__(self, study: model.Study, planners: Mapping[str, DatasetPlanner]) -> None:
        self.study, self.planners = study, planners
        self.data = planners[study.dataset.text]
        self.facts = Facts(study, self.data.dataset)

    def planned(self) -> spec.Audit | spec.Experiment:
        study = self.study
        requirements = tuple(map(self._requirement, study.all(model.Require)))
        select, threshold = self._select(), self._threshold()
        goals = [goal for goal in (select, threshold and threshold.best) if goal]
        listed = [self._metric(call) for call in study.calls("metrics")]
        metrics = [
            *(listed or map(spec.Metric, self.facts.default_metrics)),
            *(requirement.metric for requirement in requirements),
            *(metric for goal in goals for metric in (goal.metric, goal.gap) if metric),
        ]
        over = study.first(model.Over)
        about = (entry for clause in study.all(model.About) for entry in clause.entries)
        shared: dict[str, Any] = {
            "name": study.name.text,
            "dataset": self.data.planned,
            "description": description(study),
            "protect": tuple(
                tuple(self.data.spell(attribute.column.text) for attribute in grouping)
                for grouping in self.facts.groupings
            ),
            "metrics": _once(metrics),
            "requirements": _once(requirements),
            "ignore_below": self._small_groups(),
            "analyses": tuple(self._step(call, ANALYSES) for call in study.calls("analyze")),
            "seed": self._count("seed", 0),
            "predictions": tuple(map(self._decisions, self.facts.predictions)),
            "controls": self.data.spell_all(study.names("controls")),
            "over": spec.Over(self.data.spell(over.column.text), over.period) if over else None,
            "about": {entry.name.text.lower(): value_of(entry.value) for entry in about},
        }
        if study.kind == "audit":
            return spec.Audit(**shared)
        scale: Any = next((name.text.lower() for name in study.names("scale")), None)
        return spec.Experiment(
            **shared,
            classifiers=tuple(self._step(call, ESTIMATORS) for call in self.facts.classifiers),
            mitigations=self._chains(),
            prepare=tuple(self._step(call, MITIGATIONS) for call in study.calls("prepare")),
            scale=scale,
            threshold=threshold,
            select=select,
            repeat=self._count("repeat", 1),
            test_on=tuple(self.planners[name.text].planned for name in study.names("test")),
            forbid_protected_at_decision=bool(study.forbids("protected")),
            forbid_random_decisions=bool(study.forbids("random")),
        )

    def _decisions(self, clause: model.Prediction) -> spec.Decisions:
        return spec.Decisions(
            self.data.spell(clause.column.text),
            _favorable(clause.favorable) if clause.favorable else None,
            self.data.among(clause.among) if clause.among else None,
        )

    def _count(self, keyword: str, default: int) -> int:
        clause = self.study.first(model.Count, keyword)
        return constant(clause.value) if clause else default

    def _small_groups(self) -> spec.SmallGroups | None:
        clause = self.study.first(model.Count, "ignore")
        if clause is None:
            return None
        size = constant(clause.value)
        return spec.SmallGroups(share=size) if clause.value.percent else spec.SmallGroups(rows=size)

    def _sweep(self, series: Items | model.Range, parameter: Parameter | None) -> spec.Sweep:
        values = tuple(value_of(node, parameter, self.data.spell) for node in members(series))
        return spec.Sweep(values)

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

    def _step(self, call: model.Call, catalog: Mapping[str, Entry]) -> spec.Step:
        entry = entry_for(call, catalog)
        if entry is None:
            return spec.Step(call.name.text, None, "estimator", self._arguments(call, ()))
        stage: Any = getattr(entry, "stage", "analysis" if catalog is ANALYSES else "estimator")
        return spec.Step(entry.name, None, stage, self._arguments(call, entry.parameters))

    def _chains(self) -> tuple[tuple[spec.Step, ...], ...]:
        written = [
            tuple(self._step(call, MITIGATIONS) for call in chain) for chain in self.facts.chains
        ]
        automatic = (
            tuple(
                spec.Step(name, None, MITIGATIONS[name].stage, arguments)
                for name, arguments in chain
            )
            for chain in self.facts.automatic_chains
        )
        added = [steps for steps in automatic if steps not in written]
        return (*written, *added)

    def _metric(self, call: model.Call) -> spec.Metric:
        step = self._step(call, METRICS)
        return spec.Metric(step.name, step.arguments)

    def _requirement(self, clause: model.Require) -> spec.Requirement:
        metric, ends = self._metric(clause.metric), (clause.low, clause.high)
        low, high = (constant(end) if isinstance(end, Literal) else None for end in ends)
        least, most = (_relative(e) if isinstance(e, model.Baseline) else None for e in ends)
        return spec.Requirement(metric, low, high, clause.with_confidence, least, most)

    def _goal(self, goal: model.Goal) -> spec.Select:
        gap = self._metric(goal.gap) if goal.gap else None
        return spec.Select(goal.direction, self._metric(goal.metric), gap)

    def _select(self) -> spec.Select | None:
        if clause := self.study.first(model.Select):
            return self._goal(clause.goal)
        if self.study.kind == "audit" or not self.study.all(model.Require):
            return None
        if self.facts.task == "regression":
            return spec.Select("min", spec.Metric("mean_squared_error"))
        return spec.Select("max", spec.Metric("balanced_accuracy"))

    def _threshold(self) -> spec.Threshold | None:
        clause = self.study.first(model.Threshold)
        if clause is None:
            return None
        return spec.Threshold(
            value=self._value(clause.value),
            rate=self._value(clause.rate),
            best=self._goal(clause.goal) if clause.goal else None,
            over=self._sweep(clause.over, None) if clause.over else None,
            shared=clause.shared,
        )


def _once(items: Iterable[_T]) -> tuple[_T, ...]:
    """Without repeats. Arguments are mappings, so the items have no hash."""
    kept: list[_T] = []
    kept.extend(item for item in items if item not in kept)
    return tuple(kept)


def _favorable(test: model.Criterion) -> spec.Condition | spec.Top | spec.AboveMedian:
    if test.operator == "above median":
        return spec.AboveMedian()
    if test.operator not in ("top", "bottom"):
        return condition(test)
    end, (size,) = spec.Top if test.operator == "top" else spec.Bottom, test.values
    return end(share=constant(size)) if size.percent else end(count=constant(size))


def _relative(bound: model.Baseline) -> spec.Baseline:
    offset = bound.sign * constant(bound.offset) if bound.offset else 0
    return spec.Baseline(offset, constant(bound.factor) if bound.factor else 1)
