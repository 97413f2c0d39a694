"""Groups as Fairlearn needs them.

Given one group, it mitigates nothing and does not say so. Given a group of a few rows, it holds
everyone to rates that are mostly chance, and all groups pay in accuracy.
"""

import numpy as np

from fairml.errors import FairMLError
from fairml.rows import UNKNOWN, Array, Rows
from fairml.steps.learner import Learner

# A group is tiny when it is under both.
TINY_ROWS, TINY_SHARE = 30, 0.02


def require_two_groups(group: Array, method: str) -> Array:
    """The known groups among these training rows."""
    present = np.unique(group[group != UNKNOWN])
    if len(present) < 2:
        raise FairMLError(f"{method} needs two groups, but the train part has {len(present)}.")
    return present


def ignored_groups(rows: Rows) -> Array:
    """Which of `group_names` lie in a group that the study leaves out of its gaps."""
    ignored = np.zeros(len(rows.group_names) + 1, dtype=bool)
    for grouping in rows.groupings:
        ignored[rows.group[np.isin(grouping.codes, grouping.ignored)]] = True
    return ignored[:UNKNOWN]


def constrained(learner: Learner, rows: Rows) -> Array:
    """The rows' groups, with UNKNOWN for those that the study ignores and for tiny ones."""
    sizes = np.bincount(rows.group[rows.group != UNKNOWN], minlength=len(rows.group_names))
    kept = (sizes > 0) & ~ignored_groups(rows)
    tiny = kept & (sizes < min(TINY_ROWS, TINY_SHARE * len(rows)))
    if tiny.any() and np.count_nonzero(kept & ~tiny) >= 2:
        kept &= ~tiny
        names = ", ".join(rows.group_names[code] for code in np.flatnonzero(tiny))
        learner.flag("tiny_groups", f"Its constraint leaves out groups with too few rows: {names}.")
    return np.where(np.isin(rows.group, np.flatnonzero(kept)), rows.group, UNKNOWN)


def with_known_group(train: Rows, method: str) -> Rows:
    """The training rows for a method that needs each row's group and takes no weights."""
    if train.weight is not None:
        raise FairMLError(f"{method} takes no sample weights, but these rows have them.")
    return train.take(np.isin(train.group, require_two_groups(train.group, method)))
