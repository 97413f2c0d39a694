"""The rest of a chain, as a mitigation sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fairml.catalog import ESTIMATORS
from fairml.errors import FairMLError
from fairml.runtime.notes import Notes, Table
from fairml.runtime.predictors import FittedEstimator, Predictor, Transform, Transformed
from fairml.runtime.rows import Rows
from fairml.runtime.study import Requirement, Select, Step

# Below this share of non-zero cells, linear models fit faster on a sparse matrix.
SPARSE_DENSITY = 0.25
SPARSE_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Learner:
    """Fits its steps, outermost first. The last one is the classifier."""

    steps: Sequence[Step]
    seed: int = 0
    # What the study asks for, for methods that aim at it.
    requirements: Sequence[Requirement] = ()
    select: Select | None = None
    notes: Notes = field(default_factory=Notes)

    def fit(self, train: Rows, validation: Rows | None = None) -> Predictor:
        step, *rest = self.steps
        assert step.function is not None
        if step.stage == "estimator":
            return self._fit_estimator(train)
        return step.function(replace(self, steps=rest), train, validation, **step.arguments)

    def fit_transformed(
        self, transform: Transform, train: Rows, validation: Rows | None
    ) -> Predictor:
        """Fit on transformed features, and transform every row that is predicted later."""
        held_out = None if validation is None else transform(validation)
        return Transformed(transform, self.fit(transform(train), held_out))

    def estimator(self) -> Any:
        """A fresh, unfitted classifier, for methods that refit it themselves."""
        step = self.steps[-1]
        if step.stage != "estimator" or step.function is None:
            raise FairMLError(f"{step.name} is no scikit-learn estimator, so it cannot be wrapped.")
        return step.function(self.seed, **step.arguments)

    def prefers_sparse(self, train: Rows) -> bool:
        """Whether the classifier fits these rows faster as a sparse matrix."""
        entry = ESTIMATORS.get(self.steps[-1].name)
        cells = train.features.size
        return bool(
            entry
            and entry.fits_sparse_faster
            and cells >= SPARSE_CELLS
            and np.count_nonzero(train.features) < SPARSE_DENSITY * cells
        )

    def flag(self, code: str, sentence: str) -> None:
        """Mark the variant wherever it is shown: "missed_bound", "not_converged" and the like."""
        self.notes.flags[code] = sentence

    def show(self, table: Table) -> None:
        """Add a table of aggregates to the report."""
        self.notes.tables.append(table)

    def list_rows(self, name: str, listing: pd.DataFrame) -> None:
        """Have a CSV file written. The index is that of `Rows.table`."""
        self.notes.listings[name] = listing

    def _fit_estimator(self, train: Rows) -> Predictor:
        as_sparse = self.prefers_sparse(train)
        matrix = sparse.csr_matrix(train.features) if as_sparse else train.features
        weights = {} if train.weight is None else {"sample_weight": train.weight}
        estimator = self.estimator()
        estimator.fit(matrix, train.y, **weights)
        return FittedEstimator(estimator, as_sparse)
