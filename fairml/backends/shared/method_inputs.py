"""Between the rows of a study and the estimators of `fairml.methods`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd

from fairml.errors import FairMLError
from fairml.notes import Table
from fairml.phrases import first_few
from fairml.predictors import Prediction, Predictor
from fairml.results.measures import UNKNOWN_NAME
from fairml.rows import NEITHER, UNKNOWN, Array, Rows
from fairml.steps.learner import Learner

# A method that aims at equal selection rates is flagged when it ends further apart than this.
LARGEST_REMAINING_GAP = 0.05
# Erasing takes time in the cube of the number of features.
MOST_SPARSE_FEATURES_TO_ERASE = 5000


def groups(rows: Rows) -> pd.Categorical:
    """Each row's group by name, missing where it is unknown."""
    return pd.Categorical.from_codes(rows.group, rows.group_names)


def sides(rows: Rows) -> Array:
    """1 for privileged rows, 0 for unprivileged ones, and missing for the rest."""
    return np.where(rows.side == NEITHER, np.nan, rows.side)


def strata(rows: Rows, within: str | None) -> pd.Series | None:
    """Each row's value of a column. The missing ones are a stratum too, as in the metrics."""
    if within is None:
        return None
    if within not in rows.table:
        raise FairMLError(f"within = {within} must name a column other than the label.")
    return rows.table[within].convert_dtypes().astype(str).fillna(UNKNOWN_NAME)


def target_bins(rows: Rows, bins: int) -> int | None:
    """`bins` for a continuous label, and None for one that has classes already."""
    return bins if rows.task == "regression" else None


def fit_eraser(eraser: Any, train: Rows) -> None:
    """Fit `LEACE` or `NullspaceProjection`, which make sparse features dense."""
    if train.is_sparse and len(train.columns) > MOST_SPARSE_FEATURES_TO_ERASE:
        raise FairMLError(
            f"{type(eraser).__name__} takes at most {MOST_SPARSE_FEATURES_TO_ERASE:,} words and "
            f"levels, and here are {len(train.columns):,}. Add `embed` to `text`, or drop features."
        )
    eraser.fit(
        train.features, train.y, sensitive_features=groups(train), sample_weight=train.weight
    )


def redrawn(rows: Rows, sampler: Any) -> Rows:
    """The rows that a fitted `Resample` drew, with its weights if they came with any."""
    drawn = rows.take(sampler.sample_indices_)
    return drawn if rows.weight is None else drawn.with_weights(sampler.sample_weight_)


def changed_rows(rows: Rows, repair: Any) -> pd.DataFrame:
    """The listing of a fitted local repair, with each row's group and its place in the dataset."""
    positions = repair.changes_.index.to_numpy()
    listing = repair.changes_.assign(group=groups(rows)[positions])
    return listing[["action", "group", "stratum", "score"]].set_axis(rows.table.index[positions])


def feature_scores(selector: Any) -> Table:
    ranked = selector.scores_.sort_values("score", ascending=False, kind="stable")
    return Table(
        "Feature scores",
        ranked.rename_axis("feature").reset_index(),
        "Relevance is what a column says about the label, and discrimination what it gives away "
        f"about the group. The score is relevance minus {selector.penalty_:.4g} times "
        "discrimination.",
        bars="score",
    )


def flag_incomplete(learner: Learner, method: str, names: Sequence[Any]) -> None:
    """Say which groups or strata a method could not even out, if any."""
    if names:
        listed = first_few([str(name) for name in names], 5)
        reason = "a group has no training row of some class there"
        learner.flag("missed_bound", f"{method} could not even out {listed}: {reason}.")


def flag_remaining_gap(learner: Learner, model: Any) -> None:
    """Say so if a fitted discrimination-free classifier is not that on its training rows."""
    if abs(model.discrimination_) > LARGEST_REMAINING_GAP:
        ahead = "privileged" if model.discrimination_ > 0 else "unprivileged"
        learner.flag(
            "missed_bound",
            f"{type(model).__name__} left the {ahead} side ahead by "
            f"{abs(model.discrimination_):.3f} in selection rate on the training rows.",
        )


@dataclass(frozen=True, eq=False)
class SourceColumns:
    """Reads encoded features as a table in which each one-hot block is one category again.

    It reads the features, never the prepared table, so an earlier step's changes hold. A block
    that such a step has turned into other numbers counts as separate numeric columns.
    """

    # The encoded columns behind each column of the table.
    positions: dict[str, list[int]]
    # For each category, the values above which its indicators are on. They may have been scaled.
    midpoints: dict[str, Array]

    @classmethod
    def fit(cls, train: Rows) -> Self:
        positions, midpoints = {}, {}
        for source, run in groupby(range(len(train.columns)), lambda i: train.columns[i].source):
            block = list(run)
            values = train.features[:, block]
            low, high = values.min(axis=0), values.max(axis=0)
            on = values > low
            if len(block) > 1 and (values == high)[on].all() and on.sum(axis=1).max() <= 1:
                # A level that no training row has stays off.
                midpoints[source] = np.where(high > low, (low + high) / 2, np.inf)
                positions[source] = block
            else:
                positions |= {train.columns[index].name: [index] for index in block}
        return cls(positions, midpoints)

    def table(self, rows: Rows) -> pd.DataFrame:
        return pd.DataFrame({name: self._column(rows, name) for name in self.positions})

    def _column(self, rows: Rows, name: str) -> Any:
        values = rows.features[:, self.positions[name]]
        if name not in self.midpoints:
            return values[:, 0]
        on = values > self.midpoints[name]
        level = np.where(on.any(axis=1), on.argmax(axis=1), UNKNOWN)
        return pd.Categorical.from_codes(level, range(on.shape[1]))

    def keeping(self, names: Sequence[str]) -> "KeptFeatures":
        return KeptFeatures([index for name in names for index in self.positions[name]])


@dataclass(frozen=True)
class KeptFeatures:
    positions: list[int]

    def __call__(self, rows: Rows) -> Rows:
        columns = tuple(rows.columns[index] for index in self.positions)
        return rows.with_features(rows.matrix[:, self.positions], columns)


@dataclass(frozen=True)
class TransformedFeatures:
    """A fitted scikit-learn transformer, as a change of rows."""

    transformer: Any

    def __call__(self, rows: Rows) -> Rows:
        return rows.with_features(self.transformer.transform(rows.features))


@dataclass(eq=False)
class BayesPredictor(Predictor):
    """A fitted naive Bayes model, which may need each row's side."""

    model: Any
    columns: SourceColumns
    two_sided: bool = False

    def predict(self, rows: Rows) -> Prediction:
        table = self.columns.table(rows)
        if rows.task != "binary":
            return Prediction(self.model.predict(table).astype(np.int64))
        by_side = {"sensitive_features": sides(rows)} if self.two_sided else {}
        probabilities = self.model.predict_proba(table, **by_side)
        return Prediction.from_scores(probabilities @ (self.model.classes_ == 1))
