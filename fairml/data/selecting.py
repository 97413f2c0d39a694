"""From one typed batch to the rows that a study uses, with the census of what was read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairml.data.batches import Batch
from fairml.data.census import Census
from fairml.data.checks import refuse
from fairml.data.counts import (
    by_outcome,
    check_probabilities,
    head_counts,
    numbers_in,
    people_column,
)
from fairml.data.deriving import blank_exclusion, evaluate
from fairml.data.expressions import ValueTest
from fairml.data.lineage import ancestors
from fairml.data.origins import Origins
from fairml.data.preparing import Prepared
from fairml.data.purpose import Purpose
from fairml.data.roles import Roles
from fairml.data.schema import Schema
from fairml.data.table import Data
from fairml.data.values import column_of, is_text, spell
from fairml.data.vocabulary import Vocabulary
from fairml.names import quoted
from fairml.rows import Array
from fairml.spec import Condition, Dataset


def select(batch: Batch, dataset: Dataset, purpose: Purpose, roles: Roles, schema: Schema) -> Data:
    prepared = Prepared.of(batch.frame, dataset, schema.kinds, checked=True)
    origins, size = Origins.of(batch.table, batch.rows), len(batch.rows)
    verdicts, filters = prepared.where
    kept, undecided = np.ones(size, bool), np.zeros(size, bool)
    if verdicts is not None:
        refuse(_blank_exclusions(verdicts, prepared, dataset.excluding, origins, "where"))
        kept, undecided = verdicts.to_numpy(bool, na_value=False), verdicts.isna().to_numpy()

    judged: list[tuple[str, object, Array]] = []
    if dataset.label:
        judged.append((dataset.label.column, dataset.label.favorable, kept))
    for decisions in purpose.predictions:
        rows = kept
        if among := decisions.among:
            stage, tests = evaluate(among.keep, among.reads, prepared.table, dataset)
            refuse(_blank_exclusions(stage | ~kept, prepared, among.excluding, origins, "among"))
            rows, filters = kept & stage.to_numpy(bool, na_value=False), [*filters, *tests]
        judged.append((decisions.column, decisions.favorable, rows))
    for column, test, rows in judged:
        refuse(_unknown_outcomes(prepared, column, test, rows, filters, origins))

    census = Census(
        lines=size,
        vocabularies=_vocabularies(prepared, purpose, filters, kept, batch.table.name),
    )
    census.unmatched.update(batch.unmatched)
    data = Data(
        dataset=dataset,
        table=prepared.table,
        origins=origins,
        roles=roles,
        schema=schema,
        census=census,
    )
    left_out = {
        "filtered": _people(data, ~kept & ~undecided),
        "undecided": _people(data, undecided),
    }
    data = _with_frequency(_only(data, kept))
    census.rows.update(left_out, read=sum(left_out.values()) + data.people)
    for protected in (one for one in dataset.protected if one.probabilities):
        check_probabilities(data.table, protected, data.place)
    if dataset.label and not purpose.keeps_unlabelled:
        everyone, data = data.people, _only(data, data.labelled)
        census.rows["unlabelled"] = everyone - data.people
    return data


def _only(data: Data, kept: Array) -> Data:
    return data if kept.all() else replace(data.take(kept), within=None)


def _people(data: Data, rows: Array) -> int:
    """On rows that are left out, so a count that is missing or negative is no fault."""
    if (name := people_column(data.dataset)) is None:
        return int(np.count_nonzero(rows))
    return int(np.nansum(numbers_in(data.table[name], "count")[rows].clip(0)))


def _with_frequency(data: Data) -> Data:
    """`out of` makes two lines of each. A line of no people is dropped."""
    name, label = people_column(data.dataset), data.dataset.label
    if name is None:
        return data
    frequency = head_counts(data.table[name], data.place)
    if label and label.out_of:
        labels, frequency = by_outcome(data.table[label.column], label, frequency, data.place)
        data = data.take(np.repeat(np.arange(len(data)), 2))
        data.table[label.column] = labels
    return _only(replace(data, frequency=frequency, within=None), frequency > 0)


def _blank_exclusions(
    verdicts: pd.Series, prepared: Prepared, excluding: Sequence[str], origins: Origins, clause: str
) -> Iterator[str]:
    if found := blank_exclusion(verdicts, prepared.table, excluding):
        row, name = found
        written = name if name.isidentifier() else f"`{name}`"
        yield (
            f"{origins.place(row)}, column {quoted(name)}: the value is blank, and `{clause}` does "
            f"not say whether a blank differs from what it excludes. To keep such rows, add "
            f"`or {written} is missing` to that test. To leave them out, add "
            f"`and {written} is not missing`."
        )


def _unknown_outcomes(
    prepared: Prepared,
    name: str,
    favorable: object,
    rows: Array,
    filters: Sequence[ValueTest],
    origins: Origins,
) -> Iterator[str]:
    """A label or decision that is not known would count as an unfavourable one."""
    conditions = [favorable] if isinstance(favorable, Condition) else []
    known, words = prepared.known(name, conditions, filters, outcome=True)
    if not words:
        return
    lost = rows & (known.isna() & column_of(prepared.written, name).notna()).to_numpy()
    for source, texts in words.items():
        column = prepared.stored[source] if source in prepared.stored else prepared.written[source]
        column = column if column.isin(texts).any() else prepared.written[source]
        if (faulty := lost & column.isin(texts).to_numpy()).any():
            row = int(faulty.argmax())
            word = quoted(spell(column.iloc[row]))
            written = source if source.isidentifier() else f"`{source}`"
            label = prepared.dataset.label
            fix = (
                f"missing {word} in {written}"
                if label and name == label.column and source in prepared.stored
                else f"where {written} != {word}"
            )
            yield (
                f"{origins.place(row)}, column {quoted(source)}: {word} says that the outcome is "
                f"not known, and it would count as one. To treat it as none, write: {fix}. If it "
                "is an outcome, name it in a test of that column, in `favorable` or in a `derive`."
            )


def _vocabularies(
    prepared: Prepared, purpose: Purpose, filters: Sequence[ValueTest], kept: Array, source: str
) -> dict[tuple[str, bool], Vocabulary]:
    """Of the columns whose values the model names, and those whose values name groups."""
    dataset, table = prepared.dataset, prepared.table
    sided: list[tuple[str, object]] = [(one.column, one.favorable) for one in purpose.predictions]
    if dataset.label and not dataset.label.out_of:
        sided.append((dataset.label.column, dataset.label.favorable))
    observed = [one for one in dataset.protected if not one.probabilities]
    sided += [(one.column, side) for one in observed for side in one.conditions or [None]]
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
