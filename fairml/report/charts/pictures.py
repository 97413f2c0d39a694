"""The one picture on a study's first screen: values on number lines, against their bounds."""

from collections.abc import Sequence

from fairml.report import words
from fairml.report.blocks import (
    Cell,
    Column,
    Row,
    Strip,
    Table,
    estimate_cell,
    row_tone,
    verdict_tags,
)
from fairml.report.charts.axes import scale_for
from fairml.report.scale import Scale
from fairml.report.view import checks, vocabulary
from fairml.report.view.checks import FOUR_FIFTHS, Check, worst_first
from fairml.report.view.metric import IMPACT_RATIO, named
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, grouped

_MOST_ROWS = 8
_READING = "A line is the 95% interval, the values that chance leaves open."
_BOUNDS = " A verdict is inconclusive where the line crosses an edge of the shaded range."


def _people(study: Study, check: Check, groups: Sequence[str]) -> str:
    return words.capital(vocabulary.people(study, check.attribute, groups))


def ratio_scale(found: Sequence[Check]) -> Scale:
    band = next((check.estimate.range for check in found), None) or (FOUR_FIFTHS, None)
    estimates = [check.estimate for check in found]
    above = any(estimate.value is not None and estimate.value > 1 for estimate in estimates)
    return Scale.around(estimates, band if above else (band[0], None), 1, (0, None))


def _shading(scale: Scale) -> str:
    low = scale.band[0] if scale.band else None
    if low != FOUR_FIFTHS:
        return ""
    return " That starts at four fifths: US guidelines take less as a sign of adverse impact."


def _ratios(study: Study, variant: Variant, attribute: str) -> list[Check]:
    """Those that a requirement judges where there are any, and else those to the highest group."""
    required = {
        tuple(check.sides[0]): check
        for check in reversed(worst_first(checks.shown_checks(study, variant)))
        if check.requirement
        and check.metric.entry.needs_sides
        and check.metric.is_impact_ratio
        and (check.attribute, check.period) == (attribute, None)
    }
    alone = [check for groups, check in required.items() if len(groups) == 1]
    return worst_first(alone or checks.impact_ratios(study, variant, attribute).values())


def impact_ratios(study: Study, variant: Variant) -> Table:
    """The worst ratio of every grouping, and then the next worst as far as there is room."""
    found = {attribute: _ratios(study, variant, attribute) for attribute in study.protect}
    everyone = worst_first(check for own in found.values() for check in own)
    shown = list(dict.fromkeys([*(own[0] for own in found.values() if own), *everyone]))[
        :_MOST_ROWS
    ]
    scale = ratio_scale(shown)
    rows = [
        Row(
            [
                Cell(_people(study, check, check.sides[0])),
                Cell(strip=Strip(scale, check.estimate)),
                estimate_cell(check.estimate),
                Cell(tags=verdict_tags(check.estimate)),
            ],
            row_tone(check.estimate),
            heading=f"Against {vocabulary.people(study, check.attribute, check.sides[1])}",
        )
        for own in grouped(worst_first(shown), lambda check: check.attribute).values()
        for check in own
    ]
    columns = [
        Column("Group", "name"),
        Column("Against the bound", "strip", scale=scale),
        Column("Impact ratio"),
        Column("Verdict", "text"),
    ]
    meaning = vocabulary.meaning(study, variant, named(IMPACT_RATIO))
    note = f"{meaning} {_READING}{_BOUNDS}{_shading(scale)}"
    if more := len(everyone) - len(shown):
        note += f" “Groups” has {more:,} more."
    return Table("", columns, rows, note)


def predictions(study: Study) -> Table:
    """The worst gap of each prediction, in the model's order, which for a funnel is by stage."""
    judged = [c for c in checks.judged(study) if c.attribute in study.protect and not c.period]
    ranked = worst_first(judged)
    lead = ranked[0].metric if ranked else None
    alike = [
        c
        for c in ranked
        if lead and (c.metric == lead or (c.metric.is_impact_ratio and lead.is_impact_ratio))
    ]
    worst = {check.variant: check for check in reversed(alike)}
    kept = list(dict.fromkeys(check.variant for check in alike))[: 2 * _MOST_ROWS]
    shown = [worst[variant] for variant in study.ran if variant in kept]
    if not shown:
        return Table("", [], [])
    scale = scale_for(study, shown[0].measure, [check.estimate for check in shown])
    rows, stages = [], False
    for check in shown:
        reached = vocabulary.reached(study, check.variant)
        among = f"among {reached}" if reached else ""
        stages |= bool(among)
        cells = [
            Cell(check.variant.classifier or check.variant.label, among),
            Cell(_people(study, check, check.harmed) if check.harmed else "Nobody"),
            Cell(strip=Strip(scale, check.estimate)),
            estimate_cell(check.estimate),
            Cell(tags=verdict_tags(check.estimate)),
        ]
        rows.append(Row(cells, row_tone(check.estimate)))
    ratio = shown[0].metric.is_impact_ratio
    columns = [
        Column("Stage" if stages else "Prediction", "name"),
        Column("Furthest behind", "text"),
        Column("Against the range", "strip", scale=scale),
        Column("Impact ratio" if ratio else shown[0].metric.heading),
        Column("Verdict", "text"),
    ]
    meaning = vocabulary.meaning(study, shown[0].variant, shown[0].metric)
    if ratio:
        meaning = "An impact ratio is one group's selection rate over another's."
    return Table("", columns, rows, f"{meaning} {_READING}{_BOUNDS}")


def gaps(study: Study, variant: Variant) -> Table:
    """The worst gaps of an audit that is not about selection rates alone."""
    own = [c for c in checks.shown_checks(study, variant) if c.attribute in study.protect]
    shown = worst_first(c for c in own if not c.period and c.estimate.value is not None)[:6]
    rows = []
    for check in shown:
        who = study.by(check.attribute)
        if check.group is not None:
            who = f"for {vocabulary.people(study, check.attribute, [check.group])}"
        scale = scale_for(study, check.measure, [check.estimate])
        cells = [
            Cell(check.metric.heading, who),
            Cell(strip=Strip(scale, check.estimate, labelled=True)),
            estimate_cell(check.estimate),
            Cell(tags=verdict_tags(check.estimate) or ()),
        ]
        rows.append(Row(cells, row_tone(check.estimate)))
    columns = [Column("Gap", "name"), Column("Against parity", "strip")]
    columns += [Column("Value"), Column("Verdict", "text")]
    note = f"{_READING} Parity is dashed." + _BOUNDS * any(c.estimate.range for c in shown)
    note += f" {vocabulary.meaning(study, variant, shown[0].metric)}" if shown else ""
    return Table("", columns, rows, note).without_empty_columns()


def before_and_after(study: Study, variant: Variant, lead: Check | None) -> Table:
    """The key measures, and the one that the headline is about."""
    baseline = study.baseline(variant)
    rows = []
    told = [lead.measure] if lead and lead.measure in study.measured else []
    measures = sorted(
        dict.fromkeys([*told, *study.key_measures]), key=lambda measure: measure.attribute is None
    )[:5]
    for measure in measures:
        new = variant.estimate(measure, study.split)
        old = baseline.estimate(measure, study.split) if baseline else None
        if new is None:
            continue
        strip = Strip(scale_for(study, measure, [old, new]), new, old, labelled=True)
        cells = [
            Cell(measure.metric.heading, study.by(measure.attribute)),
            Cell(strip=strip) if new.value is not None else Cell(),
            estimate_cell(old, brief=True),
            estimate_cell(new),
            Cell(tags=verdict_tags(new) or ()),
        ]
        rows.append(Row(cells, row_tone(new)))
    columns = [
        Column(f"On {study.rows()}", "name"),
        Column("○ before, ● after" if baseline else "Against the range", "strip"),
        Column("Before"),
        Column("After" if baseline else "Value"),
        Column("Verdict", "text"),
    ]
    note = "A line is one standard deviation each way." if study.rounds > 1 else _READING
    note += (" A range is shaded." if study.rounds > 1 else _BOUNDS) * any(
        study.band(measure) for measure in measures
    )
    note += f" “Before” is {baseline.label}." if baseline else ""
    note += f" {vocabulary.meaning(study, variant, *(metric for metric, _ in measures))}"
    return Table("", columns, rows, note).without_empty_columns()
