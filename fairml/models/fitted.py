"""A user's model, and the one column that it gives."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from fairml.errors import FairMLError
from fairml.models.adapters import Adapter
from fairml.names import fold, listed, quoted
from fairml.spec import Label

# Enough rows to see whether an output depends on a column.
PROBE_ROWS = 200

Output = Literal["probability", "class", "number"]


@dataclass(frozen=True, eq=False)
class FittedModel:
    name: str
    adapter: Adapter
    label: Label | None
    # As the model spells them; None where it takes the whole table.
    columns: tuple[str, ...] | None
    classes: tuple[Any, ...] = ()
    # Of its file.
    sha256: str | None = None
    # The median or the commonest value of each column, which `reasons` compares a row with.
    typical: tuple[Any, ...] = ()
    gives: Output = "number"

    def columns_in(self, header: Iterable[str]) -> list[str]:
        """Its columns as this header spells them. It is an error if one is absent."""
        header = list(header)
        if self.columns is None:
            return header
        spelling = {_loose(name): name for name in header} | {name: name for name in header}
        found = {name: spelling.get(name) or spelling.get(_loose(name)) for name in self.columns}
        if absent := [name for name, own in found.items() if own is None]:
            raise FairMLError(
                f"The model {quoted(self.name)} was fitted on {listed(absent)}, which the data "
                f"lacks. The data has {listed(header)}."
            )
        return [own for own in found.values() if own is not None]

    def output(self, raw: pd.DataFrame) -> pd.Series:
        """For each row the probability of the favourable label, or else a class or a number.

        A model that fails on rows with a blank gives them no value, so that `where` can leave
        them out.
        """
        names = self.columns_in(raw.columns)
        table = raw[names].set_axis(self.columns or names, axis=1)
        try:
            return self._ask(table)[0]
        except FairMLError:
            complete = table.notna().all(axis=1).to_numpy()
            if complete.all() or not complete.any():
                raise
        found = self._ask(table[complete])[0].set_axis(np.flatnonzero(complete))
        return found.reindex(range(len(table))).set_axis(raw.index)

    def _ask(self, table: pd.DataFrame) -> tuple[pd.Series, Output]:
        if not len(table):
            return pd.Series([], table.index, dtype=np.float64, name=self.name), "number"
        with explained(self.name), warnings.catch_warnings(action="ignore"):
            binary = self.label is not None and self.label.favorable is not None
            values = self.adapter.probabilities(table) if binary else None
            if values is None:
                values = _in_order(self.adapter.predict(table), table.index)
            kind: Output = "class" if self.classes else "number"
            if isinstance(values, pd.DataFrame) and binary and values.shape[1] > 1:
                favourable = values.loc[:, self._favourable(list(values.columns))]
                values, kind = favourable.sum(axis=1, skipna=False), "probability"
            values = _one_for_each_row(values, len(table))
            return pd.Series(values, table.index, name=self.name), kind

    def narrowed(self, raw: pd.DataFrame) -> Self:
        """The model with only the columns that it reads, found by leaving each out in turn.

        A function takes the whole table, and a pipeline may drop some of what it was fitted on.
        """
        if not len(raw):
            return self
        estimator = getattr(self.adapter, "estimator", None)
        probed = self.columns is None or hasattr(estimator, "steps")
        model = replace(self, columns=self._read_columns(raw)) if probed else self
        own = raw[model.columns_in(raw.columns)].set_axis(model.columns, axis=1)
        sample = _sample(own)
        answered = sample[model.output(sample).notna().to_numpy()]
        typical = tuple(_typical(column) for _, column in own.items())
        return replace(model, typical=typical, gives=model._ask(answered)[1])

    def with_typical_row(self, raw: pd.DataFrame) -> pd.DataFrame:
        """Its own columns of these rows, and after them the typical one."""
        names = self.columns_in(raw.columns)
        return pd.concat(
            [raw[names], pd.DataFrame([self.typical], columns=names)], ignore_index=True
        )

    def _read_columns(self, raw: pd.DataFrame) -> tuple[str, ...]:
        sample = _sample(raw)
        expected, names = self.output(sample), self.columns or tuple(raw.columns)

        def suffice(columns: Iterable[str]) -> bool:
            try:
                return bool(replace(self, columns=tuple(columns)).output(sample).equals(expected))
            except FairMLError:
                return False

        read = tuple(name for name in names if not suffice(n for n in names if n != name))
        return read if read and suffice(read) else names

    def check_labels(self, values: Iterable[Any]) -> None:
        """Refuse a model whose classes are another coding of these values of the label."""
        from fairml.data.values import key_of, spell

        labels = {key_of(value): spell(value) for value in values if not pd.isna(value)}
        own = set(map(key_of, self.classes))
        if own - labels.keys() and labels.keys() - own:
            with explained(self.name):
                raise self._other_classes(self.classes, f"holds {listed(labels.values())}")

    def _favourable(self, classes: Sequence[Any]) -> Any:
        from fairml.data.conditions import holds

        assert self.label is not None and self.label.favorable is not None
        column = pd.Series(classes, name="its classes")
        is_number = pd.api.types.is_numeric_dtype(column)
        favourable = holds(self.label.favorable, column.astype(float if is_number else "category"))
        if len(set(favourable)) < 2:
            raise self._other_classes(classes, f"is favourable for {self.label.favorable}")
        return favourable == 1

    def _other_classes(self, classes: Sequence[Any], fact: str) -> FairMLError:
        assert self.label is not None
        return FairMLError(
            f"Its classes are {listed(map(str, classes))}, and the label "
            f"{quoted(self.label.column)} {fact}. Derive a label in the model's own values, as in "
            f"`derive outcome = if {self.label.column} == ... then 1 else 0`."
        )


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Whatever a user's model raises is the user's to mend, and gets no traceback."""
    try:
        yield
    except FairMLError as error:
        raise FairMLError(f"The model {quoted(name)} cannot be used. {error}") from error
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise FairMLError(
            f"The model {quoted(name)} failed with {type(error).__name__}: {cause}"
        ) from error


def _in_order(values: Any, index: pd.Index) -> Any:
    """A function may return the table's rows in another order, as after a sort or a group-by."""
    if not isinstance(values, pd.Series | pd.DataFrame) or values.index.equals(index):
        return values
    if values.index.equals(pd.RangeIndex(len(values))):
        return values
    if not index.is_unique or len(index.symmetric_difference(values.index)):
        raise FairMLError("The index of its output is not that of the table that it was given.")
    return values.loc[index]


def _one_for_each_row(values: Any, rows: int) -> Any:
    values = np.asarray(values)
    if values.shape not in ((rows,), (rows, 1)):
        raise FairMLError(
            f"For {rows:,} rows its output has the shape {values.shape}. It must be one value for "
            "each row, or a DataFrame of probabilities whose columns are the labels."
        )
    values = values.ravel()
    if values.dtype.kind in "biuf":
        values = values.astype(np.float64)
        values[np.isinf(values)] = np.nan
    if pd.isna(values).all() and rows > 1:
        raise FairMLError(f"It gives no value for any of {rows:,} rows.")
    return values


def _sample(raw: pd.DataFrame) -> pd.DataFrame:
    return raw.iloc[:: -(-len(raw) // PROBE_ROWS)]


def _typical(column: pd.Series) -> Any:
    if column.isna().all():
        return np.nan
    if column.dtype.kind in "fiuM":
        return column.quantile(0.5, interpolation="lower")
    return column.value_counts().index[0]


def _loose(name: str) -> str:
    # LightGBM and ONNX write the spaces of a name as underscores.
    return fold(str(name)).replace(" ", "_")
