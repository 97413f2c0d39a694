"""How much each feature gives away about a protected attribute."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from fairml.data.features import is_categorical
from fairml.data.table import Data
from fairml.data.values import distinct, numbers_of
from fairml.rows import Array

_MOST_ROWS = 50_000


def proxies(data: Data, attributes: Iterable[str]) -> list[dict[str, Any]]:
    """For each protected column and feature a strength from 0 to 1, the strongest first."""
    rows = np.arange(len(data))
    if len(rows) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)
    groups = {name: data.grouping((name,)).codes[rows] for name in attributes}
    records = []
    for feature in data.features:
        codes = banded(data.table[feature].take(rows), categories=is_categorical(data, feature))
        records += [
            {"attribute": name, "feature": feature, "strength": association(codes, group)}
            for name, group in groups.items()
            if name != feature
        ]
    return sorted(records, key=lambda record: -float(record["strength"]))


def banded(column: pd.Series, *, categories: bool, bands: int = 10) -> Array:
    """A code from 0 for each category or band of numbers. Being missing is one of them."""
    if categories:
        return distinct(column)[0].astype(np.intp) + 1
    numbers = numbers_of(column)
    known = np.sort(numbers[~np.isnan(numbers)])
    edges = np.unique(known)
    if len(edges) > bands:
        edges = np.unique(known[len(known) * np.arange(1, bands) // bands])
    return np.where(np.isnan(numbers), 0, np.searchsorted(edges, numbers) + 1)


def association(codes: Array, groups: Array) -> float:
    """Cramér's V over the rows with a group, with Bergsma's correction for chance."""
    known = groups >= 0
    codes, groups, rows = codes[known], groups[known], int(known.sum())
    if rows < 3:
        return 0.0
    width = int(groups.max()) + 1
    counts = np.bincount(codes * width + groups, minlength=(int(codes.max()) + 1) * width)
    table = counts.reshape(-1, width)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    phi_squared = (table**2 / np.outer(table.sum(axis=1), table.sum(axis=0))).sum() - 1
    free = np.array(table.shape) - 1
    room = (free - free**2 / (rows - 1)).min()
    excess = max(phi_squared - free.prod() / (rows - 1), 0)
    return float(min(np.sqrt(excess / room), 1)) if room > 0 else 0.0
