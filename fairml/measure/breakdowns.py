"""Tables that cut the groups further: by class, by stratum, by score band and by threshold."""

from typing import Any, cast

import numpy as np

from fairml.measure import rates
from fairml.measure.bands import group_bands
from fairml.measure.comparison import Comparison
from fairml.measure.definitions import entry_of, formula_of
from fairml.measure.estimated import unmixed, unmixing
from fairml.measure.estimates import plain, worst
from fairml.measure.formulas import Difference
from fairml.measure.groups import HEADLINE
from fairml.measure.intervals import Band, simultaneous_factor
from fairml.measure.measurer import Measurer
from fairml.measure.outcomes import CUTOFFS
from fairml.measure.rates import ALL, RATES, Rate, divide
from fairml.measure.records import of_metric
from fairml.measure.request import Attributes, Breakdown
from fairml.measure.resampling import TallyView
from fairml.measure.tally import WEIGHT, Tally
from fairml.results.measures import CalibrationBand, CurvePoint, GroupClass, Stratum
from fairml.results.ranges import ROUNDING
from fairml.rows import Array
from fairml.spec.clauses import Metric

CALIBRATION_BANDS = 10


def class_records(
    everyone: Measurer, labelled: Measurer, attributes: Attributes
) -> list[GroupClass]:
    whole, resampler = everyone.whole(attributes), labelled.resampler(Breakdown(attributes))
    tally, classes = resampler.tally, everyone.request.evidence.classes
    outcomes = whole.weight[0].sum(axis=-2)
    # Where labels are judged alone, they are the outcomes.
    predicted = tally.rows.shape[-2] > 1
    rows, labels = (
        cells[0].sum(axis=-1 if predicted else -2) for cells in (tally.rows, tally.weight)
    )
    shares, label_shares = (divide(n, n.sum(axis=-1, keepdims=True)) for n in (outcomes, labels))
    recalls = np.full((3, *rows.shape), np.nan)
    for label in range(len(classes)) if predicted else ():
        rate = rates.class_recall(label)
        value = rate.compute(tally.sums)[0]
        low, _, high = group_bands(rate, resampler, labelled.comparisons[attributes].everyone)
        recalls[..., label] = np.minimum(low[0], value), value, np.maximum(high[0], value)
    return [
        {
            "attribute": tally.groups.title,
            "group": tally.groups.names[group],
            "label": name,
            "rows": round(rows[group, label]),
            "label_share": plain(label_shares[group, label]),
            "share": plain(shares[group, label]),
            "recall": plain(recalls[1, group, label]),
            "recall_low": plain(recalls[0, group, label]),
            "recall_high": plain(recalls[2, group, label]),
        }
        for group in np.flatnonzero(whole.group_rows)
        for label, name in enumerate(classes)
    ]


def strata_records(measurer: Measurer, breakdown: Breakdown) -> list[Stratum]:
    tally, comparison = measurer.tallies[breakdown], measurer.comparisons[breakdown.attributes]
    headline = HEADLINE[measurer.request.evidence.task]
    rows = ALL.total(tally.rows)
    values = np.full(rows.shape, np.nan)
    turned = np.zeros(len(rows), dtype=bool)
    if headline in measurer.request.group_columns:
        values = RATES[headline].compute(tally.sums)
        turned = _reversed(RATES[headline], measurer, breakdown)
    records: list[dict[str, Any]] = [
        {
            "attribute": tally.groups.title,
            "within": tally.strata.title,
            "stratum": tally.strata.names[stratum],
            "group": tally.groups.names[group],
            "side": comparison.side(group),
            "rows": round(rows[stratum, group]),
            "selection_rate": None,
            headline: plain(values[stratum, group]),
            "reversed": bool(turned[stratum]),
        }
        for stratum, group in np.argwhere(rows)
    ]
    return cast(list[Stratum], records)


def calibration_records(by_score: Tally) -> list[CalibrationBand]:
    def merged(cells: Array) -> Array:
        return cells[:-1].reshape(CALIBRATION_BANDS, -1, *cells.shape[1:]).sum(axis=1)

    rows = ALL.total(merged(by_score.rows))
    cells = {name: merged(sums) for name, sums in by_score.sums.items()}
    scores, labels = rates.mean_of(rates.SCORE).compute(cells), rates.BASE_RATE.compute(cells)
    return [
        {
            "attribute": by_score.groups.title,
            "group": by_score.groups.names[group],
            "band": f"{band / CALIBRATION_BANDS:.1f}-{(band + 1) / CALIBRATION_BANDS:.1f}",
            "rows": round(rows[band, group]),
            "mean_score": plain(scores[band, group]),
            "base_rate": plain(labels[band, group]),
        }
        for group, band in np.argwhere(rows.T)
    ]


def curve_records(measurer: Measurer, metric: Metric) -> list[CurvePoint]:
    """The metric at each of the cut-offs, if a threshold moves it."""
    entry, protected = entry_of(metric), measurer.request.protected
    if entry.needs_rows or "within" in metric.arguments or metric.name == "base_rate":
        return []
    records: list[CurvePoint] = []
    for attributes in protected if entry.per_grouping else protected[:1]:
        tally = measurer.tallies[Breakdown(attributes, by_score=True)]
        if entry.needs_sides and tally.groups.sides is None:
            continue
        by_band = np.moveaxis(tally.weight[:-1].sum(axis=-1), 0, -1)
        counts = at_each_cutoff(by_band[None])
        products = measurer.whole(attributes).products
        values = of_tallied(metric, counts, measurer.comparisons[attributes], products)[:, 0]
        keys = of_metric(metric, tally.groups.title if entry.per_grouping else None)
        records += [
            {**keys, "cutoff": float(cutoff), "value": plain(value)}
            for cutoff, value in zip(CUTOFFS, values, strict=True)
        ]
    return records


def of_tallied(
    metric: Metric, counts: Array, comparison: Comparison, products: Array | None
) -> Array:
    """A metric of decisions by stratum. Of estimated groups, the estimate further from parity."""
    entry, formula = entry_of(metric), formula_of(metric)
    values = formula.value(TallyView({WEIGHT: counts}), comparison)
    if products is None or not entry.per_grouping:
        return values
    separated = unmixed(WEIGHT, counts, unmixing(products.sum(axis=0)))
    second = formula.value(TallyView({WEIGHT: separated}), comparison)
    return worst(entry, np.stack([values, second], axis=-1))


def at_each_cutoff(by_band: Array) -> Array:
    """Turns sums whose last axis is the score band into sums by cut-off, ending in the decision."""
    rejected = by_band.cumsum(axis=-1)[..., :-1]
    selected = by_band[..., ::-1].cumsum(axis=-1)[..., -2::-1]
    return np.moveaxis(np.stack([rejected, selected], axis=-1), -2, 0)


def _reversed(rate: Rate, measurer: Measurer, breakdown: Breakdown) -> Array:
    """Where no side is privileged, the gap is that between the highest and the lowest group."""
    whole, comparison = (
        measurer.whole(breakdown.attributes),
        measurer.comparisons[breakdown.attributes],
    )
    resampler, formula = measurer.resampler(breakdown), Difference(rate)
    if whole.groups.sides is None:
        overall = np.where(comparison.compared, rate.compute(whole.sums)[0], np.nan)
        if np.isnan(overall).all():
            return np.zeros(len(resampler.tally.strata), dtype=bool)
        comparison = comparison.between(int(np.nanargmax(overall)), int(np.nanargmin(overall)))
    gap = formula.value(TallyView(whole.sums), comparison)[0]
    gaps = formula.value(resampler.observed, comparison)
    lows, highs = formula.interval(resampler, comparison)
    # Among many strata one turns by chance, so the intervals must hold together.
    band = Band(lows, gaps, highs).stretched(simultaneous_factor(int((~np.isnan(gaps)).sum())))
    return (band.high < 0) & (gap > ROUNDING) | (band.low > 0) & (gap < -ROUNDING)
