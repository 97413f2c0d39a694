"""From one typed batch to the rows that a study uses, with the census of what was read."""

from dataclasses import replace

import numpy as np

from fairml.data.batches import Batch
from fairml.data.census import Census
from fairml.data.checks import refuse
from fairml.data.counting import count_labelled, count_values, group_codes
from fairml.data.counts import (
    by_outcome,
    check_probabilities,
    head_counts,
    numbers_in,
    people_column,
)
from fairml.data.deriving import evaluate
from fairml.data.origins import Origins
from fairml.data.preparing import Prepared
from fairml.data.purpose import Purpose
from fairml.data.roles import Roles
from fairml.data.row_checks import unknown_outcomes, unsettled_blanks
from fairml.data.schema import Schema
from fairml.data.table import Data
from fairml.rows import Array
from fairml.spec import Dataset


def select(batch: Batch, dataset: Dataset, purpose: Purpose, roles: Roles, schema: Schema) -> Data:
    prepared = Prepared.of(batch.frame, dataset, schema.kinds, checked=True)
    origins, size = Origins.of(batch.table, batch.rows), len(batch.rows)
    verdicts, filters = prepared.where
    kept, undecided = np.ones(size, bool), np.zeros(size, bool)
    if verdicts is not None:
        refuse(unsettled_blanks(verdicts, prepared, dataset.excluding, origins, "where"))
        kept, undecided = verdicts.to_numpy(bool, na_value=False), verdicts.isna().to_numpy()

    judged: list[tuple[str, object, Array]] = []
    if dataset.label:
        judged.append((dataset.label.column, dataset.label.favorable, kept))
    for decisions in purpose.predictions:
        rows = kept
        if among := decisions.among:
            stage, tests = evaluate(among.keep, among.reads, prepared.table, dataset)
            refuse(unsettled_blanks(stage | ~kept, prepared, among.excluding, origins, "among"))
            rows, filters = kept & stage.to_numpy(bool, na_value=False), [*filters, *tests]
        judged.append((decisions.column, decisions.favorable, rows))
    for column, test, rows in judged:
        refuse(unknown_outcomes(prepared, column, test, rows, filters, origins))

    census = Census(
        lines=size,
        codes=group_codes(prepared),
        vocabularies=count_values(prepared, purpose, filters, kept, batch.table.name),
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
        if purpose.judges_labels:
            census.labelled = {one: count_labelled(data, one) for one in purpose.protect}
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
