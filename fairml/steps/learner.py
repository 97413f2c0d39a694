"""The rest of a chain, as a mitigation sees it."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairml.catalog import ESTIMATORS
from fairml.errors import FairMLError
from fairml.notes import Notes, Table
from fairml.predictors import FittedEstimator, Predictor, Transform, Transformed, matrix_of
from fairml.results import Conflict, TradeOffPoint
from fairml.rows import Feature, Rows
from fairml.spec.clauses import Requirement, Select, Threshold
from fairml.spec.study import Step
from fairml.steps.calibration import calibrate_margins, has_only_margins
from fairml.steps.settings import LabelCodes, encoded_settings

# Below this share of non-zero cells, linear models fit faster on a sparse matrix.
SPARSE_DENSITY = 0.25
SPARSE_CELLS = 200_000
# 400 MB as a dense matrix.
SMALL_CELLS = 50_000_000


@dataclass(frozen=True)
class Goal:
    """What the study asks of one variant."""

    # A bound that follows the baseline has its `low` or `high` from the validation rows.
    requirements: Sequence[Requirement] = ()
    select: Select | None = None
    # One setting, never a sweep.
    threshold: Threshold | None = None
    forbid_protected_at_decision: bool = False
    forbid_random_decisions: bool = False
    # Under `over`, the requirements must also hold in the latest period.
    judges_latest_period: bool = False

    @property
    def rate(self) -> float | None:
        """The share of favourable decisions that `threshold rate` asks for."""
        rate = self.threshold and self.threshold.rate
        return rate if isinstance(rate, int | float) else None


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted chain, with the notes of its steps."""

    predictor: Predictor
    notes: Sequence[Notes]
    # The training rows as pre-processing left them.
    repaired: Rows


def fit_key(steps: Sequence[Step], train: Rows, validation: Rows | None) -> Hashable:
    """Equal for fits of the same steps to the very same rows, which compare by identity."""
    return repr(tuple(steps)), train, validation


@dataclass(frozen=True, eq=False)
class Learner:
    """Fits its steps, outermost first. The last one is the classifier."""

    steps: Sequence[Step]
    seed: int = 0
    goal: Goal = field(default_factory=Goal)
    # The notes of the step that was handed this learner, and the fits that it asked for.
    notes: Notes = field(default_factory=Notes)
    fits: list[Fitted] = field(default_factory=list)
    # Shared by the variants of one task, under their `fit_key`.
    earlier: dict[Hashable, Fitted] = field(default_factory=dict)
    # The validation rows that have no label. They count in selection rates all the same.
    unlabelled: Rows | None = None
    # For an estimator's settings by label and by column.
    label_codes: LabelCodes = field(default_factory=dict)
    columns: Sequence[Feature] = ()

    @property
    def requirements(self) -> Sequence[Requirement]:
        self.notes.read_goal = True
        return self.goal.requirements

    @property
    def select(self) -> Select | None:
        self.notes.read_goal = True
        return self.goal.select

    @property
    def is_estimator(self) -> bool:
        """Whether the last step can be fitted anew. An existing `prediction` cannot."""
        return self.steps[-1].stage == "estimator"

    def aim(self) -> Goal:
        """The whole goal. The step is then fitted anew for each setting of a swept threshold."""
        self.notes.read_goal = self.notes.read_threshold = True
        return self.goal

    def fit(self, train: Rows, validation: Rows | None = None) -> Predictor:
        key = fit_key(self.steps, train, validation)
        aimed = (key, repr(self.goal))
        fitted = self.earlier.get(key) or self.earlier.get(aimed)
        fitted = fitted or replace(self, columns=train.columns)._fit_first_step(train, validation)
        if self.steps[0].stage != "post":
            self.earlier[aimed if any(notes.read_goal for notes in fitted.notes) else key] = fitted
        self.fits.append(fitted)
        return fitted.predictor

    def fit_transformed(
        self, transform: Transform, train: Rows, validation: Rows | None
    ) -> Predictor:
        """Fit on transformed features, and transform every row that is predicted later."""
        held_out = None if validation is None else transform(validation)
        rest = self
        if self.unlabelled is not None:
            rest = replace(self, unlabelled=transform(self.unlabelled))
        return Transformed(transform, rest.fit(transform(train), held_out))

    def estimator(self) -> Any:
        """A fresh, unfitted classifier, for methods that refit it themselves."""
        step = self.steps[-1]
        if step.stage != "estimator" or step.function is None:
            raise FairMLError(f"{step.name} is no scikit-learn estimator, so it cannot be wrapped.")
        return step.function(self.seed, **encoded_settings(step, self.label_codes, self.columns))

    def prefers_sparse(self, train: Rows) -> bool:
        """Whether the classifier fits these rows faster as a sparse matrix."""
        step = self.steps[-1]
        entry = ESTIMATORS.get(step.name)
        cells = len(train) * len(train.columns)
        faster = entry and entry.prefers_sparse(step.arguments)
        if train.is_sparse:
            from sklearn.utils import get_tags

            # Some solvers take a sparse matrix, but do not converge on it.
            if entry and entry.fits_sparse_faster and not faster and cells <= SMALL_CELLS:
                return False
            return bool(get_tags(self.estimator()).input_tags.sparse)
        return bool(
            faster
            and cells >= SPARSE_CELLS
            and np.count_nonzero(train.features) < SPARSE_DENSITY * cells
        )

    def flag(self, code: str, sentence: str) -> None:
        """Mark the variant wherever it is shown: "missed_bound", "not_converged" and the like."""
        self.notes.flags[code] = sentence

    def show(self, table: Table) -> None:
        """Add a table of aggregates to the report."""
        self.notes.tables.append(table)

    def show_trade_off(self, points: Iterable[TradeOffPoint]) -> None:
        """Record what looser and tighter bounds would cost."""
        self.notes.trade_off += points

    def show_conflicts(self, conflicts: Iterable[Conflict]) -> None:
        """Record the requirements that cannot be met together."""
        self.notes.conflicts += conflicts

    def list_rows(self, name: str, listing: pd.DataFrame) -> None:
        """Have a CSV file written. The index is that of `Rows.table`."""
        self.notes.listings[name] = listing

    def _fit_first_step(self, train: Rows, validation: Rows | None) -> Fitted:
        from sklearn.exceptions import ConvergenceWarning

        step = self.steps[0]
        assert step.function is not None
        rest = replace(self, steps=self.steps[1:], notes=Notes(step.stage), fits=[])
        with warnings.catch_warnings(record=True, action="ignore") as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            if step.stage == "estimator":
                predictor = self._fit_estimator(train)
            else:
                predictor = step.function(rest, train, validation, **step.arguments)
        if not hasattr(predictor, "predict"):
            raise FairMLError(f"{step.name} returned no predictor, such as `learner.fit` gives.")
        if caught and any(issubclass(warning.category, ConvergenceWarning) for warning in caught):
            culprit = self.steps[-1] if step.stage == "in" else step
            sentence = f"{culprit.name} stopped before it converged; allow it more iterations."
            rest.notes.flags.setdefault("not_converged", sentence)
        inner = rest.fits[-1] if rest.fits else Fitted(predictor, (), train)
        # Rows that an in-processor relabels for its own fits are no repair of the data.
        repaired = inner.repaired if step.stage in ("pre", "post") else train
        return Fitted(predictor, (rest.notes, *inner.notes), repaired)

    def _fit_estimator(self, train: Rows) -> Predictor:
        from sklearn.utils.validation import has_fit_parameter

        estimator = self.estimator()
        weights = {} if train.weight is None else {"sample_weight": train.weight}
        if weights and not has_fit_parameter(estimator, "sample_weight"):
            raise FairMLError(
                f"{self.steps[-1].name} takes no sample weights, but these rows have."
            )
        as_sparse = self.prefers_sparse(train)
        matrix = matrix_of(train, as_sparse)
        estimator.fit(matrix, train.y, **weights)
        if train.task == "binary" and has_only_margins(estimator):
            return FittedEstimator(
                estimator, as_sparse, calibrate_margins(estimator, matrix, train)
            )
        return FittedEstimator(estimator, as_sparse)
