"""Repairs of conditional discrimination (Žliobaitė, Kamiran and Calders 2011)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.utils import check_consistent_length

from fairml.errors import FairMLError
from fairml.methods._inputs import (
    MISSING,
    Array,
    codes_of,
    crosstab,
    favourable_of,
    require_both_sides,
    same_rows,
    sides_of,
    weights_of,
)
from fairml.methods._sampler import members, take

MAX_STRATA = 1000


@dataclass(frozen=True, eq=False)
class _Excess:
    """One side of one stratum, which has `amount` too much of one label."""

    stratum: Any
    amount: float
    # The rows with that label and with the other one, the most borderline first.
    surplus: Array
    scarce: Array


class _LocalRepair(BaseEstimator):
    def __init__(self, *, privileged: Any = 1, pos_label: Any = 1, ranker: Any = None) -> None:
        self.privileged = privileged
        self.pos_label = pos_label
        self.ranker = ranker

    def _excesses(
        self, X: Any, label: Array, weight: Array, sensitive_features: Any, strata: Any
    ) -> list[_Excess]:
        """How far each side of each stratum is from the mean of the two sides' rates."""
        check_consistent_length(X, label)
        side = sides_of(sensitive_features, self.privileged, len(label))
        require_both_sides(side, weight, self.privileged)
        strata = np.full(len(label), "all") if strata is None else strata
        stratum, names = codes_of(strata, "strata", len(label))
        if len(names) > MAX_STRATA:
            raise FairMLError(
                f"The explanatory column has {len(names):,} values, and the limit is "
                f"{MAX_STRATA:,}. Cut it into bins first."
            )

        self.scores_: Array = np.full(len(label), np.nan)
        repairable = np.where((side == MISSING) | (weight == 0), MISSING, stratum)
        excesses = []
        for name, rows in zip(names, members(repairable, len(names)), strict=True):
            counts = crosstab(side[rows], label[rows], weight[rows], (2, 2))
            sizes = counts.sum(axis=1)
            if not sizes.all() or np.ptp(rates := counts[:, 1] / sizes) == 0:
                continue
            self.scores_[rows] = self._score(take(X, rows), label[rows], weight[rows])
            # The favourable rows that score lowest and the others that score highest come first.
            doubt = np.where(label[rows] == 1, self.scores_[rows], -self.scores_[rows])
            ranked = rows[np.argsort(doubt, kind="stable")]
            for code, amount in enumerate(sizes * (rates - rates.mean())):
                own = ranked[side[ranked] == code]
                surplus = label[own] == (amount > 0)
                excesses.append(_Excess(name, abs(amount), own[surplus], own[~surplus]))
        return excesses

    def _score(self, X: Any, label: Array, weight: Array) -> Array:
        if self.ranker is None:
            ranker, X = LogisticRegression(max_iter=1000), scale(X, with_mean=not hasattr(X, "nnz"))
        else:
            ranker = clone(self.ranker)
        weights = {} if np.ptp(weight) == 0 else {"sample_weight": weight / weight.mean()}
        return ranker.fit(X, label, **weights).predict_proba(X)[:, 1]

    def _list(self, changes: list[tuple[Any, str, Array]]) -> pd.DataFrame:
        """A record for each (stratum, action, position), indexed by position."""
        counts = np.array([len(rows) for *_, rows in changes], dtype=np.int64)
        positions = np.concatenate([np.empty(0, np.int64), *(rows for *_, rows in changes)])
        listing = pd.DataFrame([change[:2] for change in changes], columns=["stratum", "action"])
        listing = listing.iloc[np.arange(len(changes)).repeat(counts)].set_axis(positions)
        return listing.assign(score=self.scores_[positions]).sort_index(kind="stable")


class LocalMassaging(_LocalRepair):
    """Flips borderline labels until both sides of each stratum have the mean of their two rates.

    `ranker` is a classifier with `predict_proba`, fitted once per stratum; by default a logistic
    regression on standardised X. Rows without a group or stratum, and strata with one side only,
    stay as they are. After `fit_resample`, `changes_` lists the flipped rows by position.
    """

    @same_rows
    def fit_resample(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any,
        strata: Any = None,
        sample_weight: Any = None,
    ) -> tuple[Any, Any]:
        weight = weights_of(sample_weight, len(y))
        label, classes = favourable_of(y, self.pos_label, len(y))
        self.changes_ = self._list(
            [
                (
                    excess.stratum,
                    "demoted" if label[excess.surplus[0]] else "promoted",
                    _first(excess.surplus, excess.amount, weight),
                )
                for excess in self._excesses(X, label, weight, sensitive_features, strata)
            ]
        )
        flipped = np.zeros(len(label), dtype=bool)
        flipped[self.changes_.index] = True
        repaired = classes[label ^ flipped]
        return X, y.mask(flipped, repaired) if isinstance(y, pd.Series) else repaired


class LocalPreferentialSampling(_LocalRepair):
    """Deletes and duplicates borderline rows to reach the rates of `LocalMassaging`.

    No label changes. After `fit_resample`, `sample_indices_` holds the positions kept, and
    `changes_` lists each deleted row and each extra copy by position. `incomplete_strata_` are
    those where a side has one label only, so that there is no row to duplicate.
    """

    @same_rows
    def fit_resample(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any,
        strata: Any = None,
        sample_weight: Any = None,
    ) -> tuple[Any, Any]:
        weight = weights_of(sample_weight, len(y))
        label, _ = favourable_of(y, self.pos_label, len(y))
        copies = np.ones(len(label), dtype=np.int64)
        changes = []
        self.incomplete_strata_: list[Any] = []
        for excess in self._excesses(X, label, weight, sensitive_features, strata):
            deleted = _first(excess.surplus, excess.amount, weight)
            if len(excess.scarce):
                # Where the scarce rows run out, they are duplicated again from the start.
                passes, rest = divmod(excess.amount, weight[excess.scarce].sum())
                extra = np.tile(excess.scarce, int(passes))
                extra = np.concatenate([extra, _first(excess.scarce, rest, weight)])
                copies[deleted] = 0
                np.add.at(copies, extra, 1)
                changes.append((excess.stratum, "deleted", deleted))
                changes.append((excess.stratum, "duplicated", extra))
            elif len(deleted) and excess.stratum not in self.incomplete_strata_:
                self.incomplete_strata_.append(excess.stratum)
        self.changes_ = self._list(changes)
        self.sample_indices_: Array = np.arange(len(label)).repeat(copies)
        return take(X, self.sample_indices_), take(y, self.sample_indices_)


def _first(rows: Array, amount: float, weight: Array) -> Array:
    """The first rows, as many as bring their weight closest to `amount`. A tie takes fewer."""
    halfway = weight[rows].cumsum() - weight[rows] / 2
    return rows[: np.searchsorted(halfway, amount * (1 - 1e-12) - 1e-9 * weight[rows].mean())]
