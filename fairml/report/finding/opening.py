"""The finding of a study, put together."""

from fairml.report import words
from fairml.report.blocks import Block, Finding, filled
from fairml.report.charts import periods, pictures
from fairml.report.finding import advice, cautions, cost, figures, gaps, left_out, selection
from fairml.report.finding.headline import headline
from fairml.report.finding.requirements import requirements
from fairml.report.view import checks
from fairml.report.view.checks import Check
from fairml.report.view.story import story
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant

Points = dict[str, list[str]]


def finding(study: Study) -> Finding:
    if not study.ran:
        return Finding(headline(study), points={"Cautions": cautions.cautions(study)})
    lead = story(study).gap
    points = _of_audit(study, lead) if study.is_audit else _of_experiment(study, lead)
    if study.rounds > 1:
        splits = "each with its own split of the rows"
        if study.record["same_test_rows"]:
            splits = "all judged on the same rows, so ± leaves out the error of sampling them"
        means = f"Figures with ± are means and standard deviations over {study.rounds} rounds"
        points["Rounds"] = [f"{means}, {splits}."]
    if lead and lead.period:
        points = {"Over time": points["Over time"]} | points
    points |= {"Cautions": cautions.cautions(study), advice.TOPIC: advice.advice(study)}
    return Finding(
        headline(study),
        figures.of_audit(study, lead) if study.is_audit else figures.of_experiment(study),
        _picture(study, lead),
        {topic: kept for topic, said in points.items() if (kept := [*filter(None, said)])},
    )


def _picture(study: Study, lead: Check | None) -> list[Block]:
    if not study.is_audit or lead is None:
        return filled([pictures.before_and_after(study, study.focus[0], lead)])
    if lead.period:
        return filled([periods.over_time(study, lead.variant, [lead.measure])])
    if len(study.ran) > 1:
        return filled([pictures.predictions(study)])
    ratios = (
        filled([pictures.impact_ratios(study, lead.variant)]) if lead.metric.is_impact_ratio else []
    )
    return ratios or filled([pictures.gaps(study, lead.variant)])


def _about(study: Study, variant: Variant, lead: Check | None) -> Points:
    def worse_off(attributes: list[str]) -> list[str]:
        return [gaps.worse_off(study, variant, attribute, lead) for attribute in attributes]

    def gravity(attribute: str) -> int:
        own = checks.shown_checks(study, variant)
        return max((check.gravity for check in own if check.attribute == attribute), default=0)

    ordered = sorted(
        study.protect, key=lambda a: (bool(lead and lead.attribute == a), gravity(a)), reverse=True
    )
    return {
        "Who is worse off": worse_off(ordered) + gaps.other_metrics(study, variant, lead),
        "Over time": gaps.over_time(study, variant),
        "Like for like": [
            *gaps.controlled(study, variant),
            *gaps.unexplained(study, variant),
            *gaps.reversals(study, variant),
        ],
        "Estimated groups": gaps.estimated(study, variant),
        "Other attributes": worse_off(study.side_effects),
    }


def _of_audit(study: Study, lead: Check | None) -> Points:
    """Of several predictions, the worst are told."""
    ranked = checks.worst_first(c for c in checks.judged(study) if c.attribute in study.protect)
    variants = list(dict.fromkeys([*(check.variant for check in ranked), *study.ran]))
    grave = {check.variant for check in ranked if check.gravity >= checks.LIKELY_MISSED}
    told = [v for v in variants if v in grave][: gaps.MOST_TOLD] or variants[:1]
    points: Points = {}
    for variant in told:
        whose = f"{words.quoted(variant.label)}: " * (len(study.ran) > 1)
        own = _about(study, variant, lead) | {"Performance": cost.performance(study, variant)}
        for topic, sentences in own.items():
            points.setdefault(topic, []).extend(whose + one for one in sentences if one)
    if untold := [words.quoted(v.label) for v in variants if v in grave and v not in told]:
        points["Who is worse off"].append(f"Also outside a range: {words.listing(untold, 20)}.")
    if rest := [words.quoted(v.label) for v in variants if v not in grave and v not in told]:
        points["Who is worse off"].append(f"No value misses its range for {words.listing(rest)}.")
    others = {topic: points.pop(topic) for topic in ("Other attributes", "Performance")}
    points |= {"Left out": left_out.in_full(study, told[0]), "Requirements": requirements(study)}
    return points | others


def _of_experiment(study: Study, lead: Check | None) -> Points:
    [variant] = study.focus
    about = _about(study, variant, lead)
    changed = study.baseline(variant) is not None
    first = "Who is still worse off" if changed else "Who is worse off"
    price = "Who bore the cost" if changed else "Performance"
    return {
        first: about.pop("Who is worse off"),
        price: cost.bearers(study, variant) + cost.performance(study, variant),
        "Left out": left_out.in_full(study, variant),
        "Selected" if study.selected else "What is shown": selection.selection(study),
        "Requirements": requirements(study),
        "Withheld": cautions.withheld(study),
        **about,
        "Other data": gaps.other_data(study, variant),
    }
