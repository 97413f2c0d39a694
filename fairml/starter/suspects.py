"""Tries a quick model, and finds the columns that carry a suspiciously good one.

What is recorded after an outcome often gives it away only in part, or together with another
column, and so passes the test of each column alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairml.data import Data
from fairml.data.dependence import main_values, sample_for
from fairml.data.values import distinct, is_text, numbers_of
from fairml.reading.layout import FEW_VALUES
from fairml.rows import Array

# An area under the ROC curve, or R², that predictions about people seldom reach honestly.
SUSPICIOUS = 0.95
_FEWEST_ROWS, _MOST_ROWS = 100, 4000
# A model that stays good without so many columns rests on none of them.
_MOST_REMOVED = 8
# A value that so large a share of the rows has, nearly all with one outcome, is a record of it.
_LEAST_SHARE, _PURE, _UNCOMMON = 0.03, 0.9, 0.6


@dataclass(frozen=True)
class Suspects:
    columns: Sequence[str]
    # What the quick model reaches with them and without.
    score: float
    score_without: float
    measure: str

    @property
    def evidence(self) -> str:
        them = "them" if len(self.columns) > 1 else "it"
        return (
            f"A quick model reaches {self.measure} of {self.score:.2f} with {them}, "
            f"and {self.score_without:.2f} without."
        )


def find_suspects(data: Data, features: Sequence[str]) -> Suspects | None:
    """Takes away the column that the model leans on most, until it is no longer so good."""
    rows = np.flatnonzero(data.labelled)
    if data.label is None or len(rows) < _FEWEST_ROWS or len(features) < 2:
        return None
    rows = _some(data, data.label, rows)
    label = data.label[rows]
    table = pd.DataFrame({name: _numbers(data.table[name].take(rows)) for name in features})
    is_amount = data.task == "regression"
    best, chief = _quick_model(table, label, is_amount)
    if best < SUSPICIOUS:
        return None
    found: list[str] = []
    score = best
    while score >= SUSPICIOUS or 1 - score < 3 * (1 - best):
        found.append(chief)
        if len(found) > _MOST_REMOVED or len(found) == len(features):
            return None
        score, chief = _quick_model(table.drop(columns=found), label, is_amount)
    rest = [name for name in features if name not in found]
    partial = [] if is_amount else [n for n in rest if _records(data.table[n].take(rows), label)]
    if 0 < len(partial) < len(rest):
        found += partial
        score, _ = _quick_model(table.drop(columns=found), label, is_amount)
    measure = "an R²" if is_amount else "an area under the ROC curve"
    return Suspects([name for name in features if name in found], best, score, measure)


def _some(data: Data, label: Array, rows: Array) -> Array:
    """Few enough rows to be quick, with those of a rare outcome kept."""
    random = np.random.default_rng(0)
    if data.task == "regression":
        return random.permutation(rows)[:_MOST_ROWS]
    rows = random.permutation(sample_for([label[rows] == label[rows[0]]], rows))
    counts = np.bincount(label[rows])
    quotas = np.maximum(counts * _MOST_ROWS // len(rows), _MOST_ROWS // 20)
    return np.concatenate([rows[label[rows] == code][:most] for code, most in enumerate(quotas)])


def _numbers(column: pd.Series) -> Array:
    """Trees can split the codes of categories as they do numbers."""
    values = distinct(column)[0] if is_text(column) else numbers_of(column)
    return np.clip(values.astype(np.float64), -1e30, 1e30)


def _quick_model(table: pd.DataFrame, label: Array, is_amount: bool) -> tuple[float, str]:
    """The score of a forest on the rows that each tree did not see, and its chief column."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
    from sklearn.metrics import roc_auc_score

    forest = (RandomForestRegressor if is_amount else RandomForestClassifier)(
        40,
        min_samples_leaf=3,
        max_features=min(max(table.shape[1] // 2, 2), 30),
        oob_score=True,
        random_state=0,
    ).fit(table.to_numpy(), label)
    chief = str(table.columns[forest.feature_importances_.argmax()])
    if is_amount:
        return float(forest.oob_score_), chief
    classes, scores = forest.classes_.tolist(), forest.oob_decision_function_
    judged = main_values(label) if len(classes) > 1 else []
    areas = [roc_auc_score(label == code, scores[:, classes.index(code)]) for code in judged]
    return float(np.mean(areas)) if areas else 0.0, chief


def _records(column: pd.Series, label: Array) -> bool:
    """Whether one value of a flag, or having any value, all but settles the outcome."""
    codes, values = distinct(column)
    pockets = [codes < 0, codes >= 0]
    if len(values) <= 2 or (is_text(column) and len(values) <= FEW_VALUES):
        pockets += [codes == code for code in range(len(values))]
    overall = np.bincount(label) / len(label)
    for pocket in pockets:
        if pocket.sum() >= max(_LEAST_SHARE * len(label), FEW_VALUES):
            shares = np.bincount(label[pocket], minlength=len(overall)) / pocket.sum()
            # A common outcome is often nearly certain, so there it takes no exception at all.
            never_else = (shares == 1) & (pocket.sum() * (1 - overall) >= FEW_VALUES)
            if (never_else | (shares >= _PURE) & (overall <= _UNCOMMON)).any():
                return True
    return False
