"""A dataset's groups, numbered in the same way for any other rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairml.data.groups import GroupKey, grouping_of
from fairml.data.table import Data
from fairml.data.values import recode
from fairml.rows import NEITHER, UNKNOWN, Groups
from fairml.spec.dataset import Dataset


@dataclass(frozen=True)
class KnownGroups:
    attributes: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    # For each group, the matching form of its value in each column.
    values: tuple[tuple[str, ...], ...] = ()
    ignored: tuple[int, ...] = ()
    sides: tuple[int, ...] = ()

    @classmethod
    def learn(cls, data: Data, attributes: tuple[str, ...]) -> Self:
        grouping = data.grouping(attributes)
        sides = [NEITHER] * len(grouping.names) if grouping.sides is None else grouping.sides
        return cls(
            attributes,
            grouping.names,
            tuple(map(values_of, grouping.keys)),
            tuple(np.flatnonzero(grouping.ignored).tolist()),
            tuple(map(int, sides)),
        )

    def of(self, table: pd.DataFrame, dataset: Dataset) -> Groups:
        """A group that the dataset did not have is unknown, but still has its side."""
        if not self.attributes:
            size = len(table)
            return Groups((), np.full(size, UNKNOWN), (), np.full(size, NEITHER, np.int8))
        grouping = grouping_of(table, dataset, self.attributes)
        place = {values: index for index, values in enumerate(self.values)}
        known = np.array([place.get(values_of(key), UNKNOWN) for key in grouping.keys], np.intp)
        probabilities = None
        if grouping.probabilities is not None:
            probabilities = np.zeros((len(table), len(self.names)))
            probabilities[:, known[known >= 0]] = grouping.probabilities[:, known >= 0]
        codes = recode(grouping.codes, known, UNKNOWN, np.intp)
        return Groups(
            self.attributes,
            codes,
            self.names,
            grouping.row_sides,
            self.ignored,
            probabilities,
            self.sides,
        )


def values_of(key: GroupKey) -> tuple[str, ...]:
    return tuple(text for _, text in key)
