"""A data file opened for reading, and the places in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

from fairml.errors import FairMLError
from fairml.names import fold, quoted, suggestion
from fairml.reading import Layout, Source, inspect
from fairml.reading.delimited import non_ascii_lines
from fairml.reading.files import format_of, opened

_CHUNK = 1 << 20


def _first_non_ascii(path: Path) -> bytes:
    """An export can be plain ASCII for a long way before its first accent."""
    with opened(path) as file:
        while chunk := file.read(_CHUNK):
            if not chunk.isascii():
                return non_ascii_lines(chunk + file.readline(_CHUNK))
    return b""


@dataclass(frozen=True, eq=False)
class DataFile:
    layout: Layout

    @classmethod
    def open(cls, path: Path, source: Source, columns: Sequence[str] = ()) -> Self:
        unknown = format_of(path) == "text" and not source.encoding
        return cls(inspect(path, source, columns, _first_non_ascii(path) if unknown else b""))

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.layout.columns):
            positions.setdefault(fold(name), []).append(position)
        return positions

    def has(self, column: str) -> bool:
        return fold(column) in self._positions

    def positions(self, column: str) -> list[int]:
        if not self.has(column):
            raise FairMLError(
                f"{self.layout.path} has no column {quoted(column)}. "
                + suggestion(column, self.layout.columns)
            )
        return self._positions[fold(column)]

    def place(self, row: int) -> str:
        """Where a row of data is. This reads the file again, so it is for errors only."""
        if self.layout.format == "parquet":
            return f"{self.layout.path}, row {row + 1}"
        line, _ = next(islice(self.layout.records(), row, None))
        return self.line(line)

    def line(self, number: int) -> str:
        unit = "row" if self.layout.format == "workbook" else "line"
        return f"{self.layout.path}, {unit} {number}"
