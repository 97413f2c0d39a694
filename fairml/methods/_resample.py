"""Data conditions (Han, Shen, Cohn, Baldwin and Frermann 2022)."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length, check_random_state

from fairml.errors import FairMLError
from fairml.methods._binning import label_classes
from fairml.methods._inputs import MISSING, Array, codes_of, crosstab, same_rows, share, weights_of
from fairml.methods._sampler import members, take

_GROUPS, _CLASSES = 0, 1
# For each balance: the axes that a marginal keeps apart, and those that it makes uniform.
_BALANCES = {
    "joint": ((_GROUPS, _CLASSES), (_GROUPS, _CLASSES)),
    "group": ((_GROUPS,), (_GROUPS,)),
    "label": ((_CLASSES,), (_CLASSES,)),
    "group_given_label": ((_GROUPS, _CLASSES), (_GROUPS,)),
    "label_given_group": ((_GROUPS, _CLASSES), (_CLASSES,)),
}


class Resample(BaseEstimator):
    """Redraws rows so that each (group, label) cell has `round(size * target)` of them.

    The target is `alpha * uniform + (1 - alpha) * observed`, where `balance` names the
    distribution that is made uniform. A cell gives a subset if it has enough rows, or else all
    of them plus random repeats. With `bins`, y is a number and its quantile bin is the class.
    Rows without a group are kept as they are, on top of `size`.

    Without `repeats` no row is drawn twice, and `size` defaults to the largest that allows this.

    After `fit_resample`, `sample_indices_` holds the positions drawn and `sample_weight_` their
    weights, scaled so that the cells meet the target by weight too. `incomplete_groups_` lists
    the groups with an empty cell that the target wants filled.
    """

    def __init__(
        self,
        *,
        balance: str = "joint",
        alpha: float = 1.0,
        size: int | None = None,
        repeats: bool = True,
        bins: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.balance = balance
        self.alpha = alpha
        self.size = size
        self.repeats = repeats
        self.bins = bins
        self.random_state = random_state

    @same_rows
    def fit_resample(
        self, X: Any, y: Any, *, sensitive_features: Any, sample_weight: Any = None
    ) -> tuple[Any, Any]:
        check_consistent_length(X, y)
        weight = weights_of(sample_weight, len(y))
        label, classes = label_classes(y, weight, self.bins)
        group, groups = codes_of(sensitive_features, "sensitive_features", len(y))
        cell = np.where((group == MISSING) | (weight == 0), MISSING, group * classes + label)
        if (cell == MISSING).all():
            raise FairMLError("Resample needs rows with a known group.")

        observed = crosstab(group, label, weight, (len(groups), classes))
        target = self._target(observed / observed.sum())
        size = self._size(crosstab(group, label, weight > 0, observed.shape), target)
        wanted = np.rint(size * target).astype(np.int64)
        self.incomplete_groups_ = groups[((wanted > 0) & (observed == 0)).any(axis=1)].tolist()
        if not (wanted[observed > 0] > 0).any():
            raise FairMLError(
                f"Resample(size = {size:.0f}) leaves no row in any group; raise size."
            )

        random = check_random_state(self.random_state)
        cells = zip(members(cell, wanted.size), wanted.ravel().tolist(), strict=True)
        drawn = [_draw(rows, count, random) for rows, count in cells if len(rows) and count]
        mean_weight = weight[cell != MISSING].mean()
        weights = [weight[rows] * mean_weight / weight[rows].mean() for rows in drawn]
        kept = np.flatnonzero(group == MISSING)
        positions = np.concatenate([*drawn, kept])
        order = np.argsort(positions, kind="stable")
        self.sample_indices_: Array = positions[order]
        self.sample_weight_: Array = np.concatenate([*weights, weight[kept]])[order]
        return take(X, self.sample_indices_), take(y, self.sample_indices_)

    def _size(self, counts: Array, target: Array) -> float:
        if self.repeats:
            return float(counts.sum() if self.size is None else self.size)
        filled = (counts > 0) & (target > 0)
        largest = float(min(counts[filled] / target[filled], default=0))
        if self.size is not None and (np.rint(self.size * target) > counts)[filled].any():
            raise FairMLError(
                f"Resample(size = {self.size}) cannot do without repeats; these rows allow a size "
                f"of {int(largest)}, which is also the default."
            )
        return largest if self.size is None else self.size

    def _target(self, observed: Array) -> Array:
        if self.balance not in _BALANCES:
            raise FairMLError(f"balance is one of {', '.join(_BALANCES)}, not {self.balance!r}.")
        apart, evened = _BALANCES[self.balance]
        present = np.outer(observed.any(axis=_CLASSES), observed.any(axis=_GROUPS))
        pooled = tuple({_GROUPS, _CLASSES} - set(apart))
        marginal = observed.sum(axis=pooled, keepdims=True)
        levels = present.any(axis=pooled, keepdims=True)
        uniform = share(levels, levels.sum(evened, keepdims=True))
        uniform *= marginal.sum(evened, keepdims=True)
        if pooled:
            uniform = uniform * share(observed, marginal)

        change = uniform - observed
        target = observed + self.alpha * change
        if (target < -1e-12).any():
            with np.errstate(divide="ignore", invalid="ignore"):
                zero_at = -observed / change
            # Rounded inwards, so that the ends named are themselves allowed.
            low = np.ceil(zero_at[change > 0].max() * 1000) / 1000 + 0.0
            high = np.floor(zero_at[change < 0].min() * 1000) / 1000
            raise FairMLError(
                f"Resample(alpha = {self.alpha:g}) would give a negative share to a group and "
                f"label; on these rows alpha can range from {low:g} to {high:g}."
            )
        return target


def _draw(rows: Array, count: int, random: np.random.RandomState) -> Array:
    if count <= len(rows):
        return random.choice(rows, count, replace=False)
    return np.concatenate([rows, random.choice(rows, count - len(rows))])
