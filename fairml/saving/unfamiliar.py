"""Values that a fitted variant has never seen, which often mean another spelling."""

from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np

from fairml.data.values import distinct, key_of, recode
from fairml.names import quoted
from fairml.rows import UNKNOWN, Rows


class UnfamiliarValuesWarning(UserWarning):
    """New rows hold categories, groups or gaps that the saved variant was not fitted on."""


def unseen_categories(rows: Rows, above: float = 0) -> Iterator[str]:
    """A clause for each feature in which more than this share of the rows has a new category."""
    learnt: dict[str, set[str]] = defaultdict(set)
    for feature in rows.columns:
        if feature.level is not None:
            learnt[feature.source].add(key_of(feature.level))
    for name, levels in learnt.items():
        codes, values = distinct(rows.table[name])
        count = recode(codes, [key_of(value) not in levels for value in values], False, bool).sum()
        if count > above * len(rows):
            yield (
                f"{quoted(name)} has a category that was not learnt in {count:,} of "
                f"{len(rows):,} rows; it counts as none of the learnt ones"
            )


def unseen_gaps(rows: Rows, lacked_before: Collection[str]) -> Iterator[str]:
    """A clause for each feature that is missing here, and never was in the dataset."""
    for name in dict.fromkeys(feature.source for feature in rows.columns):
        if (
            name in rows.table
            and name not in lacked_before
            and (count := rows.table[name].isna().sum())
        ):
            yield (
                f"{quoted(name)} is missing in {count:,} of {len(rows):,} rows, and never was in "
                "the data that was learnt from; a typical value stands in"
            )


def unseen_groups(rows: Rows) -> Iterator[str]:
    filled = rows.table[list(rows.attributes)].notna().all(axis=1).to_numpy()
    if count := np.count_nonzero(filled & (rows.group == UNKNOWN)):
        yield (
            f"{quoted(' * '.join(rows.attributes))} has a group that was not learnt in {count:,} "
            f"of {len(rows):,} rows; a method that decides by group has no rule of its own for it"
        )
