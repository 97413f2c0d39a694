"""Rows summed by stratum, group, label and outcome. Every metric is a function of these sums."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fairml.data.groups import MOST_GROUPS, too_many_groups
from fairml.errors import FairMLError
from fairml.results.measures import UNKNOWN_NAME
from fairml.rows import Array

WEIGHT = "weight"
# A cell costs 8 kB of resamples.
MAX_CELLS = 40_000
BLOCKS = 1000


@dataclass(frozen=True)
class Axis:
    """The groups of a grouping or the strata of a column. One more place holds the unknown."""

    title: str = ""
    # What each is known by in every batch of rows, however it is spelt there.
    keys: tuple[Any, ...] = ()
    known_names: tuple[str, ...] = ()
    sides: tuple[int, ...] | None = None

    def __len__(self) -> int:
        return len(self.keys) + 1

    @cached_property
    def names(self) -> tuple[str, ...]:
        return (*self.known_names, UNKNOWN_NAME)

    def union(self, other: "Axis") -> "Axis":
        if self.keys == other.keys:
            return self
        both = self.keys + other.keys
        keys = tuple(sorted(set(both)))
        if len(keys) > MOST_GROUPS:
            raise too_many_groups(self.title)

        def merged(first: tuple[Any, ...], second: tuple[Any, ...]) -> tuple[Any, ...]:
            by_key = dict(zip(both, first + second, strict=True))
            return tuple(by_key[key] for key in keys)

        sides = None if self.sides is None else merged(self.sides, other.sides or ())
        return Axis(self.title, keys, merged(self.known_names, other.known_names), sides)

    def places_in(self, wider: "Axis") -> Array:
        places = {key: place for place, key in enumerate(wider.keys)}
        return np.array([*(places[key] for key in self.keys), len(wider) - 1])


@dataclass(frozen=True, eq=False)
class Coded:
    """Each row's place on an axis, or -1 where it is unknown."""

    axis: Axis
    codes: Array
    # Where places are estimated: each row's probability of each, all zero where it is unknown.
    probabilities: Array | None = None

    def memberships(self) -> tuple[Array, Array, Array]:
        """The row, the code and the probability of each place that a row may have."""
        assert self.probabilities is not None
        known = self.probabilities
        row, place = np.nonzero(with_unknown := np.column_stack([~known.any(axis=1), known]))
        return row, place - 1, with_unknown[row, place]


@dataclass(frozen=True, eq=False)
class Tally:
    """Arrays indexed by stratum, group, label and outcome.

    An axis that does not apply has one place: the label's when only outcomes are judged, and the
    outcome's too in regression.
    """

    strata: Axis
    groups: Axis
    rows: Array
    # WEIGHT, and the weighted sum of each value that row-level metrics average.
    sums: Mapping[str, Array]
    # Each row's weight times that of its unit, which says how coarse the sample is.
    squared_weight: Array
    # The same sums for each block of independent units, where counts cannot be resampled alone.
    blocks: Mapping[str, Array] = field(default_factory=dict)
    # Whether rows depend on each other, so that even counts are resampled by blocks.
    clustered: bool = False
    # With estimated groups: the sums of the products of two groups' probabilities, by block,
    # stratum, group and group.
    products: Array | None = None

    @property
    def weight(self) -> Array:
        return self.sums[WEIGHT]

    @cached_property
    def group_rows(self) -> Array:
        return self.rows.sum(axis=(0, 2, 3))

    def without_labels(self) -> "Tally":
        """The counts as if no row had a label."""
        rows, weight, squared = (
            cells.sum(axis=-2, keepdims=True)
            for cells in (self.rows, self.weight, self.squared_weight)
        )
        return Tally(self.strata, self.groups, rows, {WEIGHT: weight}, squared)

    def __add__(self, other: "Tally") -> "Tally":
        """The tally of both sets of rows, whose groups and strata may differ."""
        strata, groups = self.strata.union(other.strata), self.groups.union(other.groups)
        first, second = self._moved_to(strata, groups), other._moved_to(strata, groups)
        return replace(
            first,
            rows=first.rows + second.rows,
            sums={name: first.sums[name] + second.sums[name] for name in first.sums},
            squared_weight=first.squared_weight + second.squared_weight,
        )

    def _moved_to(self, strata: Axis, groups: Axis) -> "Tally":
        shape = (len(strata), len(groups), *self.rows.shape[2:])
        places = np.ix_(self.strata.places_in(strata), self.groups.places_in(groups))

        def moved(cells: Array) -> Array:
            wider = np.zeros(shape, dtype=cells.dtype)
            wider[places] = cells
            return wider

        sums = {name: moved(cells) for name, cells in self.sums.items()}
        return Tally(strata, groups, moved(self.rows), sums, moved(self.squared_weight))


@dataclass(frozen=True, eq=False)
class Units:
    """The independent things that rows belong to, dealt into at most BLOCKS blocks."""

    block: Array
    # The total weight of each row's unit; None where every row is its own.
    weight: Array | None = None


def count(
    groups: Coded,
    strata: Coded | None,
    cell: Array,
    cell_shape: tuple[int, int],
    weight: Array | None = None,
    values: Mapping[str, Array] | None = None,
    units: Units | None = None,
    frequency: Array | None = None,
) -> Tally:
    """Tally rows, whose `cell` is a flat index into labels by outcomes.

    Each stands for `frequency` people. A row of an estimated group counts a little in each group.
    """
    if groups.probabilities is not None:
        row, codes, share = groups.memberships()
        return count(
            Coded(groups.axis, codes),
            strata and Coded(strata.axis, strata.codes[row]),
            cell[row],
            cell_shape,
            None if weight is None else weight[row],
            {name: value[row] for name, value in (values or {}).items()},
            units and Units(units.block[row], None if units.weight is None else units.weight[row]),
            share if frequency is None else share * frequency[row],
        )
    strata_axis = strata.axis if strata else Axis()
    shape = (len(strata_axis), len(groups.axis), *cell_shape)
    size = math.prod(shape)

    # Shifting by one makes room for the unknown code; `summed` rolls it round to the last place.
    index = groups.codes.astype(np.int32) + 1
    if strata:
        index += (strata.codes.astype(np.int32) + 1) * shape[1]
    index *= math.prod(cell_shape)
    index += cell

    def summed(weights: Array | None, by_block: Array | None = None) -> Array:
        if by_block is None:
            totals = np.bincount(index, weights, size).reshape(shape)
        else:
            totals = np.bincount(by_block, weights, BLOCKS * size).reshape(BLOCKS, *shape)
        return np.roll(totals, (-1, -1), axis=(-4, -3))

    rows, own_weight = summed(frequency), weight
    if frequency is not None:
        weight = frequency if weight is None else weight * frequency
    weighted = {name: v if weight is None else v * weight for name, v in (values or {}).items()}
    sums = {name: summed(value) for name, value in weighted.items()}
    sums[WEIGHT] = rows.astype(np.float64) if own_weight is None else summed(weight)

    clustered = units is not None and units.weight is not None
    coarseness = units.weight if units and clustered else own_weight
    if coarseness is None:
        squared_weight = sums[WEIGHT]
    else:
        squared_weight = summed(coarseness if weight is None else coarseness * weight)

    blocks = {}
    if units:
        by_block = units.block * size + index
        blocks = {name: summed(value, by_block) for name, value in weighted.items()}
        blocks[WEIGHT] = summed(weight, by_block).astype(np.float64)
    return Tally(strata_axis, groups.axis, rows, sums, squared_weight, blocks, clustered)


def refuse_too_many(groups: Axis, strata: Axis, cell_shape: tuple[int, ...]) -> None:
    """Refuse a tally that is too large to resample."""
    cells = len(groups) * len(strata) * math.prod(cell_shape)
    if cells <= MAX_CELLS:
        return
    within = f" within {len(strata) - 1:,} values of {strata.title}" if strata.title else ""
    raise FairMLError(
        f"Measuring {len(groups) - 1:,} groups of {groups.title}{within} takes "
        f"{cells:,} counts of label and decision; the limit is {MAX_CELLS:,}. "
        "Merge values with `derive`, for example with bin(...)."
    )
