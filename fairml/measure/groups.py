"""The table of groups: counts, rates, impact ratios and a test against the highest group."""

from typing import Any, cast

import numpy as np

from fairml.catalog import METRICS
from fairml.measure import rates
from fairml.measure.bands import group_bands
from fairml.measure.comparison import Comparison
from fairml.measure.definitions import entry_of
from fairml.measure.estimates import Estimate, bounded, plain
from fairml.measure.gaps import FEWER_THAN_TWO
from fairml.measure.intervals import Band, leads
from fairml.measure.measurer import Measurer
from fairml.measure.rates import RATES, SELECTED, Rate
from fairml.measure.records import Question
from fairml.measure.request import Attributes, Breakdown
from fairml.measure.resampling import Resampler
from fairml.measure.significance import holm, people, rows_needed, selection_p_value
from fairml.measure.summary import GroupNames
from fairml.measure.verdicts import Verdicts
from fairml.results.measures import Group
from fairml.results.ranges import Range, range_for
from fairml.rows import Array
from fairml.spec.clauses import Metric

SMALL_BELOW = 30
# The rate that a task's groups are compared by, and that gets an interval.
HEADLINE = {"binary": "selection_rate", "multiclass": "accuracy", "regression": "mean_prediction"}
LOWEST_RATIO = Metric("demographic_parity_ratio")
RATIO_TO_PRIVILEGED = Metric("disparate_impact")
_BLANK = dict.fromkeys(sorted(Group.__required_keys__))


def group_records(verdicts: Verdicts, attributes: Attributes, name_of: GroupNames) -> list[Group]:
    everyone, labelled = verdicts.everyone, verdicts.labelled
    tally, comparison = everyone.whole(attributes), everyone.comparisons[attributes]
    rows, evidence = tally.group_rows, labelled.request.evidence
    with_label = labelled.whole(attributes).group_rows
    fields: list[dict[str, Any]] = [
        {
            "attribute": tally.groups.title,
            "group": name,
            "parts": _parts(comparison, group, attributes, name_of),
            "unknown": group == comparison.unknown,
            "side": comparison.side(group),
            "rows": round(rows[group]),
            "labelled": round(with_label[group]) if evidence.labels else None,
            "share": float(rows[group] / rows.sum()),
            "small": bool(rows[group] < SMALL_BELOW),
            "ignored": bool(comparison.ignored[group]),
            "highest": False,
        }
        for group, name in enumerate(tally.groups.names)
    ]
    headline = HEADLINE[evidence.task]
    measurer = verdicts.measurer(Metric(headline))
    shown = headline in measurer.request.group_columns
    least_squares = shown and _is_wider_by_least_squares(measurer, attributes, RATES[headline])
    # What needs no label comes last, and so is of all rows.
    for each in dict.fromkeys([labelled, everyone]):
        resampler = each.resampler(Breakdown(attributes), least_squares=least_squares)
        for column, values in _columns(resampler, each.request.group_columns).items():
            for record, value in zip(fields, values, strict=True):
                record[column] = plain(value)
    if shown:
        estimates = _group_estimates(measurer, attributes, headline, least_squares)
        for record, found in zip(fields, estimates, strict=True):
            record |= {f"{headline}_low": found.low, f"{headline}_high": found.high}
    if shown and tally.products is not None:
        for name, kind in {"weighted": False, "least_squares": True}.items():
            estimates = _group_estimates(measurer, attributes, headline, kind)
            for record, found in zip(fields, estimates, strict=True):
                record[name] = found.interval
    records = [cast(Group, record | _BLANK | record) for record in fields]
    if headline == "selection_rate":
        _add_impact(records, verdicts, attributes, least_squares)
    return [record for record, present in zip(records, rows > 0, strict=True) if present]


def _parts(
    comparison: Comparison, group: int, attributes: Attributes, name_of: GroupNames
) -> list[str]:
    if group == comparison.unknown:
        return []
    if len(attributes) == 1:
        return [comparison.axis.names[group]]
    key = comparison.axis.keys[group]
    return [name_of((name,), (part,)) for name, part in zip(attributes, key, strict=True)]


def _columns(resampler: Resampler, names: list[str]) -> dict[str, Array]:
    cells = {name: sums[0] for name, sums in resampler.observed.sums.items()}
    if rates.GROUP_PLACEMENT in cells:
        cells[rates.PLACEMENT] = cells[rates.GROUP_PLACEMENT]
    else:
        names = [name for name in names if name != "roc_auc"]
    columns = {name: RATES[name].compute(cells) for name in names}
    if rates.LABEL in cells:
        columns["mean_label"] = rates.mean_of(rates.LABEL).compute(cells)
    return columns


def _is_wider_by_least_squares(measurer: Measurer, attributes: Attributes, rate: Rate) -> bool:
    compared = measurer.comparisons[attributes].compared
    if measurer.whole(attributes).products is None or not compared.any():
        return False
    views = (
        measurer.resampler(Breakdown(attributes), least_squares=kind) for kind in (False, True)
    )
    weighted, least_squares = (np.ptp(rate.compute(each.observed.each(compared))) for each in views)
    return bool(least_squares > weighted)


def _rates(
    measurer: Measurer, attributes: Attributes, rate: Rate, least_squares: bool
) -> tuple[Array, Band]:
    resampler = measurer.resampler(Breakdown(attributes), least_squares=least_squares)
    band = group_bands(rate, resampler, measurer.comparisons[attributes].everyone)
    return rate.compute(resampler.observed.sums)[0], Band(*(end[0] for end in band))


def _group_estimates(
    measurer: Measurer, attributes: Attributes, name: str, least_squares: bool
) -> list[Estimate]:
    values, band = _rates(measurer, attributes, RATES[name], least_squares)
    return [bounded(METRICS[name], *each) for each in zip(values, band.low, band.high, strict=True)]


def _add_impact(
    records: list[Group], verdicts: Verdicts, attributes: Attributes, least_squares: bool
) -> None:
    measurer = verdicts.everyone
    tally, comparison = measurer.whole(attributes), measurer.comparisons[attributes]
    rate, _ = _rates(measurer, attributes, rates.SELECTION_RATE, least_squares)
    compared = np.flatnonzero(comparison.compared).tolist()
    undefined = None
    if len(compared) < 2:
        undefined = f"{FEWER_THAN_TWO}."
    elif np.isnan(rate[compared]).any():
        undefined = "The rows of a group have no weight."
    elif rate[compared].max() == 0:
        undefined = "No group has a favourable outcome."
    favourable = rate * tally.group_rows if least_squares else SELECTED.total(tally.rows[0])
    for group, record in enumerate(records):
        record["favorable"] = round(np.nan_to_num(favourable[group]))
        left_out = "The group is too small." if record["ignored"] else "The group is unknown."
        record["reason"] = undefined if comparison.compared[group] else left_out
    if undefined:
        return

    highest = compared[rate[compared].argmax()]
    records[highest]["highest"] = True
    ratios, allowed = _impact_ratios(verdicts, attributes, rate / rate[highest], highest)
    others = [group for group in compared if group != highest]
    top = comparison.alone(highest)
    p_values = [selection_p_value(tally, comparison.alone(group), top) for group in others]
    for group, p_value, adjusted in zip(others, p_values, holm(p_values), strict=True):
        record, found, rows = records[group], ratios[group], tally.group_rows[group]
        record["p_value"], record["p_adjusted"] = p_value, adjusted
        record["range"] = allowed.ends
        record["verdict"] = found.verdict(allowed) if rate[compared].min() < 1 else "inconclusive"
        record["shortfall_to_parity"] = people(rate[highest] - rate[group], rows)
        record["shortfall"] = people(max(allowed.low, 0) * rate[highest] - rate[group], rows)
        if record["verdict"] == "inconclusive" and tally.products is None:
            both = round(rows + tally.group_rows[highest])
            record["rows_needed"] = rows_needed(allowed, found.value, found.low, found.high, both)
    for group in compared:
        record, found = records[group], ratios[group]
        record["impact_ratio"] = found.value
        record["impact_ratio_low"], record["impact_ratio_high"] = found.low, found.high


def _impact_ratios(
    verdicts: Verdicts, attributes: Attributes, ratio: Array, highest: int
) -> tuple[dict[int, Estimate], Range]:
    """Where a metric of the study is the same number, its interval and its range are used."""
    measurer, request = verdicts.everyone, verdicts.request
    comparison = measurer.comparisons[attributes]
    compared = np.flatnonzero(comparison.compared).tolist()
    ends = []
    for least_squares in {False, measurer.whole(attributes).products is not None}:
        resampler = measurer.resampler(Breakdown(attributes), least_squares=least_squares)
        band = group_bands(rates.SELECTION_RATE, resampler, comparison.compared)
        least, most = leads(band.logarithm())
        ends += [np.exp(-most[0]), np.exp(-least[0])]
    # A group that is surely the highest has the ratio 1 by definition, not by estimate.
    ratios = {
        group: bounded(entry_of(LOWEST_RATIO), ratio[group], low, high)
        for group, low, high in zip(compared, np.min(ends, 0), np.max(ends, 0), strict=True)
    }
    fixed = [each for each in request.study.requirements if not each.is_relative]
    fixed = fixed if attributes in request.protected else []
    candidates = [*(each.metric for each in fixed), *request.metrics]
    same = [LOWEST_RATIO]
    if comparison.privileged.sum() == 1 and comparison.privileged[highest]:
        same.append(RATIO_TO_PRIVILEGED)
    metric = next((each for each in candidates if each in same), LOWEST_RATIO)
    if metric == RATIO_TO_PRIVILEGED:
        groups = np.flatnonzero(comparison.unprivileged).tolist()
        for group in groups:
            alone = group if len(groups) > 1 else None
            ratios[group] = verdicts.estimate(Question(metric, attributes, alone))
    return ratios, range_for(metric, fixed) or Range()
