"""Requirements as limits that are linear in the rates: `matrix @ rates <= ceiling`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np
from scipy import sparse, special

from fairml.catalog import METRICS
from fairml.methods._held_out import EVERYONE, HeldOut
from fairml.methods._inputs import Array
from fairml.methods._rates import CLASS_RECALL, WATCHED, Comparison, Rates, rates_behind
from fairml.spec.clauses import Requirement

NO_RATE = -1
# A margin takes at most this share of the way to parity, so that no gap is reversed for its sake.
_TOWARDS_PARITY = 0.9
# A variant and its baseline err alike on the same rows, so their difference errs less.
_PAIRED = 0.3


@dataclass(frozen=True)
class Target:
    """A range for a rate, or for its gaps between groups."""

    comparison: Comparison
    rates: tuple[str, ...]
    low: float | None
    high: float | None
    all_groups: bool = False
    with_confidence: bool = False
    # How much of the sampling error a margin must cover.
    noise: float = 1.0
    # A margin in the rate's own units, on top of that.
    inset: float = 0.0
    # What a unit of excess costs in the objective. Only a target with a price may be missed.
    price: float = np.inf

    @classmethod
    def of(cls, requirement: Requirement) -> Self | None:
        name = requirement.metric.name
        if (behind := rates_behind(requirement.metric)) is None:
            return None
        all_groups = METRICS[name].family == "all-groups"
        noise = _PAIRED if requirement.is_relative and behind[0] == "level" else 1.0
        noise *= name not in WATCHED
        low, high = requirement.low, requirement.high
        return cls(*behind, low, high, all_groups, requirement.with_confidence, noise)


class Limits:
    """One limit for each end of each target's range, and each pair of sets that it compares."""

    def __init__(self, targets: Sequence[Target], rates: Rates, held_out: HeldOut) -> None:
        blocks = [
            np.broadcast_arrays(index, *block)
            for index, target in enumerate(targets)
            for block in _blocks(target, rates, held_out)
        ]
        table = np.concatenate([np.zeros((6, 0)), *map(np.array, blocks)], axis=1)
        self.target, self._first, self._second = table[:3].astype(np.int64)
        # 1 for an upper bound and -1 for a lower one; and the half-width of a confidence interval
        # that must fit too, in standard errors.
        self._sign, self._bound, self.interval = table[3:]

        def each(values: list[float]) -> Array:
            return np.array(values, dtype=np.float64)[self.target]

        self.noise = each([target.noise for target in targets])
        self.watched = each([target.rates[0] in WATCHED for target in targets]) > 0
        self.inset = each([target.inset for target in targets])
        self.price = each([target.price for target in targets])
        self._width = each([_width(target) for target in targets])
        self._ratio = each([target.comparison == "ratio" for target in targets]) > 0
        self._paired = self._second != NO_RATE
        self._against = np.where(self._ratio, self._bound, 1.0) * self._paired
        self.ceiling = self._sign * np.where(self._ratio, 0.0, self._bound)
        rows = np.tile(np.arange(len(self.target)), 2)
        entries = np.concatenate([self._sign, -self._sign * self._against])
        columns = np.concatenate([self._first, self._second.clip(min=0)])
        self.matrix = sparse.csr_array((entries, (rows, columns)), (len(self.target), rates.size))
        self.matrix.eliminate_zeros()

    def __len__(self) -> int:
        return len(self.target)

    def slack(self, rates: Array) -> Array:
        """How far inside each limit the rates lie; NaN where one is undefined."""
        return self.ceiling - self.matrix @ rates

    def widest_margin(self, rates: Array) -> Array:
        level = np.nan_to_num((rates[self._first] + rates[self._second]) / 2)
        to_parity = self.ceiling - self._sign * level * (1 - self._against)
        to_middle = self._width / 2 * np.where(self._ratio, np.abs(level).clip(min=1e-9), 1)
        return _TOWARDS_PARITY * np.where(self._paired & (to_parity > 0), to_parity, to_middle)

    def worst(self, target: int, rates: Array) -> float | None:
        """The target's value that is furthest out of its range, or nearest to an end of it."""
        first, second = rates[self._first], np.where(self._paired, rates[self._second], 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = np.where(self._ratio, first / second, first - second)
        own = np.flatnonzero(self.target == target)
        if not len(own) or not np.isfinite(values[own]).all():
            return None
        return float(values[own[np.argmax((self._sign * (values - self._bound))[own])]])


def _blocks(target: Target, rates: Rates, held_out: HeldOut) -> Iterator[tuple[Array | float, ...]]:
    """First rates, second rates, sign, bound and interval."""
    ends = {-1: target.low, 1: target.high}
    if target.all_groups:
        # Every pair comes in both orders, so one end bounds both.
        del ends[1 if target.comparison == "ratio" else -1]
    for pairs, groups in _pairs(target, held_out):
        # A gap's interval holds for all its pairs at once.
        tails = len(pairs) * len(target.rates) if target.all_groups else 2
        interval = -1.05 * special.ndtri(0.05 / tails) * target.with_confidence
        for name in target.rates:
            # `rms_tpr_gap` adds up the groups' distances, which is at most this many whole gaps.
            parts = max(groups - 1, 1) if name == CLASS_RECALL else 1
            first, second = (rates.places(name, sets) for sets in zip(*pairs, strict=True))
            other = NO_RATE if target.comparison == "level" else second
            for sign, bound in ends.items():
                if bound is not None:
                    yield first, other, sign, bound / parts, interval


def _pairs(target: Target, held_out: HeldOut) -> Iterator[tuple[list[tuple[int, int]], int]]:
    if target.comparison == "level":
        yield [(EVERYONE, EVERYONE)], 1
        return
    for compared in held_out.compared:
        pairs = list(permutations(compared.groups, 2)) if target.all_groups else compared.sides
        if pairs:
            yield pairs, len(compared.groups)


def _width(target: Target) -> float:
    if target.all_groups:
        return 0.0
    return np.inf if target.low is None or target.high is None else target.high - target.low
