"""The tally as weighted rows for a backend's metric API, and the check on what comes back."""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairml.errors import FairMLError
from fairml.measure import rates
from fairml.measure.comparison import Comparison
from fairml.measure.estimates import Estimate
from fairml.measure.tally import Tally
from fairml.rows import NEITHER, PRIVILEGED, UNKNOWN, UNPRIVILEGED, Array

TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class WeightedRows:
    """One row for each group, label and decision that occurs, weighted by the rows it stands for.

    Rows of an unknown or ignored group have the `group` UNKNOWN and the `side` NEITHER. Where there
    is only a label or only a decision, `label` and `decision` both hold it.
    """

    group: Array
    side: Array
    label: Array
    decision: Array
    weight: Array
    # The mean score, where a metric of the study reads scores; otherwise the decision.
    score: Array

    @classmethod
    def of(cls, tally: Tally, comparison: Comparison) -> "WeightedRows":
        cells = np.nonzero(tally.weight[0])
        group, label, decision = cells
        weight = tally.weight[0][cells]
        scored = rates.SCORE in tally.sums
        side = np.select(
            [comparison.privileged, comparison.unprivileged], [PRIVILEGED, UNPRIVILEGED], NEITHER
        )
        return cls(
            group=np.where(comparison.compared[group], group, UNKNOWN),
            side=side[group],
            label=label if tally.weight.shape[-2] > 1 else decision,
            decision=decision,
            weight=weight,
            score=tally.sums[rates.SCORE][0][cells] / weight if scored else decision.astype(float),
        )

    @property
    def has_sides(self) -> bool:
        return bool((self.side == PRIVILEGED).any() and (self.side == UNPRIVILEGED).any())

    @property
    def has_groups(self) -> bool:
        """Whether there are two groups to compare."""
        return len(set(self.group) - {UNKNOWN}) > 1


BackendMetrics = Callable[[WeightedRows], Mapping[str, float]]


def ask(
    backend_metrics: BackendMetrics, tally: Tally, comparison: Comparison
) -> Mapping[str, float]:
    if not tally.weight.any():
        return {}
    # The libraries warn about zero denominators, which the results explain in their own words.
    with warnings.catch_warnings(action="ignore"):
        return backend_metrics(WeightedRows.of(tally, comparison))


def confirmed(own: Estimate, theirs: float, name: str, grouping: str) -> Estimate:
    """The backend's value with our interval. What is undefined stays so, whatever it says."""
    if own.value is None:
        return own
    if not math.isclose(own.value, theirs, rel_tol=TOLERANCE, abs_tol=TOLERANCE):
        raise FairMLError(
            f"backend_metrics gives {name} = {theirs:.12g} for {grouping}, but FairML's formula "
            f"gives {own.value:.12g}. If you changed that function to report another definition, "
            "return it under a name of its own."
        )
    value = float(theirs)
    if own.low is None or own.high is None:
        return replace(own, value=value)
    return replace(own, value=value, low=min(own.low, value), high=max(own.high, value))
