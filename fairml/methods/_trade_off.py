"""What other bounds would give: the whole trade-off, and the nearest bounds that can be met."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairml.catalog import METRICS
from fairml.methods._criteria import Outcome
from fairml.methods._search import Realise, Search
from fairml.results import Conflict, TradeOffPoint
from fairml.results.ranges import is_ratio
from fairml.spec.clauses import Requirement

# Shares of the way from no gap to that of the best rule without the requirement.
_STOPS = (0.1, 0.25, 0.45, 0.7, 1.0)
_ROUNDS = 2
_HALVINGS = 5


def trade_off(search: Search, realise: Realise, chosen: Outcome) -> list[TradeOffPoint]:
    """A curve for each required gap, from tight to loose, with the other requirements kept."""
    points = []
    for index, asked in enumerate(search.aim.reachable):
        if not METRICS[asked.metric.name].per_grouping:
            continue
        own = [(1.0, _point(search, index, asked, asked, chosen))]
        near = search
        for factor in _factors(asked, search.limits.worst(index, search.plain.rates)):
            other = _scaled(asked, factor)
            near = _with(near, index, other)
            outcome, _ = near.refine(realise, _ROUNDS, waste=2e-3)
            if outcome.excess:
                outcome = _attempt(near, realise) or outcome
            own.append((factor, _point(near, index, asked, other, outcome)))
        points += [point for _, point in sorted(own, key=lambda pair: pair[0])]
    return points


def conflicts(search: Search, realise: Realise, chosen: Outcome) -> list[Conflict]:
    """For a search that failed: each requirement that is in the way, and how far it must give."""
    asked = search.aim.reachable
    opened = [replace(each, low=None, high=None) for each in asked]
    without = [_attempt(_with(search, index, each), realise) for index, each in enumerate(opened)]
    in_the_way = [index for index, outcome in enumerate(without) if outcome]
    missed = np.unique(search.limits.target[chosen.slack < 0]).tolist()
    found = []
    for index in in_the_way or [index for index in missed if index < len(asked)]:
        alone = search
        for other in set(range(len(asked))) - {index}:
            alone = _with(alone, other, opened[other])
        rivals = [other for other in in_the_way or range(len(asked)) if other != index]
        free = without[index]
        nearest = _nearest(search, index, free, realise) if free else None
        found.append(
            Conflict(
                requirement=str(asked[index]),
                metric=str(asked[index].metric),
                attribute=None,
                conflicts_with=[str(asked[other]) for other in rivals]
                if rivals and _attempt(alone, realise)
                else [],
                low=nearest.low if nearest else None,
                high=nearest.high if nearest else None,
                nearest=str(nearest) if nearest else None,
            )
        )
    return found


def _with(search: Search, index: int, requirement: Requirement) -> Search:
    requirements = search.aim.reachable
    requirements[index] = requirement
    return search.aiming_at(requirements)


def _attempt(search: Search, realise: Realise) -> Outcome | None:
    """A rule that meets these requirements with no margin, if the search finds one."""
    search.restart(margin_share=0)
    outcome, _ = search.refine(realise, rounds=8, waste=np.inf)
    return None if outcome.excess else outcome


def _nearest(search: Search, index: int, free: Outcome, realise: Realise) -> Requirement | None:
    """The range, widened towards the value that it has when left out until it can be met."""
    asked = search.aim.reachable[index]
    reached = search.limits.worst(index, free.rates)
    if reached is None:
        return None
    end = "low" if asked.low is not None and reached < asked.low else "high"
    failed = getattr(asked, end)
    # Under `with confidence` the value may be inside, and only its interval out.
    if failed is None or (end == "high" and reached <= failed):
        return None

    def widened(bound: float) -> Requirement:
        low, high = (bound, asked.high) if end == "low" else (asked.low, bound)
        return Requirement(asked.metric, low, high, asked.with_confidence)

    for _ in range(_HALVINGS):
        middle = (failed + reached) / 2
        if _attempt(_with(search, index, widened(middle)), realise):
            reached = middle
        else:
            failed = middle
    return widened(_rounded(reached, outwards=-1 if end == "low" else 1))


def _rounded(value: float, outwards: int = 0) -> float:
    """To three digits."""
    step = 10 ** (np.floor(np.log10(abs(value) or 1)) - 2)
    steps = outwards * np.ceil(outwards * value / step) if outwards else np.rint(value / step)
    return float(f"{steps * step:.4g}")


def _is_ratio(requirement: Requirement) -> bool:
    return is_ratio(METRICS[requirement.metric.name])


def _factors(asked: Requirement, plain: float | None) -> Iterator[float]:
    """By how much to stretch the range about the ideal value. A range without it has no curve."""
    ends: Sequence[float | None] = (asked.low, asked.high, plain)
    if plain is None or (_is_ratio(asked) and any(end is not None and end <= 0 for end in ends)):
        return
    low, high, gap = (
        np.nan if end is None else np.log(end) if _is_ratio(asked) else end for end in ends
    )
    allowed = low if gap < 0 else high
    allowed = np.nanmax(np.abs([low, high])) if np.isnan(allowed) else abs(allowed)
    if low > 0 or high < 0 or not allowed:
        return
    # Past the plain gap there is room for the margin, so the last point is unconstrained.
    widest = max(1.25 * abs(gap) / allowed, 2)
    yield from (stop * widest for stop in _STOPS if abs(np.log(stop * widest)) > 0.2)


def _scaled(asked: Requirement, factor: float) -> Requirement:
    low, high = (
        None if end is None else _rounded(end**factor if _is_ratio(asked) else end * factor)
        for end in (asked.low, asked.high)
    )
    return Requirement(asked.metric, low, high, asked.with_confidence)


def _point(
    search: Search, index: int, asked: Requirement, tried: Requirement, outcome: Outcome
) -> TradeOffPoint:
    return TradeOffPoint(
        requirement=str(asked),
        metric=str(asked.metric),
        attribute=None,
        low=tried.low,
        high=tried.high,
        value=search.limits.worst(index, outcome.rates),
        objective_metric=search.objective,
        objective=None if outcome.excess else search.achieved(outcome),
        chosen=tried is asked,
    )
