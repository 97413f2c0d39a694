"""The formulas of overall and two-sided metrics: value, interval, and why there can be none."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairml.measure import rates
from fairml.measure.bands import effective_units, resampled, widening
from fairml.measure.comparison import Comparison
from fairml.measure.intervals import Band, percentiles, small_sample_factor
from fairml.measure.rates import ALL, Rate, divide
from fairml.measure.resampling import Resampler, TallyView
from fairml.measure.tally import WEIGHT
from fairml.rows import Array


@dataclass(frozen=True)
class Formula(ABC):
    rate: Rate

    @abstractmethod
    def value(self, sums: TallyView, comparison: Comparison) -> Array:
        """The value in each stratum, or NaN."""

    @abstractmethod
    def interval(self, resampler: Resampler, comparison: Comparison) -> tuple[Array, Array]: ...

    @abstractmethod
    def reason(self, sums: TallyView, comparison: Comparison, stratum: int) -> str | None:
        """Why there is no value in this stratum, as a sentence without its full stop."""

    def has_nothing_to_compare(self, sums: TallyView, comparison: Comparison) -> Array:
        """For each stratum, whether leaving it out hides no gap."""
        return np.isnan(self.value(sums, comparison))

    def poles(
        self, sums: TallyView, comparison: Comparison, stratum: int
    ) -> tuple[Rate, Array, Array] | None:
        """The rate and the two sets of groups that the gap lies between, the reference last."""
        return None

    def rate_for(self, value: float, reference: float) -> float | None:
        """The rate that gives this value against the reference's rate."""
        return None


class Overall(Formula):
    def value(self, sums: TallyView, comparison: Comparison) -> Array:
        return self.rate.compute(sums.pooled(comparison.everyone))

    def interval(self, resampler: Resampler, comparison: Comparison) -> tuple[Array, Array]:
        band = percentiles(self.value(resampled(self.rate, resampler), comparison))
        low, _, high = band.stretched(widening(self.rate, resampler, [comparison.everyone]))
        return low, high

    def reason(self, sums: TallyView, comparison: Comparison, stratum: int) -> str | None:
        return first_lack([self.rate], sums, [("The data", comparison.everyone)], stratum)


class Consistency(Overall):
    def interval(self, resampler: Resampler, comparison: Comparison) -> tuple[Array, Array]:
        # Resampling keeps each row's neighbours, but a row also counts as a neighbour of others.
        low, high = super().interval(resampler, comparison)
        low, _, high = Band(low, self.value(resampler.observed, comparison), high).stretched(2)
        return low, high


class Difference(Formula):
    def value(self, sums: TallyView, comparison: Comparison) -> Array:
        return np.subtract(*self._sides(sums, comparison))

    def interval(self, resampler: Resampler, comparison: Comparison) -> tuple[Array, Array]:
        band = percentiles(self.value(resampled(self.rate, resampler), comparison))
        sides = [comparison.privileged, comparison.unprivileged]
        low, _, high = self._stretch(band, self._widening(resampler, sides))
        return low, high

    def reason(self, sums: TallyView, comparison: Comparison, stratum: int) -> str | None:
        return first_lack([self.rate], sums, list(comparison.sides()), stratum)

    def poles(
        self, sums: TallyView, comparison: Comparison, stratum: int
    ) -> tuple[Rate, Array, Array] | None:
        return self.rate, comparison.unprivileged, comparison.privileged

    def rate_for(self, value: float, reference: float) -> float | None:
        return reference + value

    def _sides(self, sums: TallyView, comparison: Comparison) -> tuple[Array, Array]:
        sides = (comparison.unprivileged, comparison.privileged)
        unprivileged, privileged = (self.rate.compute(sums.pooled(side)) for side in sides)
        return unprivileged, privileged

    def _widening(self, resampler: Resampler, sides: Sequence[Array]) -> Array:
        return widening(self.rate, resampler, sides)

    def _stretch(self, band: Band, factor: Array) -> Band:
        return band.stretched(factor)


class Ratio(Difference):
    def value(self, sums: TallyView, comparison: Comparison) -> Array:
        unprivileged, privileged = self._sides(sums, comparison)
        negative = np.minimum(unprivileged, privileged) < 0
        return np.where(negative, np.nan, divide(unprivileged, privileged))

    def reason(self, sums: TallyView, comparison: Comparison, stratum: int) -> str | None:
        if lack := super().reason(sums, comparison, stratum):
            return lack
        if min(side[stratum] for side in self._sides(sums, comparison)) < 0:
            return "A side has a negative mean, so a ratio would say nothing"
        privileged, _ = next(comparison.sides())
        return f"{privileged} has a {'mean' if self.rate.values else 'rate'} of zero"

    def has_nothing_to_compare(self, sums: TallyView, comparison: Comparison) -> Array:
        # A rate over a rate of zero has no value, but is the widest of gaps.
        gap = np.subtract(*self._sides(sums, comparison))
        return np.isnan(self.value(sums, comparison)) & ~(np.abs(gap) > 0)

    def rate_for(self, value: float, reference: float) -> float | None:
        return reference * value

    def _stretch(self, band: Band, factor: Array) -> Band:
        return band.logarithm().stretched(factor).exponential()


class ErrorRatio(Ratio):
    def _widening(self, resampler: Resampler, sides: Sequence[Array]) -> Array:
        # A few large errors make up most of a mean squared error, so they count as its units.
        errors = TallyView(resampler.tally.blocks)
        units = [effective_units(ALL.total(errors.pooled(s)[rates.SQUARED_ERROR])) for s in sides]
        return small_sample_factor(np.min(units, axis=0))


class OddsRatio(Ratio):
    def value(self, sums: TallyView, comparison: Comparison) -> Array:
        return divide(*(divide(rate, 1 - rate) for rate in self._sides(sums, comparison)))

    def reason(self, sums: TallyView, comparison: Comparison, stratum: int) -> str | None:
        for subject, side in comparison.sides():
            if self.rate.compute(sums.pooled(side))[stratum] == 1:
                return f"{subject} has no unfavourable outcomes"
        return super().reason(sums, comparison, stratum)

    def rate_for(self, value: float, reference: float) -> float | None:
        return value * reference / (1 - reference + value * reference)


class StandardizedDifference(Difference):
    """Cohen's d."""

    def value(self, sums: TallyView, comparison: Comparison) -> Array:
        sides = [sums.pooled(side) for _, side in comparison.sides()]
        sizes = [ALL.total(cells[rates.ROWS]) for cells in sides]
        moments = (rates.mean_of(rates.CENTRED_MERIT), rates.mean_of(rates.SQUARED_MERIT))
        squares = sum(
            size * rates.variance(*(moment.compute(cells) for moment in moments))
            for size, cells in zip(sizes, sides, strict=True)
        )
        pooled = divide(np.asarray(squares), np.maximum(sizes[0] + sizes[1] - 2, 0))
        return divide(super().value(sums, comparison), np.sqrt(pooled))

    def reason(self, sums: TallyView, comparison: Comparison, stratum: int) -> str | None:
        return super().reason(sums, comparison, stratum) or "The outcomes vary within neither side"

    def has_nothing_to_compare(self, sums: TallyView, comparison: Comparison) -> Array:
        return np.isnan(self.value(sums, comparison)) & ~(abs(super().value(sums, comparison)) > 0)

    def rate_for(self, value: float, reference: float) -> float | None:
        return None


@dataclass(frozen=True)
class Conditional(Difference):
    """One value across the strata that hold both sides: the explainable gap, or the rest of it."""

    explainable: bool

    def value(self, sums: TallyView, comparison: Comparison) -> Array:
        sides = [sums.pooled(side, strata_add_up=True) for _, side in comparison.sides()]
        sizes = [ALL.total(cells[WEIGHT]) for cells in sides]
        shared = (sizes[0] > 0) & (sizes[1] > 0)
        high, low = (np.where(shared, self.rate.compute(cells), 0) for cells in sides)
        high_share, low_share = (
            divide(size * shared, (size * shared).sum(axis=-1, keepdims=True)) for size in sizes
        )
        if self.explainable:
            by_stratum = (high_share - low_share) * (high + low) / 2
        else:
            # The whole gap less the explainable part comes to this.
            by_stratum = (high_share + low_share) * (high - low) / 2
        return by_stratum.sum(axis=-1, keepdims=True)

    def interval(self, resampler: Resampler, comparison: Comparison) -> tuple[Array, Array]:
        band = percentiles(self.value(resampler.counts, comparison))
        factor = np.ones(1)
        if resampler.blocks and resampler.tally.clustered:
            sides = (resampler.blocks.pooled(side)[WEIGHT] for _, side in comparison.sides())
            units = [effective_units(cells.sum(axis=(1, 2, 3))) for cells in sides]
            factor = small_sample_factor(np.min(units))
        low, _, high = band.stretched(factor)
        return low, high

    def has_nothing_to_compare(self, sums: TallyView, comparison: Comparison) -> Array:
        return np.isnan(super().value(sums, comparison))


def first_lack(
    needed: Sequence[Rate], sums: TallyView, subjects: Sequence[tuple[str, Array]], stratum: int
) -> str | None:
    for subject, groups in subjects:
        cells = {name: by_stratum[stratum] for name, by_stratum in sums.pooled(groups).items()}
        for rate in needed:
            empty = [subset for subset in (ALL, *rate.over) if subset.total(cells[WEIGHT]) == 0]
            if empty:
                return f"{subject} has no {empty[0].noun}"
            if np.isnan(rate.compute(cells)):
                return f"{subject} {rate.otherwise}"
    return None
