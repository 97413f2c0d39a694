"""The groups of a protected column, or of several together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Self

import numpy as np
import pandas as pd

from fairml.data.conditions import MISSING, holds
from fairml.data.values import (
    column_of,
    count_codes,
    distinct,
    is_number,
    is_text,
    key_of,
    numbers_of,
    order_of,
    recode,
    spell,
)
from fairml.errors import FairMLError
from fairml.names import listed, quoted
from fairml.rows import NEITHER, PRIVILEGED, UNKNOWN, UNPRIVILEGED, Array
from fairml.spec import Dataset, Protected, SmallGroups

MOST_GROUPS = 1000

# A rank and the matching form of the value, for each column of a group.
GroupKey = tuple[tuple[float, str], ...]


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str
    # For each row an index into `names`, or UNKNOWN. With `probabilities`, the likeliest group.
    codes: Array
    names: tuple[str, ...]
    # For each group PRIVILEGED, UNPRIVILEGED or NEITHER; None when no side is privileged.
    sides: Array | None
    # They identify the groups across batches and files, and sort as `names` are ordered.
    keys: tuple[GroupKey, ...] = ()
    # Where membership is estimated: rows by groups. A row of unknown group holds zeros.
    probabilities: Array | None = None
    # The keys of the groups that `ignore groups below` leaves out.
    ignored_keys: frozenset[GroupKey] = field(default_factory=frozenset)

    @property
    def ignored(self) -> Array:
        return np.array([key in self.ignored_keys for key in self.keys], bool)

    @property
    def row_sides(self) -> Array:
        sides = [NEITHER] * len(self.names) if self.sides is None else self.sides
        return recode(self.codes, sides, NEITHER, np.int8)

    def sizes(self, frequency: Array | None = None) -> Array:
        """The people in each group: with `probabilities`, their sum."""
        if self.probabilities is not None:
            people = np.ones(len(self.codes)) if frequency is None else frequency
            return np.asarray(people @ self.probabilities)
        if frequency is None:
            return count_codes(self.codes, len(self.names))
        return np.bincount(self.codes + 1, frequency, len(self.names) + 1)[1:]

    def take(self, positions: Array) -> Self:
        """Some of the rows, with the groups numbered as before."""
        shares = None if self.probabilities is None else self.probabilities[positions]
        return replace(self, codes=self.codes[positions], probabilities=shares)


def too_small(
    sizes: Iterable[tuple[GroupKey, float]], people: int, small: SmallGroups | None
) -> frozenset[GroupKey]:
    """The groups under the bound. `people` includes those of unknown group."""
    rows, share = (small.rows or 0, small.share or 0) if small else (0, 0)
    return frozenset(key for key, size in sizes if size < rows or size / people < share)


def grouping_of(table: pd.DataFrame, dataset: Dataset, attributes: Sequence[str]) -> Grouping:
    """The groups of one protected column of a prepared table, or the intersection of several."""
    return intersection(
        [
            estimated_groups(table, protected)
            if protected.probabilities
            else groups_of(column_of(table, protected.column), protected)
            for protected in map(dataset.protection, attributes)
        ]
    )


def stated_probabilities(table: pd.DataFrame, protected: Protected) -> Array:
    """Rows by groups, as the table has them. A column that it lacks is missing throughout."""
    columns = table.reindex(columns=list(protected.probabilities.values()))
    return np.column_stack([numbers_of(column) for _, column in columns.items()])


def estimated_groups(table: pd.DataFrame, protected: Protected) -> Grouping:
    names = tuple(protected.probabilities)
    for value in (value for side in protected.conditions for value in side.named):
        if key_of(value) not in map(key_of, names):
            raise FairMLError(
                f"{quoted(protected.column)} has no group {quoted(spell(value))}. "
                f"Its groups are {listed(names)}."
            )
    shares = np.nan_to_num(stated_probabilities(table, protected)).clip(0)
    totals = shares.sum(axis=1, keepdims=True)
    # Stated probabilities are rounded, and sum to 1 only nearly.
    shares = np.divide(shares, totals, out=np.zeros_like(shares), where=totals > 0)
    members = pd.Series(names, dtype="category", name=protected.column)
    return Grouping(
        protected.column,
        np.where(totals[:, 0] > 0, shares.argmax(axis=1), UNKNOWN),
        names,
        None if protected.privileged is None else sides_of(members, protected),
        tuple(((float(rank), name),) for rank, name in enumerate(names)),
        shares,
    )


def groups_of(column: pd.Series, protected: Protected) -> Grouping:
    """The column's values; or, under a comparison, its sides."""
    if all(condition.named for condition in protected.conditions):
        return _by_value(column, protected)
    return _by_side(column, protected)


def sides_of(column: pd.Series, protected: Protected) -> Array:
    """PRIVILEGED, UNPRIVILEGED or NEITHER for each value; NEITHER too where it is missing."""
    assert protected.privileged is not None
    privileged = holds(protected.privileged, column)
    if protected.unprivileged is None:
        return privileged
    unprivileged = holds(protected.unprivileged, column) == 1
    both = unprivileged & (privileged == 1)
    if both.any():
        raise FairMLError(
            f"In the column {quoted(protected.column)}, {quoted(spell(column[both].iloc[0]))} is "
            "both privileged and unprivileged. Change one of the two tests."
        )
    return np.where(privileged == 1, PRIVILEGED, np.where(unprivileged, UNPRIVILEGED, NEITHER))


def _by_value(column: pd.Series, protected: Protected) -> Grouping:
    codes, values = distinct(column)
    counts = count_codes(codes, len(values)) if is_text(column) else np.ones(len(values))
    if np.count_nonzero(counts) > 10 * MOST_GROUPS:
        raise too_many_groups(protected.column)
    ordered = is_text(column) and column.cat.ordered
    levels = [
        (float(rank) if ordered else value, key_of(value))
        if ordered or is_number(column)
        else order_of(key_of(value))
        for rank, value in enumerate(values)
    ]
    shown = {level: value for level, value, n in zip(levels, values, counts, strict=True) if n}
    if len(shown) > MOST_GROUPS:
        raise too_many_groups(protected.column)
    place = {level: index for index, level in enumerate(sorted(shown))}
    members = pd.Series([shown[level] for level in place], name=column.name)
    return Grouping(
        protected.column,
        recode(codes, [place.get(level, UNKNOWN) for level in levels], UNKNOWN, np.intp),
        tuple(map(spell, members)),
        None if protected.privileged is None else sides_of(members, protected),
        tuple((level,) for level in place),
    )


def _by_side(column: pd.Series, protected: Protected) -> Grouping:
    assert protected.privileged is not None
    names = {
        UNPRIVILEGED: str(protected.unprivileged or protected.privileged.opposite),
        PRIVILEGED: str(protected.privileged),
        NEITHER: "neither",
    }
    sides = sides_of(column, protected)
    if protected.unprivileged is not None:
        sides = np.where(column.isna(), MISSING, sides % 3)
    present = np.flatnonzero(count_codes(sides, 3))
    order = list(names)
    return Grouping(
        protected.column,
        recode(sides, np.searchsorted(present, range(3)), UNKNOWN, np.intp),
        tuple(names[order[code]] for code in present),
        np.array([order[code] for code in present], np.int8),
        tuple(((float(code), names[order[code]]),) for code in present),
    )


def intersection(groupings: Sequence[Grouping]) -> Grouping:
    """The combinations that occur. One is privileged when it is so on every column."""
    return reduce(_crossed, groupings)


def _crossed(first: Grouping, second: Grouping) -> Grouping:
    name, width = f"{first.name} * {second.name}", len(second.names)
    pairs = first.codes * width + second.codes
    pairs[(first.codes < 0) | (second.codes < 0)] = UNKNOWN
    estimated = first.probabilities is not None or second.probabilities is not None
    if estimated:
        occurs = (_memberships(first).T @ _memberships(second)).ravel() > 0
    else:
        occurs = count_codes(pairs, len(first.names) * width) > 0
    present = np.flatnonzero(occurs)
    if len(present) > MOST_GROUPS:
        raise too_many_groups(name)
    left, right = np.divmod(present, max(width, 1))
    sides = None
    if first.sides is not None and second.sides is not None:
        # NEITHER < UNPRIVILEGED < PRIVILEGED.
        sides = np.minimum(first.sides[left], second.sides[right])
    members = list(zip(left, right, strict=True))
    return Grouping(
        name,
        recode(pairs, np.cumsum(occurs) - 1, UNKNOWN, np.intp),
        tuple(f"{first.names[a]} * {second.names[b]}" for a, b in members),
        sides,
        tuple(first.keys[a] + second.keys[b] for a, b in members),
        _memberships(first)[:, left] * _memberships(second)[:, right] if estimated else None,
    )


def _memberships(grouping: Grouping) -> Array:
    if grouping.probabilities is not None:
        return grouping.probabilities
    return np.equal.outer(grouping.codes, np.arange(len(grouping.names)))


def too_many_groups(name: str) -> FairMLError:
    return FairMLError(
        f"{quoted(name)} has more than {MOST_GROUPS:,} groups. Give a comparison, as in "
        "`privileged >= 25`, or derive a column with fewer values, as in `bin(age, [25, 45])`."
    )
