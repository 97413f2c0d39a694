"""From typed columns to a prepared table: derived columns, estimated groups and unknown groups."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from fairml.data.deriving import derive, evaluate
from fairml.data.expressions import ValueTest
from fairml.data.groups import estimated_groups
from fairml.data.kinds import Kind
from fairml.data.lineage import ancestors, stored_inputs
from fairml.data.placeholders import placeholders_in
from fairml.data.values import categorical, column_of, dates_of, key_of
from fairml.spec import Condition, Dataset


@dataclass(frozen=True, eq=False)
class Prepared:
    """Every row of a typed frame, before `where`."""

    dataset: Dataset
    kinds: Mapping[str, Kind]
    stored: pd.DataFrame
    # With the derived columns, and with words such as "Unknown" still as they are written.
    written: pd.DataFrame
    # The tests of values that `derive` made.
    tests: Sequence[ValueTest]

    @classmethod
    def of(
        cls, frame: pd.DataFrame, dataset: Dataset, kinds: Mapping[str, Kind], *, checked: bool
    ) -> Self:
        made, tests = derive(frame, dataset, kinds, checked=checked)
        for name in (name for name, kind in kinds.items() if kind == "date"):
            if name in frame and name not in dataset.derived:
                made[name] = dates_of(frame[name].to_numpy())
        written = _with(frame, made)
        for protected in (one for one in dataset.protected if one.probabilities):
            groups = estimated_groups(written, protected)
            written = _with(written, {groups.name: categorical(groups.codes, groups.names)})
        return cls(dataset, kinds, frame, written, tests)

    @cached_property
    def where(self) -> tuple[pd.Series | None, list[ValueTest]]:
        """The verdict of `where` on each row, and its tests of values."""
        dataset = self.dataset
        if dataset.keep is None:
            return None, []
        return evaluate(dataset.keep, dataset.filtered_on, self.written, dataset)

    @cached_property
    def table(self) -> pd.DataFrame:
        """With a blank in each protected column wherever the group is not known."""
        blanked: dict[str, pd.Series] = {}
        for one in () if self.dataset.placeholders_are_groups else self.dataset.protected:
            if one.column in self.written and not one.probabilities:
                column, words = self.known(one.column, one.conditions, outcome=False)
                blanked |= {one.column: column} if words else {}
        return _with(self.written, blanked)

    def known(
        self,
        name: str,
        conditions: Iterable[Condition],
        tests: Sequence[ValueTest] = (),
        *,
        outcome: bool,
    ) -> tuple[pd.Series, list[tuple[pd.Series, str]]]:
        """A column as it is when each "not known" behind it is a blank; and each such word with
        the column that holds it.

        A word stays a value if the column's own `conditions`, further `tests`, a `derive` or the
        `where` name it.
        """
        column = column_of(self.written, name)
        name = str(column.name)
        inputs = [n for n in stored_inputs(self.dataset, [name]) if n in self.stored]
        sources = [self.stored[n] for n in inputs] + [column] * (name in self.dataset.derived)
        if not any(placeholders_in(source, (), outcome=outcome) for source in sources):
            return column, []
        behind = ancestors(self.dataset, [name])
        tests = [*self.tests, *self.where[1], *tests]
        named = {key_of(v) for test in tests if test.column.name in behind for v in test.values}
        named |= {key_of(value) for condition in conditions for value in condition.named}
        found = {n: placeholders_in(self.stored[n], named, outcome=outcome) for n in inputs}
        words = [(self.stored[n], word) for n in inputs for word in found[n]]
        blanks = {n: _without(self.stored[n], found[n]) for n in inputs if found[n]}
        if name not in self.dataset.derived:
            return blanks.get(name, column), words
        if blanks:
            made, _ = derive(_with(self.stored, blanks), self.dataset, self.kinds)
            column = pd.Series(made[name], column.index, name=name)
        own = placeholders_in(column, named, outcome=outcome)
        return _without(column, own), words + [(column, word) for word in own]


def derived(frame: pd.DataFrame, dataset: Dataset, kinds: Mapping[str, Kind]) -> pd.DataFrame:
    """New rows, prepared as the dataset's own are. `where` does not apply to them."""
    return Prepared.of(frame, dataset, kinds, checked=False).table


def _without(column: pd.Series, words: Sequence[str]) -> pd.Series:
    return column.cat.set_categories(column.cat.categories.drop(words)) if words else column


def _with(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({**table, **columns}, table.index, copy=False) if columns else table
