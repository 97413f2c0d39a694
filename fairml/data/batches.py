"""Opens a dataset's tables, and reads them in batches of typed columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd

from fairml.data.columns import ColumnReader
from fairml.data.kinds import Kind
from fairml.data.margins import refuse_margins
from fairml.data.roles import Roles
from fairml.data.schema import Schema, columns_to_read
from fairml.data.totals import UnmarkedTotals
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.extended import ModelTable
from fairml.reading.memory import MemoryTable
from fairml.reading.sources import joined_with, open_source, refuse_copies
from fairml.reading.table import ArrowBatch, Table, read_ahead
from fairml.spec.dataset import Dataset

if TYPE_CHECKING:
    from fairml.models import FittedModel

# The rows that settle the kinds of a streamed dataset's columns: in all, and in each table.
_HEAD_ROWS, _FEWEST_HEAD_ROWS = 100_000, 1000


@dataclass(frozen=True, eq=False)
class Batch:
    table: Table
    # Positions among the table's rows of data.
    rows: range
    # Floats, days as floats, categories and strings.
    frame: pd.DataFrame
    # How many of the rows have no match in each joined file.
    unmatched: Mapping[str, int]


def open_tables(dataset: Dataset) -> list[Table]:
    """One for each file, or for the table from Python, with the joined and `model` columns."""
    stacked = [source for source in dataset.sources if source.join_on is None]
    tables: list[Table]
    if dataset.table is not None:
        order = stacked[0].date_order if stacked else None
        tables = [MemoryTable(dataset.table, f"Table {quoted(dataset.name)}", order)]
    elif stacked:
        files = [table for source in stacked for table in open_source(source, dataset.columns)]
        refuse_copies(files, dataset.name)
        tables = list(files)
    else:
        raise FairMLError(
            f"The dataset {quoted(dataset.name)} has no `source` of its own rows. Add one, or give "
            f"it a table: --data {dataset.name}=FILE, or data={{{quoted(dataset.name)}: table}} "
            "in Python."
        )
    for table in tables:
        refuse_margins(dataset, table)
    for source in dataset.sources:
        if source.join_on is not None:
            tables = joined_with(tables, source)
    for declared in dataset.models:
        from fairml.models import open_model

        model = open_model(declared, dataset.label, dataset.features)
        model = model.narrowed(tables[0].raw(model.columns_in(tables[0].columns)))
        tables = [_with_model(table, model) for table in tables]
    return tables


def _with_model(table: Table, model: "FittedModel") -> Table:
    if table.has(model.name):
        raise FairMLError(
            f"{table.name} has a column {quoted(model.name)} already. Give the model another name."
        )
    return ModelTable(table, model)


def read_whole(
    dataset: Dataset, roles: Roles, tables: Sequence[Table]
) -> tuple[Schema, Iterator[Batch]]:
    """The schema that all rows give, and their batches, at least one for each table."""
    names = _names(dataset, roles, tables)
    read = [list(table.batches(names)) for table in tables]
    schema = Schema.infer(dataset, roles, [batch for batches in read for batch in batches])

    def batches() -> Iterator[Batch]:
        for table in tables:
            yield from typed_batches(dataset, schema.kinds, table, read.pop(0))

    return schema, batches()


def streamed_schema(dataset: Dataset, roles: Roles, tables: Sequence[Table]) -> Schema:
    """The schema that the head of every table gives, or later rows where those are empty."""
    names = _names(dataset, roles, tables)
    rows = max(_HEAD_ROWS // len(tables), _FEWEST_HEAD_ROWS)
    kinds = dict(Schema.infer(dataset, roles, [table.head(names, rows) for table in tables]).kinds)
    if unsettled := [name for name in names if kinds[name] == "empty"]:
        for batch in (batch for table in tables for batch in table.batches(unsettled)):
            empty = {name: batch.columns[name] for name in unsettled if kinds[name] == "empty"}
            kinds |= Schema.infer(dataset, roles, [replace(batch, columns=empty)]).kinds
            if "empty" not in kinds.values():
                break
    return Schema(kinds, {})


def read_streamed(dataset: Dataset, schema: Schema, table: Table) -> Iterator[Batch]:
    batches = read_ahead(table.batches(list(schema.kinds)))
    return typed_batches(dataset, schema.kinds, table, batches)


def typed_batches(
    dataset: Dataset, kinds: Mapping[str, Kind], table: Table, batches: Iterable[ArrowBatch]
) -> Iterator[Batch]:
    reader, totals = ColumnReader(dataset, table), UnmarkedTotals(table)
    for batch in batches:
        frame = reader.frame(batch, kinds)
        totals.add(frame)
        yield Batch(table, batch.rows, frame, batch.unmatched)
    totals.check()


def _names(dataset: Dataset, roles: Roles, tables: Sequence[Table]) -> list[str]:
    for name in dataset.missing_in:
        # A misspelt name would leave its markers standing as values.
        tables[0].positions(name)
    shared = [name for name in roles.identifiers if all(table.has(name) for table in tables)]
    return columns_to_read(dataset, roles, shared)
