"""What `mitigation auto` stands for. docs/auto.md describes it."""

from collections.abc import Collection
from typing import Any

from fairml.catalog import METRICS, Metric

Chain = list[tuple[str, dict[str, Any]]]


def chains(required: Collection[str], *, group_blind: bool, has_prediction: bool) -> list[Chain]:
    """The chains to try, given the names of the required metrics. All run on every backend.

    A study is `group_blind` if its decisions may not, or cannot, read the group.
    """
    names = ["GroupShifts"]
    if group_blind:
        # An existing model cannot be refitted.
        names = ["FairRefit", *["OneThreshold"] * has_prediction]
    if any(METRICS[name].per_grouping and not can_aim_at(METRICS[name]) for name in required):
        names += ["Reweighing", "NullspaceProjection"]
    return [[(name, {})] for name in names]


def can_aim_at(metric: Metric) -> bool:
    """Whether it follows from counts of decisions, or from the groups' mean predictions."""
    from_counts = not metric.needs_rows and metric.family != "conditional"
    return from_counts or "mean_prediction" in (metric.name, metric.rate)
