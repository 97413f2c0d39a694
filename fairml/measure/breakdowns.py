"""Tables that cut the groups further: by stratum, by score band and by threshold."""

import numpy as np

from fairml.measure import rates
from fairml.measure.estimates import plain
from fairml.measure.formulas import Difference, formula_of
from fairml.measure.groups import HEADLINE, Record, side_name
from fairml.measure.outcomes import CUTOFFS
from fairml.measure.rates import ALL, RATES, Rate
from fairml.measure.request import Breakdown, Request, entry_of
from fairml.measure.resampling import Sums
from fairml.measure.scope import Scope
from fairml.measure.tally import WEIGHT, Tally
from fairml.results import ROUNDING
from fairml.rows import Array

CALIBRATION_BANDS = 10


def strata_records(tally: Tally, whole: Tally, scope: Scope, request: Request) -> list[Record]:
    headline = HEADLINE[request.evidence.task]
    rows = ALL.total(tally.rows)
    values = np.full(rows.shape, np.nan)
    turned = np.zeros(len(rows), dtype=bool)
    if headline in request.group_columns:
        values = RATES[headline].compute(tally.sums)
        turned = _reversed(RATES[headline], tally, whole, scope)
    return [
        {
            "attribute": tally.groups.title,
            "within": tally.strata.title,
            "stratum": tally.strata.names[stratum],
            "group": tally.groups.names[group],
            "side": side_name(tally.groups, group),
            "rows": int(rows[stratum, group]),
            "selection_rate": None,
            headline: plain(values[stratum, group]),
            "reversed": bool(turned[stratum]),
        }
        for stratum, group in np.argwhere(rows)
    ]


def calibration_records(by_score: Tally) -> list[Record]:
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
            "rows": int(rows[band, group]),
            "mean_score": plain(scores[band, group]),
            "base_rate": plain(labels[band, group]),
        }
        for group, band in np.argwhere(rows.T)
    ]


def curve_records(tallies: dict[Breakdown, Tally], request: Request) -> list[Record]:
    """The metrics that a threshold moves, at each of the cut-offs."""
    moved = [
        metric
        for metric in request.metrics
        if not (entry_of(metric).needs_rows or "within" in metric.arguments)
        and metric.name != "base_rate"
    ]
    records = []
    for attributes in request.protected:
        tally = tallies[Breakdown(attributes, by_score=True)]
        scope = Scope.of(tally, request.study.ignore_below)
        by_band = np.moveaxis(tally.weight[:-1].sum(axis=-1), 0, -1)
        sums = Sums({WEIGHT: at_each_cutoff(by_band[None])})
        for metric in moved:
            entry = entry_of(metric)
            if entry.needs_sides and tally.groups.sides is None:
                continue
            if entry.per_grouping or attributes == request.protected[0]:
                values = formula_of(metric).value(sums, scope)[:, 0]
                keys = {"attribute": tally.groups.title if entry.per_grouping else None}
                records += [
                    {**keys, "metric": str(metric), "cutoff": float(cutoff), "value": plain(value)}
                    for cutoff, value in zip(CUTOFFS, values, strict=True)
                ]
    return records


def at_each_cutoff(by_band: Array) -> Array:
    """Turns sums whose last axis is the score band into sums by cut-off, ending in the decision."""
    rejected = by_band.cumsum(axis=-1)[..., :-1]
    selected = by_band[..., ::-1].cumsum(axis=-1)[..., -2::-1]
    return np.moveaxis(np.stack([rejected, selected], axis=-1), -2, 0)


def _reversed(rate: Rate, tally: Tally, whole: Tally, scope: Scope) -> Array:
    """Where no side is privileged, the gap is that between the highest and the lowest group."""
    if tally.groups.sides is None:
        overall = np.where(scope.compared, rate.compute(whole.sums)[0], np.nan)
        if np.isnan(overall).all():
            return np.zeros(len(tally.strata), dtype=bool)
        scope = scope.between(int(np.nanargmax(overall)), int(np.nanargmin(overall)))
    gaps, gap = (Difference(rate).value(Sums(each.sums), scope) for each in (tally, whole))
    return (gaps * gap < 0) & (np.minimum(np.abs(gaps), np.abs(gap)) > ROUNDING)
