"""Rows put into other groups, to find out what the group does to a decision."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fairml.predictors import Prediction, Predictor
from fairml.rows import Rows

# Enough rows to notice that a predictor reads the group.
PROBE_ROWS = 1000


def regrouped(rows: Rows, donors: Rows) -> Rows:
    """The same rows, each in the groups of the donor at its position."""
    return replace(rows, group=donors.group, side=donors.side, groupings=donors.groupings)


def reads_group(predictor: Predictor, train: Rows, group_columns: Collection[str]) -> bool:
    """Whether anything that is predicted depends on the group, or on a column that tells it."""
    rows = train.take(np.arange(min(len(train), PROBE_ROWS))).with_labels(None).with_weights(None)
    groups, members = np.unique(train.group, return_index=True)
    donors = train.take(members[(np.searchsorted(groups, rows.group) + 1) % len(groups)])
    table = rows.table.drop(columns=list(group_columns), errors="ignore")
    before = predictor.predict(rows)
    try:
        after = predictor.predict(replace(regrouped(rows, donors), table=table))
    except Exception:
        # It has just predicted the same rows, so it misses one of those columns.
        return True
    return not _same(before, after)


def _same(one: Prediction, other: Prediction) -> bool:
    return all(map(np.array_equal, vars(one).values(), vars(other).values()))
