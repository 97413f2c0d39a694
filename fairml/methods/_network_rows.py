"""The checked rows that a network trains on, or is judged on after each epoch."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairml.measure import is_trivial
from fairml.methods._inputs import MISSING, Array, crosstab, share


@dataclass(frozen=True, eq=False)
class NetworkRows:
    # 32-bit floats, dense or sparse.
    X: Any
    # The class, or a continuous label's quantile bin.
    label: Array
    classes: int
    # MISSING where it is unknown.
    group: Array
    groups: int
    # Above 0, and 1 on average.
    weight: Array
    # For a continuous label: its standardised values, and the cuts between its bins.
    value: Array | None = None
    edges: Array | None = None

    def __len__(self) -> int:
        return len(self.label)

    @property
    def cell(self) -> Array:
        """A number for each class and group. Each class has a last one for the unknown group."""
        group = np.where(self.group == MISSING, self.groups, self.group)
        return np.asarray(self.label * (self.groups + 1) + group)

    def by_cell(self, values: Array) -> Array:
        """Their sums, with a row for each class and the unknown group in the last column."""
        sums = np.bincount(self.cell, values, self.classes * (self.groups + 1))
        return sums.reshape(self.classes, -1)

    def judge(self, output: Array) -> tuple[bool, float]:
        """Whether a network's outputs are trivial, and their distance from no error and no gap."""
        if self.value is None or self.edges is None:
            decided = output.argmax(axis=1)
            error = np.average(decided != self.label, weights=self.weight)
            confusion = crosstab(self.label, decided, self.weight, (self.classes, self.classes))
            trivial = bool(is_trivial(confusion))
        else:
            decided = np.searchsorted(self.edges, output[:, 0])
            error = np.average((output[:, 0] - self.value) ** 2, weights=self.weight)
            trivial = False
        return trivial, float(np.hypot(error, self.rms_tpr_gap(decided)))

    def rms_tpr_gap(self, decided: Array) -> float:
        """As the metric, except that a group without rows of a class adds nothing for it."""
        shape = (self.classes, self.groups)
        size = crosstab(self.label, self.group, self.weight, shape)
        right = crosstab(self.label, self.group, self.weight * (decided == self.label), shape)
        overall = share(right.sum(axis=1), size.sum(axis=1))
        deviations = np.abs(share(right, size) - overall[:, None]) * (size > 0)
        return float(np.sqrt((deviations.sum(axis=1) ** 2).mean()))
