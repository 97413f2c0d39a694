"""What one set of rows scores, as a function of its sums.

`Cells` end in a label axis and an outcome axis. Whatever axes come before those (resamples,
thresholds, strata, groups) pass through, so one formula serves values and intervals alike.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from fairml.measure.tally import WEIGHT
from fairml.rows import Array

Cells = Mapping[str, Array]

SCORE = "score"
PLACEMENT = "placement"
GROUP_PLACEMENT = "placement in the group"
OUTCOME = "outcome"
SQUARED_ERROR = "squared error"
ABSOLUTE_ERROR = "absolute error"
LABEL = "label"
CENTRED_LABEL = "centred label"
SQUARED_LABEL = "squared centred label"
# Decision minus label, plus one.
BENEFIT = np.array([[1.0, 2.0], [0.0, 1.0]])


@dataclass(frozen=True)
class Part:
    """Some of the cells. `noun` completes "has no ..."."""

    total: Callable[[Array], Array]
    noun: str


@dataclass(frozen=True)
class Rate:
    compute: Callable[[Cells], Array]
    # The parts that it divides by.
    over: tuple[Part, ...]
    # The row values that it averages; none where counts are enough.
    values: tuple[str, ...] = ()
    # Why it is undefined although none of those parts is empty.
    otherwise: str = "has no rows"


def divide(numerator: Array, denominator: Array) -> Array:
    """The quotient, or NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def _right(cells: Array) -> Array:
    return np.einsum("...ii->...i", cells)


def _by_label(cells: Array) -> Array:
    return np.einsum("...ij->...i", cells)


ALL = Part(lambda cells: np.einsum("...ij->...", cells), "rows")
FAVOURABLE = Part(lambda cells: _by_label(cells)[..., 1], "favourable labels")
UNFAVOURABLE = Part(lambda cells: _by_label(cells)[..., 0], "unfavourable labels")
SELECTED = Part(lambda cells: ALL.total(cells[..., 1:]), "favourable decisions")
REJECTED = Part(lambda cells: ALL.total(cells[..., :1]), "unfavourable decisions")
SELECTED_OR_FAVOURABLE = Part(
    lambda cells: SELECTED.total(cells) + FAVOURABLE.total(cells), "favourable labels or decisions"
)


def _share(hits: Callable[[Array], Array], part: Part) -> Rate:
    return Rate(lambda cells: divide(hits(cells[WEIGHT]), part.total(cells[WEIGHT])), (part,))


def _cell(label: int, outcome: int) -> Callable[[Array], Array]:
    return lambda cells: cells[..., label, outcome]


def class_share(outcome: int) -> Rate:
    return _share(lambda cells: cells[..., outcome].sum(axis=-1), ALL)


def mean_of(value: str, part: Part = ALL) -> Rate:
    def compute(cells: Cells) -> Array:
        return divide(part.total(cells[value]), part.total(cells[WEIGHT]))

    return Rate(compute, (part,), (value,))


def _combined(combine: Callable[..., Array], *rates: Rate, otherwise: str = "") -> Rate:
    return Rate(
        lambda cells: combine(*(rate.compute(cells) for rate in rates)),
        tuple(part for rate in rates for part in rate.over),
        tuple(value for rate in rates for value in rate.values),
        otherwise,
    )


def _favourable_labels(cells: Array) -> Array:
    # Where labels are judged alone, they are the outcomes.
    return (SELECTED if cells.shape[-2] == 1 else FAVOURABLE).total(cells)


def recall_by_class(cells: Cells) -> Array:
    return divide(_right(cells[WEIGHT]), _by_label(cells[WEIGHT]))


def _macro_f1(cells: Cells) -> Array:
    weight = cells[WEIGHT]
    return divide(2 * _right(weight), _by_label(weight) + weight.sum(axis=-2)).mean(axis=-1)


def _r2(error: Array, label: Array, squared_label: Array) -> Array:
    variance = squared_label - label**2
    # Equal labels leave rounding error in place of zero.
    return 1 - divide(error, np.where(variance > 1e-12 * squared_label, variance, 0))


def entropy_index(alpha: float) -> Rate:
    def compute(cells: Cells) -> Array:
        def mean(per_cell: Array) -> Array:
            return divide(ALL.total(cells[WEIGHT] * per_cell), ALL.total(cells[WEIGHT]))

        benefit = mean(BENEFIT)
        benefit = np.where(benefit == 0, np.nan, benefit)
        if alpha == 1:
            return mean(special.xlogy(BENEFIT, BENEFIT)) / benefit - np.log(benefit)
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

# By the name of the metric that gives the rate over all rows.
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
    "mean_euclidean_distance": mean_of("euclidean"),
    "mean_manhattan_distance": mean_of("manhattan"),
    "mean_mahalanobis_distance": mean_of("mahalanobis"),
}
