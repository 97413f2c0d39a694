"""From a summary of rows to the records of one variant on one part."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fairml.catalog import METRICS
from fairml.data import Census
from fairml.data.groups import too_small
from fairml.measure import breakdowns
from fairml.measure.backend import BackendMetrics
from fairml.measure.changes import paired_change
from fairml.measure.definitions import entry_of
from fairml.measure.estimates import Estimate, plain, worst
from fairml.measure.groups import HEADLINE, group_records
from fairml.measure.periods import in_order
from fairml.measure.records import Question, bare, keys_of
from fairml.measure.request import Attributes, Breakdown, Request, refuse_open_sides
from fairml.measure.significance import holm
from fairml.measure.summary import Summary
from fairml.measure.verdicts import Verdicts
from fairml.results.measures import (
    Change,
    Measure,
    MeasuredTables,
    RequirementCheck,
    empty_measured,
)
from fairml.rows import Array
from fairml.spec.clauses import Metric, Requirement
from fairml.spec.study import Study

# Measured for a grouping to which none of the study's two-sided metrics applies.
WITHOUT_SIDES = Metric("demographic_parity_difference")
TRIVIAL_BELOW = 0.25
# As a share of the rows that the earlier periods usually have.
BARELY_BEGUN = 0.25


@dataclass(frozen=True, eq=False)
class Measured:
    tables: MeasuredTables
    # Whether every requirement holds; None where there is none.
    met: bool | None
    trivial: bool
    # What the records came from, for comparing another variant with this one.
    whole: Verdicts
    periods: dict[str, Verdicts]

    def value(self, metric: Metric) -> float | None:
        """The value furthest from the ideal over the protected groupings; None if any is."""
        records = (each for each in self.tables["measures"] if not each["side_effect"])
        values = [each["value"] for each in records if each["metric"] == str(metric)]
        return plain(worst(entry_of(metric), np.array(values, dtype=float))) if values else None


# What bounds that follow the baseline are measured from. With None they are not met.
Baseline = Measured | Literal["itself"] | None


def is_trivial(confusion: Array) -> Array:
    """Whether the decisions but one kind are under a quarter of the rarer class's labels.

    `confusion` ends in a label axis and a decision axis. With several classes, all but the
    commonest count as the rarer one. Giving everyone the rarer class is trivial too.
    """
    labels, decisions = confusion.sum(axis=-1), confusion.sum(axis=-2)
    total = labels.sum(axis=-1)
    return total - decisions.max(axis=-1) < TRIVIAL_BELOW * (total - labels.max(axis=-1))


def assess(
    summary: Summary,
    study: Study,
    census: Census,
    backend_metrics: BackendMetrics | None,
    seed: int,
    baseline: Baseline = None,
) -> Measured:
    refuse_open_sides(study)
    request = Request(study, summary.labelled.evidence)
    ignored = {each: _ignored(census, each) for each in request.groupings}
    whole = Verdicts(summary, request, ignored, backend_metrics, seed)
    names = {key: name for key, (name, _) in summary.periods.items()}
    keys, last = in_order(names, study)
    latest = None if last is None else names[last]
    brief = Request(study, request.evidence, metrics_only=True)
    periods = {
        names[key]: Verdicts(summary.periods[key][1], brief, ignored, None, seed) for key in keys
    }
    if baseline:
        whole.baseline = whole if baseline == "itself" else baseline.whole
        for name, period in periods.items():
            period.baseline = period if baseline == "itself" else baseline.periods.get(name)

    tables = empty_measured()
    for question in _questions(whole):
        record, verdict = whole.measure(question)
        side_effect = question.attributes not in (None, *request.protected)
        tables["measures"].append(
            {**record, "verdict": verdict, "side_effect": side_effect, "in_sample": False}
        )
        for name, period in {} if side_effect else periods.items():
            record, verdict = period.measure(question)
            tables["periods"].append(
                {"period": name, **record, "verdict": verdict, "latest": name == latest}
            )
    tables["measures"] += _additions(whole)
    for requirement in request.requirements:
        tables["requirements"] += whole.checks(requirement, None)
        if latest:
            tables["requirements"] += _latest_checks(requirement, periods, latest)
    _add_breakdowns(tables, whole, census)
    _add_adjustments(tables, whole)
    checks = tables["requirements"]
    met = all(check["met"] for check in checks) if checks else None
    return Measured(tables, met, _is_trivial(whole), whole, periods)


def changes(before: Measured, after: Measured, baseline: str) -> list[Change]:
    """How each metric moved from the variant named `baseline`, on the same rows."""
    records: list[Change] = []
    for question in _questions(after.whole):
        metric, attributes = question.metric, question.attributes
        old, new = (each.whole.measurer(metric) for each in (before, after))
        records.append(
            {
                **keys_of(question, new),
                "baseline": baseline,
                "before": old.estimate(metric, attributes).value,
                "after": new.estimate(metric, attributes).value,
                **paired_change(old, new, metric, attributes).interval,
            }
        )
    return records


def _latest_checks(
    requirement: Requirement, periods: dict[str, Verdicts], latest: str
) -> Iterator[RequirementCheck]:
    """A period that has barely begun, and settles nothing, does not hide the one before it."""
    names = list(periods)[: list(periods).index(latest) + 1]
    first = periods[latest].request.groupings[0]
    sizes = [periods[name].everyone.whole(first).rows.sum() for name in names]
    for place in reversed(range(len(names))):
        checks = list(periods[names[place]].checks(requirement, names[place]))
        yield from checks
        begun = place > 0 and sizes[place] < BARELY_BEGUN * np.median(sizes[:place])
        if not (begun and any(check["verdict"] == "inconclusive" for check in checks)):
            return


def _ignored(census: Census, attributes: Attributes) -> Collection[Any]:
    """The keys of the ignored groups, and "unknown" or "ignored" if all of those are as few."""
    people, sizes = census.rows["used"], census.groups.get(attributes, Counter())
    keys = census.ignored(attributes)
    pools = {"unknown": people - sizes.total(), "ignored": sum(sizes[key] for key in keys)}
    few = (name for name, n in pools.items() if too_small([((), n)], people, census.ignore_below))
    return {*keys, *few}


def _questions(verdicts: Verdicts) -> Iterator[Question]:
    request, comparisons = verdicts.request, verdicts.everyone.comparisons
    gaps = [entry_of(metric) for metric in request.metrics if entry_of(metric).per_grouping]
    without_sides = [each for each in comparisons if comparisons[each].axis.sides is None]
    for metric in request.metrics:
        for attributes in request.groupings_of(metric):
            if not (entry_of(metric).needs_sides and attributes in without_sides):
                yield Question(metric, attributes)
    only_sides = gaps and all(entry.needs_sides for entry in gaps)
    if only_sides and request.evidence.concerns(WITHOUT_SIDES):
        yield from (Question(WITHOUT_SIDES, attributes) for attributes in without_sides)


def _additions(verdicts: Verdicts) -> Iterator[Measure]:
    """What a user has added to `backend_metrics`, under names that the catalog lacks."""
    measurer, evidence = verdicts.labelled, verdicts.request.evidence
    for attributes, values in measurer.backend_values.items() if evidence.predictions else ():
        for name in (name for name in values if name not in METRICS):
            if not evidence.labels:
                found = Estimate(reason="An added metric needs both labels and decisions.")
            elif plain(values[name]) is None:
                found = Estimate(reason="backend_metrics gave no finite value.")
            else:
                found = Estimate(plain(values[name]))
            yield {
                **bare(keys_of(Question(Metric(name), attributes), measurer), found),
                "verdict": "undefined" if found.value is None else None,
                "side_effect": attributes not in verdicts.request.protected,
                "in_sample": False,
            }


def _add_breakdowns(tables: MeasuredTables, verdicts: Verdicts, census: Census) -> None:
    request, everyone, labelled = verdicts.request, verdicts.everyone, verdicts.labelled
    for attributes in request.groupings:
        tables["groups"] += group_records(verdicts, attributes, census.group_name)
        if request.evidence.classes:
            tables["classes"] += breakdowns.class_records(everyone, labelled, attributes)
    headline = verdicts.measurer(Metric(HEADLINE[request.evidence.task]))
    for key in request.strata_tables():
        tables["strata"] += breakdowns.strata_records(headline, key)
    if not request.evidence.probabilities:
        return
    for attributes in request.protected if request.evidence.labels else ():
        by_score = labelled.tallies[Breakdown(attributes, by_score=True)]
        tables["calibration"] += breakdowns.calibration_records(by_score)
    for metric in request.metrics:
        tables["curves"] += breakdowns.curve_records(verdicts.measurer(metric), metric)


def _add_adjustments(tables: MeasuredTables, verdicts: Verdicts) -> None:
    request, measurer = verdicts.request, verdicts.everyone
    if not request.study.controls or request.evidence.task == "multiclass":
        return
    for attributes in request.protected:
        axis, side = (
            measurer.comparison(attributes).axis,
            measurer.comparison(attributes).unprivileged,
        )
        if axis.sides is None:
            continue
        groups = np.flatnonzero(side).tolist() if side.sum() > 1 else []
        found = [measurer.after_controls(attributes, group) for group in (None, *groups)]
        adjusted = [None, *holm([each.difference.p_value for each in found[1:]])]
        names = [None, *(axis.names[group] for group in groups)]
        for name, each, p_adjusted in zip(names, found, adjusted, strict=True):
            tables["adjustments"].append(each.adjustment(axis.title, name, p_adjusted))
            tables["controls"] += each.walk(axis.title, name)


def _is_trivial(verdicts: Verdicts) -> bool:
    """Decisions count whether or not their rows have a label."""
    first = verdicts.request.groupings[0]
    confusion = verdicts.labelled.whole(first).weight.sum(axis=(0, 1))
    if verdicts.everyone is not verdicts.labelled:
        decisions = verdicts.everyone.whole(first).weight.sum(axis=(0, 1, 2))
        confusion = np.outer(confusion.sum(axis=1), decisions)
    return len(confusion) > 1 and bool(is_trivial(confusion))
