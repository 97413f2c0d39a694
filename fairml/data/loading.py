"""Loads a dataset: whole, or file by file in batches with the same checks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from fairml.data.features import usable_features
from fairml.data.kinds import Kind
from fairml.data.ledger import File, Ledger
from fairml.data.preparing import prepared
from fairml.data.roles import Roles
from fairml.data.sampling import sampled
from fairml.data.schema import Schema, columns_to_read, typed_batches
from fairml.data.table import Data
from fairml.data.values import as_text, is_text, unified
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading import Source
from fairml.reading.cells import Cells, read_ahead, read_cells
from fairml.reading.data_file import DataFile
from fairml.reading.download import fetch
from fairml.spec.dataset import Dataset


@dataclass(frozen=True, eq=False)
class FileTask:
    """One file of a dataset, which any process that sees the file can read."""

    dataset: Dataset
    roles: Roles
    schema: Schema
    source: Source
    file: File
    # The file as it was opened to settle the schema, which saves a pass over it.
    opened: DataFile | None = None

    def batches(self, ledger: Ledger) -> Iterator[Data]:
        """The file's rows. Check the ledger once every batch of every file is in it."""
        opened = self.opened or DataFile.open(self.file.path, self.source, self.dataset.columns)
        cells = read_ahead(read_cells(opened, list(self.schema.kinds)))
        return self.prepare(cells, opened, ledger)

    def prepare(self, batches: Iterable[Cells], file: DataFile, ledger: Ledger) -> Iterator[Data]:
        ledger.files.append(self.file)
        for cells, table in typed_batches(batches, file, self.dataset, self.schema.kinds):
            ledger.rows["read"] += cells.size
            table, verdicts = prepared(table, self.dataset, self.schema.kinds, ledger)
            _note_named_values(table, self.dataset, ledger, self.file.path)
            rows = range(cells.start, cells.start + cells.size)
            kept = _kept(table, verdicts, self.dataset, ledger)
            batch = Data(
                dataset=self.dataset,
                table=table if kept is None else table.take(kept).reset_index(drop=True),
                origins=[(file, rows if kept is None else kept + cells.start)],
                roles=self.roles,
                schema=self.schema,
                ledger=ledger,
                is_batch=True,
            )
            _count(batch, ledger)
            yield batch


def load(dataset: Dataset, columns: Sequence[str] | None = None, also: Sequence[str] = ()) -> Data:
    """The label, groups, weight and unit; the features, or else `columns`; and `also`."""
    files = _files(dataset)
    opened = [DataFile.open(file.path, source, dataset.columns) for source, file in files]
    header = [name for file in opened for name in file.layout.columns]
    roles = Roles.of(dataset, header, [*(columns or ()), *also], features=columns is None)
    shared = [name for name in roles.identifiers if all(file.has(name) for file in opened)]
    roles = replace(roles, identifiers=tuple(shared))
    cells = [list(read_cells(file, columns_to_read(dataset, roles))) for file in opened]
    schema = Schema.infer(dataset, roles, list(chain(*cells)))
    ledger = Ledger()
    batches = [
        batch
        for (source, file), one in zip(files, opened, strict=True)
        for batch in FileTask(dataset, roles, schema, source, file).prepare(
            cells.pop(0), one, ledger
        )
    ]
    ledger.check(dataset)
    data = replace(
        batches[0],
        table=joined([batch.table for batch in batches]),
        origins=[origin for batch in batches for origin in batch.origins],
        ledger=Ledger.merged([ledger]),
        is_batch=False,
    )
    if dataset.sample:
        data = sampled(data, dataset.sample)
    return replace(data, features=usable_features(data))


def file_tasks(dataset: Dataset, columns: Sequence[str] = ()) -> list[FileTask]:
    """A task for each file, to read the label, groups, weight and `columns` in flat memory."""
    files = _files(dataset)
    opened: dict[int, DataFile] = {}

    def open_file(index: int) -> DataFile:
        source, file = files[index]
        if index not in opened:
            opened[index] = DataFile.open(file.path, source, dataset.columns)
        return opened[index]

    roles = Roles.of(dataset, open_file(0).layout.columns, columns, features=False)
    names = columns_to_read(dataset, roles)
    kinds: dict[str, Kind] = dict.fromkeys(names, "empty")
    # The first batch settles the kinds, but for columns that are empty in it.
    for cells in chain.from_iterable(read_cells(open_file(i), names) for i in range(len(files))):
        unsettled = {name: cells.columns[name] for name in names if kinds[name] == "empty"}
        kinds |= Schema.infer(dataset, roles, [replace(cells, columns=unsettled)]).kinds
        if "empty" not in kinds.values():
            break
    return [
        FileTask(dataset, roles, Schema(kinds, {}), source, file, opened.get(index))
        for index, (source, file) in enumerate(files)
    ]


def _files(dataset: Dataset) -> list[tuple[Source, File]]:
    files = [(source, file) for source in dataset.sources for file in fetch(source)]
    seen = set()
    for source, file in files:
        if (identity := (file.path.resolve(), source.sheet)) in seen:
            raise FairMLError(
                f"The dataset {quoted(dataset.name)} reads {file.path} twice, so each of its "
                "rows would count twice."
            )
        seen.add(identity)
    return files


def _note_named_values(table: pd.DataFrame, dataset: Dataset, ledger: Ledger, path: Path) -> None:
    """Before `where`, since a value that it filters out is no misspelling."""
    if label := dataset.label:
        ledger.note_sides(
            table[label.column], label.favorable.named if label.favorable else (), path
        )
    for protected in dataset.protected:
        ledger.note(table[protected.column])
        for condition in protected.conditions:
            ledger.note_sides(table[protected.column], condition.named, path)


def _kept(
    table: pd.DataFrame, verdicts: pd.Series | None, dataset: Dataset, ledger: Ledger
) -> np.ndarray | None:
    """The positions of the rows that stay, or None when all do."""
    keep = np.ones(len(table), bool)
    if verdicts is not None:
        keep = verdicts.to_numpy(bool, na_value=False)
        undecided = int(verdicts.isna().sum())
        ledger.rows.update(undecided=undecided, filtered=len(keep) - int(keep.sum()) - undecided)
    if dataset.label:
        unlabelled = keep & pd.isna(table[dataset.label.column].array)
        ledger.rows["unlabelled"] += int(np.count_nonzero(unlabelled))
        keep = keep & ~unlabelled
    return None if keep.all() else np.flatnonzero(keep)


def _count(batch: Data, ledger: Ledger) -> None:
    ledger.rows["used"] += len(batch)
    ledger.unknown.update(batch.unknown_groups())
    if batch.weight is not None:
        ledger.weight += float(batch.weight.sum())
    label = batch.dataset.label
    if label and label.favorable and batch.label is not None:
        favourable = int(np.count_nonzero(batch.label))
        ledger.classes.update({1: favourable, 0: len(batch) - favourable})
    elif label and label.task == "multiclass":
        ledger.classes.update(key[0][1] for key in batch.levels(label.column).keys)


def joined(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Batches as one table, with one spelling for each text value."""
    filled = [table for table in tables if len(table)] or tables[:1]
    if any(not table.columns.equals(filled[0].columns) for table in filled):
        raise FairMLError("The lists of numbers in a column are not all of one length.")
    columns = {name: _joined_column([table[name] for table in filled]) for name in filled[0]}
    return pd.DataFrame(columns, pd.RangeIndex(sum(map(len, filled))), copy=False)


def _joined_column(pieces: list[pd.Series]) -> pd.Series:
    if len(pieces) == 1:
        return unified(pieces[0])
    if not any(map(is_text, pieces)) or all(is_text(p) and p.cat.ordered for p in pieces):
        return pd.concat(pieces, ignore_index=True)
    return unified(pd.Series(union_categoricals([as_text(piece) for piece in pieces])))
