"""A tally as observed, and as 1,000 resamples of its rows might have come out.

The resamples are those of the Bayesian bootstrap, which gives each unit an exponential weight. The
weights of a cell's rows add up to a gamma variate, so counts are resampled without visiting a row.
"""

import zlib
from collections.abc import Mapping
from functools import cached_property, lru_cache

import numpy as np

from fairml.measure.rates import ALL, CellSums, divide
from fairml.measure.tally import BLOCKS, WEIGHT, Tally, refuse_too_many
from fairml.rows import Array

RESAMPLES = 1000
GROUP_AXIS = -3


class TallyView:
    """A tally's sums, observed or resampled. The last axes are stratum, group, label, outcome."""

    def __init__(self, sums: Mapping[str, Array]) -> None:
        self.sums = sums
        self._known: dict[tuple[bytes, bool, bool], CellSums] = {}

    def pooled(self, groups: Array, *, strata_add_up: bool = False) -> CellSums:
        """The cells of these groups together, by stratum."""
        return self._cells(groups, True, strata_add_up)

    def each(self, groups: Array) -> CellSums:
        """The cells of these groups, by stratum and group."""
        return self._cells(groups, False, False)

    def _cells(self, groups: Array, pool: bool, strata_add_up: bool) -> CellSums:
        key = (groups.tobytes(), pool, strata_add_up)
        if key not in self._known:
            self._known[key] = self._gather(groups, pool, strata_add_up)
        return self._known[key]

    def _gather(self, groups: Array, pool: bool, strata_add_up: bool) -> CellSums:
        return {name: _select(cells, groups, pool) for name, cells in self.sums.items()}


class SmoothedCounts(TallyView):
    """Resampled counts with Jeffreys' prior: half a unit in each cell of whatever is compared.

    Without it, a group in which everyone is selected would come out the same in every resample.
    """

    def __init__(self, weight: Array, tally: Tally, seed: int) -> None:
        super().__init__({WEIGHT: weight})
        self.tally = tally
        self.seed = seed

    def _gather(self, groups: Array, pool: bool, strata_add_up: bool) -> CellSums:
        drawn = super()._gather(groups, pool, strata_add_up)[WEIGHT]
        squared, total = (
            ALL.total(_select(cells, groups, pool))
            for cells in (self.tally.squared_weight, self.tally.weight)
        )
        unit_weight = np.nan_to_num(divide(squared, total))[..., None, None]
        prior = _prior(*drawn.shape[-2:]) / (len(self.tally.strata) if strata_add_up else 1)
        random = _generator(self.seed, self.tally.rows, groups, np.array(pool))
        return {WEIGHT: drawn + unit_weight * random.standard_gamma(prior, drawn.shape)}


class Resampler:
    """The views of one tally that estimates need, each made at most once."""

    def __init__(self, tally: Tally, seed: int) -> None:
        self.tally = tally
        self.seed = seed
        self.observed = TallyView(tally.sums)
        self.blocks = TallyView({WEIGHT: tally.blocks[WEIGHT]}) if tally.blocks else None

    @cached_property
    def counts(self) -> TallyView:
        tally = self.tally
        # The batches of an audit may each be within the limit and pass it together.
        refuse_too_many(tally.groups, tally.strata, tally.rows.shape[2:])
        if tally.clustered:
            return SmoothedCounts(self._redrawn(WEIGHT), tally, self.seed)
        # This gamma has the mean and the variance of the cell's reweighted rows.
        scale = np.nan_to_num(divide(tally.squared_weight, tally.weight))
        shape = np.nan_to_num(divide(tally.weight, scale))
        drawn = _generator(self.seed, tally.rows).standard_gamma(shape, (RESAMPLES, *shape.shape))
        return SmoothedCounts(drawn * scale, tally, self.seed)

    @cached_property
    def values(self) -> TallyView:
        return TallyView({name: self._redrawn(name) for name in self.tally.blocks})

    def _redrawn(self, name: str) -> Array:
        return redrawn(self.tally.blocks[name], self.seed)


def redrawn(by_block: Array, seed: int) -> Array:
    """Resamples of sums whose first axis is the block. One seed weights the blocks alike."""
    return np.tensordot(_block_weights(seed), by_block, axes=1)


def _generator(seed: int, *counts: Array) -> np.random.Generator:
    """Seeded by the counts too, or a seed whose draws run narrow would do so on all data."""
    return np.random.default_rng(
        [seed, *(zlib.crc32(each.astype("<i8").tobytes()) for each in counts)]
    )


def _select(cells: Array, groups: Array, pool: bool) -> Array:
    chosen = cells.take(np.flatnonzero(groups), axis=GROUP_AXIS)
    return np.einsum("...gij->...ij", chosen) if pool else chosen


def _prior(labels: int, outcomes: int) -> Array:
    if labels == 1:
        return np.full((1, outcomes), 1 / outcomes)
    # One right decision and one wrong one in all, however many classes share them.
    return np.where(np.eye(labels, dtype=bool), 1 / labels, 1 / (labels * (labels - 1)))


@lru_cache(maxsize=1)
def _block_weights(seed: int) -> Array:
    return np.random.default_rng(seed).standard_exponential((RESAMPLES, BLOCKS))
