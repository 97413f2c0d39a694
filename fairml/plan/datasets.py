"""A dataset of a model without errors, as its spec."""

import os
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from fairml import spec
from fairml.language import expressions as ex
from fairml.language import model
from fairml.language.clause_options import source_options
from fairml.language.dataset_facts import derives_in_order, features_of, models_of
from fairml.language.values import constant
from fairml.names import fold
from fairml.plan.exclusions import excluding
from fairml.plan.shapes import Derivations, Filter
from fairml.reading import is_url
from fairml.spec.dataset import DEFAULT_SPLIT


class DatasetPlanner:
    def __init__(self, dataset: model.Dataset) -> None:
        self.dataset = dataset
        declared: list[model.Derive | model.Protected | model.FittedModel]
        declared = [*dataset.all(model.Derive), *dataset.all(model.Protected)]
        declared += dataset.all(model.FittedModel)
        self._spellings = {fold(clause.column.text): clause.column.text for clause in declared}
        tables = (one.key for one in dataset.all(model.StandIn) if one.header is not None)
        self.table = next(tables, None)
        self.planned = self._plan()

    def spell(self, column: str) -> str:
        return self._spellings.setdefault(fold(column), column)

    def spell_all(self, names: Iterable[ex.Name]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.spell(name.text) for name in names))

    def among(self, condition: ex.Expression) -> spec.Among:
        keep: Any = Filter([self._respelled(condition)])
        return spec.Among(
            " ".join(condition.span.text.split()),
            keep,
            self.spell_all(ex.columns_in(condition)),
            excluding=self.spell_all(excluding(self.dataset, [condition])),
        )

    def _columns(self, keyword: str) -> tuple[str, ...]:
        return self.spell_all(self.dataset.names(keyword))

    def _column(self, name: ex.Name | None) -> str | None:
        return self.spell(name.text) if name else None

    def _respelled(self, part: Any) -> Any:
        if isinstance(part, ex.Name):
            return replace(part, text=self.spell(part.text))
        if isinstance(part, ex.Node):
            inner = {field.name: getattr(part, field.name) for field in fields(part)[1:]}
            return replace(part, **{name: self._respelled(inner[name]) for name in inner})
        return tuple(map(self._respelled, part)) if isinstance(part, tuple) else part

    def _plan(self) -> spec.Dataset:
        dataset = self.dataset
        label, sample = dataset.first(model.Label), dataset.first(model.Count, "sample")
        columns = self._columns("columns")
        derives = {
            self.spell(derive.column.text): self._respelled(derive.expression)
            for derive in derives_in_order(dataset)
        }
        where = [self._respelled(clause.condition) for clause in dataset.all(model.Where)]
        prepare: Any = Derivations(derives) if derives else None
        keep: Any = Filter(where) if where else None
        markers = self._markers()
        return spec.Dataset(
            name=dataset.name.text,
            description=description(dataset),
            sources=tuple(self._source(one) for one in dataset.all(model.Source) if one.path.text),
            columns=() if self.table else columns,
            missing=markers.pop(None, ()),
            missing_in={column: found for column, found in markers.items() if column},
            prepare=prepare,
            derived={name: self.spell_all(ex.columns_in(node)) for name, node in derives.items()},
            keep=keep,
            filtered_on=self.spell_all(name for node in where for name in ex.columns_in(node)),
            excluding=self.spell_all(excluding(dataset, where)),
            label=self._label(label) if label else None,
            protected=tuple(map(self._protected, dataset.all(model.Protected))),
            features=self.spell_all(features_of(dataset)) or None,
            drop=self._columns("drop"),
            categorical=self._columns("categorical"),
            reveal=self._columns("reveal"),
            withheld=tuple(dict.fromkeys(map(self.spell, dataset.withheld))),
            texts=self._texts(),
            models=tuple(
                spec.Model(
                    self.spell(clause.column.text), _location(clause.path) if clause.path else None
                )
                for clause in models_of(dataset).values()
            ),
            weight=next(iter(self._columns("weight")), None),
            frequency=next(iter(self._columns("frequency")), None),
            unit=next(iter(self._columns("unit")), None),
            split=self._split(),
            sample=spec.Sample(constant(sample.value), sample.balanced) if sample else None,
        )

    def _markers(self) -> dict[str | None, tuple[str, ...]]:
        """By column; None stands for all."""
        found: dict[str | None, tuple[str, ...]] = {}
        for clause in self.dataset.all(model.Missing):
            texts = [m.value if isinstance(m.value, str) else m.span.text for m in clause.markers]
            for column in self.spell_all(clause.columns) or [None]:
                found[column] = tuple(dict.fromkeys([*found.get(column, ()), *texts]))
        return found

    def _source(self, source: model.Source) -> spec.Source:
        part: Any = source.part.text if source.part else None
        key = self._column(source.join_on)
        return spec.Source(_location(source.path), part=part, join_on=key, **source_options(source))

    def _texts(self) -> tuple[spec.Text, ...]:
        embeddings = {
            column: _embedding(clause.embed) if clause.embed else None
            for clause in self.dataset.all(model.FreeText)
            for column in self.spell_all(clause.columns)
        }
        return tuple(spec.Text(*pair) for pair in embeddings.items())

    def _label(self, label: model.Label) -> spec.Label:
        favorable = condition(label.favorable) if label.favorable else None
        column, total = self.spell(label.column.text), self._column(label.out_of)
        return spec.Label(column, favorable, label.task, total)

    def _protected(self, clause: model.Protected) -> spec.Protected:
        return spec.Protected(
            self.spell(clause.column.text),
            condition(clause.privileged) if clause.privileged else None,
            condition(clause.unprivileged) if clause.unprivileged else None,
            {group.text: self.spell(column.text) for group, column in clause.probabilities},
        )

    def _split(self) -> spec.Split | spec.Folds:
        split = self.dataset.first(model.Split)
        if split is None:
            return DEFAULT_SPLIT
        if split.folds:
            count = constant(split.folds)
            return spec.Folds(count, with_validation=split.with_validation, order=split.order)
        stages: Any = ({part.text: size.percentage for part, size in s} for s in split.stages)
        return spec.Split(*stages, order=split.order, by=self._column(split.by))


def description(block: model.Block) -> str:
    return " ".join(clause.text for clause in block.all(model.Description))


def condition(written: model.Criterion) -> spec.Condition:
    values = tuple(map(constant, written.values))
    if written.operator in ("in", "!="):
        return spec.OneOf(*values, negated=written.operator == "!=")
    if written.operator == "between":
        return spec.Between(*values)
    return spec.Compare(written.operator, *values)


def _location(path: ex.Name) -> str | Path:
    """A path that starts from the model's folder becomes a Path; any other stays as written."""
    if is_url(path.text) or path.text.startswith("~") or Path(path.text).is_absolute():
        return path.text
    return Path(os.path.normpath(path.span.document.path.parent.resolve() / path.text))


def _embedding(name: ex.Name) -> str | Path:
    """A folder if there is one, and otherwise the name of a published model."""
    location = _location(name)
    return location if Path(location).is_dir() else name.text
