"""Turns prepared or new rows into the Rows that methods fit on and predict for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fairml.catalog.schema import Task
from fairml.data.embedding import Embedding
from fairml.data.features import is_categorical
from fairml.data.keys import row_identifier, row_keys
from fairml.data.known_groups import KnownGroups
from fairml.data.matrix import Matrix
from fairml.data.new_rows import NewRows, NewRowsReader, without_contents
from fairml.data.table import Data
from fairml.data.values import key_of, spell
from fairml.errors import FairMLError
from fairml.names import listed, names_identifier, quoted
from fairml.rows import Array, Feature, FeatureMatrix, Rows
from fairml.spec.dataset import Dataset, Protected


@dataclass(frozen=True, eq=False, kw_only=True)
class Encoder:
    """It learns from the training rows, and holds none of them."""

    dataset: Dataset
    task: Task
    classes: tuple[Any, ...]
    seed: int
    matrix: Matrix
    features: tuple[str, ...]
    # Behind `Rows.group`, and behind `Rows.groupings`.
    groups: KnownGroups
    groupings: tuple[KnownGroups, ...]
    # The columns of `Rows.table`, and those that a row's key is made from. Identifiers and
    # free text are only among the second, so that no method can show them.
    visible: tuple[str, ...]
    keyed: tuple[str, ...]
    identifiers: tuple[str, ...]
    reader: NewRowsReader
    # The number of rows of the dataset that lack each feature.
    imputed: Mapping[str, int]
    # The identifier that a row's random draws follow from, where there is one.
    drawn_by: str | None = None
    # Whether the vectors of a dataset's texts are kept between runs.
    cache: bool = True

    @classmethod
    def fit(
        cls,
        data: Data,
        train: Array,
        protect: Sequence[Sequence[str]] = (),
        scale: str | None = None,
        seed: int = 0,
        *,
        intersect: bool = True,
        reads: Sequence[str] = (),
        cache: bool = True,
    ) -> Self:
        """`protect` lists the groupings, and `reads` further columns for `Rows.table`.

        `Rows.group` is the groupings' intersection or, without `intersect`, the first of them.
        """
        dataset, features = data.dataset, list(data.features)
        texts = {name: text for name, text in data.texts.items() if name in features}
        groupings = {one: KnownGroups.learn(data, one) for one in map(tuple, protect)}
        crossed = list(groupings) if intersect else list(groupings)[:1]
        attributes = tuple(dict.fromkeys(name for one in crossed for name in one))
        embeddings = [
            Embedding.of(data, name, text.embed, cache)
            for name, text in texts.items()
            if text.embed
        ]
        matrix = Matrix.learn(
            data.table[features].take(train),
            {name for name in features if name not in texts and is_categorical(data, name)},
            list(texts),
            {one: one.of_rows(data, train, cache) for one in embeddings},
            scale,
        )
        protected = [name for one in dataset.protected for name in _columns_behind(one)]
        identifiers = [
            name
            for name, kind in data.schema.kinds.items()
            if kind == "identifier" and name not in texts
        ]
        unit = [dataset.unit] if dataset.unit else []
        joined_on = (*filter(names_identifier, identifiers), *unit)
        keyed = tuple(dict.fromkeys([*features, *protected, *identifiers, *unit]))
        named = (name for name in data.roles.named if name not in data.roles.answers)
        hidden = {text.column for text in dataset.texts} | set(texts)
        shown = dict.fromkeys([*features, *protected, *named, *reads])
        visible = tuple(name for name in shown if name not in hidden)
        gaps = data.table[features].isna().sum()
        return cls(
            dataset=without_contents(dataset),
            task=data.task,
            classes=data.classes,
            seed=seed,
            matrix=matrix,
            features=data.features,
            groups=KnownGroups.learn(data, attributes) if attributes else KnownGroups(),
            groupings=tuple(groupings.values()),
            visible=visible,
            keyed=keyed,
            identifiers=joined_on,
            reader=NewRowsReader.like(data, [*visible, *keyed]),
            imputed={name: int(count) for name, count in gaps.items() if count},
            drawn_by=row_identifier(data.table, joined_on),
            cache=cache,
        )

    @cached_property
    def columns(self) -> tuple[Feature, ...]:
        return self.matrix.columns

    @property
    def means(self) -> Array | None:
        """Of each encoded column on the training rows. Variants of format 1 did not keep them."""
        return self.matrix.means

    @property
    def attributes(self) -> tuple[str, ...]:
        return self.groups.attributes

    @property
    def provenance(self) -> list[dict[str, str]]:
        """The model behind each embedded column."""
        return [
            {"column": one.source, "model": one.model.name, "revision": one.model.revision}
            for one in self.matrix.embeddings
        ]

    def rows(self, data: Data, positions: Array) -> Rows:
        """Labelled rows of the data that it was fitted on, or of another with the same columns."""
        if data.task != self.task or (self.task == "multiclass" and not self._same_classes(data)):
            raise FairMLError(
                f"The dataset {quoted(data.dataset.name)} must have the same kind of label, and "
                f"the same classes, as {quoted(self.dataset.name)}."
            )
        self._refuse_longer_lists(data.table)
        needed = {*self.features, *self._group_columns}
        columns = {
            name: data.column(name) for name in self._wanted if name in needed or name in data.table
        }
        table = pd.DataFrame(columns, data.table.index, copy=False).take(positions)
        embedded = {one: one.of_rows(data, positions, self.cache) for one in self.matrix.embeddings}
        rows = self._rows(table, self.matrix.encode(table, embedded))
        label = None if data.label is None else data.label[positions]
        if label is not None and self.task != "regression":
            label = label.astype(np.int64)
        weight = None if data.weight is None else data.weight[positions]
        unit = None if data.unit is None else data.unit[positions]
        return replace(rows, label=label, weight=weight, unit=unit)

    def encode(self, table: pd.DataFrame) -> Rows:
        """Unlabelled rows from a table with the columns of `Rows.table`, and any free text."""
        return self._rows(table, self.matrix.encode(table))

    def read(self, new: NewRows, *, features_only: bool = False) -> Rows:
        """Every row of a file or table in the dataset's own columns, prepared and encoded.

        With `features_only` the rows have no groups, and no keys to draw by.
        """
        table = self.reader.read(new)
        if lacking := [name for name in self.features if name not in table]:
            raise FairMLError(f"The new rows lack the features {listed(lacking)}.")
        self._refuse_longer_lists(table)
        if features_only:
            nobody, keys = KnownGroups().of(table, self.dataset), np.zeros(len(table), np.uint64)
            matrix = self.matrix.encode(table)
            if self._texts:
                table = table.drop(columns=self._texts)
            return Rows(
                matrix, self.columns, table, nobody.codes, (), nobody.side, keys, 0, self.task
            )
        if not set(table.columns).issuperset(self._wanted):
            table = table.reindex(columns=self._wanted)
        return self.encode(table)

    def identify(self, new: NewRows) -> pd.DataFrame:
        """The identifier and unit columns that the new rows have, as text, to join results on."""
        return self.reader.texts(new, self.identifiers)

    def absent(self, new: NewRows) -> tuple[str, ...]:
        """The columns that the groups need and the new rows lack. Their group is then unknown."""
        return self.reader.absent(new, self._group_columns)

    def decode(self, decisions: Array) -> Array:
        """Decisions in the label's own values."""
        if self.task == "regression":
            return decisions
        alike = len({type(value) for value in self.classes}) == 1
        values = self.classes if alike else [spell(value) for value in self.classes]
        return pd.Series(values).to_numpy()[np.asarray(decisions, np.intp)]

    @cached_property
    def _wanted(self) -> list[str]:
        return list(dict.fromkeys([*self.visible, *self.keyed]))

    @cached_property
    def _texts(self) -> list[str]:
        return list(set(self.features) - set(self.visible))

    @property
    def _group_columns(self) -> list[str]:
        names = dict.fromkeys(name for one in self.groupings for name in one.attributes)
        return [
            column for name in names for column in _columns_behind(self.dataset.protection(name))
        ]

    def _refuse_longer_lists(self, table: pd.DataFrame) -> None:
        for name in (name for name, kind in self.reader.kinds.items() if kind == "vector"):
            width = sum(feature.startswith(f"{name}[") for feature in self.features)
            if f"{name}[{width}]" in table:
                raise FairMLError(f"The lists in {quoted(name)} must have {width:,} numbers.")

    def _same_classes(self, data: Data) -> bool:
        return list(map(key_of, data.classes)) == list(map(key_of, self.classes))

    def _rows(self, table: pd.DataFrame, matrix: FeatureMatrix) -> Rows:
        found = {one: one.of(table, self.dataset) for one in {self.groups, *self.groupings}}
        groups = found[self.groups]
        return Rows(
            matrix=matrix,
            columns=self.columns,
            table=table[[name for name in self.visible if name in table]],
            group=groups.codes,
            group_names=groups.names,
            side=groups.side,
            keys=row_keys(table, self.keyed, identifier=self.drawn_by),
            seed=self.seed,
            task=self.task,
            attributes=groups.attributes,
            groupings=tuple(found[one] for one in self.groupings),
        )


def _columns_behind(protected: Protected) -> list[str]:
    return list(protected.probabilities.values()) or [protected.column]
