"""The outcome of a study in one tag and one sentence."""

from fairml.report import gap_sentences, requirement_sentences, words
from fairml.report.blocks import Tag
from fairml.report.view import Study, Variant


def status(study: Study) -> Tag:
    passed = study.record["passed"]
    if passed is None:
        return Tag("No requirement set")
    noun = "Requirement" if len(study.record["requirements"]) == 1 else "Requirements"
    doubt = ", but inconclusive" * _inconclusive(study)
    if passed:
        return Tag(f"{noun} met{doubt}", "unsure" if doubt else "good")
    return Tag(f"{noun} not met{doubt}", "bad")


def _inconclusive(study: Study) -> bool:
    """Whether other rows from the same source could plausibly turn the outcome."""
    checks = [check for _, check in requirement_sentences.judged(study)]
    if study.record["passed"]:
        return any(check["verdict"] == "inconclusive" for check in checks)
    if study.trains and len(study.choices) < study.rounds:
        return False
    failed = [check for check in checks if not check["met"]]
    return bool(failed) and all(check["verdict"] == "inconclusive" for check in failed)


def headline(study: Study) -> str:
    passed = study.record["passed"]
    noun = "the requirement" + "s" * (len(study.record["requirements"]) > 1)
    if study.selected:
        return _selected(study, study.selected, noun)
    if passed is None:
        return _against_custom(study)
    if study.trains:
        return f"No variant qualifies under {noun}, so none was selected."
    if len(study.ran) > 1:
        meeting = sum(variant.times("passed") for variant in study.ran)
        verb = "meets" if meeting <= 1 else "meet"
        return f"{meeting or 'None'} of the {len(study.ran)} predictions {verb} {noun}."
    subject = "labels" if study.judges_labels else "decisions"
    return f"The {subject} {'meet' if passed else 'do not meet'} {noun}{_for_whom(study)}."


def _for_whom(study: Study) -> str:
    failing = [
        words.quoted(check["group"])
        for _, check in requirement_sentences.judged(study)
        if not check["met"] and check["group"] is not None
    ]
    return f" for {words.listing(list(dict.fromkeys(failing)), 4)}" if failing else ""


def _selected(study: Study, chosen: Variant, noun: str) -> str:
    passed, name = study.record["passed"], _plain_name(chosen)
    if study.rounds > 1:
        times = f"{name} was selected in {chosen.times('selected')} of {study.rounds} rounds."
        if passed is None:
            return times
        return f"{times} {'Every round meets' if passed else 'Not every round meets'} {noun}."
    if passed is None:
        return f"{name} was selected."
    if passed:
        return f"{name} was selected, and meets {noun} on the test rows."
    return f"{name} was selected, but on the test rows it misses {noun}{_for_whom(study)}."


def _plain_name(variant: Variant) -> str:
    classifier = (variant.record["classifier"] or "").partition("(")[0]
    if not variant.record["mitigation"]:
        return f"{classifier} without mitigation"
    if classifier in variant.family.split():
        return variant.family
    return f"{classifier} with {variant.family}"


def _against_custom(study: Study) -> str:
    """With nothing required, the customary range is the only yardstick."""
    places = []
    for attribute in study.protect if len(study.ran) == 1 else study.protect[:1]:
        metric = study.gap(attribute)
        band = study.band(metric, attribute) if metric else None
        if not (metric and band):
            continue
        groups = gap_sentences.compared_groups(study, study.ran[0], attribute)
        subject = (
            "pooled " * bool(gap_sentences.pooled(metric, groups))
            + f"{words.metric(metric)} by {attribute}"
        )
        estimates = [variant.estimate(metric, attribute, study.split) for variant in study.ran]
        inside = sum(bool(estimate and estimate.lies_in(band[1])) for estimate in estimates)
        if len(estimates) > 1:
            noun = "predictions" if study.is_audit else "variants"
            share = f"{inside or 'none'} of the {len(estimates)} {noun}"
            places.append(f"{subject} is within the customary range for {share}")
        elif estimates[0] is None or estimates[0].value is None:
            places.append(f"{subject} is undefined")
        else:
            doubt = ", but inconclusively" * (estimates[0].verdict == "inconclusive")
            place = "within" if inside else "outside"
            places.append(f"{subject} is {place} the customary range{doubt}")
    if not places:
        return f"How outcomes differ by {words.listing(study.protect)}."
    return words.capital("; ".join(places[:3])) + "."
