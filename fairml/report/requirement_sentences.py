"""Sentences on whether the requirements hold, naming each group that fails one."""

from dataclasses import replace

from fairml.report import words
from fairml.report.gap_sentences import amount
from fairml.report.records import Estimate, Record, Variant, describe, is_compared
from fairml.report.view import Study

_ALL_GROUP_RATES = {
    "demographic_parity_ratio": "impact_ratio",
    "demographic_parity_difference": "selection_rate",
    "equal_opportunity_gap": "recall",
}


def wording(requirement: Record) -> str:
    """A requirement of the model in words."""
    low, high = requirement["low"], requirement["high"]
    bounds = words.span((low, high))
    bounds = f"from {bounds}" if None not in (low, high) else f"of {bounds}"
    sure = " with confidence" * bool(requirement.get("with_confidence"))
    return f"{words.metric(requirement['metric'])} {bounds}{sure}"


def checks_of(variant: Variant, split: str, repeat: int) -> list[Record]:
    """A variant's checks, each with the groups that it compares.

    A check of a two-sided metric against a single unprivileged group bears that group's name.
    """
    found: list[Record] = []
    groups = [*filter(is_compared, variant.records("groups", split=split, repeat=repeat))]
    for check in variant.records("requirements", split=split, repeat=repeat):
        own = [group for group in groups if group["attribute"] == check["attribute"]]
        others = [group["group"] for group in own if group["side"] == "unprivileged"]
        alone = len(others) == 1 and describe(check["metric"]).needs_sides
        found.append({**check, "groups": own, "group": others[0] if alone else check["group"]})
    return found


def judged(study: Study) -> list[tuple[Variant, Record]]:
    """The checks that decide the study: every variant's in an audit, else the selected one's."""
    deciding = study.choices.items() if study.trains else [(0, variant) for variant in study.ran]
    return [
        (variant, check)
        for repeat, variant in deciding
        for check in checks_of(variant, study.split, repeat)
    ]


def estimate_of(requirement: Record, check: Record) -> Estimate:
    return replace(Estimate.of(check), range=(requirement["low"], requirement["high"]))


def outcome(study: Study, checks: list[Record]) -> list[str]:
    """One variant's standing against each requirement in one round."""
    sentences = []
    for requirement in study.record["requirements"]:
        own = [check for check in checks if check["requirement"] == requirement["text"]]
        failed = [check for check in own if not check["met"]]
        if failed:
            sentences.append(" ".join(_failure(requirement, own, failed)))
        elif own:
            sentences.append(_success(requirement, own))
    return sentences


def _who(check: Record) -> str:
    if check["group"] is not None:
        return f"for {words.quoted(check['group'])}"
    return f"by {check['attribute']}" if check["attribute"] else "overall"


def _success(requirement: Record, checks: list[Record]) -> str:
    sentence = f"Met: {wording(requirement)}"
    unsure = [check for check in checks if check["verdict"] == "inconclusive"]
    if not unsure:
        return f"{sentence}."

    values = [f"{_who(c)} it is {amount(estimate_of(requirement, c))}" for c in unsure]
    return (
        f"{sentence}, but this is inconclusive: {words.listing(values, 4)}, "
        f"so the true value may lie outside the range."
    )


def _behind(requirement: Record, failed: list[Record]) -> list[str]:
    """A gap over all groups names nobody, so this names those at its low end."""
    column, low = _ALL_GROUP_RATES.get(requirement["metric"]), requirement["low"]
    if column is None:
        return []
    short, sentences = [], []
    for check in failed:
        known = [group for group in check["groups"] if group.get(column) is not None]
        ordered = sorted(known, key=lambda group: group[column])
        if check["value"] is None or not ordered:
            continue
        under = [
            f"{words.quoted(group['group'])} ({words.number(group[column], [low])})"
            for group in ordered
            if column == "impact_ratio" and not Estimate(group[column]).lies_in((low, None))
        ]
        if under:
            short.append(f"for {words.listing(under)}")
        else:
            lowest, highest = (words.quoted(ordered[end]["group"]) for end in (0, -1))
            rate = f"{words.metric(column)} by {check['attribute']}"
            sentences.append(f"The {rate} is lowest for {lowest} and highest for {highest}.")
    if short:
        sentences.insert(0, f"The impact ratio is under {words.exact(low)} {'; '.join(short)}.")
    return sentences


def _failure(requirement: Record, checks: list[Record], failed: list[Record]) -> list[str]:

    values = [f"{_who(check)} it is {amount(estimate_of(requirement, check))}" for check in failed]
    sentences = [f"Not met: {wording(requirement)}.", words.capital(words.listing(values)) + "."]
    sentences += _behind(requirement, failed)
    for pool in checks:
        hides = any(check["attribute"] == pool["attribute"] for check in failed)
        if pool["group"] is None and pool["met"] and hides:
            value = words.number(pool["value"], [requirement["low"], requirement["high"]])
            sentences.append(
                f"Pooled, the unprivileged groups by {pool['attribute']} meet it at {value}, "
                f"but each must meet it on its own."
            )
    if any(check["value"] is None for check in failed):
        sentences.append("An undefined value does not meet a requirement.")
    if all(check["verdict"] == "inconclusive" for check in failed):
        sentences.append(
            "The whole interval must lie in the range."
            if requirement.get("with_confidence")
            else "This is inconclusive: the true value may lie inside the range."
        )
    return sentences


def requirements(study: Study) -> list[str]:
    checks = judged(study)
    if study.trains and study.rounds > 1:
        return _over_rounds(study, [check for _, check in checks])
    if study.trains or len(study.ran) == 1:
        return outcome(study, [check for _, check in checks])
    return [
        f"{variant.label}: {' '.join(sentences)}"
        for variant in study.ran
        if (sentences := outcome(study, [check for one, check in checks if one is variant]))
    ]


def _over_rounds(study: Study, checks: list[Record]) -> list[str]:
    if not checks:
        return []
    failed = sorted({check["repeat"] for check in checks if not check["met"]})
    empty = [str(repeat + 1) for repeat in range(study.rounds) if repeat not in study.choices]
    wanted = words.listing([wording(one) for one in study.record["requirements"]])
    met = len(study.choices) - len(failed)
    sentences = [f"Met in {met} of {study.rounds} rounds, and every round must: {wanted}."]
    if empty:
        which = "round" if len(empty) == 1 else "rounds"
        sentences.append(f"No variant qualified in {which} {words.listing(empty)}.")
    for requirement in study.record["requirements"]:
        own = [c for c in checks if c["requirement"] == requirement["text"] and not c["met"]]
        misses: dict[str, list[str]] = {}
        for check in own:
            value = words.number(check["value"], [requirement["low"], requirement["high"]])
            misses.setdefault(_who(check), []).append(f"{value} in round {check['repeat'] + 1}")
        sentences += [
            f"{words.heading(requirement['metric'])} {who} is {words.listing(values, 4)}."
            for who, values in misses.items()
        ]
    unsure = {check["repeat"] for check in checks if check["verdict"] == "inconclusive"}
    if unsure:
        sentences.append(
            f"In {words.count(len(unsure), 'round')} an interval crosses a bound, "
            f"which is inconclusive."
        )
    return sentences
