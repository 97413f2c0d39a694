"""Groups that are known only by their probabilities.

Weighting rows by the probabilities mixes the groups, and so understates a gap (Chen and others,
2019). Least squares of an outcome on the probabilities undoes the mixing (Elzayn and others, 2023).
"""

from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from fairml.measure.resampling import Resampler, TallyView, redrawn
from fairml.measure.tally import BLOCKS, WEIGHT, Coded, Tally
from fairml.rows import Array

NOT_TOLD_APART = "The probabilities tell the groups apart too little for least squares."
# Past this condition number, least squares would only enlarge rounding errors.
_SINGULAR = 1e10


def products(groups: Coded, strata: Coded | None, weight: Array | None, block: Array) -> Array:
    """The sums of the products of two groups' probabilities, by block, stratum, group and group."""
    assert groups.probabilities is not None
    shares = np.column_stack([groups.probabilities, ~groups.probabilities.any(axis=1)])
    places, size = len(strata.axis) if strata else 1, shares.shape[1]
    index = block * places + (strata.codes % places if strata else 0)
    weighted = shares if weight is None else shares * weight[:, None]
    sums = np.empty((BLOCKS * places, size, size))
    for first, second in combinations_with_replacement(range(size), 2):
        both = np.bincount(index, weighted[:, first] * shares[:, second], BLOCKS * places)
        sums[:, first, second] = sums[:, second, first] = both
    return sums.reshape(BLOCKS, places, size, size)


def unmixing(products: Array) -> Array:
    """The matrices that turn weighted sums by group into those of least squares; NaN if none do."""
    size = products.sum(axis=-1)
    identity = np.eye(size.shape[-1])
    # Each row now says which groups the rows weighted into one group are expected to be of.
    mixing = np.where(
        size[..., None] > 0, products / np.where(size > 0, size, 1)[..., None], identity
    )
    singular = ~(np.linalg.cond(mixing) < _SINGULAR)[..., None, None]
    inverse = np.linalg.inv(np.where(singular, identity, mixing))
    return np.where(singular, np.nan, np.swapaxes(inverse, -1, -2))


def unmixed(name: str, sums: Array, matrices: Array) -> Array:
    """`sums` end in stratum, group, label and outcome. No cell gets fewer than no people."""
    cells = np.einsum("...sgh,...shij->...sgij", matrices, sums)
    return np.maximum(cells, 0) if name == WEIGHT else cells


class LeastSquares(Resampler):
    """The same views of a tally of estimated groups, by least squares in place of weighting."""

    def __init__(self, tally: Tally, seed: int) -> None:
        super().__init__(tally, seed)
        assert tally.products is not None
        self._products = tally.products
        matrices = unmixing(tally.products.sum(axis=0))
        self.observed = TallyView({n: unmixed(n, sums, matrices) for n, sums in tally.sums.items()})

    @cached_property
    def _matrices(self) -> Array:
        return unmixing(redrawn(self._products, self.seed))

    def _redrawn(self, name: str) -> Array:
        return unmixed(name, super()._redrawn(name), self._matrices)
