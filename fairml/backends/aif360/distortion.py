"""A model's `costs` and `limits` as the distortion function that OptimPreproc asks for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fairml.data.values import key_of, spell
from fairml.errors import FairMLError
from fairml.names import fold
from fairml.rows import NEITHER, Array, Rows

from .datasets import require_both_labels

LABEL = "label"
# The linear programme has twice the square of this many unknowns.
MOST_COMBINATIONS = 400
UNCODED = -1
ANY_COST = 1e-9


@dataclass(frozen=True, eq=False)
class Column:
    """A column that may change. Its values are coded by their row in `encodings`."""

    name: str
    positions: Array
    encodings: Array

    def codes(self, rows: Rows) -> Array:
        """The code of each row's value, or UNCODED for one that train lacks."""
        block = rows.features[:, self.positions]
        codes = np.full(len(rows), UNCODED)
        for code, encoding in enumerate(self.encodings):
            codes[(block == encoding).all(axis=1)] = code
        return codes


def states(columns: Sequence[Column], rows: Rows) -> Array:
    """The index of each row's combination of values, or UNCODED."""
    state, known = np.zeros(len(rows), dtype=np.int64), np.ones(len(rows), dtype=bool)
    for column in columns:
        codes = column.codes(rows)
        known &= codes != UNCODED
        state = state * len(column.encodings) + codes
    return np.where(known, state, UNCODED)


@dataclass(frozen=True, eq=False)
class Distortion:
    columns: list[Column]
    # For each column by its position, and for LABEL: the cost from one code to another.
    costs: Mapping[str, Array]
    combine: Callable[[list[float]], float]

    @classmethod
    def of(
        cls,
        train: Rows,
        rules: Sequence[Any],
        promotion_cost: float,
        demotion_cost: float,
        combine: str,
    ) -> Self:
        columns = [_column(train, rule) for rule in rules]
        if len({column.name for column in columns}) < len(columns):
            raise _mistake("costs lists a column twice.")
        combinations = 2 * np.prod([len(column.encodings) for column in columns], dtype=float)
        if combinations > MOST_COMBINATIONS:
            raise _mistake(
                f"the label and the columns in costs have {combinations:,.0f} combinations of "
                f"values, and the limit is {MOST_COMBINATIONS}. List fewer, or bin them."
            )
        costs = {
            f"x{index}": _cost_matrix(train, column, rule)
            for index, (column, rule) in enumerate(zip(columns, rules, strict=True))
        }
        costs[LABEL] = np.array([[0, promotion_cost], [demotion_cost, 0]])
        return cls(columns, costs, max if combine == "max" else sum)

    def options(self, train: Rows, epsilon: float, limits: Sequence[Any] | None) -> dict[str, Any]:
        """OptimPreproc's `optim_options`."""
        require_both_labels(train, "OptimizedPreprocessing", "train")
        if limits is None:
            limits = [[ANY_COST, self._least_chance(train, epsilon)]]
        levels, chances = ([limit[index] for limit in limits] for index in (0, 1))
        return {"distortion_fun": self, "clist": levels, "dlist": chances, "epsilon": epsilon}

    def _least_chance(self, train: Rows, epsilon: float) -> float:
        """The least whole percentage of rows with the same values and label that must change."""
        sided = train.side != NEITHER
        state = states(self.columns, train)[sided]
        counts = np.zeros((2, 2, state.max() + 1))
        np.add.at(counts, (train.side[sided], train.y[sided], state), 1)
        sizes = counts.sum(axis=(1, 2))
        rates = counts[:, 1].sum(axis=1) / sizes
        behind, ahead = np.argsort(rates)
        chances = np.arange(1, 101)[:, np.newaxis] / 100
        closed = sum(
            np.minimum(chances * counts[:, label].sum(axis=0), counts[side, label]).sum(axis=1)
            / sizes[side]
            for side, label in ((ahead, 1), (behind, 0))
        )
        return float(chances[np.argmax(closed > np.ptp(rates) - epsilon), 0])

    def __call__(self, old: Mapping[str, float], new: Mapping[str, float]) -> float:
        return self.combine(
            [cost[int(old[key]), int(new[key])] for key, cost in self.costs.items()]
        )


def _column(train: Rows, rule: Sequence[Any]) -> Column:
    sources = [feature.source for feature in train.columns]
    positions = np.flatnonzero([fold(source) == fold(rule[0]) for source in sources])
    if not len(positions):
        known = ", ".join(dict.fromkeys(sources))
        raise _mistake(f"{rule[0]!r} in costs is no feature. The features are: {known}.")
    encodings = np.unique(train.features[:, positions], axis=0)
    return Column(sources[positions[0]], positions, encodings)


def _cost_matrix(train: Rows, column: Column, rule: Sequence[Any]) -> Array:
    if len(rule) == 2:
        return rule[1] * (1 - np.eye(len(column.encodings)))
    rank = _ranks(train, column, rule[1])
    steps = rank - rank[:, np.newaxis]
    return _price(steps.clip(min=0), rule[2]) + _price((-steps).clip(min=0), rule[-1])


def _price(steps: Array, cost: float | list[float]) -> Array:
    if isinstance(cost, list):
        return np.array([0, *cost])[steps.clip(max=len(cost))]
    return steps * cost


def _ranks(train: Rows, column: Column, order: Sequence[Any]) -> Array:
    """The place of each code in the model's order of values."""
    places = {key_of(value): place for place, value in enumerate(order)}
    codes, values = column.codes(train), train.table[column.name]
    ranks = []
    for code in range(len(column.encodings)):
        value = next(iter(values[codes == code].dropna()), None)
        if value is None:
            raise _mistake(f"{column.name} has missing values, so give it one cost for any change.")
        if key_of(value) not in places:
            found = ", ".join(map(spell, pd.unique(values.dropna())))
            raise _mistake(f"the order for {column.name} must list all of its values: {found}.")
        ranks.append(places[key_of(value)])
    return np.array(ranks)


def _mistake(sentence: str) -> FairMLError:
    return FairMLError(f"OptimizedPreprocessing: {sentence}")
