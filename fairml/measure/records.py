"""What a record says of an estimate: whom it covers, whom the gap harms, and by how many people."""

from dataclasses import dataclass

import numpy as np

from fairml.measure import rates
from fairml.measure.comparison import Comparison
from fairml.measure.definitions import MEDIAN_RATIO, entry_of, formula_of, has_formula
from fairml.measure.estimates import Estimate, plain
from fairml.measure.measurer import Measurer
from fairml.measure.rates import ALL, FAVOURABLE, UNFAVOURABLE, Rate
from fairml.measure.request import Attributes
from fairml.measure.significance import people, selection_p_value
from fairml.results.measures import Estimated, OfMetric, Side
from fairml.results.ranges import ROUNDING, Range
from fairml.rows import Array
from fairml.spec.clauses import Metric


@dataclass(frozen=True, eq=False)
class Question:
    """One metric of one grouping, or of one unprivileged group in it."""

    metric: Metric
    attributes: Attributes | None
    group: int | None = None


def keys_of(question: Question, measurer: Measurer) -> OfMetric:
    title = measurer.comparison(question.attributes).axis.title
    return of_metric(question.metric, title if question.attributes else None)


def of_metric(metric: Metric, attribute: str | None) -> OfMetric:
    return {
        "attribute": attribute,
        "metric": str(metric),
        "metric_name": metric.name,
        "metric_arguments": dict(metric.arguments),
    }


def bare(keys: OfMetric, found: Estimate) -> Estimated:
    """The record of an estimate, without what only its tally can tell."""
    return {
        **keys,
        **found.interval,
        "reason": found.reason,
        "doubt": None,
        "range": None,
        "rows": None,
        "left_out": {},
        "stratum": found.stratum,
        "strata_left_out": [],
        "harmed": [],
        "favored": [],
        "harmed_side": None,
        "rate": None,
        "harmed_rate": None,
        "favored_rate": None,
        "shortfall": None,
        "rows_needed": None,
        "p_value": found.p_value,
        "weighted": found.weighted.interval if found.weighted else None,
        "least_squares": found.least_squares.interval if found.least_squares else None,
    }


def described(
    question: Question,
    found: Estimate,
    allowed: Range | None,
    measurer: Measurer,
    everyone: Measurer,
) -> Estimated:
    """`measurer` made the estimate; `everyone` has the rows without a label too."""
    record = bare(keys_of(question, measurer), found)
    record["range"] = allowed.ends if allowed else None
    _add_rows(record, question, found, measurer, everyone)
    if found.value is not None and question.attributes:
        _add_harm(record, question, found, allowed, measurer)
    return record


def _add_rows(
    record: Estimated, question: Question, found: Estimate, measurer: Measurer, everyone: Measurer
) -> None:
    entry, comparison = entry_of(question.metric), measurer.comparison(question.attributes)
    grouping = question.attributes or measurer.request.groupings[0]
    rows, all_rows = (each.whole(grouping).group_rows for each in (measurer, everyone))
    pooled = comparison.involved(entry)
    involved = measurer.comparison(question.attributes, question.group).involved(entry)
    left_out = {
        "unlabelled": (all_rows - rows)[involved].sum(),
        "unknown": all_rows[comparison.alone(comparison.unknown) & ~pooled].sum(),
        "ignored": all_rows[comparison.ignored & ~pooled].sum(),
        "neither": all_rows[comparison.compared & ~pooled].sum(),
        "strata": 0,
    }
    if found.resampler and found.skipped:
        tally = found.resampler.tally
        left_out["strata"] = tally.rows[list(found.skipped)][:, involved].sum()
        record["strata_left_out"] = [tally.strata.names[place] for place in found.skipped]
    record["rows"] = round(rows[involved].sum() - left_out["strata"])
    record["left_out"] = {cause: round(count) for cause, count in left_out.items() if round(count)}


def _add_harm(
    record: Estimated,
    question: Question,
    found: Estimate,
    allowed: Range | None,
    measurer: Measurer,
) -> None:
    assert found.value is not None and question.attributes
    entry = entry_of(question.metric)
    comparison = measurer.comparison(question.attributes, question.group)
    sides = [comparison.unprivileged, comparison.privileged]
    rate, levels = None, [np.nan, np.nan]
    if entry.name == MEDIAN_RATIO:
        record["rate"] = entry.rate
        levels = [band[1] for band in measurer.median_bands(question.attributes, question.group)]
    elif found.resampler and entry.family != "conditional":
        sums, comparison = found.resampler.observed, comparison.within(bool(found.stratum))
        poles = formula_of(question.metric).poles(sums, comparison, found.place)
        if poles is None:
            return
        rate, *sides = poles
        record["rate"] = rates.NAMES[rate]
        levels = [rate.compute(sums.pooled(side))[found.place] for side in sides]
        if rate is rates.SELECTION_RATE and entry.needs_sides and not found.stratum:
            record["p_value"] = selection_p_value(found.resampler.tally, *sides)

    beyond = found.value - (entry.ideal or 0)
    if abs(beyond) <= ROUNDING:
        return
    harmed = int(entry.needs_sides and (beyond > 0) != (entry.harms == "above"))
    record["harmed"], record["favored"] = (comparison.names(sides[i]) for i in (harmed, 1 - harmed))
    record["harmed_rate"], record["favored_rate"] = plain(levels[harmed]), plain(levels[1 - harmed])
    record["harmed_side"] = _side(comparison, sides[harmed])
    if rate and allowed and not allowed.holds(found.value) and allowed.holds(entry.ideal):
        bound = min(max(found.value, allowed.low), allowed.high)
        record["shortfall"] = _shortfall(question, found, rate, sides, levels, harmed, bound)


def _shortfall(
    question: Question,
    found: Estimate,
    rate: Rate,
    sides: list[Array],
    levels: list[float],
    harmed: int,
    bound: float,
) -> int | None:
    """Only where the rate is a share of people whom no decision adds to or takes from."""
    assert found.resampler and has_formula(question.metric)
    if rate.values or rate.over not in ((ALL,), (FAVOURABLE,), (UNFAVOURABLE,)):
        return None
    formula = formula_of(question.metric)
    if harmed:
        # Seen from the privileged side, the bound is the opposite one.
        bound = 1 / bound if entry_of(question.metric).ideal else -bound
    needed = formula.rate_for(bound, levels[1 - harmed])
    rows = rate.over[0].total(found.resampler.tally.rows[found.place, sides[harmed]]).sum()
    return None if needed is None else people(abs(needed - levels[harmed]), rows)


def _side(comparison: Comparison, groups: Array) -> Side | None:
    return comparison.side(int(groups.argmax()))
