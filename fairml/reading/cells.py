"""The earlier names of a table's batches, until the data layer has moved."""

from collections.abc import Iterator, Sequence

from fairml.reading.table import ArrowBatch as Cells
from fairml.reading.table import Table, read_ahead

__all__ = ["Cells", "read_ahead", "read_cells"]


def read_cells(file: Table, names: Sequence[str]) -> Iterator[Cells]:
    return file.batches(names)
