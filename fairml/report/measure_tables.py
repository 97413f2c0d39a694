"""Tables about one variant: its metrics, requirements, groups, strata and calibration."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from fairml import catalog
from fairml.report import requirement_sentences, words
from fairml.report.blocks import (
    Cell,
    Column,
    Row,
    Scale,
    Strip,
    Table,
    Tag,
    estimate_cell,
    verdict_tags,
)
from fairml.report.records import Estimate, Record, Variant, describe, in_own_units, is_compared
from fairml.report.variant_tables import scale_for, uncertainty_note
from fairml.report.view import Study

_RATE_SCALE = Scale(0, 1)
# What each task's groups are compared by.
_HEADLINES = {"binary": "selection_rate", "multiclass": "accuracy", "regression": "mean_prediction"}


def grouped(records: Iterable[Record], *fields: str) -> dict[tuple[Any, ...], list[Record]]:
    found = defaultdict(list)
    for record in records:
        found[tuple(record[field] for field in fields)].append(record)
    return found


def measures(study: Study, variant: Variant, attributes: Iterable[str | None]) -> Table:
    """A variant's metrics for some groupings, beside its baseline's where it has one."""
    before = study.baseline(variant)
    wanted = set(attributes)
    rows = []
    for measure in study.measured:
        new = variant.estimate(*measure, study.split)
        if measure[1] not in wanted or new is None:
            continue
        old = before.estimate(*measure, study.split) if before else None
        band = study.band(*measure)
        scale = scale_for(study, measure, [old, new])
        drawn = new.value is not None and describe(measure[0]).ideal is not None
        cells = [
            Cell(words.heading(measure[0])),
            estimate_cell(old, study.rounds),
            estimate_cell(new, study.rounds),
            Cell(strip=Strip(scale, new, old)) if drawn else Cell(),
            Cell(note=f"{band[0]}: {words.span(band[1])}", tags=verdict_tags(new))
            if band
            else Cell(),
        ]
        rows.append(Row(cells, heading=f"By {measure[1]}" if measure[1] else "Overall"))
    columns = [
        Column("Metric", "name"),
        Column("Before", note="○ no mitigation"),
        Column("After", note="● mitigated") if before else Column("Value"),
        Column("Against the ideal", "strip", "dashed; the range is shaded"),
        Column("Verdict", "text"),
    ]
    note = f"Measured on {words.split(study.split)}. {uncertainty_note(study)}"
    return Table("", columns, rows, note).without_empty_columns()


def requirements(study: Study, variant: Variant) -> Table:
    checks = requirement_sentences.checks_of(variant, study.split, study.shown_round(variant))
    rows = []
    for requirement in study.record["requirements"]:
        own = [check for check in checks if check["requirement"] == requirement["text"]]
        estimates = [requirement_sentences.estimate_of(requirement, check) for check in own]
        bounds = (requirement["low"], requirement["high"])
        scale = Scale.around(estimates, bounds, describe(requirement["metric"]).ideal)
        pools = {check["attribute"] for check in own if check["group"] is not None}
        for check, estimate in zip(own, estimates, strict=True):
            who = "All groups" if check["attribute"] else "Everyone"
            if check["attribute"] in pools:
                who = "Unprivileged side, pooled" if check["group"] is None else check["group"]
            tags = [Tag("met", "good") if check["met"] else Tag("not met", "bad")]
            tags += [Tag("inconclusive", "unsure")] * (check["verdict"] == "inconclusive")
            cells = [
                Cell(who, f"by {check['attribute']}" if check["attribute"] else ""),
                Cell(words.capital(requirement_sentences.wording(requirement))),
                estimate_cell(estimate),
                Cell(strip=Strip(scale, estimate)),
                Cell(tags=tags),
            ]
            rows.append(Row(cells))
    columns = [
        Column("For", "name"),
        Column("Requirement", "text"),
        Column("Value"),
        Column("Required range", "strip", "shaded"),
        Column("Outcome", "text"),
    ]
    return Table("", columns, rows, f"{where(study, variant)} Small figures are 95% intervals.")


def where(study: Study, variant: Variant) -> str:
    return f"Measured on {study.rows(study.split, variant)}."


def _side(group: Record) -> list[Tag]:
    return [Tag(group["side"])] if group.get("side") else []


def _group_cell(group: Record) -> Cell:
    tags = _side(group)
    tags += [Tag("small group", "unsure")] * bool(group.get("small"))
    return Cell(group["group"], tags=tags)


def _estimate(group: Record, field: str) -> Estimate:
    ends = group.get(f"{field}_low"), group.get(f"{field}_high")
    return Estimate(group.get(field), *ends, fine=in_own_units(field))


def _rate_cell(rate: Estimate) -> Cell:
    if rate.value is None:
        return Cell()
    known = rate.low is not None and rate.high is not None
    interval = f"{words.percent(rate.low)} to {words.percent(rate.high)}" if known else ""
    return Cell(words.percent(rate.value), interval)


def _impact_cell(group: Record) -> Cell:
    if group.get("selection_rate") is None:
        return Cell()
    if not is_compared(group):
        return Cell("–", "not compared")
    ratio = replace(_estimate(group, "impact_ratio"), reason=group.get("reason"), range=(0.8, None))
    if group.get("highest") and ratio.value is not None:
        return Cell(words.number(ratio.value), "highest rate")
    return estimate_cell(ratio)


def groups(study: Study, variant: Variant, attribute: str) -> Table:
    """Counts, rates and impact ratios. A task without a favourable outcome shows performance."""
    records = study.shown(variant, "groups", attribute=attribute)
    if study.record["task"] != "binary":
        return group_performance(study, variant, attribute)
    base = study.baseline(variant)
    earlier = study.shown(base, "groups", attribute=attribute) if base else []
    before = {group["group"]: _estimate(group, "selection_rate") for group in earlier}
    rows = []
    for group in records:
        rate, old = _estimate(group, "selection_rate"), before.get(group["group"])
        favourable = group.get("favorable")
        cells = [
            _group_cell(group),
            Cell(f"{group['rows']:,}", words.percent(group["share"])),
            Cell() if favourable is None else Cell(f"{favourable:,.0f}"),
            _rate_cell(old) if old else Cell(),
            _rate_cell(rate),
            Cell(strip=Strip(_RATE_SCALE, rate, old, bar=True)),
            _impact_cell(group),
            Cell(words.p_value(group.get("p_value"))),
        ]
        rows.append(Row(cells))
    columns = [
        Column("Group", "name"),
        Column("Rows"),
        Column("Favourable"),
        Column("Rate before", note="outlined bar"),
        Column("Rate after", note="filled bar") if before else Column("Selection rate"),
        Column("0% to 100%", "strip"),
        Column("Impact ratio"),
        Column("p-value"),
    ]
    weighted = any(
        abs(group["favorable"] / group["rows"] - group["selection_rate"]) > 1e-9
        for group in records
        if group.get("favorable") is not None and group["selection_rate"] is not None
    )
    note = "Rates use the sample weights; counts do not." * weighted
    return Table(f"By {attribute}", columns, rows, note).without_empty_columns()


def group_performance(study: Study, variant: Variant, attribute: str) -> Table:
    records = study.shown(variant, "groups", attribute=attribute)
    base = study.baseline(variant)
    before = (
        {g["group"]: g for g in study.shown(base, "groups", attribute=attribute)} if base else {}
    )
    names = [
        name
        for name in dict.fromkeys(name for group in records for name in group)
        if (name in catalog.METRICS or name == "mean_label")
        and name != "selection_rate"
        and any(group.get(name) is not None for group in records)
    ]
    headline = _HEADLINES[study.record["task"]]
    names.sort(key=lambda name: name != headline)
    drawn = headline in names
    estimates = [_estimate(group, headline) for group in (*records, *before.values())]
    scale = Scale.around(estimates, None, None)
    rows = []
    for group in records:
        old = before.get(group["group"])
        cells = [estimate_cell(_estimate(group, name)) for name in names]
        if old:
            cells = [
                cell
                if (was := _estimate(old, name).text) == cell.text
                else replace(cell, tags=[Tag(f"was {was}")])
                for cell, name in zip(cells, names, strict=True)
            ]
        if drawn:
            strip = Strip(
                scale, _estimate(group, headline), _estimate(old, headline) if old else None
            )
            cells.insert(1, Cell(strip=strip))
        rows.append(Row([_group_cell(group), Cell(f"{group['rows']:,}"), *cells]))
    columns = [Column("Group", "name"), Column("Rows"), *(Column(words.heading(n)) for n in names)]
    if drawn:
        columns.insert(3, Column("", "strip", "○ before, ● after" if before else ""))
    return Table(f"By {attribute}", columns, rows)


def strata(study: Study, variant: Variant) -> list[Table]:
    headline = _HEADLINES[study.record["task"]]
    shares = headline != "mean_prediction"
    tables = []
    found = grouped(study.shown(variant, "strata"), "attribute", "within")
    for (attribute, within), records in found.items():
        whole = study.shown(variant, "groups", attribute=attribute)
        everyone = [*whole, *records]
        values = [Estimate(group.get(headline), fine=True) for group in everyone]
        scale = _RATE_SCALE if shares else Scale.around(values, None, None)
        rows = []
        for group, value in zip(everyone, values, strict=True):
            turned = [Tag("reversed", "unsure")] * bool(group.get("reversed"))
            cells = [
                Cell(group["group"], tags=_side(group) + turned),
                Cell(f"{group['rows']:,}"),
                Cell(words.percent(value.value) if shares else value.text),
                Cell(strip=Strip(scale, value, bar=shares)),
            ]
            heading = f"{within}: {group['stratum']}" if "within" in group else "All rows"
            rows.append(Row(cells, heading=heading))
        columns = [
            Column("Group", "name"),
            Column("Rows"),
            Column(words.heading(headline)),
            Column("0% to 100%" * shares, "strip"),
        ]
        tables.append(
            Table(f"By {attribute}, within {within}", columns, rows, where(study, variant))
        )
    return tables


def calibration(study: Study, variant: Variant, attribute: str) -> Table:
    records = study.shown(variant, "calibration", attribute=attribute)
    rows = []
    for record in records:
        score, rate = record["mean_score"], record["base_rate"]
        comparable = score is not None and 0 <= score <= 1
        strip = Strip(_RATE_SCALE, Estimate(rate), Estimate(score) if comparable else None, True)
        cells = [
            Cell(record["band"].replace("-", " to ")),
            Cell(f"{record['rows']:,}"),
            Cell(words.number(score)),
            Cell(words.percent(rate)),
            Cell(strip=strip),
        ]
        rows.append(Row(cells, heading=record["group"]))
    columns = [
        Column("Score band", "name"),
        Column("Rows"),
        Column("Mean score", note="outlined bar"),
        Column("Truly favourable", note="filled bar"),
        Column("0% to 100%", "strip"),
    ]
    return Table(f"By {attribute}", columns, rows)
