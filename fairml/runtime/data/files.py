"""A data file opened for reading, and the places in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

from fairml.errors import FairMLError
from fairml.sources import Layout, Source, inspect
from fairml.sources.delimited import non_ascii_lines
from fairml.sources.files import format_of, opened
from fairml.sources.names import fold, quoted, suggestion

_CHUNK = 1 << 20
_TAIL = 1 << 16
_PADDED_QUOTE = re.compile(rb'[,;|\t] +"')


@dataclass
class Survey:
    """What one quick pass over the bytes of a text file shows."""

    # The first lines that are not ASCII.
    probe: bytes = b""
    # Some cell has a space before its opening quote.
    padded: bool = False
    quoted: bool = False
    tail: bytes = b""

    @classmethod
    def of(cls, path: Path) -> Self:
        survey = cls()
        with opened(path) as file:
            while chunk := file.read(_CHUNK) + file.readline(_CHUNK):
                if not survey.probe and not chunk.isascii():
                    survey.probe = non_ascii_lines(chunk)
                if b'"' in chunk:
                    survey.quoted = True
                    survey.padded |= b' "' in chunk and bool(_PADDED_QUOTE.search(chunk))
                survey.tail = (survey.tail + chunk[-_TAIL:])[-_TAIL:]
        return survey


@dataclass(frozen=True, eq=False)
class DataFile:
    layout: Layout
    survey: Survey

    @classmethod
    def open(cls, path: Path, source: Source, columns: Sequence[str] = ()) -> Self:
        survey = Survey.of(path) if format_of(path) == "text" else Survey()
        return cls(inspect(path, source, columns, survey.probe), survey)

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
