"""What one set of rows scores, as a function of its sums.

`CellSums` end in a label axis and an outcome axis. Whatever axes come before those (resamples,
thresholds, strata, groups) pass through, so one formula serves values and intervals alike.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairml.measure.tally import WEIGHT
from fairml.rows import Array

CellSums = Mapping[str, Array]

SCORE = "score"
PLACEMENT = "placement"
GROUP_PLACEMENT = "placement in the group"
OUTCOME = "outcome"
SQUARED_ERROR = "squared error"
ABSOLUTE_ERROR = "absolute error"
LABEL = "label"
CENTRED_LABEL = "centred label"
SQUARED_LABEL = "squared centred label"
# The score where there is one, and otherwise the outcome.
MERIT = "merit"
CENTRED_MERIT = "centred merit"
SQUARED_MERIT = "squared centred merit"
# One over the row's weight, so that its weighted sum counts rows.
ROWS = "rows"
# Decision minus label, plus one.
BENEFIT = np.array([[1.0, 2.0], [0.0, 1.0]])


@dataclass(frozen=True)
class Subset:
    """Some of the cells. `noun` completes "has no ..."."""

    total: Callable[[Array], Array]
    noun: str


@dataclass(frozen=True)
class Rate:
    compute: Callable[[CellSums], Array]
    # The subsets that it divides by.
    over: tuple[Subset, ...]
    # The row values that it averages; none where counts are enough.
    values: tuple[str, ...] = ()
    # Why it is undefined although none of those is empty.
    otherwise: str = "has no rows"


def divide(numerator: Array, denominator: Array) -> Array:
    """The quotient, or NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def _right(cells: Array) -> Array:
    return np.einsum("...ii->...i", cells)


def _by_label(cells: Array) -> Array:
    return np.einsum("...ij->...i", cells)


ALL = Subset(lambda cells: np.einsum("...ij->...", cells), "rows")
FAVOURABLE = Subset(lambda cells: _by_label(cells)[..., 1], "favourable labels")
UNFAVOURABLE = Subset(lambda cells: _by_label(cells)[..., 0], "unfavourable labels")
SELECTED = Subset(lambda cells: ALL.total(cells[..., 1:]), "favourable decisions")
REJECTED = Subset(lambda cells: ALL.total(cells[..., :1]), "unfavourable decisions")
SELECTED_OR_FAVOURABLE = Subset(
    lambda cells: SELECTED.total(cells) + FAVOURABLE.total(cells), "favourable labels or decisions"
)


def _share(hits: Callable[[Array], Array], among: Subset) -> Rate:
    return Rate(lambda cells: divide(hits(cells[WEIGHT]), among.total(cells[WEIGHT])), (among,))


def _cell(label: int, outcome: int) -> Callable[[Array], Array]:
    return lambda cells: cells[..., label, outcome]


def class_share(outcome: int) -> Rate:
    return _share(lambda cells: cells[..., outcome].sum(axis=-1), ALL)


def class_recall(label: int) -> Rate:
    labelled = Subset(lambda cells: _by_label(cells)[..., label], "labels of the class")
    return _share(_cell(label, label), labelled)


def mean_of(value: str, among: Subset = ALL) -> Rate:
    def compute(cells: CellSums) -> Array:
        return divide(among.total(cells[value]), among.total(cells[WEIGHT]))

    return Rate(compute, (among,), (value,))


def _combined(combine: Callable[..., Array], *rates: Rate, otherwise: str = "") -> Rate:
    return Rate(
        lambda cells: combine(*(rate.compute(cells) for rate in rates)),
        tuple(subset for rate in rates for subset in rate.over),
        tuple(value for rate in rates for value in rate.values),
        otherwise,
    )


def _favourable_labels(cells: Array) -> Array:
    # Where labels are judged alone, they are the outcomes.
    return (SELECTED if cells.shape[-2] == 1 else FAVOURABLE).total(cells)


def recall_by_class(cells: CellSums) -> Array:
    return divide(_right(cells[WEIGHT]), _by_label(cells[WEIGHT]))


def _macro_f1(cells: CellSums) -> Array:
    weight = cells[WEIGHT]
    return divide(2 * _right(weight), _by_label(weight) + weight.sum(axis=-2)).mean(axis=-1)


def variance(mean: Array, mean_square: Array) -> Array:
    spread = mean_square - mean**2
    # Equal values leave rounding error in place of zero.
    return np.where(spread <= 1e-12 * mean_square, 0, spread)


def _r2(error: Array, label: Array, squared_label: Array) -> Array:
    return 1 - divide(error, variance(label, squared_label))


def entropy_index(alpha: float) -> Rate:
    def compute(cells: CellSums) -> Array:
        def mean(per_cell: Array) -> Array:
            return divide(ALL.total(cells[WEIGHT] * per_cell), ALL.total(cells[WEIGHT]))

        benefit = mean(BENEFIT)
        benefit = np.where(benefit == 0, np.nan, benefit)
        if alpha == 1:
            return mean(BENEFIT * np.log(np.maximum(BENEFIT, 1))) / benefit - np.log(benefit)
        return (mean(BENEFIT**alpha) / benefit**alpha - 1) / (alpha * (alpha - 1))

    return Rate(compute, (ALL,), otherwise="has only false negatives")


LACKS_A_CLASS = "has no label of one of the classes"
SELECTION_RATE = _share(SELECTED.total, ALL)
RECALL = _share(_cell(1, 1), FAVOURABLE)
FALSE_POSITIVE_RATE = _share(_cell(0, 1), UNFAVOURABLE)
BASE_RATE = _share(_favourable_labels, ALL)
AVERAGE_ODDS = _combined(lambda true, false: (true + false) / 2, RECALL, FALSE_POSITIVE_RATE)
CALIBRATION = _combined(np.subtract, mean_of(SCORE), BASE_RATE)
BALANCED_ACCURACY = Rate(
    lambda cells: recall_by_class(cells).mean(axis=-1), (ALL,), otherwise=LACKS_A_CLASS
)

# By the name of the metric that gives the rate over all rows, or by the `rate` of a catalog entry.
RATES: dict[str, Rate] = {
    "selection_rate": SELECTION_RATE,
    "base_rate": BASE_RATE,
    "accuracy": _share(lambda cells: _right(cells).sum(axis=-1), ALL),
    "error_rate": _share(lambda cells: cells[..., 0, 1] + cells[..., 1, 0], ALL),
    "balanced_accuracy": BALANCED_ACCURACY,
    "precision": _share(_cell(1, 1), SELECTED),
    "recall": RECALL,
    "f1": _share(lambda cells: 2 * cells[..., 1, 1], SELECTED_OR_FAVOURABLE),
    "false_positive_rate": FALSE_POSITIVE_RATE,
    "false_negative_rate": _share(_cell(1, 0), FAVOURABLE),
    "false_discovery_rate": _share(_cell(0, 1), SELECTED),
    "false_omission_rate": _share(_cell(1, 0), REJECTED),
    "generalized_false_positive_rate": mean_of(SCORE, UNFAVOURABLE),
    "generalized_false_negative_rate": _combined(lambda mean: 1 - mean, mean_of(SCORE, FAVOURABLE)),
    "roc_auc": _combined(np.add, mean_of(PLACEMENT, FAVOURABLE), mean_of(PLACEMENT, UNFAVOURABLE)),
    "theil_index": entropy_index(1),
    "macro_f1": Rate(_macro_f1, (ALL,), otherwise="has no label or decision of one of the classes"),
    "mean_prediction": mean_of(OUTCOME),
    "mean_squared_error": mean_of(SQUARED_ERROR),
    "mean_absolute_error": mean_of(ABSOLUTE_ERROR),
    "r2": _combined(
        _r2,
        mean_of(SQUARED_ERROR),
        mean_of(CENTRED_LABEL),
        mean_of(SQUARED_LABEL),
        otherwise="has the same label in every row",
    ),
    "average_odds": AVERAGE_ODDS,
    "calibration": CALIBRATION,
    "mean_outcome": replace(mean_of(MERIT), values=(MERIT, CENTRED_MERIT, SQUARED_MERIT, ROWS)),
    "mean_euclidean_distance": mean_of("euclidean"),
    "mean_manhattan_distance": mean_of("manhattan"),
    "mean_mahalanobis_distance": mean_of("mahalanobis"),
}
NAMES = {rate: name for name, rate in RATES.items()}
