"""A metric's value on one tally, with its interval or the reason why it has none."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fairml import catalog
from fairml.measure.comparison import Comparison
from fairml.measure.estimated import NOT_TOLD_APART
from fairml.measure.formulas import Conditional, Formula
from fairml.measure.intervals import simultaneous_factor
from fairml.measure.resampling import Resampler
from fairml.measure.tally import Tally
from fairml.results.measures import Interval, Verdict
from fairml.results.ranges import Range, distance_from_ideal, is_ratio
from fairml.rows import Array


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    p_value: float | None = None
    # The views of the tally, and the place of the stratum there, that the value comes from.
    resampler: Resampler | None = None
    place: int = 0
    # With `within`: that stratum's name, each stratum's own estimate, and the places of those in
    # which there is nothing to compare.
    stratum: str | None = None
    strata: tuple["Estimate", ...] = ()
    skipped: tuple[int, ...] = ()
    # With estimated groups: the two estimates that this one spans.
    weighted: "Estimate | None" = None
    least_squares: "Estimate | None" = None

    @property
    def interval(self) -> Interval:
        return {"value": self.value, "low": self.low, "high": self.high}

    def verdict(self, allowed: Range) -> Verdict:
        """It is within the range only if every stratum is."""
        verdict = allowed.verdict(self.value, self.low, self.high)
        if verdict == "within" and any(each.verdict(allowed) != "within" for each in self.strata):
            return "inconclusive"
        return verdict

    @property
    def components(self) -> list["Estimate"]:
        """The estimates of which this is the worst; itself if there is only one."""
        both = [each for each in (self.weighted, self.least_squares) if each]
        return [one for each in both or self.strata for one in each.components] or [self]

    def deciding(self, allowed: Range) -> "Estimate":
        """Under a lopsided range, a component can fail although another is further from parity."""
        furthest = max(self.components, key=lambda each: allowed.excess(each.value))
        if self.value is None or not allowed.holds(self.value) or allowed.holds(furthest.value):
            return self
        return replace(
            furthest, skipped=self.skipped, weighted=self.weighted, least_squares=self.least_squares
        )


def plain(number: float | Array) -> float | None:
    """A number that JSON can hold."""
    return float(number) if math.isfinite(number) else None


def worst(entry: catalog.Metric, values: Array) -> Array:
    """The value furthest from the ideal along the last axis, or NaN if any is NaN."""
    place = distance_from_ideal(entry, values).argmax(axis=-1, keepdims=True)
    return np.take_along_axis(values, place, axis=-1)[..., 0]


def strata_of(tally: Tally, groups: Array) -> Array:
    """The places of the strata in which these groups have rows; the first if there is none."""
    places = np.flatnonzero(tally.rows[:, groups].sum(axis=(1, 2, 3)))
    return places if len(places) else np.zeros(1, dtype=int)


def estimate(
    entry: catalog.Metric,
    formula: Formula,
    resampler: Resampler,
    comparison: Comparison,
    members: Array,
) -> Estimate:
    """The estimate over all rows or, on a tally by strata, for the worst that holds `members`."""
    tally, observed = resampler.tally, resampler.observed
    places, skipped = np.zeros(1, dtype=int), np.zeros(0, dtype=int)
    if tally.strata.title:
        comparison = comparison.within(strata=True)
        places = strata_of(tally, members)
        empty = formula.has_nothing_to_compare(observed, comparison)[places]
        places, skipped = places[~empty], places[empty]
        exposed = comparison.unprivileged if entry.needs_sides else members
        if not len(places) or share_in(tally, exposed, skipped) > 0.5:
            reason = _reason(formula, resampler, comparison, skipped)
            return Estimate(reason=f"Most rows are in strata that allow no comparison. {reason}")
    if isinstance(formula, Conditional):
        places = np.zeros(1, dtype=int)
    values = formula.value(observed, comparison)
    if (undefined := np.isnan(values[places])).any():
        return Estimate(reason=_reason(formula, resampler, comparison, places[undefined]))

    lows, highs = formula.interval(resampler, comparison)
    found = [
        replace(bounded(entry, values[p], lows[p], highs[p]), resampler=resampler, place=p)
        for p in places.tolist()
    ]
    if tally.strata.title and not isinstance(formula, Conditional):
        named = [replace(each, stratum=tally.strata.names[each.place]) for each in found]
        found = [_worst_stratum(entry, named)]
    return replace(found[0], skipped=tuple(skipped.tolist()))


def share_in(tally: Tally, groups: Array, strata: Array | list[int]) -> float:
    """The share of these groups' rows that lie in these strata."""
    rows = tally.rows[:, groups].sum(axis=(1, 2, 3))
    return float(rows[strata].sum() / max(rows.sum(), 1))


def spanning(entry: catalog.Metric, weighted: Estimate, least_squares: Estimate) -> Estimate:
    """The one of two estimates that lies further from parity, with an interval that spans both."""
    both = (weighted, least_squares)
    values, lows, highs = np.array([(e.value, e.low, e.high) for e in both], dtype=float).T
    if weighted.value is None or least_squares.value is None:
        chosen = Estimate(reason=weighted.reason or NOT_TOLD_APART)
    else:
        further = both[distance_from_ideal(entry, values).argmax()]
        chosen = replace(further, low=plain(lows.min()), high=plain(highs.max()))
    return replace(chosen, weighted=weighted, least_squares=least_squares)


def bounded(entry: catalog.Metric, value: float, low: float, high: float) -> Estimate:
    """An estimate whose interval holds its value and stays within what the metric can be."""
    # Rows that do not vary say nothing about how much others would.
    if not all(map(math.isfinite, (value, low, high))) or high - low <= 1e-13 * abs(value):
        return Estimate(plain(value))
    least, most = entry.bounds
    low = low if least is None else max(low, least)
    high = high if most is None else min(high, most)
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def _reason(formula: Formula, resampler: Resampler, comparison: Comparison, suspects: Array) -> str:
    strata = resampler.tally.strata
    reasons = ((formula.reason(resampler.observed, comparison, p), p) for p in suspects)
    reason, place = next((reason, place) for reason, place in reasons if reason)
    where = f" where {strata.title} is {strata.names[place]}" if strata.title else ""
    ignored = ", once small groups are ignored" if comparison.ignored.any() else ""
    return f"{reason}{where}{ignored}."


def _worst_stratum(entry: catalog.Metric, strata: list[Estimate]) -> Estimate:
    """The interval spans every value that the truly worst stratum could have."""
    values, lows, highs = np.array([(e.value, e.low, e.high) for e in strata], dtype=float).T
    chosen = replace(strata[distance_from_ideal(entry, values).argmax()], strata=tuple(strata))
    if np.isnan(lows).any():
        return replace(chosen, low=None, high=None)

    ideal = entry.ideal or 0.0
    factor = simultaneous_factor(len(strata))
    nearest = np.clip(ideal, values - factor * (values - lows), values + factor * (highs - values))
    # With 95% confidence, some stratum is at least this far from the ideal.
    sure = distance_from_ideal(entry, nearest).max()
    below, above = ideal - sure, ideal + sure
    if is_ratio(entry):
        above = 1 / below if below > 0 else math.inf
    low = lows.min() if lows.min() <= below else above
    high = highs.max() if highs.max() >= above else below
    value = chosen.value or 0.0
    return replace(chosen, low=float(min(low, value)), high=float(max(high, value)))
