"""The feature matrix: imputation, one-hot levels and scaling, as learnt from the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from fairml.data.features import MOST_LEVELS
from fairml.data.values import (
    count_codes,
    distinct,
    is_text,
    key_of,
    numbers_of,
    order_of,
    recode,
    spell,
)
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.rows import Array, Feature

MOST_CELLS = 2_000_000_000


@dataclass(frozen=True)
class Levels:
    """A missing value counts as the commonest level, and an unseen one as none."""

    source: str
    names: tuple[str, ...]
    commonest: int

    @classmethod
    def learn(cls, column: pd.Series) -> Self:
        codes, values = distinct(column)
        counts = dict(zip(map(spell, values), count_codes(codes, len(values)), strict=True))
        present = [name for name, count in counts.items() if count]
        if not (is_text(column) and column.cat.ordered):
            present.sort(key=lambda name: order_of(key_of(name)))
        ranked = sorted(present, key=lambda name: -counts[name])[:MOST_LEVELS]
        names = tuple(filter(set(ranked).__contains__, present))
        return cls(str(column.name), names, names.index(ranked[0]) if names else -1)

    def positions(self, column: pd.Series) -> Array:
        place = {key_of(name): index for index, name in enumerate(self.names)}
        codes, values = distinct(column)
        return recode(codes, [place.get(key_of(v), -1) for v in values], self.commonest, np.intp)


@dataclass(frozen=True, eq=False)
class Matrix:
    """The number columns come first and the one-hot columns after, as in `pandas.get_dummies`."""

    numbers: tuple[str, ...]
    medians: Array
    categories: tuple[Levels, ...]
    # They apply to as many leading columns as they are long.
    shift: Array
    spread: Array

    @classmethod
    def learn(
        cls, train: pd.DataFrame, features: Sequence[str], categorical: set[str], scale: str | None
    ) -> Self:
        numbers = tuple(name for name in features if name not in categorical)
        medians = np.array([_median(numbers_of(train[name])) for name in numbers])
        levels = tuple(Levels.learn(train[name]) for name in features if name in categorical)
        unscaled = cls(numbers, medians, levels, np.zeros(0), np.ones(0))
        if scale == "none":
            return unscaled
        scaled = unscaled if scale else replace(unscaled, categories=())
        shift, spread = _scaling(scaled.encode(train), scale or "standard")
        return replace(unscaled, shift=shift, spread=spread)

    @property
    def columns(self) -> tuple[Feature, ...]:
        indicators = (
            Feature(f"{levels.source}={name}", levels.source, name)
            for levels in self.categories
            for name in levels.names
        )
        return (*(Feature(name, name) for name in self.numbers), *indicators)

    def encode(self, table: pd.DataFrame) -> Array:
        width = len(self.numbers) + sum(len(levels.names) for levels in self.categories)
        if len(table) * width > MOST_CELLS:
            raise FairMLError(
                f"{len(table):,} rows of {width:,} encoded features are more than the limit of "
                f"{MOST_CELLS:,} numbers. Use `sample`, or fewer features."
            )
        matrix = np.zeros((len(table), width))
        # Filling rows and turning them is much quicker than filling columns.
        block = np.empty((len(self.numbers), len(table)))
        for row, name in zip(block, self.numbers, strict=True):
            row[:] = _numbers(table[name])
        np.copyto(block, self.medians[:, None], where=np.isnan(block))
        matrix[:, : len(self.numbers)] = block.T
        start = len(self.numbers)
        for levels in self.categories:
            positions = levels.positions(table[levels.source])
            known = np.flatnonzero(positions >= 0)
            matrix[known, start + positions[known]] = 1
            start += len(levels.names)
        scaled = matrix[:, : len(self.shift)]
        scaled -= self.shift
        scaled /= self.spread
        return matrix


def _numbers(column: pd.Series) -> Array:
    if is_text(column) and column.notna().any():
        raise FairMLError(
            f"The feature {quoted(str(column.name))} holds text here, and numbers in the training "
            "rows."
        )
    return numbers_of(column)


def _median(numbers: Array) -> float:
    known = numbers[~np.isnan(numbers)]
    return float(np.median(known)) if len(known) else 0.0


def _scaling(matrix: Array, scale: str) -> tuple[Array, Array]:
    """What scikit-learn's scalers of these names learn."""
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    if scale == "maxabs":
        shift, spread = np.zeros_like(low), np.maximum(-low, high)
    elif scale == "minmax":
        shift, spread = low, high - low
    else:
        shift, spread = matrix.mean(axis=0), np.where(high > low, matrix.std(axis=0), 0)
    return shift, np.where(spread > 0, spread, 1)
