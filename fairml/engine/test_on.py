"""The datasets of `test on`: which of their rows can judge a fitted variant."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairml.data import Data
from fairml.data.checks import refuse
from fairml.data.counts import people_column
from fairml.data.lineage import sole_sources
from fairml.data.repeats import Repeats
from fairml.data.values import distinct, is_text, joined, key_of, recode, spell
from fairml.errors import FairMLError
from fairml.names import fold, quoted
from fairml.rows import Array

# Under another column's name these may rightly be the other way round: repaid and defaulted.
_ANSWERS = {"yes", "no", "y", "n", "t", "f"}
# A dataset, one of its columns, and for each row 1 for the better side, 0 for the worse, or -1.
_Sided = tuple[Data, str, Array]


def split_name(other: Data) -> str:
    return f"test on {other.dataset.name}"


def unseen(other: Data, data: Data, learnt: Array) -> Array:
    """The positions in `other`, less the rows and units that are at `learnt` in `data`."""
    refuse(_opposite_sides(other, data))
    positions = np.flatnonzero(
        ~(_same_rows(other, data, learnt) | _same_units(other, data, learnt))
    )
    if not len(positions):
        raise FairMLError(
            f"`{split_name(other)}` has nothing to test on: each of its rows, or its unit, is "
            f"among the training and validation rows of {quoted(data.dataset.name)}."
        )
    refuse(_copied_rows(other, positions, data, learnt))
    return positions


def cautions(other: Data, judged: int) -> Iterator[str]:
    """What a reader must know of a further dataset, of which `judged` rows were scored."""
    reasons = {
        "that are training or validation rows, or share their unit": len(other) - judged,
        "without a label": other.counts["unlabelled"],
        "for which `where` is unknown": other.counts["undecided"],
    }
    for reason, count in reasons.items():
        if count:
            yield f"`{split_name(other)}` leaves out the rows {reason}: {count:,}."


def _same_rows(other: Data, data: Data, learnt: Array) -> Array:
    seen, taken = np.zeros(len(other), bool), data.origins.take(learnt)
    rows = {table.identity: taken.row[positions] for table, positions in taken.by_table()}
    for table, positions in other.origins.by_table():
        if table.identity in rows:
            seen[positions] = np.isin(other.origins.row[positions], rows[table.identity])
    return seen


def _same_units(other: Data, data: Data, learnt: Array) -> Array:
    """By the column of the same name where `other` has one, and else by its own `unit`."""
    name = data.dataset.unit
    own = name if name and fold(name) in map(fold, other.table) else other.dataset.unit
    if name is None or own is None:
        return np.zeros(len(other), bool)
    known = set(map(key_of, data.column(name).take(learnt).dropna().unique().tolist()))
    codes, units = distinct(other.column(own))
    return recode(codes, [key_of(unit) in known for unit in units], False, bool)


def _opposite_sides(other: Data, data: Data) -> Iterator[str]:
    ours, theirs = data.dataset.label, other.dataset.label
    if ours and theirs and ours.favorable and theirs.favorable:
        assert data.label is not None and other.label is not None
        labels = (data, ours.column, data.label), (other, theirs.column, other.label)
        yield from _disagreements(*labels, "favourable", "favorable")
    for one in data.dataset.protected:
        if one.privileged and other.dataset.protection(one.column).privileged:
            sides = [(d, one.column, d.grouping((one.column,)).row_sides) for d in (data, other)]
            yield from _disagreements(sides[0], sides[1], "privileged", "privileged")


def _disagreements(ours: _Sided, theirs: _Sided, word: str, clause: str) -> Iterator[str]:
    """The values that one dataset puts on the better side and the other on the worse."""
    (data, column, sides), (other, other_column, other_sides) = ours, theirs
    behind = {fold(name) for name in sole_sources(other.dataset, other_column)}
    shared = [name for name in sole_sources(data.dataset, column) if fold(name) in behind]
    # Columns that are derived alike in both datasets are compared by what they come from.
    name, other_name = (shared[-1], shared[-1]) if shared else (column, other_column)
    if not shared and not is_text(data.column(name)):
        return
    here, there = (
        _by_value(data.column(name), sides),
        _by_value(other.column(other_name), other_sides),
    )
    for key in sorted(here.keys() & there.keys()):
        (value, better), plain = here[key], key in _ANSWERS or key.isdecimal()
        if better != there[key][1] and (shared or not plain):
            first, second = (data, other) if better else (other, data)
            yield (
                f"`{split_name(other)}` must agree on what is {word}, but in {quoted(name)}, "
                f"{quoted(value)} is {word} in {quoted(first.dataset.name)} and not in "
                f"{quoted(second.dataset.name)}. Give both the same `{clause}`."
            )


def _by_value(column: pd.Series, sides: Array) -> dict[str, tuple[str, bool]]:
    """By key, each value that is on a side, and whether that is the better one."""
    values = column[sides >= 0].dropna().drop_duplicates()
    return {key_of(value): (spell(value), bool(sides[row])) for row, value in values.items()}


def _copied_rows(other: Data, positions: Array, data: Data, learnt: Array) -> Iterator[str]:
    """Such as a later export that holds the earlier rows too."""
    names = [name for name in data.content_columns if name in other.table]
    if not data.features or people_column(data.dataset) or people_column(other.dataset):
        return
    names = [name for name in names if data.table[name].dtype.kind == other.table[name].dtype.kind]
    both: pd.DataFrame = joined(
        [data.table[names].take(learnt), other.table[names].take(positions)]
    )
    repeats = Repeats.beyond_chance([column for _, column in both.items()])
    ours, theirs = np.split(np.arange(len(both)), [len(learnt)])
    if repeats and len(copies := repeats.among(theirs, ours)):
        place = other.place(int(positions[copies[0] - len(learnt)]))
        yield (
            f"{len(copies):,} rows of `{split_name(other)}`, such as {place}, are also training or "
            f"validation rows of {quoted(data.dataset.name)}, far more than chance explains. Give "
            "both datasets a `unit`, as in `unit customer_id`, or leave them out with `where`."
        )
