"""The one interface to rows, whether they lie in a file or in memory."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from fairml.errors import FairMLError
from fairml.names import fold, quoted, suggestion
from fairml.reading.files import File
from fairml.reading.numbers import Notation
from fairml.spec.source import PartName

if TYPE_CHECKING:
    import pandas as pd

BATCH_ROWS = 1 << 19
BATCH_CELLS = 1 << 23


@dataclass(frozen=True, eq=False)
class ArrowBatch:
    """Some columns of a run of rows. Those of a text file are strings, as they are written."""

    table: "Table"
    # Positions among the table's rows of data.
    rows: range
    columns: dict[str, pa.Array]
    # How many of the rows have no match in each joined file.
    unmatched: Mapping[str, int] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.rows)

    @property
    def start(self) -> int:
        return self.rows.start

    def error(self, row: int, column: str, problem: str) -> FairMLError:
        place = self.table.place(self.start + row, column)
        return FairMLError(f"{place}, column {quoted(column)}: {problem}")


class Table(ABC):
    """A header and batches of rows. Columns are found whatever their case and spacing."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What messages call it."""

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]:
        """As the header spells them. A name may repeat."""

    @property
    @abstractmethod
    def identity(self) -> Hashable:
        """Equal for two tables whose rows are the same ones, however they were named."""

    @abstractmethod
    def batches(self, names: Sequence[str]) -> Iterator[ArrowBatch]:
        """At least one batch, even of a table without rows."""

    @abstractmethod
    def raw(self, names: Sequence[str]) -> "pd.DataFrame":
        """Whole columns as pandas gives them by default, and so as a user's model learnt them."""

    @property
    def part(self) -> PartName | None:
        return None

    @property
    def files(self) -> list[File]:
        return []

    @property
    def row_names(self) -> tuple[str, ...]:
        """The columns that only name the rows, such as a pandas index."""
        return ()

    @property
    def is_written(self) -> bool:
        """Whether it is text or a spreadsheet, to which people add rows of totals."""
        return False

    @property
    def separator(self) -> str:
        """What separates the cells of a text file. Other tables count as separated by commas."""
        return ","

    @property
    def models(self) -> Mapping[str, Any]:
        """The fitted models whose outputs are columns, by name."""
        return {}

    def model_inputs(self, name: str) -> "pd.DataFrame":
        """The raw columns that one of `models` reads."""
        raise KeyError(name)

    def head(self, names: Sequence[str], rows: int) -> ArrowBatch:
        """About so many of the first rows, for little work."""
        first = next(self.batches(names))
        columns = {name: values[:rows] for name, values in first.columns.items()}
        return ArrowBatch(self, first.rows[:rows], columns)

    def place(self, row: int, column: str | None = None) -> str:
        """Where a row of data is. This may read a file again, so it is for errors only."""
        return f"{self.name}, row {row + 1}"

    def written_row(self, row: int) -> Sequence[str]:
        """Every cell of one row of a table that `is_written`. This reads the file again."""
        return ()

    def notation(self, column: str) -> Notation:
        return Notation()

    def has(self, column: str) -> bool:
        return fold(column) in self._positions

    def positions(self, column: str) -> list[int]:
        if (found := self._positions.get(fold(column))) is None:
            raise FairMLError(
                f"{self.name} has no column {quoted(column)}. " + suggestion(column, self.columns)
            )
        return found

    def whole(self, names: Sequence[str]) -> dict[str, pa.ChunkedArray]:
        batches = list(self.batches(names))
        return {name: chunked([batch.columns[name] for batch in batches]) for name in names}

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.columns):
            positions.setdefault(fold(name), []).append(position)
        return positions

    def _wanted(self, names: Sequence[str]) -> list[int]:
        """The positions to read. Rows cannot be counted without any."""
        return sorted({position for name in names for position in self.positions(name)}) or [0]

    def _batch(self, rows: range, names: Sequence[str], read: Mapping[int, pa.Array]) -> ArrowBatch:
        places = {name: self.positions(name) for name in names}
        batch = ArrowBatch(self, rows, {n: simplified(read[at[0]]) for n, at in places.items()})
        for name, positions in places.items():
            for copy in positions[1:]:
                refuse_different(batch, name, simplified(read[copy]), "two columns have this name")
        return batch


def read_ahead(batches: Iterator[ArrowBatch]) -> Iterator[ArrowBatch]:
    """Arrow reads the next batch, without the GIL, while the caller works on this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def arrow_copy(content: bytes) -> pa.BufferReader:
    """Arrow's threads must not be left holding Python's objects when Python shuts down."""
    copy = pa.allocate_buffer(len(content))
    memoryview(copy).cast("B")[:] = content
    return pa.BufferReader(copy)


def batch_rows(width: int) -> int:
    return min(BATCH_ROWS, BATCH_CELLS // max(width, 1))


def is_string(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def simplified(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, of a type that Arrow's functions all take. Bytes that are UTF-8 become text."""
    kind = values.type
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if is_string(kind) or kind in (pa.float64(), pa.int64()):
        return values
    if pa.types.is_dictionary(kind):
        inner = simplified(values.dictionary)
        coded = pa.DictionaryArray.from_arrays(values.indices, inner)
        usable = is_string(inner.type) and not inner.null_count
        return coded if usable else coded.dictionary_decode()
    if isinstance(kind, pa.BaseExtensionType):
        return simplified(values.storage)
    if pa.types.is_float16(kind):
        return values.cast(pa.float32())
    if pa.types.is_null(kind) or pa.types.is_string_view(kind) or "binary" in str(kind)[:17]:
        try:
            return values.cast(pa.string())
        except pa.ArrowException:
            return values
    return values


def chunked(arrays: Iterable[pa.Array]) -> pa.ChunkedArray:
    """The pieces of one column from several batches, as text if their types differ."""
    plain = [a.dictionary_decode() if pa.types.is_dictionary(a.type) else a for a in arrays]
    kinds = list(dict.fromkeys(a.type for a in plain if a.null_count < len(a))) or [plain[0].type]
    kind = kinds[0]
    if not any(map(pa.types.is_nested, kinds)) and (len(kinds) > 1 or is_string(kind)):
        kind = pa.string()
    try:
        pieces = [a.cast(kind) if a.null_count < len(a) else pa.nulls(len(a), kind) for a in plain]
    except pa.ArrowException as error:
        raise FairMLError(
            f"A column has the type {kinds[0]} in one file and {kinds[-1]} in another."
        ) from error
    return pa.chunked_array(pieces, kind)


def refuse_different(batch: ArrowBatch, name: str, copy: pa.Array, cause: str) -> None:
    """Two columns of one name are one column, if they agree."""
    try:
        first, second = (
            pc.utf8_trim_whitespace(values.cast(pa.string())).fill_null("")
            for values in (batch.columns[name], copy)
        )
    except pa.ArrowException as error:
        raise batch.error(0, name, f"{cause}. Rename one of them.") from error
    if (row := pc.index(pc.equal(first, second), False).as_py()) >= 0:
        raise batch.error(
            row,
            name,
            f"{cause}, and here one holds {quoted(first[row].as_py())} and the other "
            f"{quoted(second[row].as_py())}. Rename one of them.",
        )
