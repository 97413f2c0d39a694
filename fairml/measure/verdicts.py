"""Verdicts on the metrics and requirements of one set of outcomes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fairml.measure.backend import BackendMetrics
from fairml.measure.changes import paired_change
from fairml.measure.comparison import Comparison
from fairml.measure.definitions import entry_of, formula_of, has_formula
from fairml.measure.estimates import Estimate, share_in
from fairml.measure.measurer import Measurer
from fairml.measure.rates import FAVOURABLE, UNFAVOURABLE
from fairml.measure.records import Question, described
from fairml.measure.request import Attributes, Breakdown, Request
from fairml.measure.significance import holm, rows_needed
from fairml.measure.summary import Summary, Tallies
from fairml.measure.tally import Tally
from fairml.results.measures import Doubt, Estimated, RequirementCheck, Verdict
from fairml.results.ranges import Range, range_for, worst_verdict
from fairml.rows import Array
from fairml.spec.clauses import Metric, Requirement

# A pass says too little once the strata without a comparison hold this share of a side.
MOST_LEFT_OUT = 0.2


class Verdicts:
    """Of all rows, or of one period. Each metric is measured on every row that it can use."""

    def __init__(
        self,
        summary: Summary,
        request: Request,
        ignored: Mapping[Attributes, Collection[Any]],
        backend_metrics: BackendMetrics | None,
        seed: int,
    ) -> None:
        def measurer(tallies: Tallies) -> Measurer:
            own = replace(request, evidence=tallies.evidence)
            return Measurer(tallies, own, comparisons, backend_metrics, seed)

        all_rows = (summary.everyone or summary.labelled).by_breakdown
        comparisons = {
            each: Comparison.of(all_rows[Breakdown(each)], ignored[each])
            for each in request.groupings
        }
        self.request = request
        self.ignored = ignored
        self.labelled = measurer(summary.labelled)
        self.everyone = measurer(summary.everyone) if summary.everyone else self.labelled
        # The same for the baseline variant, where there is one.
        self.baseline: Verdicts | None = None

    def measurer(self, metric: Metric) -> Measurer:
        return self.labelled if entry_of(metric).needs_labels else self.everyone

    def estimate(self, question: Question) -> Estimate:
        measurer = self.measurer(question.metric)
        return measurer.estimate(question.metric, question.attributes, question.group)

    def measure(self, question: Question) -> tuple[Estimated, Verdict | None]:
        """Against all that the study requires of the metric, or else its customary range."""
        own = [each for each in self.request.study.requirements if each.metric == question.metric]
        resolved = [self._resolved(each, question) for each in own]
        known = [each for each in resolved if each]
        allowed = range_for(question.metric, known) if len(known) == len(own) else None
        return self._judged(question, allowed, known)

    def checks(self, requirement: Requirement, period: str | None) -> Iterator[RequirementCheck]:
        """For each grouping and, if the metric has two sides, each unprivileged group in it."""
        metric, entry = requirement.metric, entry_of(requirement.metric)
        for attributes in self.request.protected if entry.per_grouping else [None]:
            yield self._check(requirement, Question(metric, attributes), period)
            comparison = self.everyone.comparison(attributes)
            if entry.family != "two-sided" or comparison.unprivileged.sum() < 2:
                continue
            groups = np.flatnonzero(comparison.unprivileged).tolist()
            checks = [
                self._check(requirement, Question(metric, attributes, group), period)
                for group in groups
            ]
            for check, adjusted in zip(checks, holm([c["p_value"] for c in checks]), strict=True):
                check["p_adjusted"] = adjusted
            yield from checks

    def change(self, question: Question, factor: float = 1) -> Estimate:
        """From the baseline."""
        metric, before = question.metric, self._for_baseline(question)
        if self.baseline is None or before is None:
            return Estimate()
        if before.group != question.group:
            return Estimate()
        pair = (self.baseline.measurer(metric), self.measurer(metric))
        return paired_change(*pair, metric, question.attributes, question.group, factor)

    def baseline_value(self, question: Question) -> float | None:
        before = self._for_baseline(question)
        return self.baseline.estimate(before).value if self.baseline and before else None

    def _for_baseline(self, question: Question) -> Question | None:
        """The baseline may be of other rows, which number the groups differently."""
        if self.baseline is None or question.group is None:
            return question
        name = self.everyone.comparison(question.attributes).axis.names[question.group]
        names = self.baseline.everyone.comparison(question.attributes).axis.names
        return replace(question, group=names.index(name)) if name in names else None

    def _resolved(self, requirement: Requirement, question: Question) -> Requirement | None:
        """With numbers for bounds that follow the baseline; None if it has no value."""
        if not requirement.is_relative:
            return requirement
        before = self.baseline_value(question)
        return None if before is None else requirement.against(before)

    def _check(
        self, requirement: Requirement, question: Question, period: str | None
    ) -> RequirementCheck:
        resolved = self._resolved(requirement, question)
        allowed = Range.required([resolved]) if resolved else None
        record, verdict = self._judged(question, allowed, [resolved] if resolved else [], True)
        if resolved is None:
            record["reason"] = record["reason"] or "The baseline has no value to compare with."
        holds = bool(allowed and allowed.holds(record["value"])) and record["doubt"] != "empty"
        names = self.everyone.comparison(question.attributes).axis.names
        return {
            "requirement": str(requirement),
            **record,
            "group": None if question.group is None else names[question.group],
            "period": period,
            "verdict": verdict or "undefined",
            "met": verdict == "within" if requirement.with_confidence else holds,
            "p_adjusted": None,
            "baseline": self.baseline_value(question) if requirement.is_relative else None,
            "change": self.change(question).interval if requirement.is_relative else None,
        }

    def _judged(
        self,
        question: Question,
        allowed: Range | None,
        requirements: list[Requirement],
        deciding: bool = False,
    ) -> tuple[Estimated, Verdict | None]:
        found = self.estimate(question)
        if allowed and deciding:
            found = found.deciding(allowed)
        record = described(question, found, allowed, self.measurer(question.metric), self.everyone)
        if found.value is None or allowed is None:
            return record, "undefined" if found.value is None else None
        tests = [self._test(each, question, found) for each in requirements] or [(found, allowed)]
        verdict = worst_verdict(tested.verdict(bounds) for tested, bounds in tests)
        if verdict == "inconclusive":
            needed = (rows_needed(r, e.value, e.low, e.high, record["rows"]) for e, r in tests)
            # The two estimates of an estimated group stay apart however many rows there are.
            record["rows_needed"] = (
                None if found.weighted else max(filter(None, needed), default=None)
            )
        if allowed.holds(found.value) and (doubt := self._doubt(question, found, allowed)):
            record["doubt"], record["reason"] = doubt
            record["rows_needed"], verdict = None, "inconclusive"
        return record, verdict

    def _test(
        self, requirement: Requirement, question: Question, found: Estimate
    ) -> tuple[Estimate, Range]:
        """What must lie in which range. A bound that follows the baseline is one on the change."""
        if bound := requirement.at_least or requirement.at_most:
            change = self.change(question, bound.factor)
            if change.low is not None:
                ends = (bound.offset, None) if requirement.at_least else (None, bound.offset)
                return change, Range.between(*ends)
        return found, Range.required([requirement])

    def _doubt(
        self, question: Question, found: Estimate, allowed: Range
    ) -> tuple[Doubt, str] | None:
        """Why a value inside its range shows no fairness, whatever its interval."""
        metric, attributes = question.metric, question.attributes
        entry, measurer = entry_of(metric), self.measurer(metric)
        comparison = measurer.comparison(attributes, question.group)
        if attributes and (empty := self._emptiness(metric, attributes)):
            return "empty", empty
        if found.resampler and found.skipped:
            sides = [comparison.privileged, comparison.unprivileged]
            sets = sides if entry.needs_sides else [comparison.involved(entry)]
            share = max(share_in(found.resampler.tally, s, list(found.skipped)) for s in sets)
            if share > MOST_LEFT_OUT:
                whose = "a side's" if entry.needs_sides else "the"
                return "strata", f"{share:.0%} of {whose} rows are in strata without a comparison."
        if attributes is None or question.group is not None:
            return None
        pools: dict[Doubt, Array] = {
            "unknown": comparison.alone(comparison.unknown),
            "ignored": comparison.ignored,
        }
        for pool, groups in pools.items():
            rows = round(measurer.whole(attributes).group_rows[groups].sum())
            if not rows or pool in self.ignored[attributes]:
                continue
            value = measurer.as_one_group(metric, attributes, groups)
            if value is not None and not allowed.holds(value):
                return pool, (
                    f"Taken as a group, the {rows:,} rows of {pool} {comparison.axis.title} "
                    f"would give {value:.3g}, outside the range."
                )
        return None

    def _emptiness(self, metric: Metric, attributes: Attributes) -> str | None:
        groups = self.everyone.comparison(attributes).involved(entry_of(metric))
        if sole := _sole_outcome(self.everyone.whole(attributes), groups, self.request):
            return f"{sole}, so the comparison is empty."
        if not (has_formula(metric) and entry_of(metric).needs_labels):
            return None
        # Where only the approved have labels, their error rates are equal by construction.
        rate = formula_of(metric).rate
        if rate.values or not set(rate.over) <= {FAVOURABLE, UNFAVOURABLE}:
            return None
        sole = _sole_outcome(self.labelled.whole(attributes), groups, self.request)
        return f"{sole} among the labelled rows, so the comparison is empty." if sole else None


def _sole_outcome(tally: Tally, groups: Array, request: Request) -> str | None:
    outcomes = tally.weight[0, groups].sum(axis=(0, 1))
    if len(outcomes) < 2 or np.count_nonzero(outcomes) != 1:
        return None
    if request.evidence.task == "multiclass":
        return "Everyone gets the same class"
    return f"{'Everyone' if outcomes[1] else 'Nobody'} gets the favourable outcome"
