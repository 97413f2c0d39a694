"""Metrics that compare two sides, or all groups."""

from fairml.catalog.metric_families import (
    ADJUSTED,
    IN_OWN_UNITS,
    MINUS,
    NOT_NEGATIVE,
    NUMERIC,
    OUTCOMES_ALONE,
    OVER,
    RATES,
    REGRESSION,
    ROWS_ALONE,
    SCORE_RATES,
    SCORES,
    WITHIN,
    difference,
    gap,
    ratio,
    smallest_ratio,
)
from fairml.catalog.schema import ANY_TASK, Parameter

_TWO_SIDED = (
    difference(
        "statistical_parity_difference",
        f"The share of favourable outcomes, {MINUS}.",
        "selection_rate",
        without_sides="demographic_parity_difference",
        default=True,
        **OUTCOMES_ALONE,
    ),
    ratio(
        "disparate_impact",
        f"The share of favourable outcomes, {OVER}.",
        "selection_rate",
        without_sides="demographic_parity_ratio",
        default=True,
        **OUTCOMES_ALONE,
    ),
    ratio(
        "odds_ratio",
        f"The odds of the favourable outcome, {OVER}.",
        "selection_rate",
        customary=None,
        **OUTCOMES_ALONE,
    ),
    difference(
        "equal_opportunity_difference",
        f"The share of favourable labels that get a favourable decision, {MINUS}.",
        "recall",
        without_sides="equal_opportunity_gap",
        default=True,
    ),
    ratio(
        "true_positive_rate_ratio",
        f"The share of favourable labels that get a favourable decision, {OVER}.",
        "recall",
    ),
    difference(
        "average_odds_difference",
        f"The mean of the true and false positive rates, {MINUS}; opposite gaps cancel.",
        "average_odds",
        without_sides="equalized_odds_difference",
        default=True,
    ),
    *(difference(f"{n}_difference", f"{text}, {MINUS}.", n) for n, text in RATES.items()),
    *(ratio(f"{name}_ratio", f"{text}, {OVER}.", name) for name, text in RATES.items()),
    *(
        difference(f"{name}_difference", f"{text}, {MINUS}.", name, **SCORES)
        for name, text in SCORE_RATES.items()
    ),
    difference(
        "calibration_difference",
        f"How far the mean score lies above the base rate, {MINUS}.",
        "calibration",
        bounds=(-2.0, 2.0),
        **SCORES,
    ),
    difference(
        "mean_prediction_difference",
        f"The mean outcome, {MINUS}, in the label's units.",
        "mean_prediction",
        default=True,
        **(IN_OWN_UNITS | OUTCOMES_ALONE | REGRESSION),
    ),
    ratio(
        "mean_ratio",
        f"The mean outcome, {OVER}: one minus the mean pay gap.",
        "mean_prediction",
        customary=None,
        **(OUTCOMES_ALONE | REGRESSION),
    ),
    ratio(
        "median_ratio",
        f"The median outcome, {OVER}: one minus the median pay gap.",
        "median_outcome",
        needs_known_groups=True,
        customary=None,
        parameters=(),
        **(OUTCOMES_ALONE | REGRESSION),
    ),
    difference(
        "standardized_mean_difference",
        f"The mean score, or else outcome, {MINUS}, over the pooled standard deviation.",
        "mean_outcome",
        **(IN_OWN_UNITS | ROWS_ALONE | NUMERIC),
    ),
    difference(
        "mean_squared_error_difference",
        f"The mean squared error, {MINUS}.",
        "mean_squared_error",
        default=True,
        **(IN_OWN_UNITS | REGRESSION),
    ),
    ratio(
        "mean_squared_error_ratio",
        f"The mean squared error, {OVER}.",
        "mean_squared_error",
        **REGRESSION,
    ),
    difference(
        "adjusted_difference",
        f"The outcome, {MINUS}, between people who are alike in the `controls`.",
        None,
        **(IN_OWN_UNITS | ADJUSTED | NUMERIC),
    ),
    ratio(
        "adjusted_odds_ratio",
        f"The odds of the favourable outcome, {OVER}, between people alike in the `controls`.",
        None,
        customary=None,
        **ADJUSTED,
    ),
)

_ALL_GROUPS = (
    gap(
        "demographic_parity_difference",
        "The largest gap between two groups in the share of favourable outcomes.",
        "selection_rate",
        default=True,
        **OUTCOMES_ALONE,
    ),
    smallest_ratio(
        "demographic_parity_ratio",
        "The lowest group's share of favourable outcomes over the highest group's.",
        "selection_rate",
        default=True,
        **OUTCOMES_ALONE,
    ),
    gap(
        "equal_opportunity_gap",
        "The largest gap between two groups in the true positive rate.",
        "recall",
        default=True,
    ),
    gap(
        "equalized_odds_difference",
        "The largest gap between two groups in the true or the false positive rate.",
        None,
        default=True,
    ),
    smallest_ratio(
        "equalized_odds_ratio",
        "The smallest ratio between two groups in the true or the false positive rate.",
        None,
    ),
    gap(
        "class_share_gap",
        "The largest gap between two groups in the share of outcomes of any one class.",
        None,
        tasks=("multiclass",),
        **OUTCOMES_ALONE,
    ),
    gap(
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

ENTRIES = _TWO_SIDED + _ALL_GROUPS
