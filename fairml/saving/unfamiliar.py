"""Values that a fitted variant has never seen, which often mean another spelling."""

from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np

from fairml.data.values import distinct, key_of, recode
from fairml.names import quoted
from fairml.rows import UNKNOWN, Feature, Rows


class UnfamiliarValuesWarning(UserWarning):
    """New rows hold categories, groups or gaps that the saved variant was not fitted on."""


def unseen_categories(rows: Rows, above: float = 0) -> Iterator[str]:
    """A clause for each feature in which more than this share of the rows has a new category."""
    for name, levels in _learnt(rows.columns).items():
        if not levels:
            continue
        codes, values = distinct(rows.table[name])
        unseen = [key_of(value) not in levels for value in values]
        count = recode(codes, unseen, False, bool).sum() if any(unseen) else 0
        if count > above * len(rows):
            yield (
                f"{quoted(name)} has a category that was not learnt in {count:,} of "
                f"{len(rows):,} rows; it counts as none of the learnt ones"
            )


def unseen_gaps(rows: Rows, lacked_before: Collection[str]) -> Iterator[str]:
    """A clause for each feature that is missing here, and never was in the dataset."""
    features = _learnt(rows.columns)
    for name, column in rows.table.items():
        if name in lacked_before or name not in features:
            continue
        if count := np.count_nonzero(column.array.isna()):
            yield (
                f"{quoted(name)} is missing in {count:,} of {len(rows):,} rows, and never was in "
                "the data that was learnt from; a typical value stands in"
            )


def unseen_groups(rows: Rows) -> Iterator[str]:
    if not (rows.group == UNKNOWN).any():
        return
    filled = rows.table[list(rows.attributes)].notna().all(axis=1).to_numpy()
    if count := np.count_nonzero(filled & (rows.group == UNKNOWN)):
        yield (
            f"{quoted(' * '.join(rows.attributes))} has a group that was not learnt in {count:,} "
            f"of {len(rows):,} rows; a method that decides by group has no rule of its own for it"
        )


@lru_cache(maxsize=4)
def _learnt(columns: tuple[Feature, ...]) -> dict[str, set[str]]:
    """Each source column with its levels, of which a number has none."""
    levels: dict[str, set[str]] = {feature.source: set() for feature in columns}
    for feature in columns:
        if feature.level is not None:
            levels[feature.source].add(key_of(feature.level))
    return levels
