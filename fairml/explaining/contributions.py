"""What each input adds to a row's score, from the score of a reference row."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy import special

from fairml.adjusted.walk import logistic_slope
from fairml.errors import FairMLError
from fairml.phrases import how_to_install
from fairml.process.side_effects import contained
from fairml.rows import Array

# The scores of these rows, given by row and input whether it has its own value or the reference's.
Scores = Callable[[Array, Array], Array]

_EXACT_WITHIN = 1e-6


def contributions(scores: Scores, rows: int, inputs: int) -> tuple[Array, float]:
    """By row and input, and the reference's score. A row's add up to its score less that."""
    alone = np.eye(inputs, dtype=bool)
    masks = np.vstack([np.zeros(inputs, bool), np.ones(inputs, bool), alone, ~alone])
    found = scores(np.repeat(np.arange(rows), len(masks)), np.tile(masks, (rows, 1)))
    found = found.reshape(rows, len(masks))
    if np.ptp(found[:, 0]) > _EXACT_WITHIN:
        raise FairMLError(
            "A step decides by columns that are no features, so reasons would omit them."
        )
    parts = _additive(found, inputs, logistic=False)
    if found.min() >= 0 and found.max() <= 1:
        parts = np.where(np.isnan(parts), _additive(found, inputs, logistic=True), parts)
    for row in np.flatnonzero(np.isnan(parts).any(axis=1)).tolist():
        parts[row] = _shapley(partial(_of_one_row, scores, row), inputs)
    return parts, float(found[0, 0])


def _additive(found: Array, inputs: int, *, logistic: bool) -> Array:
    """Exact parts where the inputs' effects just add up, as a linear model's do; elsewhere NaN.

    Effects on the log-odds are scaled by the slope between the two scores.
    """
    linked = special.logit(found.clip(1e-300, 1 - 1e-16)) if logistic else found
    start, effects = linked[:, :1], linked[:, 2 : 2 + inputs] - linked[:, :1]
    total = effects.sum(axis=1, keepdims=True)
    implied = start + np.hstack([total, total - effects])
    actual = np.hstack([found[:, 1:2], found[:, 2 + inputs :]])
    error = np.abs((special.expit(implied) if logistic else implied) - actual).max(axis=1)
    if logistic:
        effects = effects * logistic_slope(start[0, 0], total)
    # A sum of scores near 0 or 1 is close in absolute terms whatever the model.
    tolerance = _EXACT_WITHIN * np.ptp(found, axis=1) + 1e-12 * np.abs(found).max(axis=1)
    return np.where((error <= tolerance)[:, None], effects, np.nan)


def _of_one_row(scores: Scores, row: int, masks: Array) -> Array:
    return scores(np.full(len(masks), row), masks > 0.5)


def _shapley(scores: Callable[[Array], Array], inputs: int) -> Array:
    if not find_spec("shap"):
        raise FairMLError(
            f"Reasons for a model that is not linear need SHAP. {how_to_install('shap')}"
        )
    import shap

    with contained():
        # The same row then gets the same reasons every time.
        np.random.seed(0)
        explainer = shap.KernelExplainer(scores, np.zeros((1, inputs)))
        return explainer.shap_values(np.ones(inputs), l1_reg=False, silent=True)
