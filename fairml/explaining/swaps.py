"""Rows in which some inputs are swapped for those of other rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from fairml.models import FittedModel
from fairml.rows import Array, Rows


class Swaps(ABC):
    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The inputs that can be swapped."""

    @abstractmethod
    def mixed(self, own: Array, donor: Array, kept: Array) -> Rows:
        """The rows at `own`. Where `kept`, by row and input, is false they have the donor's."""


@dataclass(frozen=True, eq=False)
class FeatureSwaps(Swaps):
    """For a variant that FairML fitted."""

    rows: Rows
    inputs: list[str]
    # For each encoded column, the place of its input. A category's columns are swapped together.
    input_of: Array

    @classmethod
    def by_source(cls, rows: Rows) -> "FeatureSwaps":
        # The places of a list of numbers, `name[0]` and so on, are one input.
        sources = pd.Series([feature.source for feature in rows.columns], dtype="str")
        codes, names = pd.factorize(sources.str.replace(r"\[\d+\]$", "", regex=True))
        return cls(rows, list(names), codes)

    @property
    def names(self) -> list[str]:
        return self.inputs

    def mixed(self, own: Array, donor: Array, kept: Array) -> Rows:
        rows, others = self.rows.take(own), self.rows.matrix[donor]
        if not rows.is_sparse:
            return rows.with_features(np.where(kept[:, self.input_of], rows.matrix, others))
        matrix = self._only(rows.matrix, kept) + self._only(others, ~kept)
        matrix.eliminate_zeros()
        return rows.with_features(matrix)

    def _only(self, matrix: sparse.csr_array, kept: Array) -> sparse.csr_array:
        row = np.repeat(np.arange(len(kept)), np.diff(matrix.indptr))
        values = matrix.data * kept[row, self.input_of[matrix.indices]]
        return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


@dataclass(frozen=True, eq=False)
class ModelSwaps(Swaps):
    """For a user's own model, whose output the variant reads as a column."""

    rows: Rows
    model: FittedModel
    raw: pd.DataFrame

    @property
    def names(self) -> list[str]:
        return list(self.raw.columns)

    def mixed(self, own: Array, donor: Array, kept: Array) -> Rows:
        columns = {
            name: self.raw[name].array.take(np.where(kept[:, place], own, donor))
            for place, name in enumerate(self.raw)
        }
        output = self.model.output(pd.DataFrame(columns))
        values = output.array if output.dtype.kind == "f" else pd.Categorical(output)
        rows = self.rows.take(own)
        return replace(rows, table=rows.table.assign(**{self.model.name: values}))
