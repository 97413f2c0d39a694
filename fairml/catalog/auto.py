"""What `mitigation auto` stands for. docs/auto.md lists the sets."""

from collections.abc import Collection
from typing import Any

from fairml.catalog import METRICS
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
# A reduction does not read the required range, so it comes tight, middling and loose.
_BOUNDS = (0.005, 0.02, 0.05)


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
        reductions = [_reduction(each, bound) for each in constraints for bound in _BOUNDS]
        return [reweighing, projection, *reductions]

    # Selection favours whatever lands at the edge of the range, where it is as likely as not to
    # fail on new rows. So rivals without a margin join only where thresholds may not be enough.
    found: list[Chain] = [[("GroupThresholds", {})]]
    if "equalized_odds" in constraints:
        # One threshold per group cannot always match two rates at once.
        found.append(_reduction("equalized_odds", _BOUNDS[0]))
        found += [[("EqualizedOdds", {})]] if has_sides else []
    required = [METRICS[name] for name in requirement_metrics if name in METRICS]
    if any(metric.needs_rows or metric.family == "conditional" for metric in required):
        found += [reweighing, projection]
    if not requirement_metrics:
        found += [reweighing, _reduction("demographic_parity", _BOUNDS[0])]
    return found


def _reduction(constraint: str, bound: float) -> Chain:
    return [("ExponentiatedGradient", {"constraint": constraint, "difference_bound": bound})]
