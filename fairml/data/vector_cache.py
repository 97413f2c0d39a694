"""One model's vectors on disk, by a digest of their text. The texts themselves are not kept."""

import hashlib
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairml.folders import fits_folder
from fairml.rows import Array

_TABLE = "CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB, checksum INT)"


@dataclass(frozen=True)
class VectorCache:
    """A cache that is damaged or cannot be written only costs time."""

    connection: sqlite3.Connection | None

    @classmethod
    @contextmanager
    def open(cls, revision: str) -> Iterator[Self]:
        with ExitStack() as stack:
            connection = None
            with suppress(OSError, sqlite3.Error):
                # A vector tells much about its text, so the folder is private.
                fits_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
                path = fits_folder() / f"vectors-{revision}.sqlite"
                connection = stack.enter_context(closing(sqlite3.connect(path)))
                connection.execute(_TABLE)
            yield cls(connection)

    def get(self, texts: Iterable[str]) -> dict[str, Array]:
        """The vectors of those texts that are stored intact."""
        found: dict[str, Array] = {}
        if self.connection is None:
            return found
        query = "SELECT vector, checksum FROM vectors WHERE text = ?"
        with suppress(sqlite3.Error):
            for text in texts:
                key = _digest(text)
                for vector, checksum in self.connection.execute(query, [key]):
                    if isinstance(vector, bytes) and zlib.crc32(key + vector) == checksum:
                        found[text] = np.frombuffer(vector, "<f4")
        return found

    def put(self, vectors: Mapping[str, Array]) -> None:
        if self.connection is None:
            return
        pairs = ((_digest(text), one.astype("<f4").tobytes()) for text, one in vectors.items())
        rows = ((key, vector, zlib.crc32(key + vector)) for key, vector in pairs)
        with suppress(sqlite3.Error), self.connection:
            self.connection.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()
