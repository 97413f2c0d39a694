"""What the features say about each row's groups. It guides training, and is never kept."""

from typing import Any

import numpy as np
from scipy import sparse

from fairml.methods._held_out import People
from fairml.methods._inputs import Array
from fairml.methods._small_models import (
    MOST_ROWS,
    fit_roughly,
    linear_model,
    small_trees,
    stacked,
    standardised,
    suits_trees,
)


def group_chances(
    matrices: tuple[Any, Any], train: People, held: People, by_label: bool, linear: bool, seed: int
) -> tuple[Array, Array]:
    """For the training and held-out rows: chances by column of `HeldOut.members`, label and row.

    Without `by_label` the label axis has one place, for any label.
    """
    rows = len(train.label)
    matrix = stacked(matrices)
    random = np.random.default_rng(seed)
    labels = train.classes if by_label else 1
    found = [np.ones((1, labels, matrix.shape[0]))]
    for own, wanted in zip(train.memberships, held.memberships, strict=True):
        group = _drawn(own.in_order_of(wanted.names), random)
        count = len(wanted.names)
        # Unknown groups are a class too, unless they are too few to matter.
        known = (group < count) | ((group == count).mean() > 0.05)
        used = random.permutation(np.flatnonzero(known))[:MOST_ROWS]
        chances = np.zeros((count + 1, labels, matrix.shape[0]))
        if len(np.unique(group[used])) > 1:
            straight = linear or not suits_trees(matrix, count)
            inputs = standardised(matrix) if straight else matrix
            model = linear_model() if straight else small_trees(len(used), seed)
            given = _with_label(inputs[used], train.label[used], labels)
            fit_roughly(model, given, group[used], train.weight[used])
            for label in range(labels):
                given = _with_label(inputs, np.full(matrix.shape[0], label), labels)
                chances[model.classes_, label] = model.predict_proba(given).T
        found.append(chances[:count])
    together = np.concatenate(found)
    return together[..., :rows], together[..., rows:]


def _drawn(shares: Any, random: np.random.Generator) -> Array:
    """A group for each row, drawn where it is estimated. An unknown one comes after the last."""
    rows, groups = shares.shape
    shares = shares.sorted_indices()
    reached = np.r_[0, shares.data.cumsum()]
    entry = np.searchsorted(reached, reached[shares.indptr[:-1]] + random.random(rows), "right") - 1
    return np.where(entry < shares.indptr[1:], np.r_[shares.indices, groups][entry], groups)


def _with_label(matrix: Any, label: Array, labels: int) -> Any:
    if labels == 1:
        return matrix
    columns = (label[:, None] == np.arange(1, labels)).astype(np.float64)
    return (
        sparse.hstack([matrix, columns], "csr")
        if sparse.issparse(matrix)
        else np.c_[matrix, columns]
    )
