"""Turns prepared or new rows into the Rows that methods fit on and predict for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fairml.catalog.schema import Task
from fairml.data.features import is_categorical
from fairml.data.groups import GroupKey, groups_of, intersection
from fairml.data.keys import row_keys
from fairml.data.matrix import Matrix
from fairml.data.new_rows import NewRows, NewRowsReader
from fairml.data.table import Data
from fairml.data.values import key_of, recode, spell
from fairml.errors import FairMLError
from fairml.names import listed, names_identifier, quoted
from fairml.rows import NEITHER, UNKNOWN, Array, Feature, Rows
from fairml.spec.dataset import Dataset


@dataclass(frozen=True, eq=False, kw_only=True)
class Encoder:
    """It learns from the training rows, and holds none of them."""

    dataset: Dataset
    task: Task
    classes: tuple[Any, ...]
    seed: int
    matrix: Matrix
    columns: tuple[Feature, ...]
    features: tuple[str, ...]
    attributes: tuple[str, ...]
    groups: Mapping[GroupKey, str]
    # The columns of `Rows.table`, and those that a row's key is made from. Names and other
    # identifiers are only among the second, so that no method can show them.
    visible: tuple[str, ...]
    keyed: tuple[str, ...]
    identifiers: tuple[str, ...]
    reader: NewRowsReader
    # The number of rows of the dataset that lack each feature.
    imputed: Mapping[str, int]

    @classmethod
    def fit(
        cls,
        data: Data,
        train: Array,
        attributes: tuple[str, ...] = (),
        scale: str | None = None,
        seed: int = 0,
    ) -> Self:
        dataset, features = data.dataset, list(data.features)
        categorical = {name for name in features if is_categorical(data, name)}
        matrix = Matrix.learn(data.table[features].take(train), features, categorical, scale)
        protected = [one.column for one in dataset.protected]
        identifiers = [name for name, kind in data.schema.kinds.items() if kind == "identifier"]
        unit = [dataset.unit] if dataset.unit else []
        keyed = tuple(dict.fromkeys([*features, *protected, *identifiers, *unit]))
        named = (name for name in data.roles.named if name not in data.roles.answers)
        visible = tuple(dict.fromkeys([*features, *protected, *named]))
        groups = {}
        if attributes:
            grouping = data.grouping(attributes)
            groups = dict(zip(grouping.keys, grouping.names, strict=True))
        gaps = data.table[features].isna().sum()
        return cls(
            dataset=dataset,
            task=data.task,
            classes=data.classes,
            seed=seed,
            matrix=matrix,
            columns=matrix.columns,
            features=data.features,
            attributes=tuple(attributes),
            groups=groups,
            visible=visible,
            keyed=keyed,
            identifiers=(*filter(names_identifier, identifiers), *unit),
            reader=NewRowsReader.like(data, [*visible, *keyed]),
            imputed={name: int(count) for name, count in gaps.items() if count},
        )

    def rows(self, data: Data, positions: Array) -> Rows:
        """Labelled rows of the data that it was fitted on, or of another with the same columns."""
        if data.task != self.task or (self.task == "multiclass" and not self._same_classes(data)):
            raise FairMLError(
                f"The dataset {quoted(data.dataset.name)} must have the same kind of label, and "
                f"the same classes, as {quoted(self.dataset.name)}."
            )
        self._refuse_longer_lists(data.table)
        needed = {*self.features, *self.attributes}
        columns = {
            name: data.column(name) for name in self._wanted if name in needed or name in data.table
        }
        rows = self.encode(pd.DataFrame(columns, data.table.index, copy=False).take(positions))
        label = None if data.label is None else data.label[positions]
        if label is not None and self.task != "regression":
            label = label.astype(np.int64)
        weight = None if data.weight is None else data.weight[positions]
        unit = None if data.unit is None else data.unit[positions]
        return replace(rows, label=label, weight=weight, unit=unit)

    def encode(self, table: pd.DataFrame, seen: Counter[int] | None = None) -> Rows:
        """Unlabelled rows from a table shaped like `Rows.table`."""
        group, side = self._groups(table)
        return Rows(
            features=self.matrix.encode(table),
            columns=self.columns,
            table=table[[name for name in self.visible if name in table]],
            group=group,
            group_names=tuple(self.groups.values()),
            side=side,
            keys=row_keys(table, self.keyed, seen),
            seed=self.seed,
            task=self.task,
            attributes=self.attributes,
        )

    def read(self, new: NewRows, seen: Counter[int] | None = None) -> Rows:
        """Every row of a file or DataFrame in the dataset's own columns, prepared and encoded.

        Pass the same `seen` to each call, so that identical rows in different calls get draws of
        their own, as they would in one call.
        """
        table = self.reader.read(new)
        if lacking := [name for name in self.features if name not in table]:
            raise FairMLError(f"The new rows lack the features {listed(lacking)}.")
        self._refuse_longer_lists(table)
        return self.encode(table.reindex(columns=self._wanted), seen)

    def identify(self, new: NewRows) -> pd.DataFrame:
        """The identifier and unit columns that the new rows have, as text, to join results on."""
        return self.reader.texts(new, self.identifiers)

    def absent(self, new: NewRows) -> tuple[str, ...]:
        """The columns that the groups need and the new rows lack. Their group is then unknown."""
        return self.reader.absent(new, self.attributes)

    def decode(self, decisions: Array) -> Array:
        """Decisions in the label's own values."""
        if self.task == "regression":
            return decisions
        alike = len({type(value) for value in self.classes}) == 1
        values = self.classes if alike else [spell(value) for value in self.classes]
        return pd.Series(values).to_numpy()[np.asarray(decisions, np.intp)]

    @property
    def _wanted(self) -> list[str]:
        return list(dict.fromkeys([*self.visible, *self.keyed]))

    def _refuse_longer_lists(self, table: pd.DataFrame) -> None:
        for name in (name for name, kind in self.reader.kinds.items() if kind == "vector"):
            width = sum(feature.startswith(f"{name}[") for feature in self.features)
            if f"{name}[{width}]" in table:
                raise FairMLError(f"The lists in {quoted(name)} must have {width:,} numbers.")

    def _same_classes(self, data: Data) -> bool:
        return list(map(key_of, data.classes)) == list(map(key_of, self.classes))

    def _groups(self, table: pd.DataFrame) -> tuple[Array, Array]:
        """A group that the dataset did not have is unknown, but still has its side."""
        if not self.attributes:
            return np.full(len(table), UNKNOWN), np.full(len(table), NEITHER, np.int8)
        grouping = intersection(
            [groups_of(table[name], self.dataset.protection(name)) for name in self.attributes]
        )
        place = {_texts(key): index for index, key in enumerate(self.groups)}
        known = [place.get(_texts(key), UNKNOWN) for key in grouping.keys]
        return recode(grouping.codes, known, UNKNOWN, np.intp), grouping.row_sides


def _texts(key: GroupKey) -> tuple[str, ...]:
    return tuple(text for _, text in key)
