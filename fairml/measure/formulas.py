"""One formula for each metric: which groups it compares, how, and why it can be undefined."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from fairml.catalog import METRICS
from fairml.measure import rates
from fairml.measure.intervals import Band, leads, percentiles, small_sample_factor
from fairml.measure.rates import ALL, RATES, Cells, Rate, divide
from fairml.measure.resampling import Resampler, Sums
from fairml.measure.scope import Scope
from fairml.measure.tally import WEIGHT
from fairml.rows import Array
from fairml.spec.clauses import Metric

FEWER_THAN_TWO = "There are fewer than two groups to compare"


@dataclass(frozen=True)
class Formula(ABC):
    rate: Rate

    @abstractmethod
    def value(self, sums: Sums, scope: Scope) -> Array:
        """The value in each stratum, or NaN."""

    @abstractmethod
    def interval(self, resampler: Resampler, scope: Scope) -> tuple[Array, Array]: ...

    @abstractmethod
    def reason(self, sums: Sums, scope: Scope, stratum: int) -> str | None:
        """Why there is no value in this stratum, as a sentence without its full stop."""


class Overall(Formula):
    def value(self, sums: Sums, scope: Scope) -> Array:
        return self.rate.compute(sums.pooled(scope.everyone))

    def interval(self, resampler: Resampler, scope: Scope) -> tuple[Array, Array]:
        band = percentiles(self.value(_resampled(self.rate, resampler), scope))
        low, _, high = band.stretched(_widening(self.rate, resampler, [scope.everyone]))
        return low, high

    def reason(self, sums: Sums, scope: Scope, stratum: int) -> str | None:
        return _first_lack([self.rate], sums, [("The data", scope.everyone)], stratum)


class Consistency(Overall):
    def interval(self, resampler: Resampler, scope: Scope) -> tuple[Array, Array]:
        # Resampling keeps each row's neighbours, but a row also counts as a neighbour of others.
        low, high = super().interval(resampler, scope)
        low, _, high = Band(low, self.value(resampler.observed, scope), high).stretched(2)
        return low, high


class Difference(Formula):
    def value(self, sums: Sums, scope: Scope) -> Array:
        return np.subtract(*self._sides(sums, scope))

    def interval(self, resampler: Resampler, scope: Scope) -> tuple[Array, Array]:
        band = percentiles(self.value(_resampled(self.rate, resampler), scope))
        widening = _widening(self.rate, resampler, [scope.privileged, scope.unprivileged])
        low, _, high = self._stretch(band, widening)
        return low, high

    def reason(self, sums: Sums, scope: Scope, stratum: int) -> str | None:
        return _first_lack([self.rate], sums, list(scope.sides()), stratum)

    def _sides(self, sums: Sums, scope: Scope) -> tuple[Array, Array]:
        compute = self.rate.compute
        return compute(sums.pooled(scope.unprivileged)), compute(sums.pooled(scope.privileged))

    def _stretch(self, band: Band, widening: Array) -> Band:
        return band.stretched(widening)


class Ratio(Difference):
    def value(self, sums: Sums, scope: Scope) -> Array:
        return divide(*self._sides(sums, scope))

    def reason(self, sums: Sums, scope: Scope, stratum: int) -> str | None:
        privileged, _ = next(scope.sides())
        return super().reason(sums, scope, stratum) or f"{privileged} has a rate of zero"

    def _stretch(self, band: Band, widening: Array) -> Band:
        return band.logarithm().stretched(widening).exponential()


@dataclass(frozen=True)
class Conditional(Difference):
    """One value across all strata: the explainable part of the gap, or the rest of it."""

    explainable: bool

    def value(self, sums: Sums, scope: Scope) -> Array:
        sides = [sums.pooled(side, strata_add_up=True) for _, side in scope.sides()]
        sizes = [ALL.total(cells[WEIGHT]) for cells in sides]
        occupied = sizes[0] + sizes[1] > 0
        high, low = (np.where(occupied, self.rate.compute(cells), 0) for cells in sides)
        high_share, low_share = (divide(size, size.sum(axis=-1, keepdims=True)) for size in sizes)
        if self.explainable:
            by_stratum = (high_share - low_share) * (high + low) / 2
        else:
            # The whole gap less the explainable part comes to this.
            by_stratum = (high_share + low_share) * (high - low) / 2
        return by_stratum.sum(axis=-1, keepdims=True)

    def interval(self, resampler: Resampler, scope: Scope) -> tuple[Array, Array]:
        band = percentiles(self.value(resampler.counts, scope))
        widening = np.ones(1)
        if resampler.blocks and resampler.tally.clustered:
            sides = (resampler.blocks.pooled(side)[WEIGHT] for _, side in scope.sides())
            units = [_effective_units(cells.sum(axis=(1, 2, 3))) for cells in sides]
            widening = small_sample_factor(np.min(units))
        low, _, high = band.stretched(widening)
        return low, high


@dataclass(frozen=True)
class LargestGap(Formula):
    """The largest gap between two groups, in this rate or a second one."""

    second: Rate | None = None

    def _rates(self, sums: Sums) -> list[Rate]:
        return [self.rate, self.second] if self.second else [self.rate]

    def value(self, sums: Sums, scope: Scope) -> Array:
        if scope.compared.sum() < 2:
            return _nothing(sums, scope)
        cells = sums.each(scope.compared)
        return np.max([self._spread(rate.compute(cells)) for rate in self._rates(sums)], axis=0)

    def interval(self, resampler: Resampler, scope: Scope) -> tuple[Array, Array]:
        compared = self._rates(resampler.observed)
        return _largest_lead([group_bands(rate, resampler, scope.compared) for rate in compared])

    def reason(self, sums: Sums, scope: Scope, stratum: int) -> str | None:
        if scope.compared.sum() < 2:
            return FEWER_THAN_TWO
        return _first_lack(self._rates(sums), sums, list(scope.groups()), stratum)

    def _spread(self, by_group: Array) -> Array:
        return np.ptp(by_group, axis=-1)


class ClassShareGap(LargestGap):
    def _rates(self, sums: Sums) -> list[Rate]:
        return [rates.class_share(outcome) for outcome in range(sums.sums[WEIGHT].shape[-1])]


class SmallestRatio(LargestGap):
    def interval(self, resampler: Resampler, scope: Scope) -> tuple[Array, Array]:
        least, most = _largest_lead([group_bands(self.rate, resampler, scope.compared).logarithm()])
        return np.exp(-most), np.exp(-least)

    def reason(self, sums: Sums, scope: Scope, stratum: int) -> str | None:
        return super().reason(sums, scope, stratum) or "No group has a favourable outcome"

    def _spread(self, by_group: Array) -> Array:
        return divide(by_group.min(axis=-1), by_group.max(axis=-1))


class RmsRecallGap(LargestGap):
    def value(self, sums: Sums, scope: Scope) -> Array:
        if scope.compared.sum() < 2:
            return _nothing(sums, scope)
        return self._size(self._deviations(sums, scope))

    def interval(self, resampler: Resampler, scope: Scope) -> tuple[Array, Array]:
        # Noise inflates a norm, so the lower end comes from the triangle inequality.
        observed = self._deviations(resampler.observed, scope)
        resampled = self._deviations(resampler.counts, scope)
        noise = percentiles(self._size(resampled - observed)).high
        value = self._size(observed)
        band = Band(value - noise, value, percentiles(self._size(resampled)).high)
        groups = [group for _, group in scope.groups()]
        low, _, high = band.stretched(_widening(self.rate, resampler, groups))
        return low, high

    @staticmethod
    def _deviations(sums: Sums, scope: Scope) -> Array:
        weight = sums.each(scope.compared)[WEIGHT]
        together = weight.sum(axis=-3, keepdims=True)
        return rates.recall_by_class({WEIGHT: weight}) - rates.recall_by_class({WEIGHT: together})

    @staticmethod
    def _size(deviations: Array) -> Array:
        return np.sqrt((np.abs(deviations).sum(axis=-2) ** 2).mean(axis=-1))


_NAMED: dict[str, Formula] = {
    "statistical_parity_difference": Difference(rates.SELECTION_RATE),
    "disparate_impact": Ratio(rates.SELECTION_RATE),
    "equal_opportunity_difference": Difference(rates.RECALL),
    "average_odds_difference": Difference(rates.AVERAGE_ODDS),
    "calibration_difference": Difference(rates.CALIBRATION),
    "demographic_parity_difference": LargestGap(rates.SELECTION_RATE),
    "demographic_parity_ratio": SmallestRatio(rates.SELECTION_RATE),
    "equal_opportunity_gap": LargestGap(rates.RECALL),
    "equalized_odds_difference": LargestGap(rates.RECALL, rates.FALSE_POSITIVE_RATE),
    "class_share_gap": ClassShareGap(rates.class_share(0)),
    "rms_tpr_gap": RmsRecallGap(rates.BALANCED_ACCURACY),
    "explainable_discrimination": Conditional(rates.SELECTION_RATE, explainable=True),
    "illegal_discrimination": Conditional(rates.SELECTION_RATE, explainable=False),
}


def formula_of(metric: Metric) -> Formula:
    name = metric.name
    arguments = {p.name: p.default for p in METRICS[name].parameters} | dict(metric.arguments)
    if name == "generalized_entropy_index":
        return Overall(rates.entropy_index(arguments["alpha"]))
    if name == "consistency":
        return Consistency(rates.mean_of(f"agreement {arguments['neighbors']}"))
    if name in _NAMED:
        return _NAMED[name]
    if name in RATES:
        return Overall(RATES[name])
    rate, _, comparison = name.rpartition("_")
    return Ratio(RATES[rate]) if comparison == "ratio" else Difference(RATES[rate])


def group_bands(rate: Rate, resampler: Resampler, groups: Array) -> Band:
    """Each group's own interval, by stratum and group."""
    band = percentiles(rate.compute(_resampled(rate, resampler).each(groups)))
    if not (resampler.blocks and _by_blocks(rate, resampler)):
        return band
    factor = small_sample_factor(_fewest_units(rate, resampler.blocks.each(groups)))
    if rate.values:
        return band.stretched(factor)
    # Counts give shares, which stay between 0 and 1 when their log-odds are stretched.
    log_odds = Band(*special.logit(np.clip(band, 1e-15, 1 - 1e-15)))
    return Band(*special.expit(log_odds.stretched(factor)))


def _largest_lead(bands: Sequence[Band]) -> tuple[Array, Array]:
    groups = bands[0].middle.shape[-1]
    pairs = len(bands) * groups * (groups - 1) // 2
    least, most = np.max([leads(band, pairs) for band in bands], axis=(0, -1))
    return least, most


def _by_blocks(rate: Rate, resampler: Resampler) -> bool:
    return bool(rate.values) or resampler.tally.clustered


def _resampled(rate: Rate, resampler: Resampler) -> Sums:
    return resampler.values if rate.values else resampler.counts


def _widening(rate: Rate, resampler: Resampler, compared: Sequence[Array]) -> Array:
    """The bootstrap understates the spread of few units; the smallest set decides by how much."""
    if not (resampler.blocks and _by_blocks(rate, resampler)):
        return np.ones(1)
    units = [_fewest_units(rate, resampler.blocks.pooled(groups)) for groups in compared]
    return small_sample_factor(np.min(units, axis=0))


def _fewest_units(rate: Rate, blocks: Cells) -> Array:
    return np.min([_effective_units(part.total(blocks[WEIGHT])) for part in rate.over], axis=0)


def _effective_units(by_block: Array) -> Array:
    return divide(by_block.sum(axis=0) ** 2, (by_block**2).sum(axis=0))


def _nothing(sums: Sums, scope: Scope) -> Array:
    return np.full_like(ALL.total(sums.pooled(scope.everyone)[WEIGHT]), np.nan)


def _first_lack(
    needed: Sequence[Rate], sums: Sums, subjects: Sequence[tuple[str, Array]], stratum: int
) -> str | None:
    for subject, groups in subjects:
        cells = {name: by_stratum[stratum] for name, by_stratum in sums.pooled(groups).items()}
        for rate in needed:
            empty = [part for part in (ALL, *rate.over) if part.total(cells[WEIGHT]) == 0]
            if empty:
                return f"{subject} has no {empty[0].noun}"
            if np.isnan(rate.compute(cells)):
                return f"{subject} {rate.otherwise}"
    return None
