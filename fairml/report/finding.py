"""The finding with which a study's report opens, in plain sentences."""

from fairml.report import advice, requirement_sentences, words
from fairml.report import gap_sentences as gaps
from fairml.report.blocks import Finding, Tag
from fairml.report.headline import headline, status
from fairml.report.records import Variant, describe
from fairml.report.view import Study

# Beyond this many, the tables tell the story better than sentences.
_MOST_TOLD = 4


def finding(study: Study) -> Finding:
    if not study.ran:
        return Finding(Tag("No results", "bad"), "No variant ran.", {"Cautions": cautions(study)})
    if study.is_audit:
        points = _audit(study)
    elif study.trains:
        points = _experiment(study)
    else:
        points = _repair(study)
    if study.rounds > 1:
        means = f"Figures with ± are means and standard deviations over {study.rounds} rounds, "
        splits = "each with its own split of the rows."
        if study.record.get("same_test_rows"):
            splits = "all judged on the same rows, so ± leaves out the error of sampling them."
        points = {"Rounds": [means + splits]} | points
    points |= {"Cautions": cautions(study), advice.TOPIC: advice.advice(study)}
    return Finding(status(study), headline(study), {k: v for k, v in points.items() if v})


def _gaps(study: Study, variant: Variant, attributes: list[str]) -> list[str]:
    return [" ".join(told) for name in attributes if (told := gaps.gap(study, variant, name))]


def _audit(study: Study) -> dict[str, list[str]]:
    points: dict[str, list[str]] = {"The gap": [], "Performance": []}
    points |= {"Requirements": requirement_sentences.requirements(study), "Other attributes": []}
    for variant in study.ran[:_MOST_TOLD]:
        whose = f"{variant.label}: " if len(study.ran) > 1 else ""
        told = {
            "The gap": _gaps(study, variant, study.protect) + gaps.reversals(study, variant),
            "Performance": gaps.cost(study, None, variant),
            "Other attributes": _gaps(study, variant, study.side_effects),
        }
        for topic, sentences in told.items():
            points[topic] += [whose + sentence for sentence in sentences]
    if len(study.ran) > _MOST_TOLD:
        points["The gap"].append(f"The tables show all {len(study.ran)} predictions.")
    return points


def _repair(study: Study) -> dict[str, list[str]]:
    """An experiment without a classifier: the training labels before and after each repair."""
    original, *repairs = study.ran
    after, others = [], _gaps(study, original, study.side_effects)
    for variant in repairs[:_MOST_TOLD]:
        after += [
            f"{variant.label}: {s}" for s in _changes(study, original, variant, study.protect)
        ]
        changed = _changes(study, original, variant, study.side_effects)
        others += [f"{variant.label}: {sentence}" for sentence in changed]
    if len(repairs) > _MOST_TOLD:
        after.append(f"The tables show all {len(repairs)} repairs.")
    if repairs:
        after.append("These are the repaired training labels. No model was trained on them.")
    return {
        "The gap": _gaps(study, original, study.protect) + gaps.reversals(study, original),
        "After repair": after,
        "Other attributes": others,
    }


def _changes(study: Study, before: Variant, after: Variant, attributes: list[str]) -> list[str]:
    return [told for name in attributes if (told := gaps.change(study, before, after, name))]


def _experiment(study: Study) -> dict[str, list[str]]:
    [variant] = study.focus
    before = study.baseline(variant)
    start = before or variant
    opening = _gaps(study, start, study.protect) + gaps.reversals(study, start)
    if opening and not study.sole_baseline and not study.selected:
        opening[0] = f"{start.label}: {opening[0]}"
    topic = words.capital(before.unmitigated_form) if before else "The gap"
    points = {topic: opening, "Selected" if study.selected else "Selection": _selection(study)}
    if before:
        points["Effect"] = _changes(study, before, variant, study.protect)
        points["Effect"] += gaps.rates(study, variant, study.protect[0], "With mitigation")[:1]
    points["Cost" if before else "Performance"] = gaps.cost(study, before, variant)
    if before:
        points["Cost"] += gaps.pushed_out(study, before, variant)
    points["Requirements"] = requirement_sentences.requirements(study) or _why_not(study, variant)
    points["Other attributes"] = (
        _changes(study, before, variant, study.side_effects)
        if before
        else _gaps(study, variant, study.side_effects)
    )
    points["Other data"] = _drift(study, variant)
    return points


def _selection(study: Study) -> list[str]:
    [variant] = study.focus
    select = study.record.get("select")
    if study.selected is None:
        said = "No variant qualified." if select else "The model asks for no selection."
        if len(study.ran) == 1:
            return [said] if select and not study.record["requirements"] else []
        why = "the first variant"
        if variant is study.smallest_gap:
            kind = "mitigation" if variant.record["mitigation"] else "variant"
            why = f"the unflagged {kind} with the smallest gap on {words.split(study.split)}"
        return [f"{said} What follows is for {variant.label}, {why}."]
    assert select is not None
    metric = words.metric(select["metric"])
    best = f"has the {'highest' if select['direction'] == 'max' else 'lowest'} {metric}"
    entry = describe(select["metric"])
    if entry.needs_sides and (select["direction"] == "min") == (entry.ideal == 0):
        best = f"has the {metric} nearest to {words.exact(entry.ideal or 0)}"
    if select["direction"] == "closest":
        best = f"is closest to the best {metric} and the best {words.metric(select['gap'])}"
    if study.rounds > 1:
        times = variant.times("selected")
        return [
            f"{variant.label}, in {times} of {study.rounds} rounds. Each round selects the "
            f"qualifying variant that {best} on its own validation rows."
        ]
    rivals = sum(one.times("qualifies") for one in study.ran)
    if rivals == len(study.ran) > 1:
        return [f"{variant.label}. Of {rivals} variants, it {best} on the validation rows."]
    among = f"Of {len(study.ran)} variants, {rivals} qualify on the validation rows"
    if rivals == 1:
        return [f"{variant.label}. It is the only variant that qualifies on the validation rows."]
    return [f"{variant.label}. {among}; of those, it {best} there."]


def _why_not(study: Study, variant: Variant) -> list[str]:
    """Why a variant that was not selected falls short on the rows that select."""
    repeat = study.shown_round(variant)
    checks = requirement_sentences.checks_of(variant, "validation", repeat)
    if not checks:
        return []
    if all(check["met"] for check in checks):
        return ["It meets them on the validation rows, but is ruled out: see the cautions."]
    told = " ".join(requirement_sentences.outcome(study, checks))
    return [f"Whether it qualifies is decided on {study.rows('validation', variant)}. {told}"]


def _drift(study: Study, variant: Variant) -> list[str]:
    sentences, there = [], f"on {study.split.removeprefix('test on ')}"
    for split in study.further_splits[:_MOST_TOLD]:
        values = [
            f"{words.metric(metric)}{f' by {attribute}' * bool(attribute)} is "
            f"{gaps.amount(estimate, study.rounds)}, against "
            f"{estimate.spell(variant.value(metric, attribute, study.split))} {there}"
            for metric, attribute in study.key_measures
            if (estimate := variant.estimate(metric, attribute, split))
        ]
        if values:
            missed = any(not c["met"] for c in variant.records("requirements", split=split))
            when = " in at least one round" * (study.rounds > 1)
            ending = f" A requirement is not met there{when}." * missed
            sentences.append(f"On {words.split(split)}, {'; '.join(values)}.{ending}")
    return sentences


def cautions(study: Study) -> list[str]:
    sentences = [*study.record.get("failures", ()), *study.record["warnings"]]
    for variant in study.focus_and_baselines:
        name = variant.label if len(study.ran) > 1 else "The result"
        sentences += [f"{name} is flagged. {message}" for message in variant.flags.values()]
    for variant in study.focus:
        if study.trains and variant.times("needs_group"):
            sentences.append(
                "This variant needs each person's protected attribute at decision time, which "
                "the law forbids in some uses."
            )
        if study.trains and variant.times("randomised"):
            sentences.append("This variant is partly random: like cases can end differently.")
        ignored = [
            f"{words.quoted(group['group'])} ({words.count(group['rows'], 'row')})"
            for group in study.shown(variant, "groups", ignored=True)
            if group["attribute"] in study.protect
        ]
        if ignored and variant is study.focus[0]:
            sentences.append(f"Ignored as too small, and in no gap: {words.listing(ignored, 4)}.")
        undefined = [
            words.metric(metric) + f" by {attribute}" * bool(attribute)
            for (metric, attribute, split), estimate in variant.estimates.items()
            if split == study.split and estimate.value is None
        ]
        if undefined:
            whose = f" for {variant.label}" * (len(study.focus) > 1)
            sentences.append(f"Undefined on these rows{whose}: {words.listing(undefined)}.")
    for state, said in (("failed", "failed"), ("unsupported", "did not run on this backend")):
        named = [v.label for v in study.variants if any(r["status"] == state for r in v.rounds)]
        if named:
            amount = words.count(len(named), "variant")
            sentences.append(f"{amount} {said}: {words.listing(named, 3)}.")
    return sentences
