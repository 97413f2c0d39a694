"""What the linear erasers read from the rows: how the features vary, and vary with the group."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from fairml.errors import FairMLError
from fairml.methods._binning import label_classes
from fairml.methods._inputs import MISSING, Array, codes_of, crosstab, share, weights_of


@dataclass(frozen=True, eq=False)
class GroupMoments:
    """Of the rows with a known group."""

    mean: Array
    covariance: Array
    # With the indicator of each group, scaled so that their variances add up to 1. By class, the
    # indicators are 1[y = k] (1[g] - p(g | k)), which leave out what the class says of the group.
    with_group: Array
    # The share of the group's variance that one useless feature explains.
    chance: float

    @classmethod
    def of(cls, eraser: Any, X: Array, y: Any, sensitive_features: Any, sample_weight: Any) -> Self:
        """`eraser` is the estimator, whose `by_class` and `bins` are read."""
        name = type(eraser).__name__
        group, groups = codes_of(sensitive_features, "sensitive_features", len(X))
        weight = weights_of(sample_weight, len(X))
        label, classes = np.zeros(len(X), np.intp), 1
        if eraser.by_class:
            if y is None:
                raise FairMLError(f"{name}(by_class = True) needs y.")
            label, classes = label_classes(y, weight, eraser.bins)
        weight = weight * (group != MISSING)
        weight = share(weight, weight.sum())
        cells = crosstab(label, group, weight, (classes, len(groups)))
        if not ((cells > 0).sum(axis=1) > 1).any():
            within = " in one class" if eraser.by_class else ""
            raise FairMLError(f"{name} needs training rows of at least two groups{within}.")

        mean = weight @ X
        root = np.sqrt(weight)
        centred = (X - mean) * root[:, None]
        places = (label * len(groups) + group.clip(min=0), np.arange(len(X)))
        sums = sparse.csr_array((root, places), shape=(cells.size, len(X))) @ centred
        sums = sums.reshape(*cells.shape, -1)
        given_class = share(cells, cells.sum(axis=1, keepdims=True))
        with_group = sums - given_class[..., None] * sums.sum(axis=1, keepdims=True)
        with_group /= np.sqrt((cells * (1 - given_class)).sum())
        return cls(mean, centred.T @ centred, with_group[cells > 0].T, float(weight @ weight))
