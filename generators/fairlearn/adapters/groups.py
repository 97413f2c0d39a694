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


def with_known_group(train: Rows, method: str) -> Rows:
    """The training rows for a method that needs each row's group and takes no weights."""
    if train.weight is not None:
        raise FairMLError(f"{method} takes no sample weights, but these rows have them.")
    return train.take(np.isin(train.group, require_two_groups(train, method, "train")))
