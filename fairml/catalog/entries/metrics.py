"""Metrics of all rows together."""

from fairml.catalog.metric_families import (
    IN_OWN_UNITS,
    NOT_NEGATIVE,
    OUTCOMES_ALONE,
    RATES,
    REGRESSION,
    SCORE_RATES,
    SCORES,
    performance,
)
from fairml.catalog.schema import CLASSIFICATION

ENTRIES = (
    performance("accuracy", f"{RATES['accuracy']}.", 1.0, tasks=CLASSIFICATION),
    performance(
        "balanced_accuracy",
        "The share of right decisions, averaged over the labels so that each counts equally.",
        1.0,
        tasks=CLASSIFICATION,
    ),
    performance("precision", "The share of favourable decisions that are right.", 1.0),
    performance("recall", "The share of favourable labels that get a favourable decision.", 1.0),
    performance("f1", "The harmonic mean of precision and recall.", 1.0),
    performance(
        "roc_auc",
        "The chance that a row with a favourable label outscores one without.",
        1.0,
        **SCORES,
    ),
    performance(
        "selection_rate", "The share of outcomes that are favourable.", None, **OUTCOMES_ALONE
    ),
    performance(
        "base_rate", "The share of labels that are favourable.", None, needs_predictions=False
    ),
    *(performance(name, f"{text}.", 0.0) for name, text in RATES.items() if name != "accuracy"),
    *(performance(name, f"{text}.", 0.0, **SCORES) for name, text in SCORE_RATES.items()),
    performance("macro_f1", "F1, averaged over the classes.", 1.0, tasks=("multiclass",)),
    performance(
        "mean_squared_error",
        "The mean squared distance between prediction and label.",
        0.0,
        bounds=NOT_NEGATIVE,
        **REGRESSION,
    ),
    performance(
        "mean_absolute_error",
        "The mean distance between prediction and label.",
        0.0,
        bounds=NOT_NEGATIVE,
        **REGRESSION,
    ),
    performance(
        "r2",
        "The share of the label's variance that the predictions explain.",
        1.0,
        bounds=(None, 1.0),
        **REGRESSION,
    ),
    performance(
        "mean_prediction",
        "The mean prediction, or the mean label where labels are judged.",
        None,
        **(IN_OWN_UNITS | OUTCOMES_ALONE | REGRESSION),
    ),
)
