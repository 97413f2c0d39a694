"""One check as a clause: who gets what, against whom, and how that stands to its range."""

from fairml.report import words
from fairml.report.view import vocabulary
from fairml.report.view.checks import FOUR_FIFTHS, Check
from fairml.report.view.metric import IMPACT_RATIO, named
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, grouped, is_compared, on, rate_of
from fairml.results.measures import GroupClass
from fairml.results.ranges import Range

# The rates that are a share of decisions among people with one label: whether that label is the
# favourable one, and whether the rate counts the favourable decisions.
_AMONG_LABEL = {
    "recall": (True, True),
    "true_positive_rate": (True, True),
    "false_negative_rate": (True, False),
    "false_positive_rate": (False, True),
}


def statement(study: Study, check: Check, before: Check | None = None) -> str:
    """The whole clause, without a capital or a full stop."""
    if check.doubt == "empty" and check.estimate.reason:
        return words.uncapitalised(check.estimate.reason).rstrip(".")
    if check.estimate.value is None:
        return f"{subject(study, check)} is {check.estimate.in_full}"
    told = _as_ratio(study, check, before) or _with_metric(study, check, before)
    return ", ".join(filter(None, [told, standing(study, check)]))


def when(study: Study, check: Check) -> str:
    """The rows of a check where they are not the study's usual ones, as an opening phrase."""
    parts = [f"in round {check.repeat + 1} of {study.rounds}"] * (study.rounds > 1)
    parts += [f"on {study.rows(check.split)}"] * (check.split != study.split)
    parts += [study.during(check.period)] if check.period else []
    return "".join(f"{part}, " for part in parts)


def subject(study: Study, check: Check) -> str:
    if check.group is None:
        return f"the {study.title(check.measure)}" if check.attribute else check.metric.title
    name = named(IMPACT_RATIO) if check.metric.is_impact_ratio else check.metric
    return f"the {name.title} for {vocabulary.people(study, check.attribute, [check.group])}"


def harmed(study: Study, check: Check) -> str:
    only = f" (only {check.only:,})" if check.only else ""
    return vocabulary.people(study, check.attribute, check.harmed) + only


def favored(study: Study, check: Check) -> str:
    return vocabulary.people(study, check.attribute, check.favored)


def is_below_four_fifths(check: Check) -> bool:
    estimate = check.estimate
    bounded = estimate.range is not None and estimate.range[0] == FOUR_FIFTHS
    return (
        check.metric.is_impact_ratio and bounded and estimate.misses and (estimate.value or 0) < 1
    )


def range_name(study: Study, check: Check) -> str:
    return "required range" if check.requirement else study.range_name(check.measure)


def standing(study: Study, check: Check) -> str:
    estimate = check.estimate
    if estimate.range is None:
        return ""
    place = "outside" if estimate.misses else "within"
    place += f" the {range_name(study, check)} ({words.span(estimate.range)})"
    if is_below_four_fifths(check):
        place = "below four fifths"
    elif check.metric.is_impact_ratio and not (estimate.misses or check.requirement):
        place = "not below four fifths" if estimate.range[0] == FOUR_FIFTHS else place
    return place + ", though that is inconclusive" * (estimate.verdict == "inconclusive")


def _as_ratio(study: Study, check: Check, before: Check | None) -> str | None:
    value = check.estimate.value
    if not (check.metric.is_impact_ratio and check.harmed and check.favored and value is not None):
        return None
    one, other = harmed(study, check), favored(study, check)
    verb = vocabulary.favourable(study, check.variant).plural
    rates = [words.percent(check.harmed_rate), words.percent(check.favored_rate)]
    aside = " against ".join(rates[::-1] if value > 1 else rates)
    if before and before.estimate.value is not None:
        aside = f"{_briefly(before)} before"
    if value > 1 and not check.estimate.misses:
        return f"{other} {verb} at {_briefly(check)} times the rate of {one} ({aside})"
    if value > 1:
        return f"{one} are behind: {other} {verb} at {_briefly(check)} times their rate ({aside})"
    return f"{one} {verb} at {_briefly(check)} of the rate of {other} ({aside})"


def _briefly(check: Check) -> str:
    bounds = [FOUR_FIFTHS, *(check.estimate.range or ())]
    return words.number(check.estimate.value, bounds, decimals=2)


def _with_metric(study: Study, check: Check, before: Check | None) -> str:
    value = check.estimate.text + (f" ({before.estimate.text} before)" if before else "")
    if told := contrast(study, check):
        return f"{told}: the {check.metric.title} is {value}"
    return f"{_stratum(check)}{subject(study, check)} is {value}"


def _stratum(check: Check) -> str:
    stratum, column = check.estimate.stratum, check.metric.arguments.get("within")
    return "" if stratum is None else f"where {column} is {words.quoted(stratum)}, "


def contrast(study: Study, check: Check) -> str | None:
    """What the people on the two sides of a gap get."""
    told = _two_sides(study, check)
    return told and _stratum(check) + told


def _two_sides(study: Study, check: Check) -> str | None:
    if study.record["task"] == "multiclass" and check.metric.entry.family == "all-groups":
        return _of_a_class(study, check)
    if not (check.harmed and check.favored):
        return None
    one, other = harmed(study, check), favored(study, check)
    if check.metric.entry.needs_controls:
        controls = words.listing(study.record["controls"], 4)
        if Range.between(check.estimate.low, check.estimate.high).holds(check.metric.entry.ideal):
            return (
                f"with {controls} held equal, no clear difference is left between {one} and {other}"
            )
        return f"with {controls} held equal, {one} fare worse than {other}"
    rate, first, second = check.rate, check.harmed_rate, check.favored_rate
    if rate is None or first is None or second is None:
        return f"the gap goes against {one} and favours {other}"
    verb = vocabulary.favourable(study, check.variant).plural
    if study.is_binary and rate in ("selection_rate", *_AMONG_LABEL):
        good_label, counts_good = _AMONG_LABEL.get(rate, (None, True))
        a, b = (words.percent(value if counts_good else 1 - value) for value in (first, second))
        among = (
            ""
            if good_label is None
            else f"among those {'not ' * (not good_label)}{vocabulary.labelled(study)}, "
        )
        return f"{among}{a} of {one} {verb}, against {b} of {other}"
    a, b = (
        words.percent(value) if named(rate).is_share else words.number(value, fine=True)
        for value in (first, second)
    )
    name = vocabulary.rate_name(study, check.variant, rate)
    return f"{name} is {a} for {one}, against {b} for {other}"


def widest_class(study: Study, check: Check) -> tuple[str, GroupClass, GroupClass] | None:
    """The column, and its lowest and highest record, of the class in which groups differ most."""
    column = "recall" if check.metric.entry.needs_labels else "share"
    tables = check.variant.tables
    groups = on(tables["groups"], check.split, check.repeat)
    compared = {(g["attribute"], g["group"]) for g in groups if is_compared(g)}
    records = [
        record
        for record in on(tables["classes"], check.split, check.repeat)
        if record["attribute"] == check.attribute
        and (record["attribute"], record["group"]) in compared
        and rate_of(record, column) is not None
    ]

    def rate(record: GroupClass) -> float:
        return rate_of(record, column) or 0

    ends = [
        (min(own, key=rate), max(own, key=rate))
        for own in grouped(records, lambda record: record["label"]).values()
    ]
    low, high = max(ends, key=lambda pair: rate(pair[1]) - rate(pair[0]), default=(None, None))
    return (column, low, high) if low and high and low is not high else None


def _of_a_class(study: Study, check: Check) -> str | None:
    if not (found := widest_class(study, check)):
        return None
    column, low, high = found
    one, other = (vocabulary.people(study, check.attribute, [r["group"]]) for r in (low, high))
    a, b = (words.percent(rate_of(record, column)) for record in (low, high))
    name = f"{study.record['label']} {words.quoted(low['label'])}"
    if column == "recall":
        return f"{name} is recognised in {a} of {one}, against {b} of {other}"
    return f"{a} of {one} get {name}, against {b} of {other}"


def under(study: Study, variant: Variant, says_outcome: bool) -> str:
    """Which of an audit's predictions is meant, as an opening phrase, where that is not plain."""
    if reached := vocabulary.reached(study, variant):
        return f"among {reached}, "
    name = variant.classifier or variant.label
    plain = len(study.ran) == 1 or (
        says_outcome and name in vocabulary.favourable(study, variant).plural.split()
    )
    return "" if plain else f"under {words.quoted(name)}, "


def sentence(clause: str) -> str:
    return f"{words.capital(clause)}."


def evidence(study: Study, check: Check, with_value: bool = False) -> list[str]:
    """How sure a check is, and what its miss comes to in people."""
    estimate, said = check.estimate, []
    if with_value:
        name = named(IMPACT_RATIO) if check.metric.is_impact_ratio else check.metric
        said.append(f"The {name.title} is {estimate.in_full}.")
    elif estimate.uncertainty:
        said.append(f"The 95% interval is {estimate.uncertainty}.")
    if check.doubt and check.doubt != "empty" and estimate.reason:
        said.append(estimate.reason)
    if check.shortfall and estimate.misses and check.harmed:
        said.append(f"The shortfall is {vocabulary.headcount(study, check.shortfall)}.")
    p = check.p_value if check.p_adjusted is None else check.p_adjusted
    differs = words.number(check.harmed_rate) != words.number(check.favored_rate)
    if p is not None and (estimate.misses or (differs and p >= words.SIGNIFICANCE)):
        adjusted = ", adjusted for the number of groups" * (p != check.p_value)
        could = "could" if p >= words.SIGNIFICANCE else "is unlikely to"
        said.append(f"Chance alone {could} explain the difference ({words.p_is(p)}{adjusted}).")
    if check.rows_needed and estimate.verdict == "inconclusive":
        said.append(f"A clear verdict would take about {check.rows_needed:,} rows of these groups.")
    return said
