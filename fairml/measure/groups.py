"""The table of groups: counts, rates, impact ratios and a test against the highest group."""

from typing import Any

import numpy as np

from fairml.catalog import METRICS
from fairml.measure import rates
from fairml.measure.estimates import Estimate, bounded, plain
from fairml.measure.formulas import FEWER_THAN_TWO, group_bands
from fairml.measure.intervals import Band, leads
from fairml.measure.rates import ALL, RATES, SELECTED, divide
from fairml.measure.request import Request
from fairml.measure.resampling import Resampler
from fairml.measure.scope import Scope
from fairml.measure.tally import WEIGHT, Axis, Tally
from fairml.rows import PRIVILEGED, UNPRIVILEGED, Array

Record = dict[str, Any]

SMALL_BELOW = 30
# Fisher's test slows down as counts grow; from here on the chi-squared test agrees with it.
EXACT_BELOW = 1000
# The rate that a task's groups are compared by, and that gets an interval.
HEADLINE = {"binary": "selection_rate", "multiclass": "accuracy", "regression": "mean_prediction"}


def group_records(resampler: Resampler, scope: Scope, request: Request) -> list[Record]:
    tally = resampler.tally
    rows = tally.group_rows
    cells = {name: sums[0] for name, sums in tally.sums.items()}
    if rates.GROUP_PLACEMENT in cells:
        cells[rates.PLACEMENT] = cells[rates.GROUP_PLACEMENT]
    columns = {name: RATES[name].compute(cells) for name in request.group_columns}
    if rates.LABEL in cells:
        columns["mean_label"] = rates.mean_of(rates.LABEL).compute(cells)

    records = [
        {
            "attribute": tally.groups.title,
            "group": name,
            "side": side_name(tally.groups, group),
            "rows": int(rows[group]),
            "share": float(rows[group] / rows.sum()),
            "small": bool(rows[group] < SMALL_BELOW),
            "ignored": bool(scope.ignored[group]),
            "highest": False,
            **dict.fromkeys(["favorable", "p_value", "reason"]),
            **_with_interval("selection_rate", Estimate()),
            **_with_interval("impact_ratio", Estimate()),
            **{column: plain(values[group]) for column, values in columns.items()},
        }
        for group, name in enumerate(tally.groups.names)
    ]
    headline = HEADLINE[request.evidence.task]
    if headline in columns:
        band = Band(*(end[0] for end in group_bands(RATES[headline], resampler, scope.everyone)))
        for record, *numbers in zip(records, columns[headline], band.low, band.high, strict=True):
            record |= _with_interval(headline, bounded(METRICS[headline], *numbers))
        if headline == "selection_rate":
            _add_impact(records, tally, scope, columns[headline], band)
    return [record for record in records if record["rows"]]


def side_name(axis: Axis, group: int) -> str | None:
    if axis.sides is None or group == len(axis.sides):
        return None
    return {PRIVILEGED: "privileged", UNPRIVILEGED: "unprivileged"}.get(axis.sides[group])


def _with_interval(name: str, estimate: Estimate) -> Record:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _add_impact(records: list[Record], tally: Tally, scope: Scope, rate: Array, band: Band) -> None:
    compared = np.flatnonzero(scope.compared)
    undefined = None
    if len(compared) < 2:
        undefined = f"{FEWER_THAN_TWO}."
    elif np.isnan(rate[compared]).any():
        undefined = "The rows of a group have no weight."
    elif rate[compared].max() == 0:
        undefined = "No group has a favourable outcome."
    for group, record in enumerate(records):
        record["favorable"] = int(SELECTED.total(tally.rows[0, group]))
        left_out = "The group is too small." if scope.ignored[group] else "The group is unknown."
        record["reason"] = undefined if scope.compared[group] else left_out
    if undefined:
        return

    highest = compared[rate[compared].argmax()]
    least, most = leads(Band(*(end[compared] for end in band)).logarithm(), len(compared) - 1)
    size = _effective_rows(tally, rate)
    for group, low, high in zip(compared.tolist(), np.exp(-most), np.exp(-least), strict=True):
        ratio = float(rate[group] / rate[highest])
        records[group]["impact_ratio"] = ratio
        # A group that is surely the highest has the ratio 1 by definition, not by estimate.
        if low < high:
            ends = {"impact_ratio_low": min(low, ratio), "impact_ratio_high": max(high, ratio)}
            records[group] |= {name: float(end) for name, end in ends.items()}
        if group == highest:
            records[group]["highest"] = True
        else:
            records[group]["p_value"] = _p_value(rate[[group, highest]], size[[group, highest]])


def _effective_rows(tally: Tally, rate: Array) -> Array:
    """How many independent rows of equal weight would pin each group's rate down as well."""
    total = ALL.total(tally.weight[0])
    whole_units = divide(total**2, ALL.total(tally.squared_weight[0]))
    if not tally.clustered:
        return whole_units
    blocks = tally.blocks[WEIGHT][:, 0]
    variance = divide(((SELECTED.total(blocks) - rate * ALL.total(blocks)) ** 2).sum(0), total**2)
    return np.fmax(np.minimum(divide(rate * (1 - rate), variance), tally.group_rows), whole_units)


def _p_value(rate: Array, size: Array) -> float:
    from scipy import stats

    table = np.rint(np.column_stack([rate * size, (1 - rate) * size])).astype(np.int64)
    if table.min() < EXACT_BELOW:
        return float(stats.fisher_exact(table).pvalue)
    return float(stats.chi2_contingency(table, correction=False).pvalue)
