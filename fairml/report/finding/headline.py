"""A study's outcome in tags and one sentence. It is never better than the worst verdict."""

from fairml.report import words
from fairml.report.blocks import Headline, Tag, Tone
from fairml.report.finding import gaps, left_out
from fairml.report.finding.selection import why_it_lost
from fairml.report.finding.statements import is_below_four_fifths, sentence, statement, under, when
from fairml.report.view import checks, vocabulary
from fairml.report.view.checks import Check, counterpart, worst
from fairml.report.view.story import Story, story
from fairml.report.view.study import Study
from fairml.report.view.variant import is_compared, rate_of

_TONES: list[Tone] = ["good", "unsure", "unsure", "unsure", "bad"]
_BY_GRAVITY = ["plain", "good", "unsure", "bad"]


def headline(study: Study) -> Headline:
    if not study.ran:
        return Headline([Tag("No results", "bad")], "No variant ran.")
    told = story(study)
    sentences = _unselected(study)
    riders: list[str] = []
    if told.lead:
        # A trivial or forbidden variant's good figures are not the news.
        is_news = told.lead.unmet or bool(study.choices) or not sentences
        (sentences if is_news else riders).append(_tell(study, told.lead))
    if told.lead and study.record["passed"] and not told.lead.requirement:
        riders.append("No requirement covers this gap.")
    if told.gap and told.gap is not told.lead:
        riders.append(_tell(study, told.gap, whose=False))
    if told.other and told.other is not told.gap and _is_graver(told.other, told.lead):
        same = told.lead is not None and told.lead.variant is told.other.variant
        clause = _whose(study, told.other) * (not same) + when(study, told.other)
        clause += statement(study, told.other)
        ungated = " No requirement covers that." * bool(study.required and study.record["passed"])
        riders.append(f"{'But' if study.record['passed'] else 'Also,'} {clause}.{ungated}")
    if told.lead and not (study.is_audit or study.selected or study.required):
        riders += _most_even(study, told.lead)
    if told.gap:
        riders.append(gaps.adjusted_in_brief(study, told.gap))
    riders.append(left_out.in_brief(study, told.gap))
    said = " ".join(sentences) or _without_a_gap(study)
    return Headline(_tags(study, told), said, [rider for rider in riders if rider])


def _without_a_gap(study: Study) -> str:
    """Where the model measures no gap, the groups' own figures still say something."""
    variant, column = study.focus[0], study.main_rate
    rates = sorted(
        (value, vocabulary.people(study, group["attribute"], [group["group"]]))
        for group in study.groups(variant, study.protect[0])
        if is_compared(group) and (value := rate_of(group, column)) is not None
    )
    if len(rates) < 2:
        return f"No gap by {words.listing(study.protect)} was measured."
    ends = [f"{words.number(value, fine=True)} for {who}" for value, who in (rates[0], rates[-1])]
    return sentence(f"{vocabulary.rate_name(study, variant, column)} is {', against '.join(ends)}")


def _is_graver(other: Check, lead: Check | None) -> bool:
    """Whether it must be named: it misses its range, and by a clearer verdict than the lead."""
    return other.gravity >= checks.LIKELY_MISSED and (lead is None or other.gravity > lead.gravity)


def _tell(study: Study, check: Check, whose: bool = True) -> str:
    baseline = study.baseline(check.variant)
    before = counterpart(study, check, baseline) if baseline else None
    if before and before.estimate.text == check.estimate.text:
        before = None
    opening = _whose(study, check) * (whose or study.is_audit) + when(study, check)
    told = sentence(opening + statement(study, check, before))
    if check.unmet and not check.estimate.misses and check.estimate.value is not None:
        told += " The requirement asks for the whole interval." * (not check.doubt)
    return told


def _whose(study: Study, check: Check) -> str:
    variant = check.variant
    if study.is_audit:
        return under(study, variant, check.rate == "selection_rate" or check.metric.is_impact_ratio)
    if study.trains and study.required and not study.choices:
        return f"at best, {variant.treatment}, " * (len(study.ran) > 1)
    if variant.record["existing"] and not variant.is_mitigated:
        changed = variant.label != variant.classifier
        return (
            f"under {variant.label}, "
            if changed
            else f"under {words.quoted(variant.label)} as it stands, "
        )
    if variant.is_mitigated and not study.selected and variant not in study.focus:
        return f"with {variant.label}, "
    baseline = study.baseline(variant)
    rivals = {one.classifier for one in study.ran} if not study.selected else set()
    if (baseline and baseline.classifier != variant.classifier) or len(rivals) > 1:
        return f"under {variant.plain_name}, "
    return f"{variant.treatment}, " * (len(study.ran) > 1 or variant.is_mitigated)


def _unselected(study: Study) -> list[str]:
    missing = study.rounds - len(study.choices)
    if not (study.trains and missing and (study.record["select"] or study.required)):
        return []
    if study.choices:
        return [f"No variant qualifies in {missing} of {study.rounds} rounds."]
    if any(check.unmet for check in checks.deciding(study)):
        return ["No variant qualifies."]
    [nearest] = study.focus
    why = why_it_lost(study, nearest)
    return [
        f"No variant qualifies. {nearest.label} meets the bounds, but is ruled out. {why}".strip()
    ]


def _most_even(study: Study, lead: Check) -> list[str]:
    [variant] = study.focus
    own = [c for c in checks.shown_checks(study, variant) if c.attribute == lead.attribute]
    same = [c for c in own if c.metric.is_impact_ratio == lead.metric.is_impact_ratio]
    check = worst([c for c in same if c.metric == lead.metric] or same)
    if variant is lead.variant or check is None:
        return []
    clause = when(study, check) + statement(study, check)
    return [f"Nearest to even is {variant.plain_name}, where {clause}."]


def _tags(study: Study, told: Story) -> list[Tag]:
    passed, deciding = study.record["passed"], checks.deciding(study)
    if passed is None:
        tags = [*_customary(told.lead), Tag("No requirement set")]
    else:
        tags = [_outcome(study, passed)]
    other = worst(check for check in (told.other, told.gap) if check and check not in deciding)
    if other and other.gravity > checks.CLEAR:
        tone = _TONES[other.gravity]
        if _BY_GRAVITY.index(tone) > _BY_GRAVITY.index(tags[0].tone):
            which = "A" if other is told.lead else "Another"
            state = {checks.MISSED: "outside its range", checks.UNKNOWABLE: "undefined"}
            tags.append(Tag(f"{which} gap is {state.get(other.gravity, 'inconclusive')}", tone))
    return tags


def _customary(lead: Check | None) -> list[Tag]:
    if lead is None or (lead.estimate.range is None and lead.estimate.value is not None):
        return []
    if lead.estimate.value is None:
        return [Tag("Undefined", "unsure")]
    place = f"{'Outside' if lead.estimate.misses else 'Within'} the customary range"
    place = "Below four fifths" if is_below_four_fifths(lead) else place
    doubt = ", but inconclusive" * (lead.estimate.verdict == "inconclusive")
    return [Tag(place + doubt, _TONES[lead.gravity])]


def _outcome(study: Study, passed: bool) -> Tag:
    noun = "Requirement" + "s" * (len(study.required) > 1)
    gravest = max((check.gravity for check in checks.deciding(study)), default=checks.CLEAR)
    if passed:
        unsure = gravest > checks.CLEAR
        return Tag(f"{noun} met" + ", but inconclusive" * unsure, "unsure" if unsure else "good")
    complete = not study.trains or len(study.choices) == study.rounds
    unsure = complete and gravest == checks.LIKELY_MISSED
    return Tag(f"{noun} not met" + ", but inconclusive" * unsure, "bad")
