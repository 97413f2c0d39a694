"""What the entries of metrics share.

Positive always means favourable, and a name has one meaning on every backend.
"""

from dataclasses import replace
from typing import Any

from fairml.catalog.schema import Metric, Parameter

WITHIN = Parameter("within", ("column",), "Measure each value of this column, and give the worst.")
EXPLAINED_BY = Parameter("within", ("column",), "The explanatory column.", required=True)

SHARE = (0.0, 1.0)
NOT_NEGATIVE = (0.0, None)
SMALL_DIFFERENCE = (-0.1, 0.1)
FOUR_FIFTHS = (0.8, 1.25)

# Traits that several entries share.
OUTCOMES_ALONE: dict[str, Any] = {"needs_labels": False, "needs_predictions": False}
SCORES: dict[str, Any] = {"needs_scores": True, "needs_rows": True}
REGRESSION: dict[str, Any] = {"tasks": ("regression",), "needs_rows": True}
ROWS_ALONE: dict[str, Any] = OUTCOMES_ALONE | {"needs_rows": True}
REPAIR: dict[str, Any] = ROWS_ALONE | {"needs_repair": True}
IN_OWN_UNITS: dict[str, Any] = {"bounds": (None, None), "customary": None}
ADJUSTED: dict[str, Any] = ROWS_ALONE | {
    "needs_controls": True,
    "needs_known_groups": True,
    "parameters": (),
}
NUMERIC: dict[str, Any] = {"tasks": ("binary", "regression")}


def performance(name: str, help: str, ideal: float | None, **traits: Any) -> Metric:
    metric = Metric(
        name=name,
        help=help,
        # Without an ideal value no stratum is the worst.
        parameters=() if ideal is None else (WITHIN,),
        family="performance",
        per_grouping=False,
        ideal=ideal,
        bounds=SHARE,
    )
    return replace(metric, **traits)


def difference(name: str, help: str, rate: str | None, **traits: Any) -> Metric:
    metric = Metric(
        name=name,
        help=help,
        parameters=(WITHIN,),
        family="two-sided",
        per_grouping=True,
        needs_sides=True,
        ideal=0.0,
        bounds=(-1.0, 1.0),
        customary=SMALL_DIFFERENCE,
        rate=rate,
        harms="above" if rate in _BURDENS else "below",
    )
    return replace(metric, **traits)


def ratio(name: str, help: str, rate: str | None, **traits: Any) -> Metric:
    metric = difference(name, help, rate, ideal=1.0, bounds=NOT_NEGATIVE, customary=FOUR_FIFTHS)
    return replace(metric, **traits)


def gap(name: str, help: str, rate: str | None, **traits: Any) -> Metric:
    metric = difference(name, help, rate, family="all-groups", needs_sides=False, harms=None)
    return replace(replace(metric, bounds=SHARE, customary=(0.0, SMALL_DIFFERENCE[1])), **traits)


def smallest_ratio(name: str, help: str, rate: str | None, **traits: Any) -> Metric:
    return gap(name, help, rate, ideal=1.0, customary=(FOUR_FIFTHS[0], 1.0), **traits)


def individual(name: str, help: str, ideal: float = 0.0, **traits: Any) -> Metric:
    metric = performance(name, help, ideal, family="individual", bounds=NOT_NEGATIVE)
    return replace(metric, **traits)


RATES = {
    "false_positive_rate": "The share of unfavourable labels that get a favourable decision",
    "false_negative_rate": "The share of favourable labels that get an unfavourable decision",
    "false_discovery_rate": "The share of favourable decisions that are wrong",
    "false_omission_rate": "The share of unfavourable decisions that are wrong",
    "error_rate": "The share of decisions that are wrong",
    "accuracy": "The share of decisions that are right",
}
SCORE_RATES = {
    "generalized_false_positive_rate": "The mean score of rows with an unfavourable label",
    "generalized_false_negative_rate": "One minus the mean score of rows with a favourable label",
}
DISTANCES = {
    f"mean_{kind.lower()}_distance": f"The mean {kind} distance that a repair moves a row"
    for kind in ("Euclidean", "Manhattan", "Mahalanobis")
}
# The rates of which more is worse for those who have it. More wrong favourable decisions are not.
_BURDENS = {
    "false_negative_rate",
    "false_omission_rate",
    "error_rate",
    "generalized_false_negative_rate",
    "mean_squared_error",
    *DISTANCES,
}
MINUS = "unprivileged minus privileged"
OVER = "unprivileged over privileged"
