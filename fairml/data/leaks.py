"""Finds the features that alone nearly give the label."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairml.data.dependence import (
    NEARLY,
    Levels,
    correlation_ratio,
    main_values,
    one_for_each,
    rank_correlation,
    sample_for,
    tells,
)
from fairml.data.table import Data
from fairml.data.values import in_model
from fairml.names import listed, quoted

_CORRELATED = 0.98


def label_leaks(data: Data) -> list[str]:
    """Those that the model asks for by name are taken to be meant."""
    if data.label is None:
        return []
    label = data.label
    unasked = set(data.roles.features) - data.roles.listed - data.texts.keys()
    values = [] if data.task == "regression" else main_values(label)
    labelled = one_for_each(data.unit, np.flatnonzero(data.labelled))
    rows = sample_for([label[labelled] == value for value in values], labelled)
    label = label[rows]
    amounts = Levels.of(pd.Series(label))

    def leaks(levels: Levels) -> bool:
        if data.task != "regression":
            return any(tells(levels, label == value) >= NEARLY for value in values)
        closeness = max(rank_correlation(levels, amounts), correlation_ratio(levels, label))
        return closeness >= _CORRELATED

    suspects = (name for name in data.features if name in unasked)
    return [name for name in suspects if leaks(Levels.of(data.table[name].take(rows)))]


def faults_in_features(data: Data) -> Iterator[str]:
    if not data.features:
        empty = f"The dataset {quoted(data.dataset.name)} has no feature left to learn from."
        yield " ".join([empty, *data.warnings])
    if (leaks := label_leaks(data)) and data.dataset.label:
        names = ", ".join(map(in_model, leaks))
        gives = "alone nearly gives" if len(leaks) == 1 else "each nearly give"
        yield (
            f"{listed(leaks)} {gives} the label {listed([data.dataset.label.column])}, so a "
            "classifier would look accurate and even-handed without being either. What is recorded "
            f"after the outcome must go: drop {names}. If it is known when the decision is made, "
            f"write: reveal {names}."
        )
