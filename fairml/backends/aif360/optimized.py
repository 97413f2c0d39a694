"""The random map that OptimPreproc fits, applied without it.

Its `transform` fails on pandas 3, and where it runs it reads the true labels of the rows that it
is given. Here only training rows are drawn given their label. Other rows are drawn from the map
averaged over the labels that train has for their side and values, as the paper prescribes.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from aif360.algorithms.preprocessing import OptimPreproc

from fairml.errors import FairMLError
from fairml.process.side_effects import contained
from fairml.rows import NEITHER, Array, Rows

from .datasets import SIDE, binary_dataset
from .distortion import LABEL, UNCODED, Column, states

# The solver leaves this much, or a little under zero, where it means no chance at all.
SOLVER_NOISE = 1e-8


@dataclass(eq=False)
class RandomRepair:
    columns: list[Column]
    # The chance of (new values, new label) for each side, old values and old label.
    chances: Array
    # The share of train that each side, values and label have.
    shares: Array

    @classmethod
    def fit(cls, method: OptimPreproc, train: Rows, columns: list[Column]) -> Self:
        train = train.take(train.side != NEITHER)
        codes = np.array([column.codes(train) for column in columns]).reshape(-1, len(train))
        try:
            with contained():
                method.fit(binary_dataset(train.side, train.y, features=codes.T.astype(float)))
        except RuntimeError as error:
            raise FairMLError(
                "OptimizedPreprocessing found no repair that meets both epsilon and the limits; "
                "raise one of them, or lower the costs."
            ) from error

        sizes = [len(column.encodings) for column in columns]
        values = [f"x{index}" for index in range(len(columns))]
        solved = method.OpT.dfP
        old = solved.index.to_frame()[[SIDE, *values, LABEL]].to_numpy(int).T
        new = solved.columns.to_frame()[[*values, LABEL]].to_numpy(int).T
        old, new = np.ravel_multi_index(old, (2, *sizes, 2)), np.ravel_multi_index(new, (*sizes, 2))
        count = int(np.prod(sizes))
        chances, shares = np.zeros((4 * count, 2 * count)), np.zeros(4 * count)
        chances[np.ix_(old, new)] = solved.where(solved > SOLVER_NOISE, 0)
        shares[old] = method.OpT.PxydMarginal
        return cls(columns, chances.reshape(2, count, 2, -1), shares.reshape(2, count, 2))

    def with_labels(self, train: Rows) -> Rows:
        """Training rows with their values and labels redrawn."""
        moved, state = self._locate(train)
        chances = self.chances[train.side[moved], state, train.y[moved]]
        state, new_label = np.divmod(self._draw(chances, train, moved), 2)
        label = train.y.copy()
        label[moved] = new_label
        return self._rewrite(train, moved, state).with_labels(label)

    def __call__(self, rows: Rows) -> Rows:
        moved, state = self._locate(rows)
        joint = (self.shares[..., np.newaxis] * self.chances).sum(axis=2)
        of_values = joint[..., 0::2] + joint[..., 1::2]
        state = self._draw(of_values[rows.side[moved], state], rows, moved)
        return self._rewrite(rows, moved, state)

    def _locate(self, rows: Rows) -> tuple[Array, Array]:
        """The positions of the rows that the map covers, and the index of each one's values."""
        state = states(self.columns, rows)
        covered = (rows.side != NEITHER) & (state != UNCODED)
        # For values that a side lacks in train, the map is arbitrary.
        covered[covered] = self.shares[rows.side[covered], state[covered]].any(axis=1)
        return np.flatnonzero(covered), state[covered]

    def _draw(self, chances: Array, rows: Rows, moved: Array) -> Array:
        running = chances.cumsum(axis=1)
        draws = rows.draws("OptimizedPreprocessing")[moved, np.newaxis]
        return (running <= draws * running[:, -1:]).sum(axis=1)

    def _rewrite(self, rows: Rows, moved: Array, state: Array) -> Rows:
        features = rows.features.copy()
        for column in reversed(self.columns):
            state, codes = np.divmod(state, len(column.encodings))
            features[np.ix_(moved, column.positions)] = column.encodings[codes]
        return rows.with_features(features)
