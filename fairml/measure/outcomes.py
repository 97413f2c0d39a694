"""The rows that are being judged, and their tallies."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from fairml.data import Data, Grouping
from fairml.errors import FairMLError
from fairml.measure import rates, row_values
from fairml.measure.request import Breakdown, Evidence, Request
from fairml.measure.tally import BLOCKS, Axis, Coded, Tally, Units, count, refuse_too_many
from fairml.predictors import Prediction
from fairml.rows import Array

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
    features: Array | None = None
    repaired: Array | None = None
    _values: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Data, positions: Array | slice, prediction: Prediction | None) -> "Outcomes":
        label, weight = (None if a is None else a[positions] for a in (data.label, data.weight))
        return cls(data, positions, prediction, label, weight)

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
        return Evidence(
            task=self.data.task,
            labels=self.label is not None,
            predictions=self.prediction is not None,
            scores=score is not None,
            probabilities=score is not None and bool(score.min() >= 0 and score.max() <= 1),
            features=repaired is not None and repaired.shape[1] > 0,
            repair=self.features is not None
            and (self.repaired is None or self.repaired.shape == self.features.shape),
        )

    def tallies(self, request: Request) -> dict[Breakdown, Tally]:
        described = {value for name in request.group_columns for value in rates.RATES[name].values}
        if self.evidence.task == "regression" and self.label is not None:
            described.add(rates.LABEL)
        return {
            breakdown: self._tally(breakdown, values, described)
            for breakdown, values in request.tallies.items()
        }

    def _tally(self, breakdown: Breakdown, resampled: set[str], described: set[str]) -> Tally:
        """`resampled` values get intervals; `described` ones are only for the group table."""
        groups = self.groups(breakdown)
        if breakdown.by_score:
            values = {rates.SCORE: self._score} if self.label is not None else {}
            return count(groups, self._bands, *self._cells, self.weight, values)

        strata = self.strata(breakdown)
        refuse_too_many(groups.axis, strata.axis if strata else Axis(), self._cells[1])
        values = self._named(resampled, strata)
        if not strata:
            values |= self._named(described - {rates.PLACEMENT})
            if rates.PLACEMENT in described:
                values[rates.GROUP_PLACEMENT] = self._placements(groups.codes)
        units = self._units if resampled or self.data.unit is not None else None
        return count(groups, strata, *self._cells, self.weight, values, units)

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
            self._values[name] = self._compute(name)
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
    def _units(self) -> Units:
        unit, unit_weight = np.arange(len(self.outcome)), None
        if self.data.unit is not None:
            unit, _ = pd.factorize(self.data.unit[self.positions])
            unit_weight = np.bincount(unit, self.weight)[unit].astype(np.float64)
        if unit.max(initial=0) >= BLOCKS:
            # Dealing sorted rows out in turn would make the blocks more alike than chance does.
            unit = (pd.util.hash_array(unit) % BLOCKS).astype(np.int64)
        return Units(unit, unit_weight)

    def _coded(self, grouping: Grouping) -> Coded:
        sides = None if grouping.sides is None else tuple(map(int, grouping.sides))
        axis = Axis(grouping.name, tuple(grouping.keys), tuple(grouping.names), sides)
        return Coded(axis, grouping.codes[self.positions])

    def _placements(self, within: Array) -> Array:
        assert self.label is not None
        return row_values.placements(self._score, self.label, self.weight, within)

    def _compute(self, name: str) -> Array:
        if name == rates.OUTCOME:
            return self.outcome
        if name == rates.SCORE:
            return self._score
        if name == rates.PLACEMENT:
            return self._placements(np.zeros(len(self.outcome), dtype=np.int8))
        repaired = self.features if self.repaired is None else self.repaired
        if name.startswith("agreement"):
            assert repaired is not None
            return row_values.agreement(repaired, self.outcome, int(name.split()[1]))
        if name in row_values.DISTANCES:
            assert self.features is not None and repaired is not None
            return row_values.distances(name, self.features, repaired)
        assert self.label is not None
        return row_values.REGRESSION[name](self.label, self.outcome)
