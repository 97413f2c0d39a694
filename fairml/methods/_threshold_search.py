"""The search behind `GroupThresholds`: one cut per group, judged by the counts that it gives."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from fairml.methods._inputs import Array, share

# How many cuts of one group a scan visits, and how many cuts the groups share between them.
_STEPS = 256
_ALL_CUTS = 4096
# The most (choice, group) pairs that are held in memory, and that one scan of two groups visits.
_BATCH = 250_000
_SCAN = 1_000_000
# A tie is worth splitting from this share of a group, and this many rows.
_TIE_SHARE = 0.01
_TIE_ROWS = 10
_PAIRED_GROUPS = 3
_ROUNDS = 20
_LEVELS = np.linspace(0, 1, 101)
_HALF_WIDTHS = np.array([0, 0.005, 0.01, 0.02, 0.04, 0.08, 0.16])

# From choices, a row of cut numbers each, to how far each is out of bounds and what it is worth.
Judge = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True, eq=False)
class Cuts:
    """One group's thresholds, falling, and for each its counts by label and decision."""

    thresholds: Array
    counts: Array

    @classmethod
    def of(cls, scores: Array, favourable: Array, weight: Array, thresholds: Array) -> Self:
        """`favourable` is each row's label, or its chance of the favourable one."""
        first_selecting = np.searchsorted(-thresholds, -scores, side="right")
        entering = [
            np.bincount(first_selecting, weight * part, len(thresholds) + 1)
            for part in (1 - favourable, favourable)
        ]
        reached = np.transpose(entering).cumsum(axis=0)
        return cls(thresholds, np.stack([reached[-1] - reached[:-1], reached[:-1]], axis=-1))

    def at(self, places: Array) -> "Cuts":
        """The expected counts at these cut numbers. A fraction selects part of the next step."""
        before, after = np.floor(places).astype(np.int64), np.ceil(places).astype(np.int64)
        part = (places - before)[:, None, None]
        counts = self.counts[before] * (1 - part) + self.counts[after] * part
        return Cuts(np.interp(places, np.arange(len(self.counts)), self.thresholds), counts)

    def traits(self) -> Array:
        """Four values that rise from cut to cut: selection rate, FPR, TPR and 1 - threshold."""
        selected, totals = self.counts[..., 1], self.counts[0].sum(axis=-1)
        rate = share(selected.sum(axis=1), totals.sum())
        return np.vstack([rate, share(selected, totals).T, 1 - self.thresholds])


def thresholds_between(scores: Array, groups: int) -> Array:
    """One group's falling thresholds, from selecting nobody to everybody in about equal steps."""
    most = max(_ALL_CUTS // groups, _STEPS) - 2
    distinct = np.unique(scores)
    between = (distinct[:-1] + distinct[1:]) / 2
    if len(between) > most:
        steps = np.quantile(scores, np.linspace(0, 1, most), method="inverted_cdf")
        between = between[np.unique(np.searchsorted(distinct, steps).clip(max=len(between) - 1))]
    return np.concatenate([distinct[-1:], between[::-1], np.nextafter(distinct[:1], -np.inf)])


def places_within_ties(rows: Cuts) -> Array:
    """The cut numbers, with fractions where one step takes in many rows. `rows` is unweighted."""
    steps = np.diff(rows.counts[..., 1].sum(axis=1))
    shares = share(steps, steps.sum())
    tied = (shares > _TIE_SHARE) & (steps >= _TIE_ROWS)
    parts = np.where(tied, np.ceil(shares * 2 * _STEPS), 1).astype(np.int64)
    fractions = [place + np.arange(count) / count for place, count in enumerate(parts)]
    return np.concatenate([*fractions, [len(steps)]])


class Search:
    """Finds the choice that is least out of bounds and, among those, worth most.

    For two groups it tries a grid of all pairs of cuts, and then every pair around the best. With
    more, a tight bound stops any one group from moving alone, so it first tries choices that hold
    all groups in a common band, and then improves the best of these one or two groups at a time.
    """

    def __init__(self, groups: list[Cuts], judge: Judge) -> None:
        self.groups = groups
        self.judge = judge
        by_weight = np.argsort([-cuts.counts[0].sum() for cuts in groups], kind="stable")
        self.movable = [group for group in by_weight if len(groups[group].thresholds) > 1]

    def best(self, start: Array) -> Array:
        if len(self.movable) <= 2:
            return self._move(start, self.movable, _STEPS)
        starts = [start, *map(self._pick, self._bands(start))]
        return self._pick(np.array([self._improve(choice) for choice in starts]))

    def _pick(self, choices: Array) -> Array:
        batches = np.array_split(choices, 1 + choices.size // _BATCH)
        excess, worth = np.concatenate([self.judge(batch) for batch in batches], axis=1)
        least_out = np.flatnonzero(excess == excess.min())
        return choices[least_out[worth[least_out].argmax()]]

    def _move(self, choice: Array, moving: Sequence[int], reach: int) -> Array:
        """The best choice with these groups moved by up to `reach` coarse, then fine, steps."""
        sizes = [len(self.groups[group].thresholds) for group in moving]
        coarse = tuple(math.ceil(size / _STEPS) for size in sizes)
        passes = [(coarse, reach)]
        if max(coarse, default=1) > 1:
            passes.append(((1,) * len(moving), min(reach, 8 * max(coarse))))
        for strides, steps in passes:
            offers = []
            for group, size, stride in zip(moving, sizes, strides, strict=True):
                cuts = choice[group] + stride * np.arange(-steps, steps + 1)
                offers.append(np.unique(cuts.clip(0, size - 1)))
            # The present choice comes first, so that it wins a tie.
            choices = np.tile(choice, (1 + math.prod(map(len, offers)), 1))
            for group, grid in zip(moving, np.meshgrid(*offers), strict=True):
                choices[1:, group] = grid.ravel()
            choice = self._pick(choices)
        return choice

    def _bands(self, start: Array) -> Iterator[Array]:
        """For each trait, `start` pulled into bands of every level and width."""
        levels, widths = (grid.ravel() for grid in np.meshgrid(_LEVELS, _HALF_WIDTHS))
        for trait in zip(*(cuts.traits() for cuts in self.groups), strict=True):
            columns = []
            for values, own in zip(trait, start, strict=True):
                wanted = np.clip(values[own], levels - widths, levels + widths)
                nearest = np.searchsorted((values[:-1] + values[1:]) / 2, wanted)
                columns.append(np.where(values[nearest] == values[own], own, nearest))
            yield np.column_stack(columns)

    def _improve(self, choice: Array) -> Array:
        reach = min(math.isqrt(_SCAN // len(choice)) // 2, _STEPS // 8)
        for _ in range(_ROUNDS):
            before = choice
            for group in self.movable:
                choice = self._move(choice, [group], _STEPS)
            for pair in combinations(self.movable[:_PAIRED_GROUPS], 2):
                choice = self._move(choice, pair, reach)
            if (choice == before).all():
                break
        return choice
