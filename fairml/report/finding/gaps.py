"""Sentences on who is worse off, and on what else is known about a gap."""

from collections.abc import Sequence
from functools import partial

from fairml.report import words
from fairml.report.finding import statements
from fairml.report.finding.statements import evidence, sentence, statement, when
from fairml.report.view import checks, vocabulary
from fairml.report.view.checks import Check, counterpart, shown_checks, worst, worst_first
from fairml.report.view.estimate import Estimate
from fairml.report.view.metric import Measure, Metric
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, grouped
from fairml.results.measures import UNKNOWN_NAME, Adjustment
from fairml.results.ranges import Range

# Beyond this many, the tables tell the story better than sentences.
MOST_TOLD = 4


def _ranked(study: Study, variant: Variant, attribute: str, told: Check | None) -> list[Check]:
    """A grouping's checks: first the one that the headline `told`, and then the worst."""
    own = [c for c in shown_checks(study, variant) if c.attribute == attribute and not c.period]
    ranked = worst_first(c for c in own if c.estimate.range or c.measure == study.gap(attribute))
    return sorted(ranked, key=lambda check: check is not told)


def _is_about_selection(check: Check) -> bool:
    return check.metric.is_impact_ratio or check.metric.entry.rate == "selection_rate"


def worse_off(study: Study, variant: Variant, attribute: str, told: Check | None) -> str:
    """The first check of a grouping. Of the one that the headline `told`, only the evidence."""
    if not (ranked := _ranked(study, variant, attribute, told)):
        return ""
    first = ranked[0]
    if first is told and (first.doubt == "empty" or first.estimate.value is None):
        return ""
    baseline = study.baseline(variant)
    before = counterpart(study, first, baseline) if baseline else None
    people = statements.contrast(study, first) if first is told else None
    whole = "over all periods, " * bool(study.record["over"])
    said = [sentence(when(study, first) + whole + (people or statement(study, first, before)))]
    said += evidence(study, first, with_value=people is not None)
    return " ".join([*said, *_also(study, first, ranked)])


def _also(study: Study, first: Check, ranked: Sequence[Check]) -> list[str]:
    """The other groups that miss the same range."""
    others = {
        check.group: check
        for check in reversed(ranked)
        if check.favored == first.favored
        and check.group not in (None, first.group, *first.harmed)
        and check.estimate.misses
        and (check.metric == first.metric or check.metric.is_impact_ratio)
        and check.metric.is_impact_ratio == first.metric.is_impact_ratio
    }
    named = [
        f"{vocabulary.people(study, check.attribute, [group])} ({check.estimate.text})"
        for group, check in reversed(others.items())
        if group
    ]
    return [f"Also outside the range: {words.listing(named, 5)}."] * bool(named)


def other_metrics(study: Study, variant: Variant, told: Check | None) -> list[str]:
    """The further gaps that miss their range. Selection rates are told once for a grouping."""
    baseline = study.baseline(variant)
    found: dict[tuple[str, Metric | None], Check] = {}
    for attribute in study.protect:
        ranked = _ranked(study, variant, attribute, told)
        kinds = {
            c: None if _is_about_selection(c) else c.metric for c in ranked if c.estimate.misses
        }
        for check, kind in kinds.items():
            if ranked[0] not in kinds or kind != kinds[ranked[0]]:
                found.setdefault((attribute, kind), check)
    missed = worst_first(found.values())
    said = []
    for check in missed[:2]:
        before = counterpart(study, check, baseline) if baseline else None
        clause = sentence(when(study, check) + statement(study, check, before))
        opened = before is not None and not before.estimate.misses
        said.append(clause + " The mitigation opened this gap." * (opened and variant.is_mitigated))
    if rest := [study.title(check.measure) for check in missed[2:]]:
        said.append(f"Also outside their ranges: {words.listing(rest, 4)}.")
    return said


def reversals(study: Study, variant: Variant) -> list[str]:
    """Where the strata tell the opposite story to the whole."""
    records = study.shown(variant, variant.tables["strata"])
    said = []
    for (attribute, within), own in grouped(
        records, lambda r: (r["attribute"], r["within"])
    ).items():
        turned = {words.quoted(record["stratum"]): None for record in own if record["reversed"]}
        opening = f"The gap {study.by(attribute)} reverses"
        if len(turned) == len({record["stratum"] for record in own}):
            said.append(
                f"{opening} within every value of {within}: those who are behind overall are "
                "ahead in each of them (Simpson's paradox)."
            )
        elif turned:
            said.append(
                f"{opening} where {within} is {words.listing(turned)}: those who are behind "
                "overall are ahead there."
            )
    return said


def unexplained(study: Study, variant: Variant) -> list[str]:
    """What is left of a gap among people who are alike in one column."""
    return [
        f"Among people alike in {metric.arguments['within']}, the privileged side's lead "
        f"{study.by(attribute)} is {estimate.in_full}: the unexplained gap."
        for metric, attribute in study.measured
        if metric.name == "illegal_discrimination"
        and attribute in study.protect
        and (estimate := variant.estimate(Measure(metric, attribute), study.split))
    ]


def compared_with_privileged(study: Study, variant: Variant, record: Adjustment) -> str:
    groups = study.groups(variant, record["attribute"])
    sides = {
        side: [group["group"] for group in groups if group["side"] == side and not group["ignored"]]
        for side in ("unprivileged", "privileged")
    }
    own = [record["group"]] if record["group"] is not None else sides["unprivileged"]
    one, other = (
        vocabulary.people(study, record["attribute"], g) for g in (own, sides["privileged"])
    )
    return f"{one} against {other}"


def adjustments(study: Study, variant: Variant) -> list[Adjustment]:
    """Those of single groups where there are any, the widest gap first."""
    found = []
    records = study.shown(variant, variant.tables["adjustments"])
    for attribute, own in grouped(records, lambda record: record["attribute"]).items():
        if attribute in study.protect:
            found += [record for record in own if record["group"] is not None] or own
    return sorted(found, key=lambda record: -abs(record["value"] or 0))


def adjusted_gap(study: Study, record: Adjustment) -> tuple[Estimate, float]:
    """The adjusted and the raw difference: in the label's units, or in percentage points."""
    factor = 1 if study.in_units else 100
    value, low, high = (
        None if end is None else factor * end
        for end in (record["value"], record["low"], record["high"])
    )
    raw = factor * (record["raw"] or 0)
    decimals = 1 if not study.in_units else 0 if abs(raw) >= 1000 else 3
    return Estimate(value, low, high, fine=study.in_units and abs(raw) < 1, decimals=decimals), raw


def controlled(study: Study, variant: Variant) -> list[str]:
    """From the raw gap to the one that the controls leave."""
    said = []
    controls = words.listing(study.record["controls"], 5)
    for record in adjustments(study, variant)[:MOST_TOLD]:
        who = words.capital(compared_with_privileged(study, variant, record))
        if record["value"] is None:
            said.append(f"{who}: no adjusted gap can be given. {record['reason'] or ''}".strip())
            continue
        gap, raw = adjusted_gap(study, record)
        unit = f"in {study.record['label'] or 'the mean'} is {gap.spell(raw)}"
        unit = unit if study.in_units else f"is {gap.spell(raw)} percentage points"
        p = record["p_value"] if record["p_adjusted"] is None else record["p_adjusted"]
        chance = ""
        if p is not None:
            could = "could" if p >= words.SIGNIFICANCE else "is unlikely to"
            chance = f" Chance alone {could} explain what is left ({words.p_is(p)})."
        said.append(
            f"{who}: the raw difference {unit}. With {controls} "
            f"held equal it is {gap.in_full}.{chance}"
        )
    steps = study.shown(variant, variant.tables["controls"])
    if proxies := [words.quoted(step["control"]) for step in steps if step["proxy"]]:
        said.append(
            f"Close proxies for the group: {words.listing(proxies)}. Holding them equal can "
            "explain discrimination away."
        )
    return said


def adjusted_in_brief(study: Study, lead: Check) -> str:
    """For a headline about a raw gap: what the controls leave of it."""
    own = [r for r in adjustments(study, lead.variant) if r["attribute"] == lead.attribute]
    record = next((r for r in own if r["group"] in (None, *lead.harmed, *lead.favored)), None)
    if lead.metric.entry.needs_controls or not record or None in (record["raw"], record["value"]):
        return ""
    raw, left = record["raw"] or 0, record["value"] or 0
    size = partial(words.number, fine=True) if study.in_units else words.points
    controls = words.listing(study.record["controls"], 4)
    before, after = size(abs(raw)), size(abs(left))
    fate = f"{'turns round and ' * (raw * left < 0)}becomes {after}" if after != before else "stays"
    if Range.between(record["low"], record["high"]).holds(0):
        fate = f"becomes {after}, which could be chance"
    return f"With {controls} held equal, the gap of {before} {fate}."


def estimated(study: Study, variant: Variant) -> list[str]:
    """Both estimates of a gap between groups that are known only by their probabilities."""
    said = []
    for record in study.shown(variant, variant.tables["measures"]):
        weighted, fitted = record["weighted"], record["least_squares"]
        measure = study.measure(record)
        if weighted and fitted and measure == study.gap(measure.attribute):
            one, other = (Estimate.between(each, study.in_units) for each in (weighted, fitted))
            said.append(
                f"Nobody's {record['attribute']} is recorded, so the {measure.metric.title} has "
                f"two estimates: {one.in_full} by weighting, and {other.in_full} by least "
                "squares. The verdict takes the one further from parity, and spans both intervals."
            )
    return said + [ASSUMPTIONS] * bool(said)


ASSUMPTIONS = (
    "Weighting assumes that people with the same probabilities fare alike whatever their real "
    "group, and otherwise tends to understate a gap. Least squares assumes that the probabilities "
    "are right on average and bear on the outcome only through the real group, and otherwise "
    "tends to overstate it."
)


def over_time(study: Study, variant: Variant) -> list[str]:
    periods = [c for c in shown_checks(study, variant) if c.period and c.attribute in study.protect]
    latest = {r["period"] for r in study.shown(variant, variant.tables["periods"]) if r["latest"]}
    if not (check := worst(check for check in periods if check.period in latest)):
        return []
    said = [
        sentence(
            f"{study.during(check.period or '')}, the latest period, {statement(study, check)}"
        )
    ]
    said += evidence(study, check)
    earlier = sorted(
        {c.period or "" for c in periods if c.estimate.misses} - {*latest, UNKNOWN_NAME}
    )
    if earlier:
        said.append(f"A value also lies outside its range in {words.listing(earlier)}.")
    return [" ".join(said)]


def other_data(study: Study, variant: Variant) -> list[str]:
    said = []
    for split in study.further_splits[:MOST_TOLD]:
        values = [
            f"{study.title(measure)} is {estimate.in_full}, against "
            f"{estimate.spell(variant.value(measure, study.split))} on {study.rows()}"
            for measure in study.key_measures
            if (estimate := variant.estimate(measure, split))
        ]
        missed = any(c.unmet for c in checks.judged(study) if c.split == split)
        ending = f" A requirement is not met there{' in some round' * (study.rounds > 1)}." * missed
        said += [f"On {study.rows(split)}, {'; '.join(values)}.{ending}"] * bool(values)
    return said
