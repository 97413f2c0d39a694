"""Between the rows of a study and the estimators of `fairml.methods`."""

from collections.abc import Sequence

import pandas as pd

from fairml.runtime.learner import Learner
from fairml.runtime.rows import Rows


def groups(rows: Rows) -> pd.Categorical:
    """Each row's group by name, missing where it is unknown."""
    return pd.Categorical.from_codes(rows.group, rows.group_names)


def target_bins(rows: Rows, bins: int) -> int | None:
    """`bins` for a continuous label, and None for one that has classes already."""
    return bins if rows.task == "regression" else None


def flag_incomplete(learner: Learner, method: str, names: Sequence[str]) -> None:
    """Say which groups a method could not even out, if any."""
    if names:
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
        reason = "a class is absent from the training rows there"
        learner.flag("missed_bound", f"{method} could not even out {listed}: {reason}.")
