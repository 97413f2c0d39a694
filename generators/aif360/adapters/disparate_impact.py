"""DisparateImpactRemover as a map that is learnt once.

The library has only `fit_transform`: it repairs a batch against itself, so a row's result depends
on the rows beside it and a lone row is not repaired at all. Its repair is a function of the side
and the value, and depends only on which distinct values each side has. So it is run on those, and
what it does to them is kept.
"""

from dataclasses import dataclass

import numpy as np
from aif360.algorithms.preprocessing import DisparateImpactRemover

from fairml.runtime.rows import PRIVILEGED, UNPRIVILEGED, Array, Rows

from .datasets import SIDE, binary_dataset, require_both_sides

# The library bins the side like any number, and in a tiny batch both sides fall in one bin.
LEAST_ROWS_PER_SIDE = 16

# For each side, a column's distinct values and what becomes of them.
ColumnRepair = dict[int, tuple[Array, Array]]


@dataclass(eq=False)
class Repair:
    columns: list[ColumnRepair]
    level: float

    def __call__(self, rows: Rows) -> Rows:
        features = rows.features.astype(np.float64)
        for side in (PRIVILEGED, UNPRIVILEGED):
            members = np.flatnonzero(rows.side == side)
            for index, column in enumerate(self.columns):
                before, after = column[side]
                values = features[members, index]
                beyond = values - values.clip(before[0], before[-1])
                repaired = np.interp(values, before, after) + (1 - self.level) * beyond
                features[members, index] = repaired
        return rows.with_features(features)


def learn_repair(remover: DisparateImpactRemover, train: Rows) -> Repair:
    require_both_sides(train, "DisparateImpactRemover")
    columns = [_learn_column(remover, values, train.side) for values in train.features.T]
    return Repair(columns, remover.repair_level)


def _learn_column(remover: DisparateImpactRemover, values: Array, side: Array) -> ColumnRepair:
    sides = (PRIVILEGED, UNPRIVILEGED)
    distinct = [np.unique(values[side == one]) for one in sides]
    size = max(LEAST_ROWS_PER_SIDE, *map(len, distinct))
    padded_side = np.repeat(sides, size)
    padded = np.concatenate([np.resize(known, size) for known in distinct])
    batch = binary_dataset(
        padded_side, np.zeros(2 * size), features=np.column_stack([padded, padded_side])
    )
    batch.feature_names[-1] = SIDE
    repaired = remover.fit_transform(batch).features[:, 0].reshape(2, size)
    return {
        one: (before, after[: len(before)])
        for one, before, after in zip(sides, distinct, repaired, strict=True)
    }
