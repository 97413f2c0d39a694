"""What to try when an experiment ends without a variant that meets its requirements.

It names the cause that binds. Whatever would loosen a requirement says so.
"""

import math
from collections.abc import Mapping, Sequence

from fairml import catalog
from fairml.report import words
from fairml.report.view import checks
from fairml.report.view.checks import Check
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, is_compared, on
from fairml.results import RequirementClause
from fairml.spec.clauses import Metric, Requirement

TOPIC = "What to try"
LOOSENS = "That loosens the requirement, so it is a decision for whoever set it."

# Each variant's checks on the validation rows.
Checks = Mapping[Variant, Sequence[Check]]


def advice(study: Study) -> list[str]:
    if not (study.trains and study.record["select"]):
        return []
    for repeat in range(study.rounds):
        if repeat not in study.choices:
            return _none_qualifies(study, repeat)
    failed = [check for check in checks.deciding(study) if check.unmet]
    if not failed:
        return []
    if all(check.estimate.value is None for check in failed):
        return [_too_few_rows(study, study.split)]
    cause = "The variant met the requirements on the validation rows and missed on the test rows."
    cure = "More validation rows would make the choice surer."
    if not _has_searched(study) and any(check.attribute for check in failed):
        cure = "Add `mitigation auto`, which leaves a margin for sampling error."
    return [
        *(_small_groups(study, failed) or _uncertain_groups(failed) or [f"{cause} {cure}"]),
        "Do not pick another variant by its test values, which would then flatter it.",
    ]


def _has_searched(study: Study) -> bool:
    return any(map(_searches, study.variants))


def _searches(variant: Variant) -> bool:
    steps = (catalog.MITIGATIONS.get(step["name"]) for step in variant.steps)
    return any(step and step.aims_at_goal for step in steps)


def _none_qualifies(study: Study, repeat: int) -> list[str]:
    if all("trivial" in variant.flags for variant in study.ran):
        cure = "`threshold max balanced_accuracy`" if study.is_binary else "another classifier"
        return [f"Every variant gives nearly everyone one decision. Try {cure}."]
    found = {
        variant: [
            c for c in checks.checks_of(study, variant, "validation", repeat) if c.requirement
        ]
        for variant in study.ran
        if not variant.flags.keys() & {"trivial", "off_rate"}
    }
    allowed = {v: own for v, own in found.items() if own and "ruled_out" not in v.flags}
    if not allowed:
        return _forbidden(study, found)
    misses = {variant: [c for c in own if c.unmet] for variant, own in allowed.items()}
    if all(any(check.estimate.value is None for check in own) for own in misses.values()):
        return [_too_few_rows(study, "validation")]
    if any(own and not any(c.estimate.misses or c.doubt for c in own) for own in misses.values()):
        return [
            "Some values lie in the range, but their intervals are too wide for `with confidence`. "
            "More validation and test rows narrow them."
        ]
    for variant, own in misses.items():
        # The search did what it aims at, so neither other features nor other bounds are the cure.
        if _searches(variant) and own and all(check.period for check in own):
            return [
                f"{variant.label} meets the requirements on the validation rows as a whole, and "
                f"misses only {study.during(own[0].period or '')}, at which it cannot aim. More "
                "validation rows or longer periods make that verdict surer.",
                *_forbidden(study, found),
            ]
    nearest = min(misses.values(), key=len)
    return [
        *(_out_of_reach(study, allowed) or _binding(study, allowed, nearest)),
        *_nearest_bounds(study, allowed, repeat),
        *_forbidden(study, found),
    ]


def _too_few_rows(study: Study, split: str) -> str:
    return (
        f"A required value is undefined on {study.rows(split)}, most often because a group has "
        "too few of them. Give that part a larger share in `split`, or get more rows."
    )


def _forbidden(study: Study, found: Checks) -> list[str]:
    able = [
        v for v, own in found.items() if "ruled_out" in v.flags and not any(c.unmet for c in own)
    ]
    if not able:
        return []
    record, first = study.record, min(able, key=lambda v: v.needs_group + v.randomised)
    clauses = ["`forbid random decisions`"] * (
        first.randomised and record["forbid_random_decisions"]
    )
    if not clauses or (first.needs_group and record["forbid_protected_at_decision"]):
        clauses.insert(0, "`forbid protected at decision`")
    return [
        f"{first.label} would qualify without {words.listing(clauses)}. That loosens the study's "
        "rules: do it only if the law allows such decisions."
    ]


def _out_of_reach(study: Study, allowed: Checks) -> list[str]:
    """The requirements on overall performance that nothing meets, with or without mitigation."""
    said = []
    for clause in study.record["requirements"]:
        own = [
            c for found in allowed.values() for c in found if c.requirement_text == clause["text"]
        ]
        known = [check for check in own if check.estimate.value is not None]
        if known and all(check.unmet and check.attribute is None for check in own):
            best = min(known, key=lambda check: check.estimate.excess)
            said.append(
                f"No variant reaches `{clause['text']}`, whatever its gap: the best is "
                f"{best.estimate.text}, by {best.variant.label}. A mitigation does not raise that. "
                "It takes a stronger classifier or more informative features."
            )
    return said


def _binding(study: Study, allowed: Checks, nearest: Sequence[Check]) -> list[str]:
    texts = [clause["text"] for clause in study.record["requirements"]]
    missed = [{check.requirement_text for check in own if check.unmet} for own in allowed.values()]
    never = [f"`{text}`" for text in texts if all(text in own for own in missed)]
    sometimes = [f"`{text}`" for text in texts if any(text in own for own in missed)]
    cause = f"No variant meets {words.listing(never)}."
    if not never:
        cause = (
            f"Each of {words.listing(sometimes)} can be met, but no variant meets them together."
        )
    rows = _small_groups(study, nearest) or _uncertain_groups(nearest)
    if not _has_searched(study):
        return [f"{cause} Add `mitigation auto`, which searches for one that does.", *rows]
    return [f"{cause} The search found none either. It takes other classifiers or features.", *rows]


def _nearest_bounds(study: Study, allowed: Checks, repeat: int) -> list[str]:
    """For each requirement, the nearest bound that some variant meets along with all the others."""
    offers = {}
    for clause in study.record["requirements"]:
        alone = [
            missed
            for variant, own in allowed.items()
            # A search would aim elsewhere under other bounds, and reports its own nearest.
            if not _searches(variant)
            and (missed := [check for check in own if check.unmet])
            and all(c.requirement_text == clause["text"] and c.estimate.misses for c in missed)
        ]
        if alone and not clause["with_confidence"]:
            best = min(alone, key=lambda missed: max(check.estimate.excess for check in missed))
            offers[clause["text"]] = _loosened(clause, best)
    for variant in allowed:
        for conflict in variant.tables["conflicts"]:
            if conflict["repeat"] == repeat and conflict["nearest"]:
                offers[conflict["requirement"]] = conflict["nearest"]
    told = [f"`require {new}` in place of `{old}`" for old, new in offers.items()]
    nearest = f"The nearest that can be met on the validation rows is {', or '.join(told)}."
    return [f"{nearest} {LOOSENS}"] * bool(told)


def _loosened(clause: RequirementClause, missed: Sequence[Check]) -> str:
    """The clause with bounds that hold these values, rounded outwards."""
    values = [check.estimate.value or 0 for check in missed]
    low, high = missed[0].estimate.range or (None, None)
    scale = 10 ** (2 - math.floor(math.log10(max(map(abs, values)) or 1)))
    low = None if low is None else min(low, math.floor(min(values) * scale) / scale)
    high = None if high is None else max(high, math.ceil(max(values) * scale) / scale)
    return str(Requirement(Metric(clause["metric"]), low, high))


def _small_groups(study: Study, failed: Sequence[Check]) -> list[str]:
    """The small groups in the failed checks, whose rates are mostly chance."""
    sizes = [
        f"{words.quoted(group['group'])} has {words.count(group['rows'], 'row')}"
        for check in failed
        for group in on(check.variant.tables["groups"], check.split, check.repeat)
        if group["attribute"] == check.attribute
        and group["small"]
        and is_compared(group)
        and (check.group in (None, group["group"]) or group["side"] == "privileged")
    ]
    if not sizes:
        return []
    return [
        f"Among {study.rows(failed[0].split)}, {words.listing(sizes, 4)}, too few to judge a rate "
        "by. Get more rows, or give that part a larger share in `split`."
    ]


def _uncertain_groups(failed: Sequence[Check]) -> list[str]:
    """The groups whose interval could not fit into the required range, whatever the method."""

    def width(ends: Sequence[float | None] | None) -> float:
        return (
            ends[1] - ends[0] if ends and ends[0] is not None and ends[1] is not None else math.inf
        )

    names = [
        words.quoted(check.group)
        for check in failed
        if check.group is not None
        and check.estimate.verdict == "inconclusive"
        and width((check.estimate.low, check.estimate.high)) > width(check.estimate.range)
    ]
    return [
        f"For {words.listing(names, 4)} the interval is wider than the required range, so chance "
        "decides the outcome. Get more rows."
    ] * bool(names)
