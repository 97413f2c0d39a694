"""The rows that are being judged, and their tallies."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairml.data import Data, Grouping
from fairml.errors import FairMLError
from fairml.measure import estimated, rates, row_values
from fairml.measure.request import Breakdown, Evidence, Request
from fairml.measure.tally import BLOCKS, Axis, Coded, Tally, Units, count, refuse_too_many
from fairml.predictors import Prediction
from fairml.rows import Array
from fairml.spec.conditions import spell_constant
from fairml.spec.study import Over

# Scores are tallied between these, for the calibration table and the threshold curves.
CUTOFFS = np.arange(1, 20) / 20


@dataclass(eq=False)
class Outcomes:
    """Predictions for some rows of a dataset or, without any, the labels themselves."""

    data: Data
    positions: Array | slice
    prediction: Prediction | None
    label: Array | None
    weight: Array | None
    # The scores lie between 0 and 1, also in the rows that these were taken from.
    probabilities: bool = False
    features: Array | None = None
    repaired: Array | None = None
    _values: dict[str, Array] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, data: Data, positions: Array | slice, prediction: Prediction | None) -> "Outcomes":
        label, weight = (_at(values, positions) for values in (data.label, data.weight))
        score = prediction.score if prediction else None
        probabilities = score is not None and bool(score.min() >= 0 and score.max() <= 1)
        return cls(data, positions, prediction, label, weight, probabilities)

    def take(self, rows: Array) -> "Outcomes":
        """The rows at these places."""
        made = self.prediction
        return Outcomes(
            self.data,
            rows if isinstance(self.positions, slice) else self.positions[rows],
            made and Prediction(made.decision[rows], _at(made.score, rows)),
            _at(self.label, rows),
            _at(self.weight, rows),
            self.probabilities,
            _at(self.features, rows),
            _at(self.repaired, rows),
        )

    def labelled(self) -> "Outcomes":
        """The rows that have a label; these same ones if all do, or if the data has no label."""
        known = self.data.labelled[self.positions]
        return self if self.label is None or known.all() else self.take(np.flatnonzero(known))

    def by_period(self, over: Over) -> Iterator[tuple[Any, str, "Outcomes"]]:
        """The key, the name and the rows of each period. Undated rows have the key None."""
        periods = self._coded(self.data.periods(over))
        order = np.argsort(periods.codes, kind="stable")
        codes, starts = np.unique(periods.codes[order], return_index=True)
        keys = (*periods.axis.keys, None)
        for code, rows in zip(codes.tolist(), np.split(order, starts[1:]), strict=True):
            yield keys[code], periods.axis.names[code], self.take(rows)

    def has_rows_of(self, other: "Outcomes") -> bool:
        mine, theirs = (np.arange(len(each.data))[each.positions] for each in (self, other))
        return self.data is other.data and np.array_equal(mine, theirs)

    @property
    def frequency(self) -> Array | None:
        return _at(self.data.frequency, self.positions)

    @property
    def unit(self) -> Array | None:
        return _at(self.data.unit, self.positions)

    @cached_property
    def outcome(self) -> Array:
        outcome = self.prediction.decision if self.prediction else self.label
        if outcome is None:
            raise FairMLError("There is nothing to judge: give a label or a prediction.")
        score = self.prediction.score if self.prediction else None
        for numbers in (outcome, score):
            if numbers is not None and numbers.dtype.kind == "f" and not np.isfinite(numbers).all():
                raise FairMLError("Some predictions are missing or infinite.")
        return outcome

    @cached_property
    def evidence(self) -> Evidence:
        score = self.prediction.score if self.prediction else None
        repaired = self.features if self.repaired is None else self.repaired
        multiclass = self.data.task == "multiclass"
        return Evidence(
            task=self.data.task,
            labels=self.label is not None,
            predictions=self.prediction is not None,
            scores=score is not None,
            probabilities=self.probabilities,
            features=repaired is not None and repaired.shape[1] > 0,
            repair=self.features is not None
            and (self.repaired is None or self.repaired.shape == self.features.shape),
            classes=tuple(map(spell_constant, self.data.classes)) if multiclass else (),
        )

    def tallies(self, request: Request) -> dict[Breakdown, Tally]:
        described = {value for name in request.group_columns for value in rates.RATES[name].values}
        if "mean_prediction" in request.group_columns and self.label is not None:
            described.add(rates.LABEL)
        return {
            breakdown: self.tally(breakdown, values, described)
            for breakdown, values in request.tallies.items()
        }

    def tally(
        self,
        breakdown: Breakdown,
        resampled: Iterable[str],
        described: Iterable[str] = (),
        *,
        in_blocks: bool = False,
    ) -> Tally:
        """`resampled` values get intervals; `described` ones are only for the group table."""
        groups, cells = self.groups(breakdown), self._cells
        if breakdown.by_score:
            values = {rates.SCORE: self._score} if self.label is not None else {}
            return count(groups, self._bands, *cells, self.weight, values, None, self.frequency)

        if breakdown.bins:
            assert self.label is not None
            label, outcome, bins = row_values.quantile_bins(
                self.label, self.outcome, breakdown.bins
            )
            cells = label * bins + outcome, (bins, bins)
        strata = self.strata(breakdown)
        refuse_too_many(groups.axis, strata.axis if strata else Axis(), cells[1])
        values = self._named(resampled, strata)
        is_estimated = groups.probabilities is not None
        in_blocks = in_blocks or is_estimated or bool(values) or self.unit is not None
        if not (strata or breakdown.bins):
            values |= self._named(set(described) - {rates.PLACEMENT})
            if rates.PLACEMENT in described and not is_estimated:
                values[rates.GROUP_PLACEMENT] = self._placements(groups.codes)
        units = self.units if in_blocks else None
        tally = count(groups, strata, *cells, self.weight, values, units, self.frequency)
        if not is_estimated:
            return tally
        products = estimated.products(groups, strata, self.weight, self.units.block)
        return replace(tally, clustered=True, products=products)

    def groups(self, breakdown: Breakdown) -> Coded:
        return self._coded(self.data.grouping(breakdown.attributes))

    def strata(self, breakdown: Breakdown) -> Coded | None:
        return self._coded(self.data.levels(breakdown.within)) if breakdown.within else None

    def _named(self, names: Iterable[str], strata: Coded | None = None) -> dict[str, Array]:
        """Row values by name. Only placements depend on which rows are compared."""
        return {
            name: self._placements(strata.codes)
            if strata and name == rates.PLACEMENT
            else self._value(name)
            for name in names
        }

    def _value(self, name: str) -> Array:
        if name not in self._values:
            self._values[name] = self._compute(name) if len(self.outcome) else np.zeros(0)
        return self._values[name]

    @cached_property
    def _bands(self) -> Coded:
        """How many cut-offs each score is greater than. For so few, this beats a binary search."""
        codes = np.zeros(len(self._score), dtype=np.int8)
        for cutoff in CUTOFFS:
            codes += self._score > cutoff
        keys = tuple(range(len(CUTOFFS) + 1))
        return Coded(Axis("the score", keys, tuple(map(str, keys))), codes)

    @property
    def _score(self) -> Array:
        assert self.prediction is not None and self.prediction.score is not None
        return self.prediction.score

    @cached_property
    def _cells(self) -> tuple[Array, tuple[int, int]]:
        outcome = self.outcome
        if self.evidence.task == "regression":
            return np.zeros(len(outcome), dtype=np.int8), (1, 1)
        classes = len(self.data.classes) if self.evidence.task == "multiclass" else 2
        kind = np.int8 if classes == 2 else np.int32
        outcome = outcome.astype(kind, copy=False)
        if self.prediction is None or self.label is None:
            return outcome, (1, classes)
        return self.label.astype(kind, copy=False) * classes + outcome, (classes, classes)

    @cached_property
    def units(self) -> Units:
        unit, unit_weight = np.arange(len(self.outcome)), None
        if self.unit is not None:
            unit, _ = pd.factorize(self.unit)
            unit_weight = np.bincount(unit, self.weight)[unit].astype(np.float64)
        if unit.max(initial=0) >= BLOCKS:
            # Dealing sorted rows out in turn would make the blocks more alike than chance does.
            unit = (pd.util.hash_array(unit) % BLOCKS).astype(np.int64)
        return Units(unit, unit_weight)

    def _coded(self, grouping: Grouping) -> Coded:
        sides = None if grouping.sides is None else tuple(map(int, grouping.sides))
        axis = Axis(grouping.name, tuple(grouping.keys), tuple(grouping.names), sides)
        return Coded(
            axis, grouping.codes[self.positions], _at(grouping.probabilities, self.positions)
        )

    def _placements(self, within: Array) -> Array:
        assert self.label is not None
        if not len(self.label):
            return np.zeros(0)
        return row_values.placements(self._score, self.label, self.weight, within)

    def _compute(self, name: str) -> Array:
        if name == rates.OUTCOME:
            return self.outcome
        if name == rates.SCORE:
            return self._score
        if name == rates.PLACEMENT:
            return self._placements(np.zeros(len(self.outcome), dtype=np.int8))
        if name == rates.ROWS:
            ones = np.ones(len(self.outcome))
            return ones if self.weight is None else np.nan_to_num(rates.divide(ones, self.weight))
        if name.endswith(rates.MERIT):
            merit = self._score if self.evidence.scores else self.outcome
            return row_values.merit(name, merit.astype(np.float64))
        repaired = self.features if self.repaired is None else self.repaired
        if name.startswith("agreement"):
            assert repaired is not None
            return row_values.agreement(repaired, self.outcome, int(name.split()[1]))
        if name in row_values.DISTANCES:
            assert self.features is not None and repaired is not None
            return row_values.distances(name, self.features, repaired)
        assert self.label is not None
        return row_values.REGRESSION[name](self.label, self.outcome)


def _at(values: Array | None, rows: Array | slice) -> Array | None:
    return None if values is None else values[rows]
