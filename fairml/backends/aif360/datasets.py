"""Rows as AIF360's datasets.

Its algorithms assume that favourable and privileged are coded as 1, take the true labels for the
scores unless given others, and copy and compare every feature on each call. These datasets have
that coding, and carry features only for the algorithms that read them.
"""

import numpy as np
import pandas as pd
from aif360.datasets import BinaryLabelDataset

from fairml.errors import FairMLError
from fairml.predictors import Prediction
from fairml.rows import NEITHER, PRIVILEGED, UNPRIVILEGED, Array, Rows

SIDE = "side"
SIDES = {
    "unprivileged_groups": [{SIDE: UNPRIVILEGED}],
    "privileged_groups": [{SIDE: PRIVILEGED}],
}
_SIDE_NAMES = ((PRIVILEGED, "privileged"), (UNPRIVILEGED, "unprivileged"))


def binary_dataset(
    side: Array,
    label: Array,
    weight: Array | None = None,
    score: Array | None = None,
    features: Array | None = None,
) -> BinaryLabelDataset:
    """A dataset whose only feature is the side, or whose features are exactly `features`."""
    table = pd.DataFrame({SIDE: side, "label": label, "weight": 1.0 if weight is None else weight})
    built = BinaryLabelDataset(
        df=table,
        label_names=["label"],
        protected_attribute_names=[SIDE],
        instance_weights_name="weight",
    )
    if score is not None:
        built.scores = np.array(score, dtype=np.float64).reshape(-1, 1)
    if features is not None:
        # The constructor would add the side to them, and so reveal it to the classifier.
        built.features = features
        built.feature_names = [f"x{index}" for index in range(features.shape[1])]
    return built


def dataset(rows: Rows) -> BinaryLabelDataset:
    """The rows' sides, true labels and weights."""
    return binary_dataset(rows.side, rows.y, rows.weight)


def predicted(rows: Rows, prediction: Prediction) -> BinaryLabelDataset:
    """The rows with the decisions and scores in place of the labels."""
    return binary_dataset(rows.side, prediction.decision, rows.weight, prediction.score)


def sided_dataset(train: Rows, method: str) -> BinaryLabelDataset:
    """The rows of either side with their features, for an algorithm that knows no third."""
    require_both_sides(train, method)
    sided = train.side != NEITHER
    return binary_dataset(train.side[sided], train.y[sided], features=train.features[sided])


def is_two_by_two(rows: Rows) -> bool:
    """Whether there are two sides and two labels, and rows for each of the four pairs."""
    return rows.task == "binary" and not _empty_cells(rows)


def require_both_sides(train: Rows, method: str) -> None:
    for side, name in _SIDE_NAMES:
        if not (train.side == side).any():
            raise FairMLError(f"{method} needs two sides, but no training row is {name}.")


def require_both_labels(rows: Rows, method: str, part: str) -> None:
    """Refuse rows on which the library would divide by zero and carry on with NaN."""
    if empty := _empty_cells(rows):
        side, label = empty[0]
        raise FairMLError(
            f"{method} needs both labels on both sides, but no {side} row of the {part} part has "
            f"the {label} label."
        )


def _empty_cells(rows: Rows) -> list[tuple[str, str]]:
    counted = True if rows.weight is None else rows.weight > 0
    return [
        (side_name, label_name)
        for side, side_name in _SIDE_NAMES
        for label, label_name in ((1, "favourable"), (0, "unfavourable"))
        if not (counted & (rows.side == side) & (rows.y == label)).any()
    ]
