"""Tables of one variant's metrics: on the judged rows, over time, and after controls."""

from collections.abc import Iterable

from fairml.report import words
from fairml.report.blocks import (
    Cell,
    Column,
    Row,
    Strip,
    Table,
    Tag,
    estimate_cell,
    row_tone,
    verdict_tags,
)
from fairml.report.charts.axes import scale_for
from fairml.report.finding import cost, gaps
from fairml.report.finding.requirements import by_requirement, wording
from fairml.report.scale import Scale
from fairml.report.view import checks
from fairml.report.view.estimate import Estimate
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, grouped
from fairml.results.measures import Adjustment


def uncertainty_note(study: Study) -> str:
    if study.rounds > 1:
        return f"Means over {study.rounds} rounds, ± one standard deviation."
    return "Small figures are 95% intervals."


def metrics(study: Study, variant: Variant, attributes: Iterable[str | None]) -> Table:
    """A variant's metrics for some groupings, beside its baseline's where it has one."""
    baseline = study.baseline(variant)
    wanted = set(attributes)
    used = {study.measure(r): r for r in study.shown(variant, variant.tables["measures"])}
    rows, ratios = [], set()
    for measure in study.measured:
        new = variant.estimate(measure, study.split)
        if measure.attribute not in wanted or new is None:
            continue
        old = baseline.estimate(measure, study.split) if baseline else None
        if measure.metric.is_impact_ratio:
            # With two groups, the lowest impact ratio is often the only one.
            same = measure.attribute, new.text, new.verdict, old and old.text
            if same in ratios and measure.metric not in study.required:
                continue
            ratios.add(same)
        drawn = new.value is not None and measure.attribute is not None
        strip = Strip(scale_for(study, measure, [new, old]), new, old, labelled=True)
        bounds = f"{study.range_name(measure)}: {words.span(new.range)}" if new.range else ""
        record = used.get(measure)
        partial = record and record["rows"] is not None and record["left_out"].get("unlabelled")
        cells = [
            Cell(
                measure.metric.heading,
                f"of {record['rows']:,} labelled" if record and partial else "",
            ),
            estimate_cell(old, brief=True),
            estimate_cell(new),
            estimate_cell(cost.change(study, variant, measure) if old else None),
            Cell(strip=strip) if drawn else Cell(),
            Cell(note=bounds, tags=verdict_tags(new) or ()),
        ]
        heading = words.capital(study.by(measure.attribute)) or "Overall"
        rows.append(Row(cells, row_tone(new), heading=heading))
    spread = "Spread" if study.rounds > 1 else "95% interval"
    columns = [
        Column("Metric", "name"),
        Column("Before"),
        Column("After" if baseline else "Value", notes_title=spread),
        Column("Change", minor=True),
        Column("○ before, ● after" if baseline else "Against the range", "strip"),
        Column("Verdict", "text"),
    ]
    note = f"Measured on {study.rows()}. {uncertainty_note(study)}"
    return Table("", columns, rows, note).without_empty_columns()


def requirements(study: Study, variant: Variant) -> Table:
    """Only where a requirement has several checks: the finding tells a single one in full."""
    own = [c for c in checks.shown_checks(study, variant) if c.requirement]
    if len(own) <= len(study.required):
        return Table("", [], [])
    rows = []
    for check in (c for same in by_requirement(own) for c in checks.worst_first(same)):
        assert check.requirement is not None
        who = check.requirement["group"] or ("All groups" if check.attribute else "Everyone")
        where = " ".join(
            filter(None, [study.by(check.attribute), check.period and study.during(check.period)])
        )
        tags = [Tag("not met", "bad") if check.unmet else Tag("met", "good")]
        tags += [Tag("inconclusive", "unsure")] * (check.estimate.verdict == "inconclusive")
        cells = [Cell(who, where), estimate_cell(check.estimate), Cell(tags=tags)]
        rows.append(
            Row(
                cells,
                "bad" if check.unmet else "plain",
                heading=words.capital(wording(study, check)),
            )
        )
    columns = [Column("For", "name"), Column("Value"), Column("Outcome", "text")]
    note = f"Measured on {study.shown_rows(variant)}. Small figures are 95% intervals."
    return Table("", columns, rows, note)


def periods(study: Study, variant: Variant) -> Table:
    found = grouped(study.shown(variant, variant.tables["periods"]), study.measure)
    rows = []
    for measure in (one for one in study.key_measures if one in found):
        for record in found[measure]:
            estimate = Estimate.of(record, record["verdict"], study.in_units)
            cells = [
                Cell(record["period"], tags=[Tag("latest")] * record["latest"]),
                Cell() if record["rows"] is None else Cell(f"{record['rows']:,}"),
                estimate_cell(estimate),
                Cell(tags=verdict_tags(estimate) or ()),
            ]
            rows.append(Row(cells, row_tone(estimate), heading=words.capital(study.title(measure))))
    columns = [
        Column("Period", "name"),
        Column("Rows"),
        Column("Value", notes_title="95% interval"),
    ]
    return Table("", [*columns, Column("Verdict", "text")], rows).without_empty_columns()


def walk(study: Study, variant: Variant, record: Adjustment) -> Table:
    """From the raw gap to the adjusted one, control by control."""
    adjusted, raw = gaps.adjusted_gap(study, record)
    title = words.capital(gaps.compared_with_privileged(study, variant, record))
    if adjusted.value is None:
        return Table(title, [], [])
    steps = [
        step
        for step in study.shown(variant, variant.tables["controls"])
        if (step["attribute"], step["group"]) == (record["attribute"], record["group"])
    ]
    steps.sort(key=lambda step: -abs(step["explained"] or 0))
    levels = [raw]
    for step in steps:
        levels.append(levels[-1] - (step["explained"] or 0) * (1 if study.in_units else 100))
    scale = Scale.around([adjusted, *map(Estimate, levels)], ideal=0)

    def row(
        name: Cell, value: Cell, end: Estimate, start: float, strength: float | None = None
    ) -> Row:
        given_away = Cell() if strength is None else Cell(words.number(strength, decimals=2))
        return Row([name, value, Cell(strip=Strip(scale, end, bar_from=start)), given_away])

    unit = study.record["label"] or "the mean" if study.in_units else "percentage points"
    rows = [row(Cell("Raw gap"), Cell(adjusted.spell(raw)), Estimate(raw), 0)]
    for step, start, end in zip(steps, levels, levels[1:], strict=False):
        name = Cell(step["control"], tags=[Tag("close proxy", "unsure")] * step["proxy"])
        moved = Cell("+" * (end > start) + adjusted.spell(end - start))
        rows.append(row(name, moved, Estimate(end), start, step["strength"]))
    rows.append(row(Cell("Adjusted gap"), estimate_cell(adjusted), adjusted, 0))
    columns = [
        Column("Step", "name"),
        Column(
            f"Difference in {unit}",
            notes_title="95% interval",
        ),
        Column("The walk", "strip", scale=scale),
        Column("Proxy strength"),
    ]
    note = (
        "A step is the same in whatever order the controls are listed. Proxy strength is how much "
        "a control gives the group away, from 0 to 1."
    )
    if odds := record["odds_ratio"]:
        note += f" The adjusted odds ratio is {Estimate.between(odds).in_full}."
    return Table(title, columns, rows, note).without_empty_columns()
