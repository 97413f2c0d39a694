"""Who belongs to which group, for methods that take several groupings at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from fairml.errors import FairMLError
from fairml.methods._inputs import MISSING, Array, codes_of

# Every pair of groups is a constraint.
MOST_GROUPS = 150


@dataclass(frozen=True, eq=False)
class Membership:
    """One grouping. `shares` has a row for each person and a column for each of `names`.

    A row holds a single 1, or probabilities where the group is `estimated`. It is all zero where
    the group is unknown. `sides` is 1 for a privileged group, 0 for an unprivileged one and -1 for
    neither.
    """

    shares: Any
    names: tuple[Any, ...]
    sides: Array
    estimated: bool = False

    @classmethod
    def of(cls, values: Any, privileged: Any = None) -> Self:
        """From each row's group. `privileged` is one group or a list; the rest are unprivileged."""
        codes, names = codes_of(values, "sensitive_features", len(values))
        return cls(indicators(codes, len(names)), tuple(names), _sides(names, privileged))

    @classmethod
    def from_probabilities(cls, table: pd.DataFrame, privileged: Any = None) -> Self:
        """From a table with a column of probabilities for each group."""
        shares = table.to_numpy(np.float64, na_value=0.0)
        if (shares < 0).any() or (shares.sum(axis=1) > 1.01).any():
            raise FairMLError("A row's group probabilities must be 0 or more and add up to 1.")
        names = tuple(table.columns)
        return cls(sparse.csr_array(shares), names, _sides(names, privileged), estimated=True)

    def take(self, positions: Array) -> Self:
        return replace(self, shares=self.shares[positions])

    def in_order_of(self, names: Sequence[Any]) -> Any:
        """`shares` with a column for each of these groups; other groups count as unknown."""
        place = {name: index for index, name in enumerate(names)}
        moved = np.array([place.get(name, MISSING) for name in self.names], dtype=np.int64)
        return self.shares @ indicators(moved, len(names))


def memberships_of(sensitive_features: Any, privileged: Any, rows: int) -> list[Membership]:
    """One grouping for a column, and one for each column of a table."""
    given = sensitive_features
    if isinstance(given, Membership):
        found = [given]
    elif isinstance(given, list) and given and isinstance(given[0], Membership):
        found = given
    elif np.ndim(given) == 2:
        table = pd.DataFrame(given)
        by_column = {} if privileged is None else privileged
        if not isinstance(by_column, Mapping) or not set(by_column) <= set(table):
            raise FairMLError(f"privileged must be a dict with keys among {list(table)}.")
        found = [Membership.of(table[name], by_column.get(name)) for name in table]
    else:
        found = [Membership.of(given, privileged)]
    if any(each.shares.shape[0] != rows for each in found):
        raise FairMLError(f"sensitive_features must hold one value for each of the {rows} rows.")
    return found


def indicators(codes: Array, count: int) -> Any:
    """A sparse row for each code, with a 1 in its column. MISSING gives an empty row."""
    known = np.flatnonzero(codes != MISSING)
    return sparse.csr_array((np.ones(len(known)), (known, codes[known])), (len(codes), count))


def with_everyone(shares: Sequence[Any]) -> Any:
    """These groupings side by side, after a column that holds every row."""
    return sparse.hstack([sparse.csr_array(np.ones((shares[0].shape[0], 1))), *shares], "csr")


def _sides(names: Any, privileged: Any) -> Array:
    if privileged is None:
        return np.full(len(names), MISSING)
    wanted = privileged if isinstance(privileged, list | tuple | set) else [privileged]
    if absent := [value for value in wanted if value not in list(names)]:
        held = np.asarray(names).tolist()[:10]
        raise FairMLError(f"privileged = {absent[0]!r} is none of the groups, which are {held}.")
    return np.array([name in wanted for name in names], dtype=np.int64)
