"""What `mitigation auto` stands for. docs/auto.md lists the sets."""

from collections.abc import Collection
from typing import Any

from fairml.catalog.schema import Task

Chain = list[tuple[str, dict[str, Any]]]

# The constraint of a reduction that bounds a metric, by how the metric's name starts.
_CONSTRAINTS = {
    "demographic_parity": ("statistical_parity_", "demographic_parity_", "disparate_impact"),
    "true_positive_rate_parity": ("equal_opportunity_", "false_negative_rate_"),
    "false_positive_rate_parity": ("false_positive_rate_",),
    "equalized_odds": ("average_odds_", "equalized_odds_", "rms_tpr_gap"),
    "error_rate_parity": ("error_rate_", "accuracy_"),
}
# A reduction does not read the required range, so selection gets a tight, a middle and a loose one.
_BLIND_BOUNDS = (0.005, 0.02, 0.05)


def chains(
    requirement_metrics: Collection[str], task: Task, has_sides: bool, forbid_protected: bool
) -> list[Chain]:
    """The chains to try, given the names of the required metrics. All run on every backend."""
    reweighing: Chain = [("Reweighing", {})]
    projection: Chain = [("NullspaceProjection", {})]
    if task != "binary":
        return [reweighing, projection, [("FairFeatureSelection", {})], reweighing + projection]

    constraints = [
        constraint
        for constraint, starts in _CONSTRAINTS.items()
        if any(name.startswith(starts) for name in requirement_metrics)
    ] or ["demographic_parity"]
    if forbid_protected:
        reductions = [
            _reduction(constraint=constraint, difference_bound=bound)
            for constraint in constraints
            for bound in _BLIND_BOUNDS
        ]
        return [reweighing, projection, *reductions]

    found: list[Chain] = [[("GroupThresholds", {})], reweighing]
    found += [_reduction(constraint=constraint) for constraint in constraints]
    if "equalized_odds" in constraints and has_sides:
        # One threshold per group cannot always match two rates at once; random decisions can.
        found.append([("EqualizedOdds", {})])
    return found


def _reduction(**arguments: Any) -> Chain:
    return [("ExponentiatedGradient", arguments)]
