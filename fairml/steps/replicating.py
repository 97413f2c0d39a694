"""Sample weights for library code that only counts rows."""

import numpy as np

from fairml.rows import Array

RESOLUTION = 100_000


def by_weight(weight: Array, *sort_keys: Array) -> Array:
    """Positions that repeat each row in proportion to its weight.

    The running total is rounded, not each weight, so any run of rows in the order of `sort_keys`
    (the last is the primary key) gets its share to within one row in `RESOLUTION`.
    """
    order = np.lexsort(sort_keys)
    running = np.cumsum(weight[order], dtype=np.float64)
    ends = np.rint(running / running[-1] * max(RESOLUTION, len(weight))).astype(np.int64)
    return np.repeat(order, np.diff(ends, prepend=0))
