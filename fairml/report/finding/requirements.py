"""Sentences on whether each requirement holds, naming every group that fails one."""

from collections.abc import Sequence

from fairml.report import words
from fairml.report.view import checks, vocabulary
from fairml.report.view.checks import Check, worst_first
from fairml.report.view.study import Study
from fairml.report.view.variant import grouped


def wording(study: Study, check: Check) -> str:
    """The requirement of a check in words."""
    record = check.requirement
    assert record is not None
    clause = next(c for c in study.record["requirements"] if c["text"] == record["requirement"])
    bounds = check.estimate.range or (None, None)
    told = f"{'from' if None not in bounds else 'of'} {words.span(bounds)}"
    if clause["relative"]:
        base = f" (set by the baseline's {check.estimate.spell(record['baseline'])})"
        told = told + base if check.estimate.range else "relative to the baseline's"
    return f"{check.metric.title} {told}" + " with confidence" * clause["with_confidence"]


def by_requirement(own: Sequence[Check]) -> list[list[Check]]:
    """A bound that follows the baseline has its own value in each period and grouping."""
    found = grouped(own, lambda check: (check.requirement_text, check.estimate.range))
    return list(found.values())


def requirements(study: Study) -> list[str]:
    deciding = checks.deciding(study)
    if study.trains and study.rounds > 1 and study.choices:
        return _over_rounds(study, deciding)
    by_variant = grouped(deciding, lambda check: check.variant)
    if len(by_variant) == 1:
        return [_outcome(study, own) for own in by_requirement(deciding)]
    failing = {v: own for v, own in by_variant.items() if any(check.unmet for check in own)}
    said = [
        f"{words.quoted(variant.label)}: {_outcome(study, same)}"
        for variant, own in failing.items()
        for same in by_requirement(own)
        if any(check.unmet for check in same)
    ]
    met = [
        words.quoted(variant.label)
        + " (inconclusively)" * any(check.gravity > checks.CLEAR for check in own)
        for variant, own in by_variant.items()
        if variant not in failing
    ]
    return said + [f"Met by {words.listing(met, 12)}."] * bool(met)


def _value(study: Study, check: Check) -> str:
    pooled = max(len(check.harmed), len(check.favored)) > 1
    who = "pooled " * pooled + study.by(check.attribute)
    if check.group is not None:
        who = f"for {vocabulary.people(study, check.attribute, [check.group])}"
    if check.estimate.value is None:
        return f"undefined {who}".strip()
    return " ".join(
        filter(None, [check.estimate.in_full, who, check.period and study.during(check.period)])
    )


def _outcome(study: Study, own: Sequence[Check]) -> str:
    first = own[0]
    failed = worst_first(check for check in own if check.unmet)
    rows = f" on {study.shown_rows(first.variant, first.split)}" * study.trains
    said = f"{'Not met' if failed else 'Met'}{rows}: {wording(study, first)}."
    shown = failed or worst_first(own)[:1]
    values = words.listing((_value(study, check) for check in shown), 5)
    said += f" {'It is' if failed or len(own) == 1 else 'At worst it is'} {values}."
    pools = [c for c in own if c.requirement and c.requirement["group"] is None and not c.unmet]
    for pool in pools:
        if any(c.attribute == pool.attribute and c.period == pool.period for c in failed):
            said += (
                f" Pooled, the unprivileged groups {study.by(pool.attribute)} meet it at "
                f"{pool.estimate.text}, but each must meet it on its own."
            )
    return said + _doubts(shown)


def _doubts(shown: Sequence[Check]) -> str:
    first = shown[0]
    if first.estimate.value is None:
        reason = f" {first.estimate.reason}" if first.estimate.reason else ""
        return f"{reason} An undefined value meets no requirement."
    if first.doubt:
        return f" {first.estimate.reason}"
    if any(check.estimate.verdict != "inconclusive" for check in shown):
        return ""
    if first.unmet and not first.estimate.misses:
        return " The whole interval must lie in the range."
    side = "inside" if first.unmet else "outside"
    return f" This is inconclusive: the true value may lie {side} the range."


def _over_rounds(study: Study, deciding: Sequence[Check]) -> list[str]:
    if not deciding:
        return []
    failed = {check.repeat for check in deciding if check.unmet}
    relative = {c["text"] for c in study.record["requirements"] if c["relative"]}
    wanted = words.listing(
        f"`{check.requirement_text}`"
        if check.requirement_text in relative
        else wording(study, check)
        for check in deciding
    )
    met = len(study.choices) - len(failed)
    said = [f"Met in {met} of {study.rounds} rounds, and every round must: {wanted}."]
    if empty := [str(repeat + 1) for repeat in range(study.rounds) if repeat not in study.choices]:
        said.append(
            f"No variant qualified in round{'s' * (len(empty) > 1)} {words.listing(empty)}."
        )
    unmet = grouped((c for c in deciding if c.unmet), lambda c: (c.measure, c.group))
    for (measure, group), own in unmet.items():
        who = f" for {vocabulary.people(study, measure.attribute, [group])}" if group else ""
        values = words.listing((f"{c.estimate.text} in round {c.repeat + 1}" for c in own), 4)
        said.append(f"{words.capital(study.title(measure))}{who} is {values}.")
    if unsure := {c.repeat for c in deciding if c.estimate.verdict == "inconclusive"}:
        rounds = words.count(len(unsure), "round")
        said.append(f"In {rounds} an interval crosses a bound, which is inconclusive.")
    return said
