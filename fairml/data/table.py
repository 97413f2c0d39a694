"""The checked rows of a dataset, or one batch of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from fairml.catalog.schema import Task
from fairml.data.census import Census
from fairml.data.conditions import MISSING, holds
from fairml.data.copies import copies_among
from fairml.data.counts import numbers_in, weights
from fairml.data.deriving import evaluate
from fairml.data.groups import Grouping, grouping_of, groups_of, intersection, too_small
from fairml.data.lineage import ancestors, descendants, linked_columns
from fairml.data.origins import Origins
from fairml.data.periods import periods_of
from fairml.data.repeats import Repeats
from fairml.data.roles import Roles
from fairml.data.schema import Schema
from fairml.data.values import column_of, is_text, joined, key_of, loosely, plain
from fairml.errors import FairMLError
from fairml.names import fold, quoted
from fairml.reading.files import File
from fairml.rows import Array
from fairml.spec import Among, Condition, Dataset, Over, Protected, Text

if TYPE_CHECKING:
    from fairml.models import FittedModel

MOST_PEOPLE = 50_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Data:
    dataset: Dataset
    # The kept and prepared rows: numbers as floats, text as categories, free text as `str`.
    table: pd.DataFrame
    origins: Origins
    roles: Roles
    schema: Schema
    census: Census
    # The people that each line stands for. None is one each.
    frequency: Array | None = None
    features: tuple[str, ...] = ()
    # The columns that are a protected one under another name, with that one.
    copies: Mapping[str, str] = field(default_factory=dict)
    # After `take`: the data that numbers the groups and classes, and these rows' positions in it.
    within: "tuple[Data, Array] | None" = None
    _groupings: dict[tuple[str, ...], Grouping] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def people(self) -> int:
        return len(self) if self.frequency is None else int(self.frequency.sum())

    @property
    def task(self) -> Task:
        return self.dataset.label.task if self.dataset.label else "binary"

    @property
    def counts(self) -> dict[str, Any]:
        return self.census.counts

    @property
    def files(self) -> list[File]:
        return self.census.files

    @property
    def warnings(self) -> list[str]:
        return self.census.warnings

    @cached_property
    def texts(self) -> dict[str, Text]:
        """The features that are free text."""
        declared = {fold(text.column): text for text in self.dataset.texts}
        return {
            name: declared[fold(name)] for name in self.roles.features if fold(name) in declared
        }

    @property
    def withheld(self) -> dict[str, str]:
        """Why each column is no feature, where that is not by the model's own `drop`."""
        copies = {
            name: f"it is {quoted(original)} under another name"
            for name, original in self.copies.items()
            if name in self.roles.features and name not in self.features
        }
        return {**self.roles.withheld, **copies}

    @cached_property
    def group_columns(self) -> frozenset[str]:
        """The protected columns, their copies, and the columns linked to those by `derive`."""
        linked = linked_columns(self.dataset, (one.column for one in self.dataset.protected))
        return frozenset(linked | descendants(self.dataset, self.copies))

    @property
    def reveals_protected(self) -> bool:
        return not self.group_columns.isdisjoint(self.features)

    def needs_group(self, prediction: str) -> bool:
        """Whether a column is worked out, by `derive` or a model, from one of `group_columns`."""
        behind = ancestors(self.dataset, [prediction])
        inputs = [self.raw(name) for name in self.models if name in behind]
        inputs.append(self.table[[n for n in behind - {prediction} if n in self.table]])
        groups = set(map(fold, self.group_columns))
        return not groups.isdisjoint(map(fold, behind)) or any(
            not groups.isdisjoint(fold(str(name)) for name in columns)
            or copies_among(columns, self.table, self.dataset, self.unit)
            for columns in inputs
        )

    @property
    def models(self) -> "Mapping[str, FittedModel]":
        return self.origins.tables[0].models

    def raw(self, model: str) -> pd.DataFrame:
        """The columns that a model reads, as it gets them, for these rows."""
        pieces = [
            table.model_inputs(model).take(self.origins.row[positions]).set_axis(positions)
            for table, positions in self.origins.by_table()
            if len(positions)
        ]
        return pd.concat(
            [piece.set_axis(pieces[0].columns, axis=1) for piece in pieces]
        ).sort_index()

    @cached_property
    def labelled(self) -> Array:
        label = self.dataset.label
        return ~pd.isna(self.table[label.column].array) if label else np.zeros(len(self), bool)

    @cached_property
    def label(self) -> Array | None:
        """1 where it is favourable and 0 where not; or an index into `classes`; or a number.

        A row without a label has MISSING, or NaN among numbers.
        """
        label = self.dataset.label
        if label is None:
            return None
        column = self.table[label.column]
        if label.out_of:
            return column.fillna(MISSING).to_numpy(np.int8)
        if label.favorable:
            return holds(label.favorable, column)
        if label.task == "multiclass":
            return self.levels(label.column).codes
        return numbers_in(column, "label")

    @cached_property
    def classes(self) -> tuple[Any, ...]:
        """The user's own value for each class; for a binary label the unfavourable comes first."""
        label = self.dataset.label
        if self.within:
            return self.within[0].classes
        if label is None or self.label is None or label.task == "regression":
            return ()
        if label.out_of:
            return f"not {label.column}", label.column
        column = self.table[label.column]
        if label.favorable is None:
            codes, firsts = np.unique(self.label, return_index=True)
            return tuple(map(plain, column.iloc[firsts[codes != MISSING]]))
        names = (label.favorable.opposite, str(label.favorable))
        return tuple(_class_value(column[self.label == side], names[side]) for side in (0, 1))

    @cached_property
    def weight(self) -> Array | None:
        name = self.dataset.weight
        return weights(self.table[name], self.place) if name else None

    @cached_property
    def unit(self) -> Array | None:
        """A code for each person or customer. A row without one is a unit of its own."""
        if self.dataset.unit is None:
            return None
        codes, known = pd.factorize(self.table[self.dataset.unit])
        return np.where(codes < 0, len(known) + np.cumsum(codes < 0) - 1, codes)

    @property
    def content_columns(self) -> list[str]:
        """The columns in which two rows must agree to be the same person twice."""
        label = [self.dataset.label.column] if self.dataset.label else []
        protected = [one.column for one in self.dataset.protected]
        return list(dict.fromkeys([*self.features, *protected, *label]))

    @cached_property
    def repeats(self) -> Repeats | None:
        if not self.features:
            return None
        kinds = self.schema.kinds
        identifiers = [name for name in self.table if kinds.get(name) == "identifier"]
        return Repeats.beyond_chance(
            *([self.table[name] for name in names] for names in (self.content_columns, identifiers))
        )

    def column(self, name: str) -> pd.Series:
        return column_of(self.table, name)

    def grouping(self, attributes: tuple[str, ...]) -> Grouping:
        """The groups of one protected column, or the intersection of several."""
        attributes = tuple(attributes)
        if attributes not in self._groupings:
            self._groupings[attributes] = self._grouping(attributes)
        return self._groupings[attributes]

    def levels(self, name: str) -> Grouping:
        """The values of any column, as groups without sides."""
        if self.within:
            return self.within[0].levels(name).take(self.within[1])
        return groups_of(self.column(name), Protected(name))

    def periods(self, over: Over) -> Grouping:
        """The periods in order of time. A row without a date is in none."""
        if over.period is None:
            return self.levels(over.column)
        return periods_of(self.column(over.column), over.period)

    def satisfies(self, among: Among) -> Array:
        verdicts, _ = evaluate(among.keep, among.reads, self.table, self.dataset)
        return verdicts.to_numpy(bool, na_value=False)

    def passes(self, name: str, condition: Condition) -> Array:
        """Whether each row meets the condition. The column must have a value in every row."""
        return holds(condition, self.filled(name)) == 1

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
        return self.origins.place(position)

    def take(self, which: Array) -> Self:
        """The rows at these positions, or where this mask is true, in the same groups."""
        positions = np.flatnonzero(which) if which.dtype == bool else which
        return replace(
            self,
            table=self.table.take(positions).reset_index(drop=True),
            origins=self.origins.take(positions),
            frequency=None if self.frequency is None else self.frequency[positions],
            within=(self, positions),
        )

    def expanded(self) -> Self:
        """The same people with a row each."""
        if self.frequency is None:
            return self
        if self.people > MOST_PEOPLE:
            raise FairMLError(
                f"The dataset {quoted(self.dataset.name)} counts {self.people:,} people, and this "
                f"study needs a row for each. The limit is {MOST_PEOPLE:,}: use `weight` for the "
                "counts, or audit them without `sample`, `unit` and analyses."
            )
        return replace(self.take(np.repeat(np.arange(len(self)), self.frequency)), frequency=None)

    def _grouping(self, attributes: tuple[str, ...]) -> Grouping:
        if self.within:
            return self.within[0].grouping(attributes).take(self.within[1])
        if len(attributes) == 1:
            grouping = grouping_of(self.table, self.dataset, attributes)
        else:
            grouping = intersection([self.grouping((name,)) for name in attributes])
        if (small := self.census.ignore_below) is None:
            return grouping
        sizes = zip(grouping.keys, grouping.sizes(self.frequency).tolist(), strict=True)
        return replace(grouping, ignored_keys=too_small(sizes, self.people, small))


def concatenated(batches: Sequence[Data]) -> Data:
    counted = [batch.frequency for batch in batches if batch.frequency is not None]
    return replace(
        batches[0],
        table=joined([batch.table for batch in batches]),
        origins=Origins.joined(batch.origins for batch in batches),
        census=Census.total(batch.census for batch in batches),
        frequency=np.concatenate(counted) if counted else None,
    )


def _class_value(values: pd.Series, description: str) -> Any:
    """The one value of a side, or its description when it has several."""
    counts = values.value_counts()
    present = counts.index[counts > 0].tolist()
    alike = is_text(values) and len({loosely(key_of(value)) for value in present}) == 1
    return plain(present[0]) if alike or len(present) == 1 else description
