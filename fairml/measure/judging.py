"""From tallies to the records of one variant on one part."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from fairml.catalog import METRICS
from fairml.measure import backend, breakdowns
from fairml.measure.backend import BackendMetrics
from fairml.measure.estimates import (
    Estimate,
    estimate,
    involved,
    judged_strata,
    plain,
    worst,
)
from fairml.measure.formulas import formula_of
from fairml.measure.groups import Record, group_records
from fairml.measure.request import Attributes, Breakdown, Request, entry_of
from fairml.measure.resampling import Resampler
from fairml.measure.scope import Scope
from fairml.measure.tally import Tally
from fairml.measure.verdicts import judge, range_for
from fairml.rows import Array
from fairml.spec.clauses import Metric, Requirement

# Measured for a grouping to which none of the study's two-sided metrics applies.
WITHOUT_SIDES = Metric("demographic_parity_difference")
TRIVIAL_BELOW = 0.25


@dataclass(frozen=True, eq=False)
class Measured:
    tables: dict[str, list[Record]]
    # Whether every requirement holds; None where there is none.
    met: bool | None
    trivial: bool
    # Each metric's values, over the protected groupings.
    values: dict[str, list[float | None]] = field(default_factory=dict)

    def value(self, metric: Metric) -> float | None:
        """The value furthest from the ideal over the protected groupings; None if any is."""
        values = self.values.get(str(metric))
        return plain(worst(entry_of(metric), np.array(values, dtype=float))) if values else None


def is_trivial(confusion: Array) -> Array:
    """Whether the decisions but one kind are under a quarter of the rarer class's labels.

    `confusion` ends in a label axis and a decision axis. With several classes, all but the
    commonest count as the rarer one. Giving everyone the rarer class is trivial too.
    """
    labels, decisions = confusion.sum(axis=-1), confusion.sum(axis=-2)
    total = labels.sum(axis=-1)
    return total - decisions.max(axis=-1) < TRIVIAL_BELOW * (total - labels.max(axis=-1))


class Judge:
    def __init__(
        self,
        tallies: dict[Breakdown, Tally],
        request: Request,
        backend_metrics: BackendMetrics | None,
        seed: int,
    ) -> None:
        self.tallies = tallies
        self.request = request
        self.resamplers = {key: Resampler(tally, seed) for key, tally in tallies.items()}
        self.whole = {each: tallies[Breakdown(each)] for each in request.groupings}
        small = request.study.ignore_below
        self.scopes = {each: Scope.of(tally, small) for each, tally in self.whole.items()}
        self.backend: dict[Attributes, Mapping[str, float]] = {
            each: backend.ask(backend_metrics, tally, self.scopes[each])
            if backend_metrics and request.evidence.task == "binary"
            else {}
            for each, tally in self.whole.items()
        }
        self.estimates: dict[tuple[str, Attributes | None], Estimate] = {}

    def measured(self) -> Measured:
        request = self.request
        measures = [self._measure(metric, attributes) for metric, attributes in self._asked()]
        requirements = [r for each in request.requirements for r in self._requirement(each)]
        values: dict[str, list[float | None]] = {}
        for record in measures:
            if not record["side_effect"]:
                values.setdefault(record["metric"], []).append(record["value"])
        confusion = self.whole[request.groupings[0]].weight.sum(axis=(0, 1))
        return Measured(
            tables={
                "measures": measures + list(self._additions()),
                "requirements": requirements,
                **self._breakdowns(),
            },
            met=all(record["met"] for record in requirements) if requirements else None,
            trivial=len(confusion) > 1 and bool(is_trivial(confusion)),
            values=values,
        )

    def _asked(self) -> Iterator[tuple[Metric, Attributes | None]]:
        request = self.request
        gaps = [entry_of(metric) for metric in request.metrics if entry_of(metric).per_grouping]
        without_sides = [each for each, tally in self.whole.items() if tally.groups.sides is None]
        for metric in request.metrics:
            for attributes in request.groupings_of(metric):
                if not (entry_of(metric).needs_sides and attributes in without_sides):
                    yield metric, attributes
        only_sides = gaps and all(entry.needs_sides for entry in gaps)
        if only_sides and request.evidence.concerns(WITHOUT_SIDES):
            yield from ((WITHOUT_SIDES, attributes) for attributes in without_sides)

    def _estimate(self, metric: Metric, attributes: Attributes | None) -> Estimate:
        key = (str(metric), attributes)
        if key not in self.estimates:
            grouping = attributes or self.request.groupings[0]
            found = self._own_estimate(metric, grouping)
            if not metric.arguments and metric.name in self.backend[grouping]:
                theirs = self.backend[grouping][metric.name]
                found = backend.confirmed(found, theirs, metric.name, self._title(grouping))
            self.estimates[key] = found
        return self.estimates[key]

    def _own_estimate(
        self, metric: Metric, attributes: Attributes, group: int | None = None
    ) -> Estimate:
        """With `group`, that group stands alone for the unprivileged side."""
        entry, formula, scope = entry_of(metric), formula_of(metric), self.scopes[attributes]
        if lack := self.request.evidence.lack(metric):
            return Estimate(reason=lack)
        if entry.needs_sides and scope.axis.sides is None:
            return Estimate(reason=f"No side of {scope.axis.title} is privileged.")
        members = involved(entry, scope)
        if group is not None:
            # A group on its own is judged only in the strata where it has members.
            scope, members = scope.against(group), scope.alone(group)
        resampler = self.resamplers[self.request.breakdown(metric, attributes)]
        return estimate(entry, formula, resampler, scope, judged_strata(resampler.tally, members))

    def _measure(self, metric: Metric, attributes: Attributes | None) -> Record:
        found = self._estimate(metric, attributes)
        allowed = range_for(metric, self.request.study.requirements)
        record = self._record(str(metric), attributes, found)
        if allowed:
            record["verdict"] = allowed.verdict(found)
            record["range"] = [plain(allowed.low), plain(allowed.high)]
        return record

    def _record(self, name: str, attributes: Attributes | None, found: Estimate) -> Record:
        return {
            "attribute": attributes and self._title(attributes),
            "metric": name,
            **_fields(found),
            "verdict": "undefined" if found.value is None else None,
            "range": None,
            "side_effect": attributes is not None and attributes not in self.request.protected,
        }

    def _additions(self) -> Iterator[Record]:
        """What a user has added to `backend_metrics`, under names that the catalog lacks."""
        evidence = self.request.evidence
        for attributes, values in self.backend.items() if evidence.predictions else ():
            for name in (name for name in values if name not in METRICS):
                if not evidence.labels:
                    found = Estimate(reason="An added metric needs both labels and decisions.")
                elif plain(values[name]) is None:
                    found = Estimate(reason="backend_metrics gave no finite value.")
                else:
                    found = Estimate(plain(values[name]))
                yield self._record(name, attributes, found)

    def _requirement(self, requirement: Requirement) -> Iterator[Record]:
        metric = requirement.metric
        entry = entry_of(metric)

        def record(attributes: Attributes | None, group: str | None, found: Estimate) -> Record:
            found, verdict, met = judge(requirement, found)
            return {
                "requirement": str(requirement),
                "metric": str(metric),
                "attribute": attributes and self._title(attributes),
                "group": group,
                **_fields(found),
                "verdict": verdict,
                "met": met,
            }

        if not entry.per_grouping:
            yield record(None, None, self._estimate(metric, None))
            return
        for attributes in self.request.protected:
            yield record(attributes, None, self._estimate(metric, attributes))
            scope = self.scopes[attributes]
            if entry.family == "two-sided" and scope.unprivileged.sum() > 1:
                for group in np.flatnonzero(scope.unprivileged).tolist():
                    found = self._own_estimate(metric, attributes, group)
                    yield record(attributes, scope.axis.names[group], found)

    def _breakdowns(self) -> dict[str, list[Record]]:
        request = self.request
        tables: dict[str, list[Record]] = {t: [] for t in ("groups", "strata", "calibration")}
        for attributes, scope in self.scopes.items():
            tables["groups"] += group_records(
                self.resamplers[Breakdown(attributes)], scope, request
            )
        for key in request.strata_tables():
            whole, scope = self.whole[key.attributes], self.scopes[key.attributes]
            tables["strata"] += breakdowns.strata_records(self.tallies[key], whole, scope, request)
        if not request.evidence.probabilities:
            return tables | {"curves": []}
        for attributes in request.protected if request.evidence.labels else ():
            by_score = self.tallies[Breakdown(attributes, by_score=True)]
            tables["calibration"] += breakdowns.calibration_records(by_score)
        return tables | {"curves": breakdowns.curve_records(self.tallies, request)}

    def _title(self, attributes: Attributes) -> str:
        return self.whole[attributes].groups.title


def _fields(found: Estimate) -> Record:
    names = ("value", "low", "high", "reason", "stratum")
    return {name: getattr(found, name) for name in names}
