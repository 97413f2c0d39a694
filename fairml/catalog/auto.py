"""What `mitigation auto` stands for. docs/auto.md describes it."""

from collections.abc import Collection
from typing import Any

from fairml.catalog import METRICS

Chain = list[tuple[str, dict[str, Any]]]

# The gaps that need single rows, and that the searches can aim at all the same.
_GAPS_IN_MEANS = ("mean_prediction_difference", "mean_ratio")


def chains(required: Collection[str], *, group_blind: bool, has_prediction: bool) -> list[Chain]:
    """The chains to try, given the names of the required metrics. All run on every backend.

    A study is `group_blind` if its decisions may not, or cannot, read the group.
    """
    names = ["GroupShifts"]
    if group_blind:
        # An existing model cannot be refitted.
        names = ["FairRefit", *["OneThreshold"] * has_prediction]
    if not all(map(_within_reach, required)):
        names += ["Reweighing", "NullspaceProjection"]
    return [[(name, {})] for name in names]


def _within_reach(name: str) -> bool:
    metric = METRICS[name]
    from_counts = not metric.needs_rows and metric.family != "conditional"
    return from_counts or name in _GAPS_IN_MEANS or not metric.per_grouping
