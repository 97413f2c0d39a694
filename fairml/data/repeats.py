"""Finds rows that were copied, as against different people who happen to agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairml.data.keys import column_hashes
from fairml.rows import Array

# Fewer copies among the held-out rows than both of these would not move a result.
_LEAST_SHARE = 0.05
_LEAST_ROWS = 10
# Below so many different rows, a table is a list of cases that many people share.
_FEWEST_KINDS = 50
_NEAR_PAIRS_BY_CHANCE = 1.1
_MOST_COPIES = 4


@dataclass(frozen=True, eq=False)
class Repeats:
    # A code for each row, equal for rows that are equal.
    codes: Array

    @classmethod
    def beyond_chance(
        cls, contents: Sequence[pd.Series], identifiers: Sequence[pd.Series] = ()
    ) -> Self | None:
        """The equal rows of these columns, if there are far more than chance would make."""
        size = len(contents[0])
        total = np.zeros(size, np.uint64)
        for count, column in enumerate(contents, 1):
            total += _salted(column, count)
            # Most tables show within a few columns that their rows all differ.
            if count in (4, 8, 16, 64, len(contents)) and _repeated(total) < _LEAST_ROWS:
                return None
        codes = pd.factorize(total)[0]
        for column in identifiers:
            if column.nunique() * _MOST_COPIES > size and column.notna().all():
                named = pd.factorize(total + _salted(column, 0))[0]
                if size - named.max() - 1 >= _LEAST_SHARE * size:
                    return cls(named)
        if codes.max() + 1 < _FEWEST_KINDS:
            return None
        return cls(codes) if _bunched(codes) or _isolated(total, contents) else None

    def among(self, held_out: Array, learnt: Array) -> Array:
        """The held-out positions whose row is also a learnt one, if they are enough to matter."""
        repeated = held_out[np.isin(self.codes[held_out], self.codes[learnt])]
        enough = len(repeated) >= max(_LEAST_ROWS, _LEAST_SHARE * len(held_out))
        return repeated if enough else repeated[:0]


def _bunched(codes: Array) -> bool:
    """Whether far too many rows occur exactly twice, or three or four times.

    For independent draws from any distribution, the number n(k) of rows seen k times has
    n(k)^2 <= (k + 1) / k * n(k - 1) * n(k + 1) in expectation, by the Cauchy-Schwarz inequality.
    """
    seen = np.bincount(np.bincount(codes), minlength=_MOST_COPIES + 2)
    # The root of a count has a standard error of about a half.
    low, high = (np.sqrt(seen) - 2).clip(0) ** 2, (np.sqrt(seen) + 2) ** 2
    return any(
        k * (low[k] - np.sqrt((k + 1) / k * high[k - 1] * high[k + 1])) > _LEAST_SHARE * len(codes)
        for k in range(2, _MOST_COPIES + 1)
    )


def _isolated(total: Array, contents: Sequence[pd.Series]) -> bool:
    """Where people agree by chance, many more agree in all columns but one. Copies do not."""
    most = _NEAR_PAIRS_BY_CHANCE * _pairs(total)
    return len(contents) > 2 and all(
        _pairs(total - _salted(column, count)) < most for count, column in enumerate(contents, 1)
    )


def _repeated(hashes: Array) -> int:
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def _pairs(hashes: Array) -> int:
    sizes = np.bincount(pd.factorize(hashes)[0])
    return int(sizes @ (sizes - 1)) // 2


def _salted(column: pd.Series, position: int) -> Array:
    return pd.util.hash_array(column_hashes(column) + np.uint64(position))
