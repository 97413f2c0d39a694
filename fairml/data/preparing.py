"""Runs a dataset's `prepare` and `keep` functions on a batch."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from fairml.data.kinds import Kind
from fairml.data.ledger import ACTIVE, Ledger
from fairml.data.roles import descendants, stored_inputs
from fairml.data.values import (
    DAY_ZERO,
    as_text,
    is_number,
    is_text,
    key_of,
    numbers_of,
)
from fairml.errors import FairMLError
from fairml.names import listed, quoted
from fairml.spec.dataset import Dataset


def prepared(
    table: pd.DataFrame, dataset: Dataset, kinds: Mapping[str, Kind], ledger: Ledger | None = None
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The table with its derived columns; and, given a ledger, the verdicts of `keep`."""
    inputs = stored_inputs(dataset, [*dataset.derived, *dataset.filtered_on])
    # Columns that this study does not need are not read, and stand in as missing.
    unread = descendants(dataset, (name for name in inputs if name not in table))
    verdicts = None
    if dataset.prepare or (dataset.keep and ledger):
        nothing = pd.Series(np.nan, table.index)
        work = table.copy(deep=False)
        for name in inputs:
            column = table.get(name, nothing)
            if kinds.get(name) == "identifier":
                column = nothing
                unread |= descendants(dataset, [name]) - {name}
            work[name] = column.astype("Float64") if is_number(column) else column
        given = work.copy(deep=False)
        with _explained(dataset, work, inputs), _heard_by(ledger, unread, inputs, kinds):
            work = _call(dataset.prepare, work) if dataset.prepare else work
            if dataset.keep and ledger:
                verdicts = pd.Series(dataset.keep(work), work.index, dtype="boolean")
        if undeclared := [n for n in work if n not in {*table, *inputs, *dataset.derived}]:
            raise _undeclared(dataset, "makes", undeclared[0])
        if absent := [name for name in dataset.derived if name not in work]:
            raise FairMLError(f"`derived` lists {quoted(absent[0])}, but `prepare` omits it.")
        if dataset.prepare and ledger:
            with _explained(dataset, work, inputs):
                _check_edits(dataset, dataset.prepare, given, work)
        made = {n: _settled(work[n]) for n in dataset.derived if n not in unread}
        table = pd.DataFrame(dict(table.items()) | made, table.index, copy=False)
    dated = [n for n, kind in kinds.items() if kind == "date" and n not in dataset.derived]
    for name in dated:
        seconds = np.rint(table[name].to_numpy() * 86_400)
        table[name] = DAY_ZERO.as_unit("s") + pd.Series(seconds.astype("m8[s]"), table.index)
    return table, verdicts


def _call(prepare: Callable[[pd.DataFrame], pd.DataFrame], work: pd.DataFrame) -> pd.DataFrame:
    index = work.index
    result = prepare(work)
    if not isinstance(result, pd.DataFrame) or not result.index.equals(index):
        raise FairMLError("`prepare` must return every row of its table. Filter rows in `keep`.")
    return result


def _check_edits(
    dataset: Dataset,
    prepare: Callable[[pd.DataFrame], pd.DataFrame],
    given: pd.DataFrame,
    result: pd.DataFrame,
) -> None:
    """Generated code passes these checks. They are for a script that was edited."""
    for name in given:
        if name not in dataset.derived and not given[name].equals(result.get(name)):
            raise _undeclared(dataset, "changes", name)
    rows = slice(None, None, max(len(given) // 3, 1))
    alone = _call(prepare, given.iloc[rows].copy())
    for name in dataset.derived:
        if not _agree(alone[name], result[name].iloc[rows]):
            raise FairMLError(
                f"In `prepare` of the dataset {quoted(dataset.name)}, {quoted(name)} depends on "
                "other rows than its own. Test rows would leak into training, and a new row's "
                "decision would depend on the rows scored with it."
            )


def _agree(first: pd.Series, second: pd.Series) -> bool:
    if is_number(first) and is_number(second):
        return np.allclose(numbers_of(first), numbers_of(second), 1e-12, 0, equal_nan=True)
    keys = [[None if pd.isna(v) else key_of(v) for v in column] for column in (first, second)]
    return keys[0] == keys[1]


@contextmanager
def _heard_by(
    ledger: Ledger | None, unread: Collection[str], inputs: list[str], kinds: Mapping[str, Kind]
) -> Iterator[None]:
    token = ACTIVE.set(ledger)
    try:
        yield
    finally:
        ACTIVE.reset(token)
    for name in (*unread, *(name for name in inputs if kinds.get(name) == "identifier")):
        if ledger:
            ledger.vocabularies.pop(name, None)


@contextmanager
def _explained(dataset: Dataset, work: pd.DataFrame, inputs: list[str]) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise _undeclared(dataset, "reads", str(error.args[0])) from error
    except TypeError as error:
        texts = [n for n in dict.fromkeys([*inputs, *dataset.derived]) if n in work]
        texts = [name for name in texts if is_text(work[name])]
        raise FairMLError(
            f"A `derive` or `where` of the dataset {quoted(dataset.name)} cannot be worked out: "
            f"{error}." + f" These of its columns hold text: {listed(texts)}." * bool(texts)
        ) from error


def _undeclared(dataset: Dataset, verb: str, name: str) -> FairMLError:
    return FairMLError(
        f"The code of the dataset {quoted(dataset.name)} {verb} the column {quoted(name)}. List "
        "it in the dataset's `derived` or `filtered_on`, which say what must be read."
    )


def _settled(column: pd.Series) -> Any:
    """A derived column as floats or categories."""
    if is_number(column):
        numbers = numbers_of(column)
        return np.where(np.isinf(numbers), np.nan, numbers)
    if is_text(column) and column.cat.categories.dtype == "str":
        return column
    return as_text(column)
