"""Where each row of the data stands in the tables that were read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairml.reading.table import Table
from fairml.rows import Array


@dataclass(frozen=True, eq=False)
class Origins:
    tables: tuple[Table, ...]
    # For each row an index into `tables`, and its number among that table's rows.
    table: Array
    row: Array

    @classmethod
    def of(cls, table: Table, rows: range) -> Self:
        return cls((table,), np.zeros(len(rows), np.int32), np.arange(rows.start, rows.stop))

    @classmethod
    def joined(cls, batches: Iterable["Origins"]) -> Self:
        tables: dict[Table, int] = {}
        indices, rows = [], []
        for batch in batches:
            own = np.array([tables.setdefault(table, len(tables)) for table in batch.tables])
            indices.append(own.astype(np.int32)[batch.table])
            rows.append(batch.row)
        return cls(tuple(tables), np.concatenate(indices), np.concatenate(rows))

    def take(self, positions: Array) -> Self:
        return type(self)(self.tables, self.table[positions], self.row[positions])

    def place(self, position: int) -> str:
        return self.tables[self.table[position]].place(int(self.row[position]))

    def by_table(self) -> Iterator[tuple[Table, Array]]:
        """Each table, with the positions of its rows in the data."""
        order = np.argsort(self.table, kind="stable")
        ends = np.searchsorted(self.table[order], np.arange(1, len(self.tables)))
        return zip(self.tables, np.split(order, ends), strict=True)
