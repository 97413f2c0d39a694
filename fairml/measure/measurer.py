"""Estimates of any metric on one set of rows, each made once."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from fairml.measure import backend
from fairml.measure.backend import BackendMetrics
from fairml.measure.comparison import Comparison
from fairml.measure.controls import AfterControls, after_controls
from fairml.measure.definitions import (
    MEDIAN_RATIO,
    entry_of,
    formula_of,
    has_formula,
    row_values_of,
)
from fairml.measure.estimated import LeastSquares
from fairml.measure.estimates import Estimate, estimate, spanning, worst
from fairml.measure.medians import median_band, median_ratio
from fairml.measure.request import Attributes, Breakdown, Request
from fairml.measure.resampling import Resampler, TallyView
from fairml.measure.summary import Tallies
from fairml.measure.tally import WEIGHT, Tally
from fairml.results.ranges import is_ratio
from fairml.rows import Array
from fairml.spec.clauses import Metric

NEEDS_KNOWN_GROUPS = "It needs each person's own group, and the groups are estimated."


class Measurer:
    """Wherever a `group` is given, that group stands alone for the unprivileged side."""

    def __init__(
        self,
        tallies: Tallies,
        request: Request,
        comparisons: Mapping[Attributes, Comparison],
        backend_metrics: BackendMetrics | None,
        seed: int,
    ) -> None:
        self.tallies = tallies.by_breakdown
        self.outcomes = tallies.outcomes
        self.request = request
        self.comparisons = comparisons
        self.backend_metrics = backend_metrics
        self.seed = seed
        self._resamplers: dict[tuple[Breakdown, bool], Resampler] = {}
        self._in_blocks: dict[tuple[Breakdown, tuple[str, ...]], Resampler] = {}
        self._estimates: dict[tuple[str, Attributes | None, int | None], Estimate] = {}
        self._adjusted: dict[tuple[Attributes, int | None], AfterControls] = {}

    @cached_property
    def backend_values(self) -> dict[Attributes, Mapping[str, float]]:
        asked = self.request.evidence.task == "binary" and self.backend_metrics
        return {
            each: backend.ask(asked, self.whole(each), comparison) if asked else {}
            for each, comparison in self.comparisons.items()
        }

    def whole(self, attributes: Attributes) -> Tally:
        return self.tallies[Breakdown(attributes)]

    def resampler(self, breakdown: Breakdown, *, least_squares: bool = False) -> Resampler:
        key = (breakdown, least_squares)
        if key not in self._resamplers:
            kind = LeastSquares if least_squares else Resampler
            self._resamplers[key] = kind(self.tallies[breakdown], self.seed)
        return self._resamplers[key]

    def comparison(self, attributes: Attributes | None, group: int | None = None) -> Comparison:
        comparison = self.comparisons[attributes or self.request.groupings[0]]
        return comparison if group is None else comparison.against(group)

    def estimate(
        self, metric: Metric, attributes: Attributes | None, group: int | None = None
    ) -> Estimate:
        key = (str(metric), attributes, group)
        if key not in self._estimates:
            self._estimates[key] = self._estimate(metric, attributes, group)
        return self._estimates[key]

    def as_one_group(self, metric: Metric, attributes: Attributes, groups: Array) -> float | None:
        """The value if these groups, which no gap compares, were one unprivileged group."""
        unknown = self.comparisons[attributes].unknown
        if groups[unknown]:
            return self.estimate(metric, attributes, unknown).value
        if not has_formula(metric):
            return None
        # They take the place of the unknown rows.
        tally = self.tallies[self.request.breakdown(metric, attributes)]
        sums = {name: cells.copy() for name, cells in tally.sums.items()}
        for cells in sums.values():
            cells[:, unknown] = cells[:, groups].sum(axis=1)
        comparison = self.comparison(attributes, unknown).within(bool(tally.strata.title))
        values = formula_of(metric).value(TallyView(sums), comparison)
        values = values[~np.isnan(values)]
        return float(worst(entry_of(metric), values)) if len(values) else None

    def after_controls(self, attributes: Attributes, group: int | None) -> AfterControls:
        key, controls = (attributes, group), self.request.study.controls
        if self.whole(attributes).products is not None:
            return AfterControls.undefined(NEEDS_KNOWN_GROUPS)
        if not controls:
            return AfterControls.undefined("The study names no `controls`.")
        if key not in self._adjusted:
            assert self.outcomes is not None
            self._adjusted[key] = after_controls(self.outcomes, controls, *self._sides(*key))
        return self._adjusted[key]

    def median_bands(self, attributes: Attributes, group: int | None) -> list[Array]:
        """Of the unprivileged side and of the privileged one."""
        assert self.outcomes is not None
        return [median_band(self.outcomes, side) for side in self._sides(attributes, group)]

    def by_blocks(
        self, metric: Metric, attributes: Attributes | None, like: Resampler
    ) -> Resampler:
        """Resamples that pair off with those of other predictions for the same rows."""
        assert self.outcomes is not None
        breakdown, values = self.request.breakdown(metric, attributes), row_values_of(metric)
        if like.tally.blocks:
            return like
        key = (breakdown, values)
        if key not in self._in_blocks:
            tally = self.outcomes.tally(breakdown, values, in_blocks=True)
            self._in_blocks[key] = Resampler(tally, self.seed)
        return self._in_blocks[key]

    def _estimate(
        self, metric: Metric, attributes: Attributes | None, group: int | None
    ) -> Estimate:
        entry, comparison = entry_of(metric), self.comparison(attributes, group)
        grouping = attributes or self.request.groupings[0]
        is_estimated = self.whole(grouping).products is not None
        if lack := self.request.evidence.lack(metric):
            return Estimate(reason=lack)
        if entry.needs_sides and comparison.axis.sides is None:
            return Estimate(reason=f"No side of {comparison.axis.title} is privileged.")
        if entry.needs_known_groups and is_estimated:
            return Estimate(reason=NEEDS_KNOWN_GROUPS)
        if entry.needs_controls:
            adjusted = self.after_controls(grouping, group)
            return adjusted.odds_ratio if is_ratio(entry) else adjusted.difference
        if entry.name == MEDIAN_RATIO:
            return median_ratio(entry, *self.median_bands(grouping, group))

        breakdown, formula = self.request.breakdown(metric, attributes), formula_of(metric)
        # A group on its own is judged only in the strata where it has members.
        alone = group is not None and entry.needs_sides
        members = comparison.unprivileged if alone else comparison.involved(entry)
        found = estimate(entry, formula, self.resampler(breakdown), comparison, members)
        if group is None and not metric.arguments:
            theirs = self.backend_values[grouping].get(metric.name)
            if theirs is not None:
                found = backend.confirmed(found, theirs, metric.name, comparison.axis.title)
        if not (is_estimated and entry.per_grouping):
            return found
        second = self.resampler(breakdown, least_squares=True)
        if np.isnan(second.observed.sums[WEIGHT]).any():
            return spanning(entry, found, Estimate())
        return spanning(entry, found, estimate(entry, formula, second, comparison, members))

    def _sides(self, attributes: Attributes, group: int | None) -> tuple[Array, Array]:
        """Which rows are unprivileged, and which privileged."""
        assert self.outcomes is not None
        codes = self.outcomes.groups(Breakdown(attributes)).codes
        comparison = self.comparison(attributes, group)
        return comparison.unprivileged[codes], comparison.privileged[codes]
