"""Columns that count or weigh people, or give the chances of their groups."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fairml.data.groups import stated_probabilities
from fairml.data.values import is_number, numbers_of, plain
from fairml.errors import FairMLError
from fairml.names import listed, quoted
from fairml.rows import Array
from fairml.spec import Dataset, Label, Protected

Place = Callable[[int], str]

# What rounding to two decimals can add to a sum, for each group.
_ROUNDING = 0.005
_ADVICE = "Correct it, or leave such rows out with `where`."


def people_column(dataset: Dataset) -> str | None:
    """The column that says how many people a line stands for."""
    return dataset.frequency or (dataset.label and dataset.label.out_of) or None


def numbers_in(column: pd.Series, role: str) -> Array:
    if not is_number(column):
        raise FairMLError(f"The {role} {quoted(str(column.name))} must hold numbers.")
    return numbers_of(column)


def weights(column: pd.Series, place: Place, role: str = "weight") -> Array:
    numbers = numbers_in(column, role)
    if not (sound := numbers >= 0).all():
        row = int(sound.argmin())
        fault = "is missing" if np.isnan(numbers[row]) else f"{plain(numbers[row])} is negative"
        raise FairMLError(f"{_cell(column, place, row)}: the {role} {fault}. {_ADVICE}")
    return numbers


def head_counts(column: pd.Series, place: Place) -> Array:
    numbers = weights(column, place, "count")
    if (broken := (numbers != np.rint(numbers)) | (numbers > 1e12)).any():
        row = int(broken.argmax())
        raise FairMLError(
            f"{_cell(column, place, row)}: {plain(numbers[row])} is no count of people. "
            "For survey weights and shares, use `weight`."
        )
    return numbers.astype(np.int64)


def by_outcome(column: pd.Series, label: Label, totals: Array, place: Place) -> tuple[Array, Array]:
    """For `out of`: the label and the people of two lines for each line, the favourable first."""
    favourable = head_counts(column.fillna(0) if is_number(column) else column, place)
    if (excess := favourable > totals).any():
        row = int(excess.argmax())
        raise FairMLError(
            f"{_cell(column, place, row)}: {favourable[row]:,} is more than the {totals[row]:,} "
            f"in {quoted(str(label.out_of))}. {_ADVICE}"
        )
    labels = np.where(column.isna().to_numpy()[:, None], np.nan, [1.0, 0.0])
    return labels.ravel(), np.column_stack([favourable, totals - favourable]).ravel()


def check_probabilities(table: pd.DataFrame, protected: Protected, place: Place) -> None:
    """A row's probabilities sum to 1, unless all are blank: its group is then unknown."""
    stated = stated_probabilities(table, protected)
    totals = np.nansum(stated, axis=1)
    negative = (stated < -_ROUNDING * stated.shape[1]).any(axis=1)
    off = np.abs(totals - 1) > _ROUNDING * stated.shape[1] + 1e-9
    if (faulty := negative | (off & ~np.isnan(stated).all(axis=1))).any():
        row = int(faulty.argmax())
        fault = "include a negative number" if negative[row] else f"sum to {totals[row]:.4g}, not 1"
        raise FairMLError(
            f"{place(row)}: the probabilities of {quoted(protected.column)} "
            f"({listed(protected.probabilities.values())}) {fault}. List every group, with "
            "`derive` for the rest, as in `derive p_other = 1 - p_black - p_white`, and leave all "
            "of them blank where there is no estimate."
        )


def _cell(column: pd.Series, place: Place, row: int) -> str:
    return f"{place(row)}, column {quoted(str(column.name))}"
