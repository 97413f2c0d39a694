"""Which rows a network sees in each step of an epoch."""

from collections.abc import Callable

import numpy as np

from fairml.methods._inputs import Array, share
from fairml.methods._network_rows import NetworkRows
from fairml.methods._sampler import members


class Shuffled:
    """Every row once."""

    def __init__(self, rows: NetworkRows, size: int, random: np.random.Generator) -> None:
        self.rows, self.random = rows, random
        # Equal batches: a last one of a few rows would take as long a step on far less evidence.
        self.count = -(-len(rows) // size)
        # The weight of each row in the loss.
        self.weight = rows.weight

    def epoch(self) -> list[Array]:
        return np.array_split(self.random.permutation(len(self.rows)), self.count)

    def adapt(self, losses: Callable[[], Array]) -> None:
        """Called after each epoch, with a way to find every row's loss."""


class FairBatches(Shuffled):
    """Within each class, more rows of the group that is served worst (Roh and others 2021)."""

    def __init__(
        self, rows: NetworkRows, size: int, random: np.random.Generator, step: float
    ) -> None:
        super().__init__(rows, size, random)
        self.step = step
        self.observed = rows.by_cell(rows.weight)
        self.members = members(rows.cell, self.observed.size)
        known = self.observed[:, :-1]
        self.shares = share(known, known.sum(axis=1, keepdims=True))
        # The draws give each cell its weight, so a row's own counts only within its cell.
        counts = rows.by_cell(np.ones(len(rows)))
        self.weight = rows.weight * share(counts, self.observed).ravel()[rows.cell]

    def epoch(self) -> list[Array]:
        wanted = self.observed.copy()
        wanted[:, :-1] = self.shares * self.observed[:, :-1].sum(axis=1, keepdims=True)
        # Rounding up, and for the whole epoch, keeps a small cell from getting no row.
        counts = np.ceil(wanted.ravel().round(6)).astype(np.intp)
        drawn = np.concatenate(
            [
                np.resize(self.random.permutation(rows), count)
                for rows, count in zip(self.members, counts, strict=True)
            ]
        )
        return [drawn[start :: self.count] for start in self.random.permutation(self.count)]

    def adapt(self, losses: Callable[[], Array]) -> None:
        totals = self.rows.by_cell(losses() * self.rows.weight)[:, :-1]
        for shares, total, size in zip(self.shares, totals, self.observed[:, :-1], strict=True):
            if (present := size > 0).sum() > 1:
                excess = total[present] / size[present] - total.sum() / size.sum()
                shares[present] = moved_shares(shares[present], excess, self.step)


def moved_shares(shares: Array, excess: Array, step: float) -> Array:
    """One class's shares after a step. `excess` is each group's loss less that of the class."""
    furthest = np.abs(excess).argmax()
    change = np.full(len(shares), -step / (len(shares) - 1))
    change[furthest] = step
    moved = shares + np.sign(excess[furthest]) * change
    moved -= min(moved.min(), 0)
    return np.asarray(moved / moved.sum())
