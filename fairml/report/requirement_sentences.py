"""Sentences on whether the requirements hold, naming each group that fails one."""

from dataclasses import replace

from fairml.report import words
from fairml.report.gap_sentences import amount
from fairml.report.view import Estimate, Record, Study, Variant


def wording(requirement: Record) -> str:
    """A requirement of the model in words."""
    low, high = requirement["low"], requirement["high"]
    bounds = words.span((low, high))
    bounds = f"from {bounds}" if None not in (low, high) else f"of {bounds}"
    sure = " with confidence" * bool(requirement.get("with_confidence"))
    return f"{words.metric(requirement['metric'])} {bounds}{sure}"


def judged(study: Study) -> list[tuple[Variant, Record]]:
    """The checks that decide the study: every variant's in an audit, else the selected one's."""
    if not study.trains:
        return [(v, check) for v in study.ran for check in v.records("requirements")]
    return [
        (variant, check)
        for repeat, variant in study.choices.items()
        for check in variant.records("requirements", split=study.split, repeat=repeat)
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
            sentences += _failure(requirement, own, failed)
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
    unsure = _without_echoes(unsure)
    values = [f"{_who(c)} it is {amount(estimate_of(requirement, c))}" for c in unsure]
    return (
        f"{sentence}, but this is inconclusive: {words.listing(values, 4)}, "
        f"so the true value may lie outside the range."
    )


def _without_echoes(checks: list[Record]) -> list[Record]:
    """Drop a pooled check that only repeats its one unprivileged group."""
    named = {(check["attribute"], check["value"]) for check in checks if check["group"] is not None}
    return [
        c for c in checks if c["group"] is not None or (c["attribute"], c["value"]) not in named
    ]


def _failure(requirement: Record, checks: list[Record], failed: list[Record]) -> list[str]:
    failed = _without_echoes(failed)
    values = [f"{_who(check)} it is {amount(estimate_of(requirement, check))}" for check in failed]
    sentences = [f"Not met: {wording(requirement)}.", words.capital(words.listing(values)) + "."]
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
        for check in _without_echoes(own):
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
