"""Which groups a gap compares."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from fairml.measure.tally import Axis, Tally
from fairml.rows import NEITHER, PRIVILEGED, UNPRIVILEGED, Array
from fairml.spec.clauses import SmallGroups


def too_small(group_rows: Array, all_rows: int, small: SmallGroups | None) -> Array:
    """Which groups `ignore groups below` leaves out. All rows include those of unknown group."""
    small = small or SmallGroups()
    return (group_rows < (small.rows or 0)) | (group_rows / all_rows < (small.share or 0))


@dataclass(frozen=True, eq=False)
class Scope:
    """Masks over a tally's groups. Unknown, empty and ignored groups are in no gap."""

    axis: Axis
    compared: Array
    ignored: Array
    privileged: Array
    unprivileged: Array

    @classmethod
    def of(cls, tally: Tally, small: SmallGroups | None) -> "Scope":
        rows = tally.group_rows
        known = (rows > 0) & (np.arange(len(rows)) < len(rows) - 1)
        ignored = known & too_small(rows, rows.sum(), small)
        compared = known & ~ignored
        sides = np.array([*tally.groups.sides, NEITHER] if tally.groups.sides else NEITHER)
        privileged, unprivileged = (compared & (sides == s) for s in (PRIVILEGED, UNPRIVILEGED))
        return cls(tally.groups, compared, ignored, privileged, unprivileged)

    @classmethod
    def of_all(cls, groups: int, sides: Array | None) -> "Scope":
        everyone = np.ones(groups, dtype=bool)
        privileged, unprivileged = (everyone & (sides == s) for s in (PRIVILEGED, UNPRIVILEGED))
        return cls(Axis(), everyone, ~everyone, privileged, unprivileged)

    @property
    def everyone(self) -> Array:
        return np.ones_like(self.compared)

    def alone(self, group: int) -> Array:
        return np.arange(len(self.compared)) == group

    def against(self, group: int) -> "Scope":
        """The privileged side and this one unprivileged group."""
        return replace(self, unprivileged=self.alone(group))

    def between(self, first: int, second: int) -> "Scope":
        return replace(self, privileged=self.alone(first), unprivileged=self.alone(second))

    def sides(self) -> Iterator[tuple[str, Array]]:
        for word, side in (("privileged", self.privileged), ("unprivileged", self.unprivileged)):
            only = f" ({self.axis.names[side.argmax()]})" if side.sum() == 1 else ""
            yield f"The {word} side{only}", side

    def groups(self) -> Iterator[tuple[str, Array]]:
        for group in np.flatnonzero(self.compared).tolist():
            yield f"The group {self.axis.names[group]}", self.alone(group)
