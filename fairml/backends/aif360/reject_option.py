"""RejectOptionClassification, searched from cumulative counts.

The library builds two metric objects for each of 5,000 pairs of threshold and margin. Where no
pair meets the bounds, it warns and takes the most negative gap, which is the least even choice.
It also moves the threshold for rows of neither side.
"""

from dataclasses import dataclass

import numpy as np
from aif360.algorithms.postprocessing import RejectOptionClassification

from fairml.backends.shared.internals import require_members
from fairml.predictors import Prediction, Predictor
from fairml.rows import NEITHER, PRIVILEGED, UNPRIVILEGED, Array, Rows

from .datasets import predicted, require_both_labels


def search_band(method: RejectOptionClassification, rows: Rows, prediction: Prediction) -> float:
    """Do the work of `method.fit`, and return the gap on these rows.

    The first pair with the best balanced accuracy wins, among those within the bounds or else
    among those nearest to them.
    """
    require_both_labels(rows, "RejectOption", "validation")
    score = prediction.scores_for("RejectOption")
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    threshold, margin = _grid(method)

    def selected(side: int, label: int, cutoff: Array) -> tuple[Array, float]:
        cell = (rows.side == side) & (rows.y == label)
        return _weight_above(score[cell], weight[cell], cutoff), weight[cell].sum()

    # Inside the band the unprivileged side is selected and the privileged side is not.
    tp_low, pos_low = selected(UNPRIVILEGED, 1, threshold - margin)
    fp_low, neg_low = selected(UNPRIVILEGED, 0, threshold - margin)
    tp_high, pos_high = selected(PRIVILEGED, 1, threshold + margin)
    fp_high, neg_high = selected(PRIVILEGED, 0, threshold + margin)
    opportunity = tp_low / pos_low - tp_high / pos_high
    gap = {
        "Statistical parity difference": (tp_low + fp_low) / (pos_low + neg_low)
        - (tp_high + fp_high) / (pos_high + neg_high),
        "Average odds difference": 0.5 * ((fp_low / neg_low - fp_high / neg_high) + opportunity),
        "Equal opportunity difference": opportunity,
    }[method.metric_name]

    positive = rows.y == 1
    right_anyway = weight * ((rows.side == NEITHER) & (prediction.decision == rows.y))
    true_positives = tp_low + tp_high + right_anyway[positive].sum()
    true_negatives = neg_low - fp_low + neg_high - fp_high + right_anyway[~positive].sum()
    recalls = true_positives / weight[positive].sum() + true_negatives / weight[~positive].sum()

    excess = np.maximum(0, np.maximum(method.metric_lb - gap, gap - method.metric_ub))
    best = np.argmax(np.where(excess == excess.min(), recalls, -np.inf))
    require_members(method, "classification_threshold", "ROC_margin")
    method.classification_threshold, method.ROC_margin = threshold[best], margin[best]
    return float(gap[best])


def _grid(method: RejectOptionClassification) -> tuple[Array, Array]:
    """Every threshold and margin, in the library's order and to the last bit."""
    thresholds = np.linspace(
        method.low_class_thresh, method.high_class_thresh, method.num_class_thresh
    )
    margins = [np.linspace(0, min(cut, 1 - cut), method.num_ROC_margin) for cut in thresholds]
    return thresholds.repeat(method.num_ROC_margin), np.concatenate(margins)


def _weight_above(score: Array, weight: Array, cutoffs: Array) -> Array:
    order = np.argsort(score)
    from_the_top = np.append(np.cumsum(weight[order][::-1])[::-1], 0.0)
    return from_the_top[np.searchsorted(score[order], cutoffs, side="right")]


@dataclass(eq=False)
class RejectOptionPredictor(Predictor):
    predictor: Predictor
    method: RejectOptionClassification

    def predict(self, rows: Rows) -> Prediction:
        before = self.predictor.predict(rows)
        after = self.method.predict(predicted(rows, before)).labels.ravel()
        return Prediction(np.where(rows.side == NEITHER, before.decision, after).astype(np.int64))
