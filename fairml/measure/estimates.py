"""A metric's value on one tally, with its interval or the reason why it has none."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fairml import catalog
from fairml.measure.formulas import Conditional, Formula
from fairml.measure.intervals import simultaneous_factor
from fairml.measure.resampling import Resampler
from fairml.measure.scope import Scope
from fairml.measure.tally import Tally
from fairml.rows import Array


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    # With `within`: the stratum that the value comes from, and every stratum's own estimate.
    stratum: str | None = None
    strata: tuple["Estimate", ...] = ()


def plain(number: float | Array) -> float | None:
    """A number that JSON can hold."""
    return float(number) if math.isfinite(number) else None


def shortfall(entry: catalog.Metric, values: Array) -> Array:
    """How far values lie from the ideal. A ratio of a half is as far as a ratio of two."""
    if _is_ratio(entry):
        with np.errstate(divide="ignore"):
            return np.abs(np.log(values))
    return np.abs(values - (entry.ideal or 0))


def worst(entry: catalog.Metric, values: Array) -> Array:
    """The value furthest from the ideal along the last axis, or NaN if any is NaN."""
    place = shortfall(entry, values).argmax(axis=-1, keepdims=True)
    return np.take_along_axis(values, place, axis=-1)[..., 0]


def judged_strata(tally: Tally, groups: Array) -> Array:
    """The places of the strata in which these groups have rows; the first if there is none."""
    places = np.flatnonzero(tally.rows[:, groups].sum(axis=(1, 2, 3)))
    return places if len(places) else np.zeros(1, dtype=int)


def involved(entry: catalog.Metric, scope: Scope) -> Array:
    if entry.needs_sides:
        return scope.privileged | scope.unprivileged
    return scope.compared if entry.per_grouping else scope.everyone


def estimate(
    entry: catalog.Metric, formula: Formula, resampler: Resampler, scope: Scope, strata: Array
) -> Estimate:
    """The estimate over all rows or, on a tally by strata, for the worst of those at `strata`."""
    tally = resampler.tally
    values = formula.value(resampler.observed, scope)
    places = np.zeros(1, dtype=int) if isinstance(formula, Conditional) else strata
    if np.isnan(values[places]).any():
        suspects = strata if isinstance(formula, Conditional) else strata[np.isnan(values[strata])]
        return Estimate(reason=_reason(formula, resampler, scope, suspects))

    lows, highs = formula.interval(resampler, scope)
    found = [bounded(entry, values[place], lows[place], highs[place]) for place in places]
    if not tally.strata.title or isinstance(formula, Conditional):
        return found[0]
    names = (tally.strata.names[place] for place in places)
    return _worst_stratum(entry, [replace(e, stratum=n) for e, n in zip(found, names, strict=True)])


def bounded(entry: catalog.Metric, value: float, low: float, high: float) -> Estimate:
    """An estimate whose interval holds its value and stays within what the metric can be."""
    # Rows that do not vary say nothing about how much others would.
    if not (math.isfinite(low) and math.isfinite(high)) or high - low <= 1e-13 * abs(value):
        return Estimate(plain(value))
    least, most = entry.bounds
    low = low if least is None else max(low, least)
    high = high if most is None else min(high, most)
    return Estimate(float(value), float(min(low, value)), float(max(high, value)))


def _is_ratio(entry: catalog.Metric) -> bool:
    return entry.needs_sides and entry.ideal == 1


def _reason(formula: Formula, resampler: Resampler, scope: Scope, suspects: Array) -> str:
    strata = resampler.tally.strata
    reasons = ((formula.reason(resampler.observed, scope, place), place) for place in suspects)
    reason, place = next((reason, place) for reason, place in reasons if reason)
    where = f" where {strata.title} is {strata.names[place]}" if strata.title else ""
    ignored = ", once small groups are ignored" if scope.ignored.any() else ""
    return f"{reason}{where}{ignored}."


def _worst_stratum(entry: catalog.Metric, strata: list[Estimate]) -> Estimate:
    """The interval spans every value that the truly worst stratum could have."""
    values, lows, highs = np.array([(e.value, e.low, e.high) for e in strata], dtype=float).T
    chosen = replace(strata[shortfall(entry, values).argmax()], strata=tuple(strata))
    if np.isnan(lows).any():
        return replace(chosen, low=None, high=None)

    ideal = entry.ideal or 0.0
    factor = simultaneous_factor(len(strata))
    nearest = np.clip(ideal, values - factor * (values - lows), values + factor * (highs - values))
    # With 95% confidence, some stratum is at least this far from the ideal.
    sure = shortfall(entry, nearest).max()
    below, above = np.exp([-sure, sure]) if _is_ratio(entry) else (ideal - sure, ideal + sure)
    low = lows.min() if lows.min() <= below else above
    high = highs.max() if highs.max() >= above else below
    value = chosen.value or 0.0
    return replace(chosen, low=float(min(low, value)), high=float(max(high, value)))
