"""The labelled rows that a search is judged on, as weighted counts.

Decisions have a row for each class and a column for each person. A regression's prediction `z` is
written as the two rows `1 - z` and `z`, so that its mean is the share of the second class.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fairml.errors import FairMLError
from fairml.measure.estimated import unmixing
from fairml.methods._inputs import Array, codes_of
from fairml.methods._membership import MOST_GROUPS, Membership, indicators, with_everyone

EVERYONE = 0


@dataclass(frozen=True, eq=False)
class People:
    """Some rows, apart from their features."""

    # Class codes or numbers; NaN where there is none. `classes` is 0 for a regression.
    label: Array
    classes: int
    weight: Array
    memberships: Sequence[Membership]
    # Rows with the same code are one observation in the margins.
    unit: Array | None = None

    @property
    def labelled(self) -> Array:
        return ~np.isnan(self.label)

    @property
    def scale(self) -> float:
        """The spread of a regression's labels, in multiples of which the search works."""
        if self.classes:
            return 1.0
        known = self.labelled
        return float(np.sqrt(np.cov(self.label[known], aweights=self.weight[known], ddof=0))) or 1.0

    def take(self, positions: Array) -> "People":
        memberships = [each.take(positions) for each in self.memberships]
        unit = None if self.unit is None else self.unit[positions]
        return People(
            self.label[positions], self.classes, self.weight[positions], memberships, unit
        )


def unit_codes(units: Any, rows: int) -> Array:
    """A row without a unit is one of its own."""
    codes, names = codes_of(units, "units", rows)
    return np.where(codes < 0, len(names) + np.arange(rows), codes)


@dataclass(frozen=True)
class Compared:
    """The sets of people that one grouping's gaps compare, by their place in `HeldOut.sets`."""

    groups: list[int]
    # Each unprivileged set with the privileged one; empty where no side is privileged.
    sides: list[tuple[int, int]]


class HeldOut:
    """Counts are indexed by column of `members`, label and decision, and add up to 1.

    Rows without a label, if there are any, have one more label of their own. A regression has one.
    """

    def __init__(self, people: People) -> None:
        memberships, unit = people.memberships, people.unit
        self.members = with_everyone([each.shares for each in memberships])
        self.people, self.classes = people, people.classes or 2
        self.weight = people.weight / people.weight.sum()
        self.unlabelled = float((~people.labelled).mean()) if people.classes else 0.0
        label = np.where(people.labelled, people.label, people.classes) * bool(people.classes)
        self._label = label = label.astype(np.int64)
        self.labels = labels = max(people.classes, 1) + bool(self.unlabelled)
        self._units = None if unit is None else indicators(unit, unit.max() + 1).T
        self._entries = entries = self.members.tocoo()
        self._cell = entries.col * labels + label[entries.row]
        self._mass = entries.data * self.weight[entries.row]
        shape = (self.members.shape[1] * labels, len(label))
        self._adder = sparse.csr_array((self._mass, (self._cell, entries.row)), shape)

        self._sets = [np.eye(self.members.shape[1])[EVERYONE]]
        self.compared: list[Compared] = []
        start = 1
        for each in memberships:
            self._add_sets(each, start)
            start += len(each.names)
        # Each set's counts are this mix of the columns' counts.
        self.sets = np.array(self._sets)

    def __len__(self) -> int:
        return len(self._label)

    def counts(self, decisions: Array) -> Array:
        return (self._adder @ decisions.T).reshape(-1, self.labels, len(decisions))

    def label_chances(self, chances: Array) -> Array:
        """Rows' chances of each class, with that of having no label where the counts have it."""
        if not self.unlabelled:
            return chances
        return np.c_[chances * (1 - self.unlabelled), np.full(len(chances), self.unlabelled)]

    def covariance(self, decisions: Array, slopes: Array) -> Array:
        """The sampling covariance of rates with these slopes in the flattened counts."""
        values = decisions[:, self._entries.row] * self._mass
        decided, entry = np.nonzero(values)
        places = (self._entries.row[entry], self._cell[entry] * len(decisions) + decided)
        parts = sparse.csr_array((values[decided, entry], places), (len(self), slopes.shape[1]))
        if self._units is not None:
            parts = self._units @ parts
        return slopes @ ((parts.T @ parts) @ slopes.T)

    def _add_sets(self, membership: Membership, start: int) -> None:
        sizes = self.weight @ membership.shares
        present = np.flatnonzero(sizes > 0)
        if len(present) > MOST_GROUPS:
            raise FairMLError(
                f"The search takes at most {MOST_GROUPS} groups in a grouping, and one has "
                f"{len(present):,}. Merge groups, or write `ignore groups below`."
            )
        mixes = [np.eye(len(present))]
        if membership.estimated:
            # Weighting by probabilities understates a gap, so least squares is bounded too.
            shares = membership.shares[:, present].toarray()
            least_squares = unmixing((shares.T * self.weight) @ shares)
            mixes += [least_squares] if np.isfinite(least_squares).all() else []
        side = membership.sides[present]
        for mix in mixes:
            columns = np.zeros((len(present), self.members.shape[1]))
            columns[:, start + present] = mix
            groups = [self._add(column) for column in columns]
            unprivileged = [group for group, own in zip(groups, side, strict=True) if own == 0]
            if len(unprivileged) > 1:
                unprivileged.append(self._add(columns[side == 0].sum(axis=0)))
            sides = []
            if (side == 1).any():
                privileged = self._add(columns[side == 1].sum(axis=0))
                sides = [(each, privileged) for each in unprivileged]
            self.compared.append(Compared(groups, sides))

    def _add(self, column: Array) -> int:
        self._sets.append(column)
        return len(self._sets) - 1
