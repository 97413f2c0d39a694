"""All that an audit keeps of its rows. Summaries of batches add up to that of the whole."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from fairml.data import Data
from fairml.measure.backend import BackendMetrics
from fairml.measure.judging import Judge, Measured
from fairml.measure.outcomes import Outcomes
from fairml.measure.request import Attributes, Breakdown, Evidence, Request
from fairml.measure.tally import Axis, Tally
from fairml.predictors import Prediction
from fairml.rows import Array
from fairml.spec.study import Study


@dataclass(frozen=True, eq=False)
class Summary:
    evidence: Evidence
    tallies: dict[Breakdown, Tally]

    @classmethod
    def of(
        cls,
        data: Data,
        prediction: Prediction | None,
        study: Study,
        features: Array | None = None,
    ) -> "Summary":
        outcomes = Outcomes(data, slice(None), prediction, data.label, data.weight, features)
        return cls(outcomes.evidence, outcomes.tallies(Request(study, outcomes.evidence)))

    def __add__(self, other: "Summary") -> "Summary":
        # One score outside 0 to 1 shows that none of them is a probability.
        weaker = other if self.evidence.probabilities else self
        tallies = {key: self.tallies[key] + other.tallies[key] for key in weaker.tallies}
        return Summary(weaker.evidence, tallies)

    def named(self, name_of: Callable[[Attributes, Any], str]) -> "Summary":
        """With the groups spelt as all the batches together spell them."""

        def spelt(axis: Axis, attributes: Attributes) -> Axis:
            return replace(axis, known_names=tuple(name_of(attributes, key) for key in axis.keys))

        tallies = {
            key: replace(
                tally,
                groups=spelt(tally.groups, key.attributes),
                strata=spelt(tally.strata, (key.within,)) if key.within else tally.strata,
            )
            for key, tally in self.tallies.items()
        }
        return replace(self, tallies=tallies)

    def judge(self, study: Study, backend_metrics: BackendMetrics | None) -> Measured:
        request = Request(study, self.evidence)
        return Judge(self.tallies, request, backend_metrics, study.seed).measured()
