"""Resampled rates as 95% bands, widened where there are few units."""

from collections.abc import Sequence

import numpy as np

from fairml.measure.intervals import Band, percentiles, small_sample_factor
from fairml.measure.rates import CellSums, Rate, divide
from fairml.measure.resampling import Resampler, TallyView
from fairml.measure.tally import WEIGHT
from fairml.rows import Array


def resampled(rate: Rate, resampler: Resampler) -> TallyView:
    return resampler.values if rate.values else resampler.counts


def group_bands(rate: Rate, resampler: Resampler, groups: Array) -> Band:
    """Each group's own interval, by stratum and group; NaN where it has no rate."""
    band = percentiles(rate.compute(resampled(rate, resampler).each(groups)))
    band = Band(*np.where(np.isnan(rate.compute(resampler.observed.each(groups))), np.nan, band))
    if not (resampler.blocks and _by_blocks(rate, resampler)):
        return band
    factor = small_sample_factor(_fewest_units(rate, resampler.blocks.each(groups)))
    # Counts give shares, which stay between 0 and 1 when their log-odds are stretched.
    return band.stretched(factor) if rate.values else band.log_odds().stretched(factor).shares()


def widening(rate: Rate, resampler: Resampler, compared: Sequence[Array]) -> Array:
    """The bootstrap understates the spread of few units; the smallest set decides by how much."""
    if not (resampler.blocks and _by_blocks(rate, resampler)):
        return np.ones(1)
    units = [_fewest_units(rate, resampler.blocks.pooled(groups)) for groups in compared]
    return small_sample_factor(np.min(units, axis=0))


def effective_units(by_block: Array) -> Array:
    return divide(by_block.sum(axis=0) ** 2, (by_block**2).sum(axis=0))


def _by_blocks(rate: Rate, resampler: Resampler) -> bool:
    return bool(rate.values) or resampler.tally.clustered


def _fewest_units(rate: Rate, blocks: CellSums) -> Array:
    return np.min([effective_units(subset.total(blocks[WEIGHT])) for subset in rate.over], axis=0)
