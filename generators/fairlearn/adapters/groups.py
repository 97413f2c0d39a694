"""Groups as Fairlearn needs them. Given one group, it mitigates nothing and does not say so."""

import numpy as np

from fairml.errors import FairMLError
from fairml.runtime.rows import UNKNOWN, Array, Rows


def require_two_groups(rows: Rows, method: str, part: str) -> Array:
    """The known groups among these rows."""
    present = np.unique(rows.group[rows.group != UNKNOWN])
    if len(present) < 2:
        raise FairMLError(f"{method} needs two groups, but the {part} part has {len(present)}.")
    return present
