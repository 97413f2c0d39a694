"""The feature matrix, as learnt from the training rows.

scikit-learn's transformers learn the statistics, and this module applies them. Their `transform`
checks its input anew on every call, which takes far longer than encoding one row does.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from fairml.data.embedding import Embedding
from fairml.data.levels import NO_LEVEL, Levels
from fairml.data.values import is_text, numbers_of
from fairml.data.words import Words
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.rows import Array, Feature, FeatureMatrix, refuse_too_many_cells

# Training rows of more cells than this (80 MB) stay sparse, if few enough cells are filled.
LARGE_CELLS = 10_000_000
SPARSE_DENSITY = 0.1


@dataclass(frozen=True, eq=False, kw_only=True)
class Matrix:
    """Its columns are the numbers, embeddings, one-hot levels and words, in that order."""

    numbers: tuple[str, ...]
    medians: Array
    embeddings: tuple[Embedding, ...] = ()
    categories: tuple[Levels, ...]
    texts: tuple[Words, ...] = ()
    # They apply to as many leading columns as they are long.
    shift: Array
    spread: Array
    sparse: bool = False
    # Of each encoded column, over the training rows.
    means: Array | None = None

    @classmethod
    def learn(
        cls,
        train: pd.DataFrame,
        categorical: Collection[str],
        texts: Collection[str],
        embedded: Mapping[Embedding, Array],
        scale: str | None,
    ) -> Self:
        """Every column of `train` is a feature. `embedded` has the vectors of some of `texts`."""
        numbers = tuple(name for name in train if name not in categorical and name not in texts)
        counted = [name for name in texts if all(one.source != name for one in embedded)]
        unscaled = cls(
            numbers=numbers,
            medians=_medians(_number_rows(train, numbers).T),
            embeddings=tuple(embedded),
            categories=tuple(Levels.learn(train[name]) for name in train if name in categorical),
            texts=tuple(Words.learn(train[name]) for name in counted),
            shift=np.zeros(0),
            spread=np.ones(0),
        )
        dense, positions = unscaled._dense(train, embedded), unscaled._positions(train)
        width = dense.shape[1] + unscaled._level_count
        counts = np.bincount(positions[positions >= 0], minlength=unscaled._level_count)
        means = np.concatenate([dense.mean(axis=0), counts / len(train)])
        shift, spread = unscaled._scaling(dense, positions, scale)
        means[: len(shift)] = (means[: len(shift)] - shift) / spread
        mostly_zero = (
            dense.shape[1] + len(unscaled.categories) < SPARSE_DENSITY * width
            and not shift[dense.shape[1] :].any()
        )
        return replace(
            unscaled,
            shift=shift,
            spread=spread,
            sparse=bool(unscaled.texts) or (mostly_zero and len(train) * width > LARGE_CELLS),
            means=np.concatenate([means, *(words.means for words in unscaled.texts)]),
        )

    @property
    def columns(self) -> tuple[Feature, ...]:
        blocks: list[Embedding | Levels | Words] = [*self.embeddings, *self.categories, *self.texts]
        numbers = (Feature(name, name) for name in self.numbers)
        return (*numbers, *(feature for block in blocks for feature in block.columns))

    def encode(
        self, table: pd.DataFrame, embedded: Mapping[Embedding, Array] | None = None
    ) -> FeatureMatrix:
        """Text is embedded here, unless its vectors are given."""
        if embedded is None:
            embedded = {one: one.encode(table[one.source]) for one in self.embeddings}
        dense, positions = self._dense(table, embedded), self._positions(table)
        if not self.sparse:
            return self._scaled(self._joined(dense, positions))
        from scipy import sparse

        if self.shift[dense.shape[1] :].any():
            blocks = [sparse.csr_array(self._scaled(self._joined(dense, positions)))]
        else:
            blocks = [sparse.csr_array(self._scaled(dense)), self._indicators(positions)]
        blocks += [words.encode(table[words.source]) for words in self.texts]
        return sparse.hstack(blocks, format="csr")

    @property
    def _level_count(self) -> int:
        return sum(len(levels.names) for levels in self.categories)

    def _dense(self, table: pd.DataFrame, embedded: Mapping[Embedding, Array]) -> Array:
        """The imputed numbers and the embeddings."""
        block = _number_rows(table, self.numbers)
        np.copyto(block, self.medians[:, None], where=np.isnan(block))
        if not self.embeddings:
            return block.T
        return np.hstack([block.T, *(embedded[one] for one in self.embeddings)])

    def _positions(self, table: pd.DataFrame) -> Array:
        """For each row and category, which of all the one-hot columns is on."""
        positions, start = np.empty((len(table), len(self.categories)), np.int32), 0
        for index, levels in enumerate(self.categories):
            own = levels.positions(table[levels.source])
            positions[:, index] = np.where(own < 0, NO_LEVEL, own + start)
            start += len(levels.names)
        return positions

    def _indicators(self, positions: Array) -> FeatureMatrix:
        from scipy import sparse

        on = positions >= 0
        starts = np.append(0, np.cumsum(on.sum(axis=1))).astype(np.int32)
        shape = (len(positions), self._level_count)
        return sparse.csr_array((np.ones(starts[-1]), positions[on], starts), shape=shape)

    def _joined(self, dense: Array, positions: Array) -> Array:
        count, start = dense.shape
        refuse_too_many_cells(count, start + self._level_count)
        matrix = np.zeros((count, start + self._level_count))
        matrix[:, :start] = dense
        on = positions >= 0
        matrix[on.nonzero()[0], start + positions[on]] = 1
        return matrix

    def _scaled(self, matrix: Array) -> Array:
        scaled = matrix[:, : len(self.shift)]
        scaled -= self.shift[: scaled.shape[1]]
        scaled /= self.spread[: scaled.shape[1]]
        return matrix

    def _scaling(self, dense: Array, positions: Array, scale: str | None) -> tuple[Array, Array]:
        """Numbers are standardised. A named scale covers every column but those of TF-IDF."""
        width = dense.shape[1] + self._level_count if scale else len(self.numbers)
        if scale == "none" or not width:
            return np.zeros(0), np.ones(0)
        if scale is None:
            return _shift_and_spread([dense[:, :width]], "standard")
        step = max(LARGE_CELLS // width, 1)
        runs = (slice(start, start + step) for start in range(0, len(dense), step))
        return _shift_and_spread((self._joined(dense[run], positions[run]) for run in runs), scale)


def _number_rows(table: pd.DataFrame, names: Sequence[str]) -> Array:
    """A row for each column: filling rows and turning them is much quicker than filling columns."""
    block = np.empty((len(names), len(table)))
    for row, name in zip(block, names, strict=True):
        column = table[name]
        if is_text(column) and column.notna().any():
            raise FairMLError(
                f"The feature {quoted(name)} holds text here, and numbers in the training rows."
            )
        row[:] = numbers_of(column)
    return block


def _medians(numbers: Array) -> Array:
    """Zero for a column without a value. `SimpleImputer` sorts each column, and is far slower."""
    known = (column[~np.isnan(column)] for column in numbers.T)
    return np.array([np.median(values) if len(values) else 0.0 for values in known])


def _shift_and_spread(batches: Iterable[Array], scale: str) -> tuple[Array, Array]:
    from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

    scaler = {"standard": StandardScaler, "minmax": MinMaxScaler, "maxabs": MaxAbsScaler}[scale]()
    for batch in batches:
        scaler.partial_fit(batch)
    if scale == "minmax":
        return scaler.data_min_, np.where(scaler.data_range_ > 0, scaler.data_range_, 1)
    return scaler.mean_ if scale == "standard" else np.zeros_like(scaler.scale_), scaler.scale_
