"""Fairness-aware feature selection, simple and after Khodadadian et al. (2021)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from fairml.errors import FairMLError
from fairml.methods._binning import Discretizer, label_classes
from fairml.methods._information import combine, entropy, mutual_information, shared_information
from fairml.methods._inputs import MISSING, Array, codes_of, crosstab, same_rows, share, weights_of

# The Shapley form visits every subset, and each costs more with more than two classes.
MAX_SHAPLEY_FEATURES = 12
MAX_SHAPLEY_FEATURES_MULTICLASS = 8


@dataclass(frozen=True, eq=False)
class _Sample:
    """Coded rows: `features` has one array of codes per column."""

    features: Array
    label: Array
    group: Array
    weight: Array

    def table(self, first: Array, second: Array) -> Array:
        return crosstab(first, second, self.weight, (first.max() + 1, second.max() + 1))

    def entropy(self, codes: Array) -> float:
        return entropy(np.bincount(codes, self.weight))


class FairFeatureSelection(SelectorMixin, BaseEstimator):
    """Keeps the columns with the best `relevance - penalty * discrimination`.

    With `method="mutual_information"` these are I(X; Y) and I(X; A). With "shapley" they are
    Shapley values over all subsets of columns. `keep=None` keeps the columns with a positive
    score, and at least one. `penalty=None` is 1 in the simple form; in the Shapley form, whose
    two scores are orders of magnitude apart, it is the ratio of their totals.

    Numbers are cut into `bins` quantile bins, and so is y with `continuous`. Other columns count
    by value. Rows without a group are left out. After `fit`, `scores_` has a row per column, in
    bits, and `penalty_` is the penalty used.
    """

    def __init__(
        self,
        *,
        method: str = "mutual_information",
        keep: int | None = None,
        penalty: float | None = None,
        bins: int = 4,
        continuous: bool = False,
    ) -> None:
        self.method = method
        self.keep = keep
        self.penalty = penalty
        self.bins = bins
        self.continuous = continuous

    @same_rows
    def fit(self, X: Any, y: Any, *, sensitive_features: Any, sample_weight: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        if self.keep is not None and not 1 <= self.keep <= self.n_features_in_:
            raise FairMLError(
                f"FairFeatureSelection cannot keep {self.keep} of {self.n_features_in_} columns."
            )
        weight = weights_of(sample_weight, len(X))
        label, _ = label_classes(y, weight, self.bins if self.continuous else None)
        group, _ = codes_of(sensitive_features, "sensitive_features", len(X))
        known = (group != MISSING) & (weight > 0)
        if not known.any():
            raise FairMLError("FairFeatureSelection needs rows with a known group.")
        # A missing value counts as a value of its own.
        features = Discretizer.fit(X, weight, self.bins).codes(X) - MISSING
        sample = _Sample(features[:, known], label[known], group[known], weight[known])

        if self.method == "mutual_information":
            relevance, discrimination = _each_alone(sample)
            usual_penalty = 1.0
        elif self.method == "shapley":
            relevance, discrimination = _over_subsets(sample)
            usual_penalty = float(share(relevance.sum(), discrimination.sum()))
        else:
            raise FairMLError(f"method is mutual_information or shapley, not {self.method!r}.")

        self.penalty_ = usual_penalty if self.penalty is None else self.penalty
        score = relevance - self.penalty_ * discrimination
        keep = self.keep or max(np.count_nonzero(score > 0), 1)
        kept = np.isin(np.arange(len(score)), np.argsort(-score, kind="stable")[:keep])
        self.scores_ = pd.DataFrame(
            {
                "relevance": relevance,
                "discrimination": discrimination,
                "score": score,
                "kept": kept,
            },
            index=getattr(self, "feature_names_in_", None),
        )
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.scores_["kept"].to_numpy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _each_alone(sample: _Sample) -> Array:
    return np.array(
        [
            [mutual_information(sample.table(codes, other)) for codes in sample.features]
            for other in (sample.label, sample.group)
        ]
    )


def _over_subsets(sample: _Sample) -> Array:
    count = len(sample.features)
    binary = len(np.unique(sample.label)) <= 2
    limit = MAX_SHAPLEY_FEATURES if binary else MAX_SHAPLEY_FEATURES_MULTICLASS
    if count > limit:
        raise FairMLError(
            f"FairFeatureSelection(method = shapley) takes at most {limit} columns for this label, "
            f"and there are {count}. List fewer features, or use method = mutual_information."
        )

    sample = _distinct(sample)
    group_by_label = sample.table(sample.group, sample.label)
    both = combine(sample.label, sample.group)
    label_entropy, both_entropy = sample.entropy(sample.label), sample.entropy(both)
    # By subset, as a bit mask: H(Y | A, X_S) and v_disc(S).
    uncertainty, discrimination = np.zeros((2, 2**count))
    for subset, codes in _subsets(sample.features, np.zeros_like(both)):
        by_label, by_group = sample.table(codes, sample.label), sample.table(codes, sample.group)
        with_both = sample.entropy(combine(codes, both))
        uncertainty[subset] = with_both - entropy(by_group)
        about_group_given_label = entropy(by_label) + both_entropy - with_both - label_entropy
        discrimination[subset] = (
            shared_information(by_label, group_by_label)
            * mutual_information(by_group)
            * max(about_group_given_label, 0.0)
        )
    # Reversing the masks gives each subset's complement.
    relevance = uncertainty[::-1] - uncertainty[-1]
    return np.array([_shapley(relevance, count), _shapley(discrimination, count)])


def _distinct(sample: _Sample) -> _Sample:
    """The same distribution, with equal rows merged into one."""
    kind = combine(sample.label, sample.group)
    for codes in sample.features:
        kind = combine(kind, codes)
    first = np.unique(kind, return_index=True)[1]
    weight = np.bincount(kind, sample.weight)
    return _Sample(sample.features[:, first], sample.label[first], sample.group[first], weight)


def _subsets(
    features: Array, codes: Array, subset: int = 0, start: int = 0
) -> Iterator[tuple[int, Array]]:
    """Every subset as a bit mask, with the joint codes of its features."""
    yield subset, codes
    for index in range(start, len(features)):
        joint = combine(codes, features[index])
        yield from _subsets(features, joint, subset | 1 << index, index + 1)


def _shapley(value: Array, count: int) -> list[float]:
    subsets = np.arange(len(value))
    shares = []
    for bit in 1 << np.arange(count):
        without = subsets[subsets & bit == 0]
        chance = 1 / (count * special.comb(count - 1, np.bitwise_count(without)))
        shares.append(chance @ (value[without | bit] - value[without]))
    return shares
