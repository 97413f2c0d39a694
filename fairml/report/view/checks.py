"""Every judged number of a study in one form, so that the worst of them can be found."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from fairml.report.view.estimate import Estimate, bounds_of
from fairml.report.view.metric import IMPACT_RATIO, Measure, Metric, named
from fairml.report.view.study import Study, remembered
from fairml.report.view.variant import Variant, grouped, is_compared, on
from fairml.results.measures import Estimated, Group, RequirementCheck, Verdict
from fairml.results.ranges import ROUNDING, Range

FOUR_FIFTHS = 0.8
# How grave a check is, from best to worst.
CLEAR, UNKNOWABLE, UNSURE, LIKELY_MISSED, MISSED = range(5)


@dataclass(frozen=True, eq=False)
class Check:
    variant: Variant
    measure: Measure
    estimate: Estimate
    split: str
    repeat: int
    # The one group that is judged; None where it is the whole grouping.
    group: str | None = None
    period: str | None = None
    # Set for a requirement.
    requirement: RequirementCheck | None = None
    harmed: Sequence[str] = ()
    favored: Sequence[str] = ()
    # The metric that is compared between them, and its two values.
    rate: str | None = None
    harmed_rate: float | None = None
    favored_rate: float | None = None
    # The size of the harmed group, where it is a small one.
    only: int | None = None
    shortfall: int | None = None
    rows_needed: int | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    doubt: str | None = None
    left_out: Mapping[str, int] = field(default_factory=dict)

    @property
    def metric(self) -> Metric:
        return self.measure.metric

    @property
    def attribute(self) -> str | None:
        return self.measure.attribute

    @property
    def sides(self) -> tuple[Sequence[str], Sequence[str]]:
        """The groups above and below the line of a ratio."""
        above_parity = (self.estimate.value or 0) > 1
        return (self.favored, self.harmed) if above_parity else (self.harmed, self.favored)

    @property
    def requirement_text(self) -> str:
        return self.requirement["requirement"] if self.requirement else ""

    @property
    def unmet(self) -> bool:
        return self.requirement is not None and not self.requirement["met"]

    @cached_property
    def gravity(self) -> int:
        verdict = self.estimate.verdict
        if verdict == "outside" or (self.unmet and (verdict != "inconclusive" or self.doubt)):
            return MISSED
        if self.unmet or self.estimate.misses:
            return LIKELY_MISSED
        return {"inconclusive": UNSURE, "undefined": UNKNOWABLE}.get(verdict or "", CLEAR)

    @cached_property
    def weight(self) -> tuple[float, ...]:
        """Among equally grave checks, those that tell a reader most weigh more."""
        value = self.estimate.value
        return (
            self.gravity,
            value is not None,
            not self.variant.is_mitigated,
            self.requirement is not None,
            self.period is None,
            self.only is None,
            self.metric.is_impact_ratio,
            len(self.harmed) == 1,
            bool(self.harmed),
            0 if value is None else self.metric.distance(value),
        )


def worst_first(checks: Iterable[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: check.weight, reverse=True)


def worst(checks: Iterable[Check]) -> Check | None:
    return max(checks, key=lambda check: check.weight, default=None)


@remembered
def checks_of(study: Study, variant: Variant, split: str, repeat: int) -> Sequence[Check]:
    """A variant's requirements, gaps and impact ratios on some rows. Each quantity comes once."""
    tables = variant.tables
    groups = on(tables["groups"], split, repeat)
    found = [
        replace(
            _check(study, variant, record, record["verdict"]),
            requirement=record,
            group=record["group"],
            period=record["period"],
            p_adjusted=record["p_adjusted"],
        )
        for record in on(tables["requirements"], split, repeat)
    ]
    required = {(check.measure, check.period) for check in found}
    found += [
        _check(study, variant, record, record["verdict"])
        for record in on(tables["measures"], split, repeat)
        if (study.measure(record), None) not in required and record["attribute"] is not None
    ]
    found += [
        replace(_check(study, variant, record, record["verdict"]), period=record["period"])
        for record in on(tables["periods"], split, repeat)
        if (study.measure(record), record["period"]) not in required and record["verdict"]
    ]
    for own in grouped(groups, lambda group: group["attribute"]).values():
        found = _with_impact_ratios(variant, found, own)
    small = {(g["attribute"], g["group"]): g["rows"] for g in groups if g["small"]}
    return [
        replace(check, only=only)
        if len(check.harmed) == 1 and (only := small.get((check.attribute or "", check.harmed[0])))
        else check
        for check in found
    ]


def shown_checks(study: Study, variant: Variant) -> Sequence[Check]:
    return checks_of(study, variant, study.split, study.shown_round(variant))


def _check(study: Study, variant: Variant, record: Estimated, verdict: Verdict | None) -> Check:
    return Check(
        variant,
        study.measure(record),
        Estimate.of(record, verdict, study.in_units),
        record["split"],
        record["repeat"],
        harmed=record["harmed"],
        favored=record["favored"],
        rate=record["rate"],
        harmed_rate=record["harmed_rate"],
        favored_rate=record["favored_rate"],
        shortfall=record["shortfall"],
        rows_needed=record["rows_needed"],
        p_value=record["p_value"],
        doubt=record["doubt"],
        left_out=record["left_out"],
    )


def _with_impact_ratios(
    variant: Variant, checks: list[Check], groups: Sequence[Group]
) -> list[Check]:
    """Add each group's impact ratio, unless a metric is that very number: then it speaks."""
    highest = next((group for group in groups if group["highest"]), None)
    if highest is None:
        return checks
    ratios = [
        check
        for check in checks
        if check.metric.is_impact_ratio
        and check.attribute == highest["attribute"]
        and check.period is None
        and check.estimate.value is not None
    ]
    by_group = grouped(ratios, lambda check: check.group)
    told: dict[Check, Check] = {}
    added = []
    for group in groups:
        ratio = group["impact_ratio"]
        if ratio is None or group is highest or not is_compared(group):
            continue
        own = _impact_ratio(variant, group, highest)
        same = [
            check
            for check in (*by_group.get(group["group"], ()), *by_group.get(None, ()))
            if abs((check.estimate.value or 0) - ratio) <= ROUNDING and check not in told
        ]
        for check in same:
            told[check] = replace(
                own,
                measure=check.measure,
                estimate=check.estimate,
                requirement=check.requirement,
                doubt=check.doubt,
                left_out=check.left_out,
            )
        added += [own] * (not same)
    return [told.get(check, check) for check in checks] + added


def _impact_ratio(variant: Variant, group: Group, highest: Group) -> Check:
    numbers = group["impact_ratio"], group["impact_ratio_low"], group["impact_ratio_high"]
    bounds = bounds_of(group["range"]) or (FOUR_FIFTHS, None)
    verdict = group["verdict"] or Range.between(*bounds).verdict(*numbers)
    empty = group["selection_rate"] == highest["selection_rate"] == 1 and verdict != "within"
    return Check(
        variant,
        Measure(named(IMPACT_RATIO), group["attribute"]),
        Estimate(*numbers, verdict=verdict, range=bounds, empty=empty),
        group["split"],
        group["repeat"],
        group=group["group"],
        harmed=[group["group"]],
        favored=[highest["group"]],
        rate="selection_rate",
        harmed_rate=group["selection_rate"],
        favored_rate=highest["selection_rate"],
        shortfall=group["shortfall"],
        rows_needed=group["rows_needed"],
        p_value=group["p_value"],
        p_adjusted=group["p_adjusted"],
    )


@remembered
def impact_ratios(study: Study, variant: Variant, attribute: str) -> dict[str, Check]:
    """The check of each group's ratio to the highest group."""
    ratios = {group["group"]: group["impact_ratio"] for group in study.groups(variant, attribute)}
    return {
        check.group: check
        for check in reversed(worst_first(shown_checks(study, variant)))
        if check.attribute == attribute
        and check.metric.is_impact_ratio
        and check.period is None
        and check.group is not None
        and (ratio := ratios.get(check.group)) is not None
        and abs((check.estimate.value or 0) - ratio) <= ROUNDING
    }


def judged(study: Study) -> list[Check]:
    """All that a study's headline answers for.

    That is every prediction of an audit, and each round's choice. An experiment that asks for no
    choice answers for all its variants, and one that finds none for the nearest.
    """
    pairs = [(variant, repeat) for repeat, variant in study.choices.items()]
    if not pairs:
        variants = study.focus if study.trains and study.required else study.ran
        pairs = [(v, r["repeat"]) for v in variants for r in v.rounds if r["status"] == "ok"]
    return [
        check
        for variant, repeat in pairs
        for split in (study.split, *study.further_splits)
        for check in checks_of(study, variant, split, repeat)
    ]


def deciding(study: Study) -> list[Check]:
    """The checks of requirements on which the study passes or fails."""
    checks: Sequence[Check] = [check for check in judged(study) if check.split == study.split]
    if study.trains and not study.choices and study.focus:
        [nearest] = study.focus
        checks = checks_of(study, nearest, "validation", study.shown_round(nearest))
    return [check for check in checks if check.requirement]


def counterpart(study: Study, check: Check, variant: Variant) -> Check | None:
    """The same quantity for another variant."""
    same = [
        other
        for other in checks_of(study, variant, check.split, check.repeat)
        if (other.attribute, other.period) == (check.attribute, check.period)
    ]
    if check.metric.is_impact_ratio:
        return next((c for c in same if c.metric.is_impact_ratio and c.sides == check.sides), None)
    return next((c for c in same if (c.metric, c.group) == (check.metric, check.group)), None)
