"""Metrics. Positive always means favourable, and a name has one meaning on every backend."""

from dataclasses import replace
from typing import Any

from fairml.catalog.schema import ANY_TASK, CLASSIFICATION, Metric, Parameter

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


def _performance(name: str, help: str, ideal: float | None, **traits: Any) -> Metric:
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


def _difference(name: str, help: str, rate: str | None, **traits: Any) -> Metric:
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


def _ratio(name: str, help: str, rate: str | None, **traits: Any) -> Metric:
    metric = _difference(name, help, rate, ideal=1.0, bounds=NOT_NEGATIVE, customary=FOUR_FIFTHS)
    return replace(metric, **traits)


def _gap(name: str, help: str, rate: str | None, **traits: Any) -> Metric:
    metric = _difference(name, help, rate, family="all-groups", needs_sides=False, harms=None)
    return replace(replace(metric, bounds=SHARE, customary=(0.0, SMALL_DIFFERENCE[1])), **traits)


def _smallest_ratio(name: str, help: str, rate: str | None, **traits: Any) -> Metric:
    return _gap(name, help, rate, ideal=1.0, customary=(FOUR_FIFTHS[0], 1.0), **traits)


def _individual(name: str, help: str, ideal: float = 0.0, **traits: Any) -> Metric:
    metric = _performance(name, help, ideal, family="individual", bounds=NOT_NEGATIVE)
    return replace(metric, **traits)


_RATES = {
    "false_positive_rate": "The share of unfavourable labels that get a favourable decision",
    "false_negative_rate": "The share of favourable labels that get an unfavourable decision",
    "false_discovery_rate": "The share of favourable decisions that are wrong",
    "false_omission_rate": "The share of unfavourable decisions that are wrong",
    "error_rate": "The share of decisions that are wrong",
    "accuracy": "The share of decisions that are right",
}
_SCORE_RATES = {
    "generalized_false_positive_rate": "The mean score of rows with an unfavourable label",
    "generalized_false_negative_rate": "One minus the mean score of rows with a favourable label",
}
_DISTANCES = {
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
    *_DISTANCES,
}
_MINUS = "unprivileged minus privileged"
_OVER = "unprivileged over privileged"

_PERFORMANCE = (
    _performance("accuracy", f"{_RATES['accuracy']}.", 1.0, tasks=CLASSIFICATION),
    _performance(
        "balanced_accuracy",
        "The share of right decisions, averaged over the labels so that each counts equally.",
        1.0,
        tasks=CLASSIFICATION,
    ),
    _performance("precision", "The share of favourable decisions that are right.", 1.0),
    _performance("recall", "The share of favourable labels that get a favourable decision.", 1.0),
    _performance("f1", "The harmonic mean of precision and recall.", 1.0),
    _performance(
        "roc_auc",
        "The chance that a row with a favourable label outscores one without.",
        1.0,
        **SCORES,
    ),
    _performance(
        "selection_rate", "The share of outcomes that are favourable.", None, **OUTCOMES_ALONE
    ),
    _performance(
        "base_rate", "The share of labels that are favourable.", None, needs_predictions=False
    ),
    *(_performance(name, f"{text}.", 0.0) for name, text in _RATES.items() if name != "accuracy"),
    *(_performance(name, f"{text}.", 0.0, **SCORES) for name, text in _SCORE_RATES.items()),
    _performance("macro_f1", "F1, averaged over the classes.", 1.0, tasks=("multiclass",)),
    _performance(
        "mean_squared_error",
        "The mean squared distance between prediction and label.",
        0.0,
        bounds=NOT_NEGATIVE,
        **REGRESSION,
    ),
    _performance(
        "mean_absolute_error",
        "The mean distance between prediction and label.",
        0.0,
        bounds=NOT_NEGATIVE,
        **REGRESSION,
    ),
    _performance(
        "r2",
        "The share of the label's variance that the predictions explain.",
        1.0,
        bounds=(None, 1.0),
        **REGRESSION,
    ),
    _performance(
        "mean_prediction",
        "The mean prediction, or the mean label where labels are judged.",
        None,
        **(IN_OWN_UNITS | OUTCOMES_ALONE | REGRESSION),
    ),
)

_TWO_SIDED = (
    _difference(
        "statistical_parity_difference",
        f"The share of favourable outcomes, {_MINUS}.",
        "selection_rate",
        without_sides="demographic_parity_difference",
        default=True,
        **OUTCOMES_ALONE,
    ),
    _ratio(
        "disparate_impact",
        f"The share of favourable outcomes, {_OVER}.",
        "selection_rate",
        without_sides="demographic_parity_ratio",
        default=True,
        **OUTCOMES_ALONE,
    ),
    _ratio(
        "odds_ratio",
        f"The odds of the favourable outcome, {_OVER}.",
        "selection_rate",
        customary=None,
        **OUTCOMES_ALONE,
    ),
    _difference(
        "equal_opportunity_difference",
        f"The share of favourable labels that get a favourable decision, {_MINUS}.",
        "recall",
        without_sides="equal_opportunity_gap",
        default=True,
    ),
    _ratio(
        "true_positive_rate_ratio",
        f"The share of favourable labels that get a favourable decision, {_OVER}.",
        "recall",
    ),
    _difference(
        "average_odds_difference",
        f"The mean of the true and false positive rates, {_MINUS}; opposite gaps cancel.",
        "average_odds",
        without_sides="equalized_odds_difference",
        default=True,
    ),
    *(_difference(f"{n}_difference", f"{text}, {_MINUS}.", n) for n, text in _RATES.items()),
    *(_ratio(f"{name}_ratio", f"{text}, {_OVER}.", name) for name, text in _RATES.items()),
    *(
        _difference(f"{name}_difference", f"{text}, {_MINUS}.", name, **SCORES)
        for name, text in _SCORE_RATES.items()
    ),
    _difference(
        "calibration_difference",
        f"How far the mean score lies above the base rate, {_MINUS}.",
        "calibration",
        bounds=(-2.0, 2.0),
        **SCORES,
    ),
    _difference(
        "mean_prediction_difference",
        f"The mean outcome, {_MINUS}, in the label's units.",
        "mean_prediction",
        default=True,
        **(IN_OWN_UNITS | OUTCOMES_ALONE | REGRESSION),
    ),
    _ratio(
        "mean_ratio",
        f"The mean outcome, {_OVER}: one minus the mean pay gap.",
        "mean_prediction",
        customary=None,
        **(OUTCOMES_ALONE | REGRESSION),
    ),
    _ratio(
        "median_ratio",
        f"The median outcome, {_OVER}: one minus the median pay gap.",
        "median_outcome",
        needs_known_groups=True,
        customary=None,
        parameters=(),
        **(OUTCOMES_ALONE | REGRESSION),
    ),
    _difference(
        "standardized_mean_difference",
        f"The mean score, or else outcome, {_MINUS}, over the pooled standard deviation.",
        "mean_outcome",
        **(IN_OWN_UNITS | ROWS_ALONE | NUMERIC),
    ),
    _difference(
        "mean_squared_error_difference",
        f"The mean squared error, {_MINUS}.",
        "mean_squared_error",
        default=True,
        **(IN_OWN_UNITS | REGRESSION),
    ),
    _ratio(
        "mean_squared_error_ratio",
        f"The mean squared error, {_OVER}.",
        "mean_squared_error",
        **REGRESSION,
    ),
    _difference(
        "adjusted_difference",
        f"The outcome, {_MINUS}, between people who are alike in the `controls`.",
        None,
        **(IN_OWN_UNITS | ADJUSTED | NUMERIC),
    ),
    _ratio(
        "adjusted_odds_ratio",
        f"The odds of the favourable outcome, {_OVER}, between people alike in the `controls`.",
        None,
        customary=None,
        **ADJUSTED,
    ),
)

_ALL_GROUPS = (
    _gap(
        "demographic_parity_difference",
        "The largest gap between two groups in the share of favourable outcomes.",
        "selection_rate",
        default=True,
        **OUTCOMES_ALONE,
    ),
    _smallest_ratio(
        "demographic_parity_ratio",
        "The lowest group's share of favourable outcomes over the highest group's.",
        "selection_rate",
        default=True,
        **OUTCOMES_ALONE,
    ),
    _gap(
        "equal_opportunity_gap",
        "The largest gap between two groups in the true positive rate.",
        "recall",
        default=True,
    ),
    _gap(
        "equalized_odds_difference",
        "The largest gap between two groups in the true or the false positive rate.",
        None,
        default=True,
    ),
    _smallest_ratio(
        "equalized_odds_ratio",
        "The smallest ratio between two groups in the true or the false positive rate.",
        None,
    ),
    _gap(
        "class_share_gap",
        "The largest gap between two groups in the share of outcomes of any one class.",
        None,
        tasks=("multiclass",),
        **OUTCOMES_ALONE,
    ),
    _gap(
        "rms_tpr_gap",
        "How far the groups' recall of a class lies from everyone's: summed over the groups, "
        "then the root mean square over the classes.",
        None,
        parameters=(
            WITHIN,
            Parameter(
                "bins",
                ("int",),
                "For a continuous label: how many of its quantile bins stand in for classes.",
                default=4,
                minimum=2,
                maximum=20,
            ),
        ),
        tasks=ANY_TASK,
        bounds=NOT_NEGATIVE,
    ),
)

_INDIVIDUAL = (
    _individual(
        "theil_index",
        "Inequality between individuals in benefit (decision minus label, plus one); 0 is none.",
    ),
    _individual(
        "generalized_entropy_index",
        "Inequality between individuals in benefit; a larger alpha stresses unearned benefit.",
        parameters=(
            Parameter(
                "alpha",
                ("float",),
                "The order; 1 gives the Theil index.",
                default=2,
                minimum=0,
                exclusive_minimum=True,
                maximum=100,
            ),
            WITHIN,
        ),
    ),
    _individual(
        "consistency",
        "The share of a row's nearest neighbours that have the same outcome.",
        1.0,
        parameters=(
            Parameter(
                "neighbors",
                ("int",),
                "How many rows to look at, the row itself among them.",
                default=5,
                minimum=2,
                maximum=100,
            ),
            WITHIN,
        ),
        bounds=SHARE,
        **ROWS_ALONE,
    ),
    *(_individual(name, f"{text}.", **REPAIR) for name, text in _DISTANCES.items()),
    *(
        _difference(f"{name}_difference", f"{text}, {_MINUS}.", name, **(IN_OWN_UNITS | REPAIR))
        for name, text in _DISTANCES.items()
    ),
)

_CONDITIONAL = (
    _difference(
        "explainable_discrimination",
        "The part of the gap in favourable outcomes, privileged minus unprivileged, that the "
        "sides' spread over the explanatory column accounts for.",
        "selection_rate",
        harms="above",
        family="conditional",
        parameters=(EXPLAINED_BY,),
        customary=None,
        **OUTCOMES_ALONE,
    ),
    _difference(
        "illegal_discrimination",
        "The part of the gap in favourable outcomes, privileged minus unprivileged, that remains "
        "between rows alike in the explanatory column.",
        "selection_rate",
        harms="above",
        family="conditional",
        parameters=(EXPLAINED_BY,),
        **OUTCOMES_ALONE,
    ),
)

ENTRIES = _PERFORMANCE + _TWO_SIDED + _ALL_GROUPS + _INDIVIDUAL + _CONDITIONAL
