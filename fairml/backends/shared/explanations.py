"""A fitted variant as LIME sees it: a function of the columns as the user knows them.

Perturbing the encoded matrix would set two levels of one category at once, and give explanations
in scaled units.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairml.backends.shared.subgroups import MISSING
from fairml.data.values import spell
from fairml.errors import FairMLError
from fairml.notes import Subject, Table
from fairml.rows import Array


class Explainable:
    def __init__(self, subject: Subject) -> None:
        assert subject.train is not None
        self._subject = subject
        train = subject.train
        self.names = list(dict.fromkeys(feature.source for feature in train.columns))
        if not set(self.names).issubset(train.table):
            raise FairMLError("Explain cannot vary free text. `predict --reasons` gives the words.")
        categorical = {feature.source for feature in train.columns if feature.level is not None}
        both = pd.concat([train.table[self.names], subject.rows.table[self.names]])
        self._levels: dict[int, pd.Index] = {}
        matrix = np.empty(both.shape)
        for index, name in enumerate(self.names):
            values = both[name]
            measured = pd.api.types.is_numeric_dtype(values) and values.nunique() > 2
            if name in categorical or not measured:
                matrix[:, index], self._levels[index] = pd.factorize(values, use_na_sentinel=False)
            else:
                matrix[:, index] = values.fillna(values.iloc[: len(train)].median())
        self.train, self._held_out = np.split(matrix, [len(train)])
        self.categories = {
            index: [MISSING if pd.isna(level) else spell(level) for level in levels]
            for index, levels in self._levels.items()
        }

    def positions(self, rows: Sequence[Any] | int) -> list[int]:
        chosen = [rows] if isinstance(rows, int) else list(rows)
        last = len(self._held_out) - 1
        if wrong := [row for row in chosen if not isinstance(row, int) or not 0 <= row <= last]:
            raise FairMLError(f"Explain takes rows from 0 to {last} of this part, not {wrong[0]}.")
        return chosen

    def row(self, position: int) -> Array:
        return self._held_out[position]

    def outputs(self, matrix: Array, position: int) -> Array:
        """The variant's output for changed copies of one row, which keep its other columns."""
        subject = self._subject
        assert subject.predictor is not None and subject.encode is not None
        table = subject.rows.table.iloc[np.full(len(matrix), position)].reset_index(drop=True)
        for index, name in enumerate(self.names):
            values = matrix[:, index]
            levels = self._levels.get(index)
            table[name] = values if levels is None else levels.take(values.astype(int))
        prediction = subject.predictor.predict(subject.encode(table))
        outputs = (prediction.chance, prediction.score, prediction.decision)
        return next(output for output in outputs if output is not None).astype(np.float64)

    def table(self, position: int, explanation: Any) -> Table:
        output = "prediction" if self._subject.rows.task == "regression" else "favourable chance"
        text = (
            f"The {output} of this row is {explanation.predicted_value:.3f}. Each effect is how "
            "much the condition adds to it, in a linear model of similar rows that explains "
            f"{explanation.score:.0%} of the variance there."
        )
        effects = pd.DataFrame(explanation.as_list(), columns=["condition", "effect"])
        return Table(f"What drives row {position}", effects, text, bars="effect")
