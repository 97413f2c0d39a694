"""All that is kept of the judged rows. Summaries of batches add up to that of the whole."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from fairml.measure.outcomes import Outcomes
from fairml.measure.request import Attributes, Breakdown, Evidence, Request
from fairml.measure.tally import Axis, Tally
from fairml.spec.study import Study

GroupNames = Callable[[Attributes, Any], str]


@dataclass(frozen=True, eq=False)
class Tallies:
    """The tallies of one set of rows."""

    evidence: Evidence
    by_breakdown: dict[Breakdown, Tally]
    # The rows themselves, unless they were streamed.
    outcomes: Outcomes | None = None

    def __add__(self, other: "Tallies") -> "Tallies":
        # One score outside 0 to 1 shows that none of them is a probability.
        weaker = other if self.evidence.probabilities else self
        first, second = self.by_breakdown, other.by_breakdown
        shared = (key for key in first if key in second)
        return Tallies(weaker.evidence, {key: first[key] + second[key] for key in shared})

    def without_labels(self) -> "Tallies":
        tallies = {key: tally.without_labels() for key, tally in self.by_breakdown.items()}
        return Tallies(replace(self.evidence, labels=False), tallies)

    def named(self, name_of: GroupNames) -> "Tallies":
        def spelt(axis: Axis, attributes: Attributes) -> Axis:
            return replace(axis, known_names=tuple(name_of(attributes, key) for key in axis.keys))

        tallies = {
            key: replace(
                tally,
                groups=spelt(tally.groups, key.attributes),
                strata=spelt(tally.strata, (key.within,)) if key.within else tally.strata,
            )
            for key, tally in self.by_breakdown.items()
        }
        return replace(self, by_breakdown=tallies)


@dataclass(frozen=True, eq=False)
class Summary:
    # The rows that have a label, or all where the data has none.
    labelled: Tallies
    # All rows, for the metrics that need no label; None where those above serve.
    everyone: Tallies | None = None
    # The name and the summary of each period, by a key that sorts in time; None for undated rows.
    periods: dict[Any, tuple[str, "Summary"]] = field(default_factory=dict)

    @classmethod
    def of(cls, outcomes: Outcomes, study: Study, *, keep_rows: bool = True) -> "Summary":
        def summarised(rows: Outcomes, metrics_only: bool) -> Summary:
            def tallied(some: Outcomes) -> Tallies:
                tallies = some.tallies(Request(study, some.evidence, metrics_only))
                return Tallies(some.evidence, tallies, some if keep_rows else None)

            labelled = rows.labelled()
            # Least squares clips each count at zero, so labels would sway its selection rates.
            estimated = any(each.probabilities for each in study.dataset.protected)
            if labelled is rows and not (estimated and rows.prediction and rows.label is not None):
                return cls(tallied(rows))
            return cls(tallied(labelled), tallied(replace(rows, label=None)))

        periods = outcomes.by_period(study.over) if study.over else ()
        by_period = {key: (name, summarised(rows, True)) for key, name, rows in periods}
        return replace(summarised(outcomes, False), periods=by_period)

    def __add__(self, other: "Summary") -> "Summary":
        everyone = None
        if self.everyone or other.everyone:
            first, second = (s.everyone or s.labelled.without_labels() for s in (self, other))
            everyone = first + second
        periods = dict(self.periods)
        for key, (name, summary) in other.periods.items():
            periods[key] = name, (periods[key][1] + summary if key in periods else summary)
        return Summary(self.labelled + other.labelled, everyone, periods)

    def named(self, name_of: GroupNames) -> "Summary":
        """With the groups spelt as all the batches together spell them."""
        return replace(
            self,
            labelled=self.labelled.named(name_of),
            everyone=self.everyone and self.everyone.named(name_of),
            periods={key: (name, s.named(name_of)) for key, (name, s) in self.periods.items()},
        )
