"""The earlier name of a file's table, until the data layer has moved."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from fairml.reading.file_table import FileTable
from fairml.reading.files import File
from fairml.spec.source import Source


class DataFile(FileTable):
    @classmethod
    def open(cls, path: Path, source: Source, columns: Sequence[str] = ()) -> Self:
        return cls(File(path), source, columns)
