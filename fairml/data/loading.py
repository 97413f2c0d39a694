"""Loads a dataset, whole or batch by batch, through the same checks."""

import operator
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import reduce
from typing import TypeVar

from fairml.data.batches import open_tables, read_streamed, read_whole, streamed_schema
from fairml.data.census import Census
from fairml.data.checks import doubts, faults_in_people, faults_in_values, refuse
from fairml.data.counting import count_people
from fairml.data.features import with_features
from fairml.data.leaks import faults_in_features
from fairml.data.lineage import ancestors
from fairml.data.purpose import Purpose
from fairml.data.roles import Roles
from fairml.data.sampling import sampled
from fairml.data.schema import Schema
from fairml.data.selecting import select
from fairml.data.table import Data, concatenated
from fairml.models import refuse_misuse
from fairml.reading.table import Table
from fairml.spec import Dataset, Experiment, Study

Summary = TypeVar("Summary")


def load(dataset: Dataset, columns: Sequence[str] | None = None, also: Sequence[str] = ()) -> Data:
    """The labelled rows: the columns with a role; the features, or else `columns`; and `also`."""
    features = columns is None
    return _load(
        dataset, Purpose(columns=[*(columns or ()), *also], features=features, splits=features)
    )


def load_for(study: Study, dataset: Dataset | None = None, *, features: bool = True) -> Data:
    """The rows and columns that a study needs, of its own dataset or of one that it tests on."""
    purpose = Purpose.of(study, features=features)
    if dataset is not None and dataset is not study.dataset:
        return _load(dataset, replace(purpose, unit=study.dataset.unit))
    data = _load(study.dataset, purpose)
    if isinstance(study, Experiment) and purpose.trains:
        refuse(faults_in_features(data))
    return data


def stream(
    study: Study,
    summarise: Callable[[Data], Summary],
    add: Callable[[Summary, Summary], Summary] = operator.add,
) -> tuple[Summary, Census]:
    """The sum of the summaries of all batches that have rows, in flat memory, and their census."""
    purpose = Purpose.of(study, features=False)
    dataset, tables, roles = opened(study.dataset, purpose)
    schema = streamed_schema(dataset, roles, tables)
    task = (dataset, purpose, roles, schema, summarise, add)
    if len(tables) == 1:
        # Starting a worker would only add the time of its imports.
        results = [_summarised(tables[0], *task)]
    else:
        import joblib

        results = joblib.Parallel()(joblib.delayed(_summarised)(table, *task) for table in tables)
    census = Census.total(counted for _, counted in results)
    _check_values(census, dataset, purpose, tables)
    census.ignore_below = purpose.ignore_below
    refuse(faults_in_people(census, dataset, purpose))
    return reduce(add, (summary for summaries, _ in results for summary in summaries)), census


def opened(dataset: Dataset, purpose: Purpose) -> tuple[Dataset, list[Table], Roles]:
    dataset = purpose.typed(dataset)
    tables = open_tables(dataset)
    for model in tables[0].models.values():
        answers = ancestors(dataset, [dataset.label.column] if dataset.label else [])
        refuse_misuse(model, purpose.predictions, answers)
    unit = [name for name in [purpose.unit] if name and all(table.has(name) for table in tables)]
    if unit:
        # As a category, 007 stays what it is among the training rows.
        dataset = replace(dataset, categorical=[*dataset.categorical, *unit])
    ordering = [dataset.split.by] if dataset.split.by and purpose.splits else []
    roles = Roles.of(
        dataset,
        [name for table in tables for name in table.columns],
        [*ordering, *purpose.columns, *unit],
        features=purpose.features,
        identifiers=purpose.features or purpose.splits,
        predictions=[each.column for each in purpose.predictions],
    )
    return dataset, tables, roles


def _load(dataset: Dataset, purpose: Purpose) -> Data:
    dataset, tables, roles = opened(dataset, purpose)
    schema, batches = read_whole(dataset, roles, tables)
    data = concatenated([select(batch, dataset, purpose, roles, schema) for batch in batches])
    census = data.census
    census.files = [file for table in tables for file in table.files]
    _check_values(census, dataset, purpose, tables)
    census.ignore_below = purpose.ignore_below
    if purpose.features or purpose.splits or not dataset.streams:
        data = replace(data.expanded(), within=None)
    if dataset.sample:
        everyone, data = data.people, sampled(data, dataset.sample)
        census.rows["unsampled"] = everyone - data.people
    census.update(count_people(data, purpose))
    refuse(faults_in_people(census, dataset, purpose))
    return with_features(data) if purpose.features or purpose.splits else data


def _summarised(
    table: Table,
    dataset: Dataset,
    purpose: Purpose,
    roles: Roles,
    schema: Schema,
    summarise: Callable[[Data], Summary],
    add: Callable[[Summary, Summary], Summary],
) -> tuple[list[Summary], Census]:
    """One table's summary, unless it has no rows to use, and its census."""
    census = Census(files=table.files)
    total: list[Summary] = []
    with ThreadPoolExecutor(1) as other_core:
        # A file remembers its checksum, which the results give.
        other_core.submit(lambda: [file.sha256 for file in census.files])
        for batch in read_streamed(dataset, schema, table):
            data = select(batch, dataset, purpose, roles, schema)
            census.update(data.census)
            if len(data):
                census.update(count_people(data, purpose))
                total = [reduce(add, [*total, summarise(data)])]
    return total, census


def _check_values(
    census: Census, dataset: Dataset, purpose: Purpose, tables: Iterable[Table]
) -> None:
    first = next(iter(tables))
    refuse(faults_in_values(census, dataset, purpose, first.name))
    if dataset.label and dataset.label.task != "regression" and not dataset.label.out_of:
        for model in first.models.values():
            model.check_labels(census.vocabulary(dataset.label.column).seen)
    census.files = list({file.path: file for file in census.files}.values())
    census.warnings += doubts(census, dataset, purpose)
