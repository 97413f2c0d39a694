"""Which groups a gap compares."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairml import catalog
from fairml.measure.tally import Axis, Tally
from fairml.results.measures import Side
from fairml.rows import NEITHER, PRIVILEGED, UNPRIVILEGED, Array

SIDE_NAMES: dict[int, Side] = {PRIVILEGED: "privileged", UNPRIVILEGED: "unprivileged"}


@dataclass(frozen=True, eq=False)
class Comparison:
    """Masks over a tally's groups. Unknown, empty and ignored groups are in no gap."""

    axis: Axis
    compared: Array
    ignored: Array
    privileged: Array
    unprivileged: Array
    # In a stratum, a gap over all groups is that between those who have a rate there.
    in_strata: bool = False

    @classmethod
    def of(cls, tally: Tally, ignored_keys: Collection[Any]) -> "Comparison":
        rows = tally.group_rows
        known = (rows > 0) & (np.arange(len(rows)) < len(rows) - 1)
        ignored = known & np.array([*(key in ignored_keys for key in tally.groups.keys), False])
        compared = known & ~ignored
        sides = np.array([*tally.groups.sides, NEITHER] if tally.groups.sides else NEITHER)
        privileged, unprivileged = (compared & (sides == s) for s in (PRIVILEGED, UNPRIVILEGED))
        return cls(tally.groups, compared, ignored, privileged, unprivileged)

    @classmethod
    def of_all(cls, groups: int, sides: Array | None) -> "Comparison":
        everyone = np.ones(groups, dtype=bool)
        privileged, unprivileged = (everyone & (sides == s) for s in (PRIVILEGED, UNPRIVILEGED))
        return cls(Axis(), everyone, ~everyone, privileged, unprivileged)

    @property
    def everyone(self) -> Array:
        return np.ones_like(self.compared)

    @property
    def unknown(self) -> int:
        return len(self.compared) - 1

    def involved(self, entry: catalog.Metric) -> Array:
        """The groups whose rows enter the metric."""
        if entry.needs_sides:
            return self.privileged | self.unprivileged
        return self.compared if entry.per_grouping else self.everyone

    def alone(self, group: int) -> Array:
        return np.arange(len(self.compared)) == group

    def against(self, group: int) -> "Comparison":
        """With this one group as the unprivileged side, and among the compared if it is not."""
        alone = self.alone(group)
        return replace(self, unprivileged=alone, compared=self.compared | alone)

    def within(self, strata: bool) -> "Comparison":
        return replace(self, in_strata=strata)

    def between(self, first: int, second: int) -> "Comparison":
        return replace(self, privileged=self.alone(first), unprivileged=self.alone(second))

    def names(self, groups: Array) -> list[str]:
        return [self.axis.names[group] for group in np.flatnonzero(groups).tolist()]

    def side(self, group: int) -> Side | None:
        sides = self.axis.sides
        return None if sides is None or group == self.unknown else SIDE_NAMES.get(sides[group])

    def sides(self) -> Iterator[tuple[str, Array]]:
        for word, side in (("privileged", self.privileged), ("unprivileged", self.unprivileged)):
            only = f" ({self.axis.names[side.argmax()]})" if side.sum() == 1 else ""
            yield f"The {word} side{only}", side

    def groups(self) -> Iterator[tuple[str, Array]]:
        for group in np.flatnonzero(self.compared).tolist():
            yield f"The group {self.axis.names[group]}", self.alone(group)
