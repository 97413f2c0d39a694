"""The per-row numbers whose weighted means are the metrics that counts cannot give."""

from collections.abc import Callable

import numpy as np

from fairml.measure import rates
from fairml.measure.rates import divide
from fairml.rows import Array

DISTANCES = ("euclidean", "manhattan", "mahalanobis")
# Functions of the label and the prediction. Centring keeps a variance exact far from zero.
REGRESSION: dict[str, Callable[[Array, Array], Array]] = {
    rates.LABEL: lambda label, _: label,
    rates.CENTRED_LABEL: lambda label, _: label - label.mean(),
    rates.SQUARED_LABEL: lambda label, _: (label - label.mean()) ** 2,
    rates.SQUARED_ERROR: lambda label, predicted: (predicted - label) ** 2,
    rates.ABSOLUTE_ERROR: lambda label, predicted: np.abs(predicted - label),
}


def merit(name: str, values: Array) -> Array:
    if name == rates.MERIT:
        return values
    return (values - values.mean()) ** (2 if name == rates.SQUARED_MERIT else 1)


def quantile_bins(label: Array, outcome: Array, bins: int) -> tuple[Array, Array, int]:
    """Both as classes between quantiles of the label, and how many classes the ties leave."""
    edges = np.quantile(label, np.arange(1, bins) / bins) if len(label) else np.zeros(0)
    edges = edges[np.unique(np.searchsorted(edges, label))[:-1]]
    return np.searchsorted(edges, label), np.searchsorted(edges, outcome), len(edges) + 1


def placements(score: Array, label: Array, weight: Array | None, within: Array) -> Array:
    """DeLong's components of the area under the ROC curve, among rows of equal `within`.

    A favourable row gets the share of unfavourable ones that it outscores, a tie counting half, so
    these average to the area. An unfavourable row gets its own share less the area, so those add
    nothing to the value and bring their part of the sampling error to the interval.
    """
    order = np.lexsort((score, within))
    score, favourable, within = score[order], label[order] == 1, within[order]
    weight = np.ones(len(order)) if weight is None else weight[order]
    new_set = np.diff(within, prepend=within[0] - 1) != 0
    tie = np.cumsum(new_set | np.r_[True, score[1:] != score[:-1]]) - 1
    row_set = np.cumsum(new_set) - 1

    def share_below(of: Array) -> Array:
        tied, total = np.bincount(tie, weight * of), np.bincount(row_set, weight * of)
        below = (tied.cumsum() - tied / 2)[tie] - (total.cumsum() - total)[row_set]
        return np.nan_to_num(divide(below, total[row_set]))

    outscores = share_below(~favourable)
    area = divide(*(np.bincount(row_set, weight * favourable * each) for each in (outscores, 1)))
    outscored = 1 - share_below(favourable) - np.nan_to_num(area)[row_set]
    values = np.empty(len(order))
    values[order] = np.where(favourable, outscores, outscored)
    return values


def agreement(features: Array, outcome: Array, neighbors: int) -> Array:
    """The share of each row's nearest rows, itself included, that have its outcome.

    Where more rows are identical than there is room for, each counts in proportion, so that the
    order of the rows does not matter.
    """
    from sklearn.neighbors import NearestNeighbors

    points, point, size = np.unique(features, axis=0, return_inverse=True, return_counts=True)
    # NumPy 2.0.0 gives the inverse as a column.
    point = point.ravel()
    favourable = np.bincount(point, outcome)
    neighbors = min(neighbors, len(features))
    own_room = np.minimum(size, neighbors)
    # The favourable rows that each point takes from other points.
    borrowed = np.zeros(len(points))
    if len(points) > 1:
        search = NearestNeighbors(n_neighbors=min(neighbors, len(points)) - 1).fit(points)
        others = search.kneighbors(return_distance=False)
        room = (neighbors - own_room)[:, None] - (size[others].cumsum(axis=1) - size[others])
        borrowed = (room.clip(0, size[others]) * (favourable / size)[others]).sum(axis=1)
    twins = ((own_room - 1) / np.maximum(size - 1, 1))[point] * (favourable[point] - outcome)
    return 1 - np.abs(outcome - (outcome + twins + borrowed[point]) / neighbors)


def distances(kind: str, original: Array, repaired: Array) -> Array:
    moved = repaired - original
    if kind == "manhattan":
        return np.abs(moved).sum(axis=1)
    if kind == "euclidean":
        return np.linalg.norm(moved, axis=1)
    # As in AIF360, the covariance is that of both versions together. One-hot columns make it
    # singular, hence the pseudo-inverse.
    covariance = np.atleast_2d(np.cov(np.vstack([original, repaired]), rowvar=False))
    precision = np.linalg.pinv(covariance, rtol=1e-10, hermitian=True)
    return np.sqrt(np.einsum("ij,ij->i", moved @ precision, moved).clip(0))
