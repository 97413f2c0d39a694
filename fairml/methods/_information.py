"""Information measures, in bits, of weighted discrete variables."""

import numpy as np
import pandas as pd
from scipy import special
from scipy.spatial import ConvexHull

from fairml.methods._inputs import Array, share

_ITERATIONS = 5000
_TOLERANCE = 1e-5


def combine(first: Array, second: Array) -> Array:
    """One code, from 0, for each pair of codes that occurs."""
    return pd.factorize(first * (second.max() + 1) + second)[0]


def entropy(mass: Array) -> float:
    return float(special.entr(mass / mass.sum()).sum() / np.log(2))


def mutual_information(joint: Array) -> float:
    """Between the rows and the columns of a table of weights."""
    return max(entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint), 0.0)


def shared_information(first: Array, second: Array) -> float:
    """What two variables both say about a label (Bertschinger et al. 2014).

    Each argument is a table of weights with a row per value and a column per class. The result
    is I(Y; X) + I(Y; A) less the smallest I(Y; X, A) of any joint table with these two margins.
    """
    occurring = first.any(axis=0)
    first, second = (_merged(table[:, occurring] / table.sum()) for table in (first, second))
    separate = mutual_information(first), mutual_information(second)
    if min(separate) < 1e-12:
        return 0.0
    least = _upper_envelope if first.shape[1] == 2 else _alternating_minimum
    return float(
        np.clip(sum(separate) - mutual_information(least(first, second)), 0, min(separate))
    )


def _merged(table: Array) -> Array:
    """Values that say the same about the label are one value, which changes no measure here."""
    table = table[table.any(axis=1)]
    posterior = pd.DataFrame((table / table.sum(axis=1, keepdims=True)).round(12))
    kind = posterior.groupby(list(posterior), sort=False).ngroup().to_numpy()
    return np.column_stack([np.bincount(kind, column) for column in table.T])


def _upper_envelope(first: Array, second: Array) -> Array:
    """The exact minimiser for two classes: the variable whose ROC curve is the hull of both."""
    curves = [
        table[np.argsort(table[:, 0] / table.sum(axis=1))].cumsum(axis=0)[:-1]
        for table in (first, second)
    ]
    total = first.sum(axis=0)
    points = np.vstack([(0, 0), *curves, total])
    corners = points[ConvexHull(points / total).vertices]
    return np.diff(corners[np.argsort(corners.sum(axis=1))], axis=0).clip(min=0)


def _alternating_minimum(first: Array, second: Array) -> Array:
    """The minimiser for any number of classes, after Banerjee, Rauh and Montúfar (2018).

    It alternates between fitting each class's table to its margins and averaging over classes.
    """
    mixture = np.outer(first.sum(axis=1), second.sum(axis=1))
    columns = np.ones_like(second)
    for _ in range(_ITERATIONS):
        for _ in range(3):
            rows = share(first, mixture @ columns)
            columns = share(second, mixture.T @ rows)
        growth = rows @ columns.T
        # The logarithm of the largest growth bounds the distance to the minimum.
        if growth.max() < 1 + _TOLERANCE:
            break
        previous, mixture = mixture, mixture * growth
    else:
        mixture = previous
    return (mixture[:, :, None] * rows[:, None] * columns).reshape(-1, first.shape[1])
