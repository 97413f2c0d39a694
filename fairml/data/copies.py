"""Finds the columns that are a protected one under another name."""

from collections.abc import Iterator
from functools import reduce

import numpy as np
import pandas as pd

from fairml.data.dependence import (
    NEARLY,
    Levels,
    follows,
    main_values,
    one_for_each,
    rank_correlation,
    sample_for,
    tells,
)
from fairml.data.groups import groups_of, sides_of
from fairml.data.lineage import ancestors
from fairml.data.values import is_number
from fairml.reading.layout import FEW_VALUES
from fairml.rows import PRIVILEGED, Array
from fairml.spec import Dataset, Protected

# A measurement such as height can be a close proxy without being a copy, so it must come closer.
_NEARLY_FOR_MEASUREMENTS = 0.95
_SAME_ORDER = 0.99
_FINE_BANDS = 100


def copies_among(
    columns: pd.DataFrame, table: pd.DataFrame, dataset: Dataset, units: Array | None
) -> dict[str, str]:
    """Each of `columns` that follows from the groups of `table`, or gives them away, with which."""
    if not dataset.protected or not len(columns.columns):
        return {}
    memberships = [
        (one.column, members, table[one.column].notna().to_numpy())
        for one in dataset.protected
        for members in _memberships(table[one.column], one)
    ]
    people = one_for_each(units, np.arange(len(table)))
    rows = sample_for([members[known] for _, members, known in memberships], people)
    targets = [(name, members[rows], known[rows]) for name, members, known in memberships]
    sources = [
        (one.column, Levels.of(table[name].take(rows)).coarse(_FINE_BANDS))
        for one in dataset.protected
        for name in sorted(ancestors(dataset, [one.column]) - {*one.probabilities.values()})
        if name in table
    ]
    if len(dataset.protected) > 1:
        names = [one.column for one in dataset.protected]
        each = (_groups(table[one.column].take(rows), one) for one in dataset.protected)
        sources.append((" * ".join(names), reduce(Levels.crossed, each)))

    def originals(levels: Levels) -> Iterator[str]:
        measured = levels.ordered and levels.size > FEW_VALUES
        for name, members, known in targets:
            if tells(levels, members, known) >= (_NEARLY_FOR_MEASUREMENTS if measured else NEARLY):
                yield name
        for name, source in sources:
            if follows(levels, source) >= NEARLY or rank_correlation(levels, source) >= _SAME_ORDER:
                yield name

    found = {str(n): next(originals(Levels.of(c.take(rows))), None) for n, c in columns.items()}
    return {name: original for name, original in found.items() if original}


def _groups(column: pd.Series, protected: Protected) -> Levels:
    if protected.privileged and not protected.privileged.named:
        column = pd.Series(sides_of(column, protected), column.index).mask(column.isna())
    return Levels.of(column).coarse(FEW_VALUES)


def _memberships(column: pd.Series, protected: Protected) -> list[Array]:
    """For the privileged side and for each sizeable group, which rows are in it."""
    sides = [sides_of(column, protected) == PRIVILEGED] if protected.privileged else []
    if is_number(column) and column.nunique() > FEW_VALUES:
        return sides
    codes = groups_of(column, Protected(protected.column)).codes
    groups = [codes == code for code in main_values(codes)]
    return groups if codes.max(initial=0) == 1 else sides + groups
