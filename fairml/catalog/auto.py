"""What `mitigation auto` stands for."""

from collections.abc import Collection
from typing import Any

from fairml.catalog.schema import Task

Chain = list[tuple[str, dict[str, Any]]]

# The constraint of a reduction that bounds each metric.
_CONSTRAINTS = {
    "statistical_parity_difference": "demographic_parity",
    "disparate_impact": "demographic_parity",
    "demographic_parity_difference": "demographic_parity",
    "demographic_parity_ratio": "demographic_parity",
    "equal_opportunity_difference": "equalized_odds",
    "equal_opportunity_gap": "equalized_odds",
    "average_odds_difference": "equalized_odds",
    "equalized_odds_difference": "equalized_odds",
}


def chains(
    requirement_metrics: Collection[str], task: Task, has_sides: bool, forbid_protected: bool
) -> list[Chain]:
    """The chains to try, given the names of the required metrics. All run on every backend."""
    reweighing: Chain = [("Reweighing", {})]
    projection: Chain = [("NullspaceProjection", {})]
    if task != "binary":
        return [reweighing, projection, projection + reweighing]
    constraints = sorted(
        {_CONSTRAINTS[name] for name in requirement_metrics if name in _CONSTRAINTS}
    )
    reductions: list[Chain] = [
        [("ExponentiatedGradient", {"constraint": constraint})]
        for constraint in constraints or ["demographic_parity"]
    ]
    if forbid_protected:
        return [reweighing, projection, *reductions]
    return [[("GroupThresholds", {})], reweighing, *reductions]
