"""The rows of a dataset, or one batch of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairml.catalog.schema import Task
from fairml.data.conditions import holds
from fairml.data.groups import Grouping, groups_of, intersection
from fairml.data.ledger import File, Ledger, loosely
from fairml.data.roles import Roles, linked_columns
from fairml.data.schema import Schema
from fairml.data.values import is_number, is_text, key_of, numbers_of, plain
from fairml.errors import FairMLError
from fairml.names import fold, quoted, suggestion
from fairml.reading.data_file import DataFile
from fairml.rows import Array
from fairml.spec.conditions import Condition
from fairml.spec.dataset import Dataset, Protected

# A run of rows from one file, with the position of each among that file's rows of data.
Origin = tuple[DataFile, Array | range]


@dataclass(frozen=True, eq=False, kw_only=True)
class Data:
    dataset: Dataset
    # The kept, labelled and prepared rows: numbers as floats and text as categories.
    table: pd.DataFrame
    origins: Sequence[Origin]
    roles: Roles
    schema: Schema
    ledger: Ledger
    # A batch leaves the checks that need all rows to its ledger.
    is_batch: bool = False
    features: tuple[str, ...] = ()
    _groupings: dict[tuple[str, ...], Grouping] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def task(self) -> Task:
        return self.dataset.label.task if self.dataset.label else "binary"

    @property
    def counts(self) -> dict[str, Any]:
        return self.ledger.counts

    @property
    def files(self) -> list[File]:
        return self.ledger.files

    @property
    def warnings(self) -> list[str]:
        return self.ledger.warnings

    @property
    def reveals_protected(self) -> bool:
        """Whether a feature is a protected column, or is linked to one by `derive`."""
        protected = [one.column for one in self.dataset.protected]
        return not linked_columns(self.dataset, protected).isdisjoint(self.features)

    @cached_property
    def label(self) -> Array | None:
        """1 where it is favourable and 0 where not; or an index into `classes`; or a number."""
        label = self.dataset.label
        if label is None:
            return None
        if label.favorable:
            return holds(label.favorable, self.table[label.column])
        if label.task == "multiclass":
            return self.levels(label.column).codes
        return self._numbers(label.column, "label")

    @cached_property
    def classes(self) -> tuple[Any, ...]:
        """The user's own value for each class; for a binary label the unfavourable comes first."""
        label = self.dataset.label
        if label is None or self.label is None or label.task == "regression":
            return ()
        column = self.table[label.column]
        if label.favorable is None:
            return tuple(map(plain, column.iloc[np.unique(self.label, return_index=True)[1]]))
        names = (label.favorable.opposite, str(label.favorable))
        return tuple(_class_value(column[self.label == side], names[side]) for side in (0, 1))

    @cached_property
    def weight(self) -> Array | None:
        name = self.dataset.weight
        if name is None:
            return None
        weight = self._numbers(name, "weight")
        if not (sound := weight >= 0).all():
            row = int(sound.argmin())
            fault = "is missing" if np.isnan(weight[row]) else f"{plain(weight[row])} is negative"
            raise FairMLError(
                f"{self.place(row)}, column {quoted(name)}: the weight {fault}. "
                "Correct it, or leave such rows out with `where`."
            )
        return weight

    @cached_property
    def unit(self) -> Array | None:
        """A code for each person or customer. A row without one is a unit of its own."""
        if self.dataset.unit is None:
            return None
        codes, known = pd.factorize(self.table[self.dataset.unit])
        return np.where(codes < 0, len(known) + np.cumsum(codes < 0) - 1, codes)

    def column(self, name: str) -> pd.Series:
        if name in self.table:
            return self.table[name]
        for known in self.table:
            if fold(known) == fold(name):
                return self.table[known]
        raise FairMLError(f"No column {quoted(name)} was read. {suggestion(name, self.table)}")

    def grouping(self, attributes: tuple[str, ...]) -> Grouping:
        """The groups of one protected column, or the intersection of several."""
        attributes = tuple(attributes)
        if attributes not in self._groupings:
            name = attributes[0]
            self._groupings[attributes] = (
                groups_of(self.column(name), self.dataset.protection(name))
                if len(attributes) == 1
                else intersection([self.grouping((name,)) for name in attributes])
            )
        return self._groupings[attributes]

    def unknown_groups(self) -> dict[str, int]:
        """The number of rows without a value, by protected column."""
        columns = (protected.column for protected in self.dataset.protected)
        return {name: int(np.count_nonzero(pd.isna(self.table[name].array))) for name in columns}

    def levels(self, name: str) -> Grouping:
        """The values of any column, as groups without sides."""
        if self.is_batch:
            self.ledger.note(self.column(name))
        return groups_of(self.column(name), Protected(name))

    def passes(self, name: str, condition: Condition) -> Array:
        """Whether each row meets the condition. The column must have a value in every row."""
        column = self.filled(name)
        verdicts = holds(condition, column)
        if condition.named:
            self.ledger.note(column, condition.named)
            start = 0
            for file, rows in self.origins:
                own = column.iloc[start : start + len(rows)]
                self.ledger.note_sides(own, condition.named, file.layout.path)
                start += len(rows)
            if not self.is_batch:
                self.ledger.vocabulary(str(column.name)).check(name)
        return verdicts == 1

    def filled(self, name: str) -> pd.Series:
        """A column that must have a value in every row."""
        column = self.column(name)
        if (absent := pd.isna(column.array)).any():
            raise FairMLError(
                f"{self.place(int(absent.argmax()))}, column {quoted(name)}: the value is missing. "
                f"Fill it in, or leave such rows out with where `{name}` is not missing."
            )
        return column

    def place(self, position: int) -> str:
        """The file and line of a row."""
        for file, rows in self.origins:
            if position < len(rows):
                return file.place(int(rows[position]))
            position -= len(rows)
        raise IndexError(position)

    def _numbers(self, name: str, role: str) -> Array:
        column = self.table[name]
        if not is_number(column):
            raise FairMLError(f"The {role} {quoted(name)} must hold numbers.")
        return numbers_of(column)


def _class_value(values: pd.Series, description: str) -> Any:
    """The one value of a side, or its description when it has several."""
    counts = values.value_counts()
    present = counts.index[counts > 0].tolist()
    alike = is_text(values) and len({loosely(key_of(value)) for value in present}) == 1
    return plain(present[0]) if alike or len(present) == 1 else description
