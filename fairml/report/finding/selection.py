"""Which variant was selected and why, what its methods do, and why each of the others lost."""

import re
from collections.abc import Iterable

from fairml import catalog
from fairml.report import words
from fairml.report.finding.requirements import wording
from fairml.report.view import checks
from fairml.report.view.metric import Measure
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant
from fairml.results import Cause

_CAUSES: dict[Cause, str] = {
    "unsupported": "This backend lacks the method.",
    "failed": "It could not be fitted.",
    "needs_group": "It needs the protected attribute at decision time, which the study forbids.",
    "randomised": "It draws lots, which the study forbids.",
    "trivial": "It gives nearly everyone the same decision.",
    "off_rate": "It does not keep to the required share of favourable decisions.",
    "no_objective": "The metric that selects is undefined for it.",
    "at_edge": "It qualifies, but too near a bound to be expected to hold on new rows.",
}


def meanings(variants: Iterable[Variant]) -> dict[str, str]:
    """What the classifiers and methods of some variants do, by name."""
    entries: dict[str, catalog.Entry] = {**catalog.ESTIMATORS, **catalog.MITIGATIONS}
    names = [
        call["name"]
        for variant in variants
        for call in (variant.record["steps"]["classifier"], *variant.steps)
        if call
    ]
    return {name: entries[name].help for name in names if name in entries}


def criterion(study: Study) -> str:
    """What the selected variant is best at, as in "has the highest accuracy"."""
    select = study.record["select"]
    if select is None:
        return "comes first"
    metric = study.metric(select["metric"])
    if select["direction"] == "closest":
        gap = study.metric(select["gap"] or "")
        return f"is closest to the best {metric.title} and the best {gap.title}"
    if metric.entry.needs_sides and (select["direction"] == "min") == (metric.entry.ideal == 0):
        return f"has the {metric.title} nearest to {words.exact(metric.entry.ideal or 0)}"
    return f"has the {'highest' if select['direction'] == 'max' else 'lowest'} {metric.title}"


def selection(study: Study) -> list[str]:
    [variant] = study.focus
    explained = [f"{name}: {_first_sentence(text)}" for name, text in meanings([variant]).items()]
    return [*filter(None, [_choice(study, variant)]), *explained]


def _first_sentence(text: str) -> str:
    """The rest of a method's help is for those who write models."""
    return words.uncapitalised(re.split(r"(?<=\.) (?=[A-Z])", text)[0])


def _choice(study: Study, variant: Variant) -> str:
    if len(study.ran) == 1:
        return f"{variant.label} is the only variant."
    tried = f"{len(study.ran)} variants (a classifier with one mitigation, or none) were tried."
    if study.judges_labels:
        tried = "These are training labels before and after repair. No model was trained on them."
    if study.selected is None:
        if study.trains and study.required:
            why = "which comes nearest to qualifying on the validation rows"
            return f"{tried} None qualifies. The figures here are for {variant.label}, {why}."
        kind = "mitigation" if variant.is_mitigated else "variant"
        why = f"the {'unflagged ' * (not variant.flags)}{kind} with the smallest gap"
        return f"{tried} None is selected. The figures here are for {variant.label}, {why}."
    if study.rounds > 1:
        times = variant.times(lambda record: record["selected"])
        return (
            f"{variant.label} was selected in {times} of {study.rounds} rounds. {tried} Each "
            f"round takes the qualifying one that {criterion(study)} on its own validation rows."
        )
    rivals = [one for one in study.ran if one.record["qualifies"]]
    edgy = sum(bool((lost := one.record["lost"]) and lost["cause"] == "at_edge") for one in rivals)
    among = "Of those that qualify" if len(rivals) < len(study.ran) else "Of those"
    among += " with a margin for sampling error" * bool(edgy)
    why = f"{among}, it {criterion(study)}" if len(rivals) > 1 else "It is the only one to qualify"
    passed_over = f" Passed over as too near a bound: {words.count(edgy, 'variant')}." * bool(edgy)
    return (
        f"{variant.label} was selected. {tried} {why} on the validation rows, which are kept "
        f"apart from the test rows that judge it here.{passed_over}"
    )


def why_it_lost(study: Study, variant: Variant) -> str:
    """In the round that is shown."""
    repeat = study.shown_round(study.focus[0])
    record = next((r for r in variant.rounds if r["repeat"] == repeat), variant.record)
    if record["selected"]:
        return ""
    if record["status"] != "ok":
        return " ".join(filter(None, [_CAUSES[record["status"]], record["reason"]]))
    cause = record["lost"]["cause"] if record["lost"] else None
    if cause in _CAUSES:
        return _CAUSES[cause]
    missed = checks.worst_first(checks.checks_of(study, variant, "validation", repeat))
    unmet = {check.requirement_text: check for check in missed[::-1] if check.unmet}
    if unmet:
        told = [
            f"{wording(study, check)} (it has {check.estimate.text})" for check in unmet.values()
        ]
        return f"It misses the required {words.listing(told)}."
    if not record["qualifies"]:
        return " ".join(variant.flags.values())
    return _outscored(study, variant)


def _outscored(study: Study, variant: Variant) -> str:
    select, winner = study.record["select"], study.selected
    if select and winner and study.rounds == 1 and select["direction"] != "closest":
        measure = Measure(study.metric(select["metric"]), None)
        own, best = (one.estimate(measure, "validation") for one in (variant, winner))
        if own and best and own.value is not None and best.value is not None:
            if own.value == best.value:
                return f"It qualifies and ties in {measure.metric.title}; the first is taken."
            a, b = words.number(own.value, [best.value]), words.number(best.value, [own.value])
            return f"It qualifies, but its {measure.metric.title} is {a} against {b}."
    return f"It qualifies, but another {criterion(study)}."
