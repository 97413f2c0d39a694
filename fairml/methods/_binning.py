"""Cut numbers at their quantiles, for methods that count."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fairml.errors import FairMLError
from fairml.methods._inputs import MISSING, Array, classes_of, codes_of


def quantile_edges(values: Array, weight: Array, bins: int) -> Array:
    """The cuts between up to `bins` bins of about equal weight. Equal values share a bin."""
    if bins < 2:
        raise FairMLError(f"bins must be at least 2, not {bins}.")
    counted = np.isfinite(values) & (weight > 0)
    distinct, position = np.unique(values[counted], return_inverse=True)
    # Halfway between neighbours, so that rounding never moves a value across a cut.
    gaps = (distinct[:-1] + distinct[1:]) / 2
    if len(distinct) <= bins:
        return gaps
    reached = np.bincount(position, weight[counted]).cumsum()
    last_in_bin = np.searchsorted(reached, reached[-1] * np.arange(1, bins) / bins)
    return gaps[np.unique(last_in_bin.clip(max=len(gaps) - 1))]


def label_classes(y: Any, weight: Array, bins: int | None) -> tuple[Array, int]:
    """Each row's class and the number of classes. With `bins`, the class is a quantile bin."""
    if bins is not None:
        target = np.asarray(y, dtype=np.float64)
        edges = quantile_edges(target, weight, bins)
        y = np.where(np.isnan(target), np.nan, np.searchsorted(edges, target))
    codes, classes = classes_of(y, len(weight))
    return codes, len(classes)


@dataclass(frozen=True, eq=False)
class Discretizer:
    """Codes each column of a table: a number by its quantile bin, anything else by its value."""

    # For each column, an array of cuts or an index of categories.
    levels: tuple[Any, ...]

    @classmethod
    def fit(cls, X: Any, weight: Array, bins: int) -> Self:
        return cls(
            tuple(
                quantile_edges(_numbers(column), weight, bins)
                if pd.api.types.is_numeric_dtype(column)
                else pd.Index(codes_of(column, "X", len(weight))[1])
                for _, column in pd.DataFrame(X).infer_objects().items()
            )
        )

    @property
    def sizes(self) -> list[int]:
        return [len(level) + (not isinstance(level, pd.Index)) for level in self.levels]

    def codes(self, X: Any) -> Array:
        """One row of codes per column, MISSING for a missing number or an unseen category."""
        columns = (column for _, column in pd.DataFrame(X).items())
        return np.array([_code(*pair) for pair in zip(columns, self.levels, strict=True)])


def _numbers(column: pd.Series) -> Array:
    return column.to_numpy(dtype=np.float64, na_value=np.nan)


def _code(column: pd.Series, levels: Any) -> Array:
    if isinstance(levels, pd.Index):
        return levels.get_indexer(column)
    values = _numbers(column)
    return np.where(np.isnan(values), MISSING, np.searchsorted(levels, values))
