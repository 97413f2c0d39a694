"""Takes the census of a batch: the values that the model names, and the people."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairml.data.census import Census
from fairml.data.expressions import ValueTest
from fairml.data.groups import GroupKey
from fairml.data.lineage import ancestors, stored_inputs
from fairml.data.preparing import Prepared
from fairml.data.purpose import Purpose
from fairml.data.table import Data
from fairml.data.values import column_of, is_number, is_text, numbers_among
from fairml.data.vocabulary import Vocabulary
from fairml.rows import Array
from fairml.spec import Condition


def count_values(
    prepared: Prepared, purpose: Purpose, filters: Sequence[ValueTest], kept: Array, source: str
) -> dict[tuple[str, bool], Vocabulary]:
    """Of the columns whose values the model names, and those whose values name groups."""
    dataset, table = prepared.dataset, prepared.table
    sided: list[tuple[str, object]] = [(one.column, one.favorable) for one in purpose.predictions]
    if dataset.label and not dataset.label.out_of:
        sided.append((dataset.label.column, dataset.label.favorable))
    observed = [one for one in dataset.protected if not one.probabilities]
    sided += [(one.column, side) for one in observed for side in (one.privileged, one.unprivileged)]
    own = [
        ValueTest(column_of(table, name), test.named if isinstance(test, Condition) else ())
        for name, test in sided
    ]
    on_sides = ancestors(dataset, (str(test.column.name) for test in own))
    filtering = ancestors(dataset, dataset.filtered_on)
    staging = ancestors(dataset, (name for among in purpose.stages for name in among.reads))
    strata = [ValueTest(c, ()) for n in purpose.columns if is_text(c := column_of(table, n))]

    columns: dict[tuple[str, bool], pd.Series] = {}
    found: dict[tuple[str, bool], Vocabulary] = {}
    for test in (*own, *strata, *prepared.tests, *filters):
        name = str(test.column.name)
        if prepared.kinds.get(name) == "prose":
            continue
        replaced = name in dataset.derived and test.column.equals(
            prepared.stored.get(name) if test in prepared.tests else None
        )
        columns.setdefault((name, replaced), test.column)
        vocabulary = found.setdefault((name, replaced), Vocabulary(name))
        vocabulary.decisive = name in on_sides | filtering | staging
        if test.values:
            vocabulary.tests[test.values] = None
    for key, vocabulary in found.items():
        name = vocabulary.column
        # A misspelt value in the column of a `where` is among the rows that it leaves out.
        rows = None if name in filtering or kept.all() else kept
        vocabulary.count(columns[key], rows, source if name in on_sides else None)
    return found


def group_codes(prepared: Prepared) -> dict[str, set[float | None]]:
    dataset = prepared.dataset
    if not numbers_among(dataset.missing):
        return {}
    observed = (one.column for one in dataset.protected if not one.probabilities)
    columns = (prepared.stored[name] for name in stored_inputs(dataset, observed))
    return {
        str(column.name): {*column.agg(["min", "max"]).dropna(), *[None] * column.hasnans}
        for column in columns
        if is_number(column)
    }


def count_labelled(data: Data, attributes: tuple[str, ...]) -> Counter[tuple[GroupKey, bool]]:
    grouping = data.grouping(attributes)
    people = np.ones(len(data)) if data.frequency is None else data.frequency
    return Counter(
        {
            (key, labelled): size
            for labelled in (True, False)
            for key, size in zip(
                grouping.keys,
                grouping.sizes(people * (data.labelled == labelled)).tolist(),
                strict=True,
            )
        }
    )


def count_people(data: Data, purpose: Purpose) -> Census:
    """The census of the rows that are used."""

    def people(rows: Array) -> int:
        return int(np.count_nonzero(rows) if data.frequency is None else data.frequency @ rows)

    dataset, census = data.dataset, Census()
    census.rows["used"] = data.people
    protected = [one.column for one in dataset.protected]
    census.unknown.update({name: people(pd.isna(data.table[name].array)) for name in protected})
    if data.weight is not None:
        census.weight = float(data.weight.sum())
    if dataset.label and data.label is not None:
        census.rows["used_without_label"] = people(~data.labelled)
        if data.task == "binary":
            census.classes.update({side: people(data.label == side) for side in (0, 1)})
        elif data.task == "multiclass":
            census.classes.update(key[0][1] for key in data.levels(dataset.label.column).keys)
    groupings = [*purpose.protect, *((name,) for name in protected)]
    for attributes in groupings if purpose.ignore_below else ():
        grouping = data.grouping(attributes)
        sizes = zip(grouping.keys, grouping.sizes(data.frequency).tolist(), strict=True)
        census.groups[attributes] = Counter(dict(sizes))
    return census
