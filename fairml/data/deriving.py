"""Runs the functions that `derive`, `where` and `among` become."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from fairml.data.expressions import Trace, ValueTest, truth
from fairml.data.kinds import Kind
from fairml.data.lineage import descendants, stored_inputs
from fairml.data.values import (
    as_text,
    column_of,
    is_date,
    is_number,
    is_text,
    key_of,
    numbers_of,
)
from fairml.errors import FairMLError
from fairml.names import listed, quoted
from fairml.spec.dataset import Dataset

Prepare = Callable[[pd.DataFrame], pd.DataFrame]
Keep = Callable[[pd.DataFrame], pd.Series]


def derive(
    frame: pd.DataFrame, dataset: Dataset, kinds: Mapping[str, Kind], *, checked: bool = False
) -> tuple[dict[str, Any], list[ValueTest]]:
    """The derived columns that the frame has the inputs for, and the tests that made them.

    `checked` also tries the function for faults that only an edited script can have.
    """
    if not dataset.prepare:
        return {}, []
    inputs = stored_inputs(dataset, dataset.derived)
    # Columns that this study does not need are not read, and stand in as missing.
    lacking = [name for name in inputs if name not in frame or kinds.get(name) == "identifier"]
    unread = descendants(dataset, lacking)
    given = _operands(frame.drop(columns=lacking, errors="ignore"), inputs)
    work, trace = _traced(given)
    with _explained(dataset, work, [*inputs, *dataset.derived]):
        work = _call(dataset.prepare, work)
        if undeclared := [name for name in work if name not in {*given, *dataset.derived}]:
            raise _undeclared(dataset, "makes", undeclared[0])
        if absent := [name for name in dataset.derived if name not in work]:
            raise FairMLError(f"`derived` lists {quoted(absent[0])}, but `prepare` omits it.")
        if checked:
            _check_edits(dataset, dataset.prepare, given, work)
    made = {name: _settled(work[name]) for name in dataset.derived if name not in unread}
    return made, [test for test in trace.tests if test.column.name not in unread]


def evaluate(
    keep: Keep, reads: Sequence[str], table: pd.DataFrame, dataset: Dataset
) -> tuple[pd.Series, list[ValueTest]]:
    """True, false or missing for each row of a table with its derived columns; and the tests."""
    work, trace = _traced(_operands(table, reads))
    for name in set(reads) & dataset.derived.keys():
        if is_text(work[name]) and {*work[name].cat.categories} <= {"true", "false"}:
            work[name] = truth(work[name])
    with _explained(dataset, work, reads):
        return pd.Series(keep(work), work.index, dtype="boolean"), trace.tests


def _operands(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The table with these columns in the form that `fairml.data.expressions` describes."""
    work = table.copy(deep=False)
    for name in names:
        try:
            column = column_of(table, name)
        except FairMLError:
            column = pd.Series(np.nan, table.index)
        if is_number(column) or is_date(column):
            column = pd.Series(numbers_of(column), table.index).astype("Float64")
        elif column.dtype == "str":
            column = column.astype("category")
        work[name] = column
    return work


def _traced(table: pd.DataFrame) -> tuple[pd.DataFrame, Trace]:
    work, trace = table.copy(deep=False), Trace()
    work.attrs = {Trace: trace}
    return work, trace


def _call(prepare: Prepare, work: pd.DataFrame) -> pd.DataFrame:
    index = work.index
    result = prepare(work)
    if not isinstance(result, pd.DataFrame) or not result.index.equals(index):
        raise FairMLError("`prepare` must return every row of its table. Filter rows in `keep`.")
    return result


def _check_edits(
    dataset: Dataset, prepare: Prepare, given: pd.DataFrame, result: pd.DataFrame
) -> None:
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
def _explained(dataset: Dataset, work: pd.DataFrame, names: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise _undeclared(dataset, "reads", str(error.args[0])) from error
    except TypeError as error:
        texts = [name for name in dict.fromkeys(names) if name in work and is_text(work[name])]
        raise FairMLError(
            f"A `derive`, `where` or `among` on the dataset {quoted(dataset.name)} cannot be "
            f"worked out: {error}."
            + f" These of its columns hold text: {listed(texts)}."
            * bool(texts)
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
        return column.array
    return as_text(column)
