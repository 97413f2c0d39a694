"""The three or four key figures under a headline."""

from fairml.report import words
from fairml.report.blocks import KeyFigure
from fairml.report.finding import cost, statements
from fairml.report.view import checks, vocabulary
from fairml.report.view.checks import Check
from fairml.report.view.metric import IMPACT_RATIO, Measure, named
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, is_compared, rate_of

_MOST = 4


def of_audit(study: Study, lead: Check | None) -> list[KeyFigure]:
    if lead is None:
        return []
    name = named(IMPACT_RATIO) if lead.metric.is_impact_ratio else lead.metric
    interval = lead.estimate.uncertainty
    period = f" {study.during(lead.period)}" if lead.period else ""
    figures = [
        KeyFigure(
            name.heading + period, lead.estimate.text, interval and f"95% interval {interval}"
        ),
        *_rates(study, lead),
    ]
    if lead.shortfall and lead.estimate.misses:
        note = "short of the range"
        figures.append(KeyFigure("Shortfall", vocabulary.headcount(study, lead.shortfall), note))
    groups = study.groups(lead.variant, lead.attribute or study.protect[0])
    compared = sum(group["rows"] for group in groups if is_compared(group))
    everyone = vocabulary.headcount(study, sum(group["rows"] for group in groups))
    figures.append(KeyFigure("Compared", f"{compared:,}", f"of {everyone}"))
    figures += (_moved(study, lead.variant, measure) for measure in study.performances)
    return figures[:_MOST]


def _rates(study: Study, check: Check) -> list[KeyFigure]:
    rate, values = check.rate, (check.harmed_rate, check.favored_rate)
    if check.metric.entry.needs_controls and len(check.harmed) == len(check.favored) == 1:
        rate, groups = study.main_rate, study.groups(check.variant, check.attribute or "")
        raw = {group["group"]: rate_of(group, rate) for group in groups}
        values = raw.get(check.harmed[0]), raw.get(check.favored[0])
    if rate is None or None in values or not (check.harmed and check.favored):
        return []
    name = vocabulary.rate_name(study, check.variant, rate)
    if rate == "selection_rate":
        name = vocabulary.favourable(study, check.variant).plural
    name += ", before the controls" * check.metric.entry.needs_controls
    sides = statements.harmed(study, check), statements.favored(study, check)
    return [
        KeyFigure(
            words.capital(side),
            words.percent(value) if named(rate).is_share else words.number(value, fine=True),
            name,
        )
        for side, value in zip(sides, values, strict=True)
    ]


def of_experiment(study: Study) -> list[KeyFigure]:
    [variant] = study.focus
    gaps = [measure for measure in study.key_measures if measure.attribute][:2]
    figures = [_moved(study, variant, m) for m in (*gaps, *study.performances[:1])]
    figures += _rate_of_the_harmed(study, variant)
    if len(study.ran) > 1 and study.trains:
        qualify = sum(one.record["qualifies"] for one in study.ran)
        note = f"qualifying: {qualify or 'none'}" * bool(study.required and study.rounds == 1)
        figures.append(KeyFigure("Variants tried", f"{len(study.ran):,}", note))
    return figures[:_MOST]


def _moved(study: Study, variant: Variant, measure: Measure) -> KeyFigure:
    title = words.capital(study.title(measure))
    new = variant.estimate(measure, study.split)
    baseline = study.baseline(variant)
    old = baseline.estimate(measure, study.split) if baseline else None
    if new is None:
        return KeyFigure(title, "–")
    note = new.uncertainty and f"95% interval {new.uncertainty}"
    if new.rounds:
        note = f"mean of {study.rounds} rounds, {new.uncertainty}".strip(", ")
    if old is None:
        return KeyFigure(title, new.text, note)
    paired = cost.change(study, variant, measure)
    if paired and paired.uncertainty:
        note = f"change {paired.in_full}"
    elif note:
        note = f"after: {note}"
    return KeyFigure(title, f"{old.text} → {new.text}", note)


def _rate_of_the_harmed(study: Study, variant: Variant) -> list[KeyFigure]:
    """The group that was furthest behind at the start."""
    baseline = study.baseline(variant)
    attribute = study.protect[0]
    start = checks.worst(checks.impact_ratios(study, baseline or variant, attribute).values())
    if start is None:
        return []
    if baseline is None:
        return _rates(study, start)
    now = (
        g["selection_rate"] for g in study.groups(variant, attribute) if g["group"] == start.group
    )
    value = f"{words.percent(start.harmed_rate)} → {words.percent(next(now, None))}"
    note = vocabulary.favourable(study, variant).plural
    note += f", in round {start.repeat + 1}" * (study.rounds > 1)
    return [KeyFigure(words.capital(statements.harmed(study, start)), value, note)]
