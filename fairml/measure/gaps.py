"""The formulas of gaps over all groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairml.measure import rates
from fairml.measure.bands import group_bands, widening
from fairml.measure.comparison import Comparison
from fairml.measure.formulas import Formula, first_lack
from fairml.measure.intervals import Band, leads, percentiles
from fairml.measure.rates import ALL, Rate, divide
from fairml.measure.resampling import Resampler, TallyView
from fairml.measure.tally import WEIGHT
from fairml.rows import Array

FEWER_THAN_TWO = "There are fewer than two groups to compare"


@dataclass(frozen=True)
class LargestGap(Formula):
    """The largest gap between two groups, in this rate or a second one."""

    second: Rate | None = None

    def value(self, sums: TallyView, comparison: Comparison) -> Array:
        if comparison.compared.sum() < 2:
            return _nothing(sums, comparison)
        return self._widest(self._spreads(sums, comparison))

    def interval(self, resampler: Resampler, comparison: Comparison) -> tuple[Array, Array]:
        return _largest_lead(self._bands(resampler, comparison), resampler, comparison)

    def reason(self, sums: TallyView, comparison: Comparison, stratum: int) -> str | None:
        if comparison.compared.sum() < 2:
            return FEWER_THAN_TWO
        return first_lack(self._rates(sums), sums, list(comparison.groups()), stratum)

    def poles(
        self, sums: TallyView, comparison: Comparison, stratum: int
    ) -> tuple[Rate, Array, Array] | None:
        spreads = self._spreads(sums, comparison)[:, stratum]
        rate = self._rates(sums)[int(np.argmax(spreads == self._widest(spreads)))]
        by_group = rate.compute(sums.each(comparison.compared))[stratum]
        groups = np.flatnonzero(comparison.compared)[
            [np.nanargmin(by_group), np.nanargmax(by_group)]
        ]
        return rate, comparison.alone(groups[0]), comparison.alone(groups[1])

    def rate_for(self, value: float, reference: float) -> float | None:
        return reference - value

    def _rates(self, sums: TallyView) -> list[Rate]:
        return [self.rate, self.second] if self.second else [self.rate]

    def _bands(self, resampler: Resampler, comparison: Comparison) -> list[Band]:
        compared = self._rates(resampler.observed)
        return [group_bands(rate, resampler, comparison.compared) for rate in compared]

    def _spreads(self, sums: TallyView, comparison: Comparison) -> Array:
        """By rate and stratum."""
        cells = sums.each(comparison.compared)
        by_group = np.array([rate.compute(cells) for rate in self._rates(sums)])
        spreads = self._spread(np.fmin.reduce(by_group, axis=-1), np.fmax.reduce(by_group, axis=-1))
        needed = 2 if comparison.in_strata else by_group.shape[-1]
        return np.where((~np.isnan(by_group)).sum(axis=-1) >= needed, spreads, np.nan)

    def _spread(self, lowest: Array, highest: Array) -> Array:
        return highest - lowest

    def _widest(self, spreads: Array) -> Array:
        return spreads.max(axis=0)


class ClassShareGap(LargestGap):
    def poles(self, sums: TallyView, comparison: Comparison, stratum: int) -> None:
        """No class is better than another, so nobody is known to be harmed."""

    def _rates(self, sums: TallyView) -> list[Rate]:
        return [rates.class_share(outcome) for outcome in range(sums.sums[WEIGHT].shape[-1])]


class SmallestRatio(LargestGap):
    def interval(self, resampler: Resampler, comparison: Comparison) -> tuple[Array, Array]:
        bands = [band.logarithm() for band in self._bands(resampler, comparison)]
        least, most = _largest_lead(bands, resampler, comparison)
        return np.exp(-most), np.exp(-least)

    def reason(self, sums: TallyView, comparison: Comparison, stratum: int) -> str | None:
        nobody = "No group has a favourable outcome"
        if self.second:
            nobody = "The true or the false positive rate is zero in every group"
        return super().reason(sums, comparison, stratum) or nobody

    def rate_for(self, value: float, reference: float) -> float | None:
        return reference * value

    def _spread(self, lowest: Array, highest: Array) -> Array:
        return divide(lowest, highest)

    def _widest(self, spreads: Array) -> Array:
        return spreads.min(axis=0)


class RmsRecallGap(LargestGap):
    def value(self, sums: TallyView, comparison: Comparison) -> Array:
        if comparison.compared.sum() < 2:
            return _nothing(sums, comparison)
        return self._size(self._deviations(sums, comparison))

    def interval(self, resampler: Resampler, comparison: Comparison) -> tuple[Array, Array]:
        # Noise inflates a norm, so the lower end comes from the triangle inequality.
        observed = self._deviations(resampler.observed, comparison)
        resampled = self._deviations(resampler.counts, comparison)
        noise = percentiles(self._size(resampled - observed)).high
        value = self._size(observed)
        band = Band(value - noise, value, percentiles(self._size(resampled)).high)
        groups = [group for _, group in comparison.groups()]
        low, _, high = band.stretched(widening(self.rate, resampler, groups))
        return low, high

    def rate_for(self, value: float, reference: float) -> float | None:
        return None

    @staticmethod
    def _deviations(sums: TallyView, comparison: Comparison) -> Array:
        weight = sums.each(comparison.compared)[WEIGHT]
        together = weight.sum(axis=-3, keepdims=True)
        return rates.recall_by_class({WEIGHT: weight}) - rates.recall_by_class({WEIGHT: together})

    @staticmethod
    def _size(deviations: Array) -> Array:
        return np.sqrt((np.abs(deviations).sum(axis=-2) ** 2).mean(axis=-1))


def _largest_lead(
    bands: Sequence[Band], resampler: Resampler, comparison: Comparison
) -> tuple[Array, Array]:
    ends = np.fmax.reduce([leads(band, len(bands)) for band in bands], axis=(0, -1))
    # A group that is there and has no band of its own could be anywhere.
    present = resampler.tally.rows[:, comparison.compared].sum(axis=(2, 3)) > 0
    unbounded = np.isnan([band.low for band in bands]).any(axis=0) & present
    least, most = np.where(unbounded.any(axis=-1), np.nan, ends)
    return least, most


def _nothing(sums: TallyView, comparison: Comparison) -> Array:
    return np.full_like(ALL.total(sums.pooled(comparison.everyone)[WEIGHT]), np.nan)
