"""The outcome of a study in one tag and one sentence."""

from fairml.report import gap_sentences, requirement_sentences, words
from fairml.report.blocks import Tag
from fairml.report.records import Variant
from fairml.report.view import Study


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
        missing = [variant.label for variant in study.ran if not variant.times("passed")]
        if not missing:
            return f"Every prediction meets {noun}."
        verb = "does" if len(missing) == 1 else "do"
        return (
            f"Of {len(study.ran)} predictions, {words.listing(missing, 4)} {verb} not meet {noun}."
        )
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
        # The plain name leaves out the arguments, so it stands for every variant of a sweep.
        count = sum(_plain_name(variant) == name for variant in study.choices.values())
        times = f"{name} was selected in {count} of {study.rounds} rounds."
        if count == 1 and len(study.choices) > 1:
            times = "No variant was selected in more than one round."
        if passed is None:
            return times
        return f"{times} {'Every round meets' if passed else 'Not every round meets'} {noun}."
    if passed is None:
        return f"{name} was selected."
    if passed:
        return f"{name} was selected, and meets {noun} on the test rows."
    return f"{name} was selected, but on the test rows it misses {noun}{_for_whom(study)}."


def _plain_name(variant: Variant) -> str:
    classifier = variant.classifier
    if not variant.record["mitigation"]:
        return f"{classifier} {variant.unmitigated_form}"
    if classifier in variant.family.split():
        return variant.family
    return f"{classifier} with {variant.family}"


def _against_custom(study: Study) -> str:
    """With nothing required, the customary range is the only yardstick."""
    places: dict[str, list[str]] = {}
    for attribute in study.protect:
        metric = study.gap(attribute)
        band = study.band(metric, attribute) if metric else None
        if not (metric and band):
            continue
        groups = gap_sentences.compared_groups(study, study.ran[0], attribute)
        name = attribute + " (pooled)" * bool(gap_sentences.pooled(metric, groups))
        # An experiment on the data alone is about its repairs.
        repairs = study.ran[1:] if study.judges_labels else []
        estimates = [v.estimate(metric, attribute, study.split) for v in repairs or study.ran]
        inside = sum(bool(estimate and estimate.lies_in(band[1])) for estimate in estimates)
        if len(estimates) > 1:
            noun = "predictions" if study.is_audit else "repairs" if repairs else "variants"
            share = f"{inside or 'none'} of the {len(estimates)} {noun}"
            return f"The gap by {name} is within the customary range for {share}."
        if estimates[0] is None or estimates[0].value is None:
            place = "undefined"
        else:
            place = "within the customary range" if inside else "outside the customary range"
            place += ", though inconclusively," * (estimates[0].verdict == "inconclusive")
        places.setdefault(place, []).append(name)
    told = [
        f"{place} by {words.listing(names)}"
        for place, names in sorted(places.items(), key=lambda pair: "outside" not in pair[0])
    ]
    if not told:
        return _bare_gap(study)
    repaired = study.judges_labels and len(study.ran) > 1
    return f"{'After repair, the' if repaired else 'The'} gap is {'; '.join(told)}."


def _bare_gap(study: Study) -> str:
    metric, attribute, variant = study.gap(), study.protect[0], study.focus[0]
    estimate = variant.estimate(metric, attribute, study.split) if metric else None
    if not (metric and estimate):
        return f"How outcomes differ by {words.listing(study.protect)}."
    said = f"{words.heading(metric)} by {attribute} is {estimate.text}"
    base = study.baseline(variant)
    if base and (old := base.estimate(metric, attribute, study.split)):
        return f"{said} with {variant.family}, and {old.text} without."
    return f"{said} for {variant.label}." if len(study.ran) > 1 else f"{said}."
