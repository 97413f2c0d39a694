"""DisparateImpactRemover as a map that is learnt once.

The library has only `fit_transform`: it repairs a batch against itself, so a row's result depends
on the rows beside it and a lone row is not repaired at all. Its repair is a function of the side
and the value, and depends only on which distinct values each side has. So it is run on those, and
what it does to them is kept.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from aif360.algorithms.preprocessing import DisparateImpactRemover

from fairml.rows import PRIVILEGED, UNPRIVILEGED, Array, Rows

from .datasets import SIDE, binary_dataset, require_both_sides

BOTH_SIDES = (PRIVILEGED, UNPRIVILEGED)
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
        for side in BOTH_SIDES:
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
    by_side = [train.features[train.side == side].T for side in BOTH_SIDES]
    distinct = [[np.unique(values) for values in column] for column in zip(*by_side, strict=True)]
    # Columns with about as many values share a call, so that little of it is padding.
    batches = defaultdict(list)
    for index, column in enumerate(distinct):
        batches[max(LEAST_ROWS_PER_SIDE, *map(len, column)).bit_length()].append(index)
    repairs: dict[int, ColumnRepair] = {}
    for batch in batches.values():
        repairs.update(zip(batch, _repair(remover, [distinct[i] for i in batch]), strict=True))
    return Repair([repairs[index] for index in range(len(distinct))], remover.repair_level)


def _repair(remover: DisparateImpactRemover, columns: list[list[Array]]) -> list[ColumnRepair]:
    """Run the library on each column's distinct values for each side, repeated to one length."""
    blocks = []
    for side, values in zip(BOTH_SIDES, zip(*columns, strict=True), strict=True):
        size = max(LEAST_ROWS_PER_SIDE, *map(len, values))
        blocks.append(np.column_stack([np.resize(known, size) for known in (*values, side)]))
    padded = np.vstack(blocks)
    batch = binary_dataset(padded[:, -1], np.zeros(len(padded)), features=padded)
    batch.feature_names[-1] = SIDE
    repaired = np.split(remover.fit_transform(batch).features, [len(blocks[0])])
    return [
        {
            side: (before, after[: len(before), index])
            for side, before, after in zip(BOTH_SIDES, column, repaired, strict=True)
        }
        for index, column in enumerate(columns)
    ]
