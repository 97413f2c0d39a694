"""How much each feature gives away about a protected attribute."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairml.data.batches import Batch
from fairml.data.columns import ColumnReader
from fairml.data.features import is_categorical, usable_features
from fairml.data.loading import opened
from fairml.data.purpose import Purpose
from fairml.data.schema import Schema, columns_to_read
from fairml.data.selecting import select
from fairml.data.table import Data
from fairml.data.values import distinct, numbers_of
from fairml.errors import FairMLError
from fairml.reading.table import ArrowBatch
from fairml.rows import Array
from fairml.spec import Study

_MOST_ROWS = 50_000
_MOST_AUDITED = 20_000
_MOST_COLUMNS = 100


def proxies(data: Data, attributes: Iterable[str]) -> list[dict[str, Any]]:
    """For each protected column and feature a strength from 0 to 1, the strongest first."""
    rows = np.arange(min(data.people, _MOST_ROWS))
    if data.people > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(data.people, _MOST_ROWS, replace=False)
    if data.frequency is not None:
        rows = np.searchsorted(data.frequency.cumsum(), rows, side="right")
    groups = {name: data.grouping((name,)).codes[rows] for name in attributes}
    # The start of a file that is sorted by group shows nothing, which is not a strength of 0.
    groups = {
        name: codes for name, codes in groups.items() if np.unique(codes[codes >= 0]).size > 1
    }
    records = []
    for feature in (name for name in data.features if name not in data.texts):
        codes = banded(data.table[feature].take(rows), categories=is_categorical(data, feature))
        records += [
            {"attribute": name, "feature": feature, "strength": association(codes, group)}
            for name, group in groups.items()
            if name != feature
        ]
    return sorted(records, key=lambda record: -float(record["strength"]))


def audit_proxies(audit: Study) -> list[dict[str, Any]]:
    """The same for an audit, which reads no features, from the start of its first table."""
    dataset, tables, roles = opened(audit.dataset, purpose := Purpose.of(audit, features=True))
    table = tables[0]
    spare = [name for name in roles.features if name in dataset.derived or table.has(name)]
    roles = replace(roles, features=tuple(spare[:_MOST_COLUMNS]), identifiers=())
    if not roles.features:
        return []
    # A fault in a column that the audit does not use must not stop it.
    with suppress(FairMLError):
        first = next(table.batches(columns_to_read(dataset, roles)))
        step = first.size // _MOST_AUDITED + 1
        thinned = {name: values[::step] for name, values in first.columns.items()}
        batch = ArrowBatch(table, range(len(first.rows[::step])), thinned)
        schema, frames = Schema.infer(dataset, roles, [batch]), []
        for name, kind in schema.kinds.items():
            with suppress(FairMLError):
                frames.append(ColumnReader(dataset, table).frame(batch, {name: kind}))
        frame = pd.concat(frames, axis=1)
        data = select(Batch(table, batch.rows, frame, {}), dataset, purpose, roles, schema)
        readable = replace(roles, features=tuple(n for n in roles.features if n in data.table))
        data = replace(data, roles=readable)
        people = replace(data, features=usable_features(data))
        return proxies(people, [protected.column for protected in dataset.protected])
    return []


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
