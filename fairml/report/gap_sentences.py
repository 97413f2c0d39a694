"""Sentences on how large a gap is, for whom, and how sure."""

from functools import partial
from operator import itemgetter

from fairml.report import words
from fairml.report.blocks import uncertainty
from fairml.report.records import (
    Estimate,
    Record,
    Variant,
    describe,
    in_own_units,
    is_compared,
    shortfall,
)
from fairml.report.view import Study

SIGNIFICANCE = 0.05
_SLIGHT = 0.02
# The column of the group table that lies behind a gap, by a part of the gap's name.
_BEHIND = {
    "opportunity": "recall",
    "false_negative": "recall",
    "false_positive": "false_positive_rate",
    "false_discovery": "precision",
    "accuracy": "accuracy",
    "error_rate": "accuracy",
    "squared_error": "mean_squared_error",
}
# The shares of favourable outcomes, and whom each is taken among.
_AMONG = {
    "selection_rate": "",
    "recall": " among those whose true outcome is favourable,",
    "false_positive_rate": " among those whose true outcome is unfavourable,",
}
_FALLBACKS = ("selection_rate", "mean_prediction", "accuracy", "mean_label")


def amount(estimate: Estimate, rounds: int = 1) -> str:
    """A value with what is known of its uncertainty."""
    if estimate.value is None:
        reason = (estimate.reason or "").rstrip(".")
        return f"undefined ({words.uncapitalised(reason)})" if reason else "undefined"
    value, around = estimate.text, uncertainty(estimate)
    if estimate.rounds is not None:
        some = f" (over the {estimate.rounds} rounds in which it ran)" * (estimate.rounds < rounds)
        return f"{value} {around}".strip() + some
    notes = [f"95% interval {around}"] * bool(around) + ["in-sample"] * estimate.in_sample
    notes += [f"worst stratum: {words.quoted(estimate.stratum)}"] * (estimate.stratum is not None)
    return f"{value} ({'; '.join(notes)})" if notes else value


def gap(study: Study, variant: Variant, attribute: str) -> list[str]:
    """Who gets what under one grouping, the size of the gap, and how it stands to its range."""
    metric = study.gap(attribute)
    estimate = variant.estimate(metric, attribute, study.split) if metric else None
    sentences = rates(study, variant, attribute)
    if metric and estimate:
        others = pooled(metric, compared_groups(study, variant, attribute))
        subject = words.heading(metric) + ("" if sentences else f" by {attribute}")
        subject += f", with the {others} unprivileged groups pooled," * bool(others)
        standing = _standing(study, metric, attribute, estimate)
        sentences.append(f"{subject} is {amount(estimate, study.rounds)}{standing}.")
    for name, grouping in study.measured:
        bare, _, within = name.removesuffix(")").partition("(within = ")
        rest = variant.estimate(name, attribute, study.split)
        if bare == "illegal_discrimination" and grouping == attribute and name != metric and rest:
            sentences.append(
                f"The privileged side's lead that {within} does not explain is "
                f"{amount(rest, study.rounds)}."
            )
    return sentences


def compared_groups(study: Study, variant: Variant, attribute: str) -> list[Record]:
    return [*filter(is_compared, study.shown(variant, "groups", attribute=attribute))]


def pooled(metric: str, groups: list[Record]) -> int:
    """How many groups a metric treats as one side; 0 unless there are several."""
    others = sum(group["side"] == "unprivileged" for group in groups)
    return others if others > 1 and describe(metric).needs_sides else 0


def _standing(study: Study, metric: str, attribute: str, estimate: Estimate) -> str:
    band = study.band(metric, attribute)
    if not band or estimate.value is None:
        return ""
    kind, bounds = band
    side = "within" if estimate.lies_in(bounds) else "outside"
    place = f", {side} the {kind} ({words.span(bounds)})"
    if estimate.range != bounds or estimate.verdict != "inconclusive":
        return place
    return f"{place}, but that is inconclusive"


def rates(study: Study, variant: Variant, attribute: str, opening: str = "") -> list[str]:
    """What the two groups that lie furthest apart get."""
    metric, groups = study.gap(attribute) or "", compared_groups(study, variant, attribute)
    column = _column_behind(metric, groups)
    if column == "mean_prediction" and variant.record["kind"] == "labels":
        column = "mean_label"
    known = [group for group in groups if column and group.get(column) is not None]
    if not column or len(known) < 2:
        return []
    two_sided = bool(metric) and describe(metric).needs_sides
    first, second = _contrast(known, column, two_sided)
    extreme = first
    # A small group hardly moves a pooled side, so a large one leads where there is one.
    large = [group for group in known if not group.get("small")]
    if two_sided and {"privileged", "unprivileged"} <= {group["side"] for group in large}:
        first, second = _contrast(large, column, two_sided)
    opening = opening or f"By {attribute}"
    if study.rounds > 1:
        opening += f", in round {first['repeat'] + 1}"
    one, other = _named(first), _named(second)
    share = column in _AMONG
    spell = words.percent if share else partial(words.number, fine=in_own_units(column))
    a, b = spell(first[column]), spell(second[column])
    if share:
        outcome = "have the favourable label"
        if variant.record["kind"] != "labels":
            outcome = "get the favourable decision"
        among = _AMONG[column]
        sentences = [f"{opening},{among} {a} of {one} {outcome}, against {b} of {other}."]
    else:
        sentences = [f"{opening}, {words.metric(column)} is {a} for {one} and {b} for {other}."]
    if column == "selection_rate" and first[column] != second[column]:
        sentences += _chance(first, second)
    if extreme is not first:
        sentences.append(f"For {_named(extreme)} it is {spell(extreme[column])}.")
    return sentences


def _column_behind(metric: str, groups: list[Record]) -> str | None:
    behind = [column for part, column in _BEHIND.items() if part in metric]
    if "odds" in metric:
        behind = sorted(["recall", "false_positive_rate"], key=lambda name: -_width(groups, name))
    known = (
        name for name in (*behind, *_FALLBACKS) if any(g.get(name) is not None for g in groups)
    )
    return next(known, None)


def _width(groups: list[Record], column: str) -> float:
    values = [group[column] for group in groups if group.get(column) is not None] or [0]
    return max(values) - min(values)


def _contrast(groups: list[Record], column: str, two_sided: bool) -> tuple[Record, Record]:
    """The two groups that lie furthest apart, one from each side if the gap has sides."""
    ordered = sorted(groups, key=itemgetter(column))
    privileged = [group for group in ordered if group["side"] == "privileged"]
    others = [group for group in ordered if group["side"] == "unprivileged"]
    if not (two_sided and privileged and others):
        return ordered[0], ordered[-1]
    pairs = [(others[0], privileged[-1]), (others[-1], privileged[0])]
    # For an error the higher value is the harm. Harm to the unprivileged side is told first.
    if column == "mean_squared_error":
        return pairs[1] if pairs[1][0][column] > pairs[1][1][column] else pairs[0]
    return pairs[0] if pairs[0][0][column] < pairs[0][1][column] else pairs[1]


def _named(group: Record) -> str:
    small = f" (only {words.count(group['rows'], 'row')})" if group.get("small") else ""
    return words.quoted(group["group"]) + small


def _chance(first: Record, second: Record) -> list[str]:
    """A group's p-value is against the highest group, so it speaks of a pair that includes it."""
    lower, higher = sorted((first, second), key=itemgetter("selection_rate"))
    p = lower.get("p_value")
    if not higher.get("highest") or p is None or p < SIGNIFICANCE:
        return []
    return [f"Chance alone could explain this difference (p = {words.p_value(p)})."]


def change(study: Study, before: Variant, after: Variant, attribute: str) -> str | None:
    """What a mitigation did to a grouping's gap."""
    metric = study.gap(attribute)
    old = before.estimate(metric, attribute, study.split) if metric else None
    new = after.estimate(metric, attribute, study.split) if metric else None
    if not (metric and old and new):
        return None
    subject = f"{words.heading(metric)} by {attribute}"
    ending = amount(new, study.rounds) + _standing(study, metric, attribute, new)
    if old.value is None or new.value is None:
        return f"{subject} was {old.text} and is now {ending}."
    if old.text == new.text:
        return f"{subject} stays at {ending}."
    closer = shortfall(metric, new.value) < shortfall(metric, old.value)
    ideal = describe(metric).ideal or 0
    flipped = (old.value - ideal) * (new.value - ideal) < 0 and abs(new.value - ideal) >= 0.0005
    slight = describe(metric).customary is not None and abs(new.value - old.value) < _SLIGHT
    trend = ("narrows" if closer else "widens") + " slightly" * slight
    trend += " and changes direction" * flipped
    return (
        f"The gap by {attribute} {trend}: {words.metric(metric)} goes from {old.text} to {ending}."
    )


def cost(study: Study, before: Variant | None, after: Variant) -> list[str]:
    """Performance, and what a mitigation took from it."""
    sentences = []
    for metric in study.performances:
        new = after.estimate(metric, None, study.split)
        old = before.estimate(metric, None, study.split) if before else None
        if new is None:
            continue
        name = words.heading(metric)
        if old is None or old.value is None or new.value is None:
            sentences.append(f"{name} is {amount(new, study.rounds)}.")
        elif old.text == new.text:
            sentences.append(f"{name} stays at {amount(new, study.rounds)}.")
        else:
            size = abs(new.value - old.value)
            share = describe(metric).bounds == (0, 1)
            points = f"{size * 100:.1f}" if size >= 0.0005 else "less than 0.1"
            by = f"{points} percentage points" if share else words.number(size, fine=True)
            sentences.append(
                f"{name} {'rises' if new.value > old.value else 'falls'} by {by}, "
                f"from {old.text} to {amount(new, study.rounds)}."
            )
    return sentences


def pushed_out(study: Study, before: Variant, after: Variant) -> list[str]:
    """Closing one gap can open another: the other metrics that a mitigation takes out of range."""
    moved = []
    for metric, attribute in study.measured:
        old, new = (one.estimate(metric, attribute, study.split) for one in (before, after))
        band = study.band(metric, attribute)
        other = attribute in study.protect and metric != study.gap(attribute)
        if not (other and band and old and new and new.value is not None):
            continue
        if old.lies_in(band[1]) and not new.lies_in(band[1]):
            moved.append(f"{words.metric(metric)} by {attribute} ({old.text} to {new.text})")
    return [f"The mitigation takes {words.listing(moved)} out of range."] * bool(moved)


def reversals(study: Study, variant: Variant) -> list[str]:
    """Where the strata tell the opposite story to the whole."""
    strata: dict[tuple[str, str], dict[str, bool]] = {}
    for record in study.shown(variant, "strata"):
        found = strata.setdefault((record["attribute"], record["within"]), {})
        found[record["stratum"]] = found.get(record["stratum"], False) or bool(record["reversed"])
    sentences = []
    for (attribute, within), found in strata.items():
        turned = [words.quoted(stratum) for stratum, opposite in found.items() if opposite]
        if len(turned) == len(found):
            sentences.append(
                f"The gap by {attribute} reverses within every value of {within}: those who "
                f"are behind overall are ahead in each of them (Simpson's paradox)."
            )
        elif turned:
            sentences.append(
                f"The gap by {attribute} reverses where {within} is {words.listing(turned)}: "
                f"those who are behind overall are ahead there."
            )
    return sentences
