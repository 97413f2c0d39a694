"""Reads the formats that store a type for each column, each through one library."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.files import opened
from fairml.reading.formats import Format
from fairml.reading.json_lines import read_json_lines
from fairml.reading.table import BATCH_ROWS, arrow_copy, batch_rows, is_string, simplified
from fairml.spec.source import Source

# A list may hold about this many numbers, as an embedding does.
_LIST_CELLS = 1000


def read_head(
    path: Path, kind: Format, source: Source, rows: int, cells: int
) -> tuple[list[tuple[str, list[Any]]], list[str], int]:
    """Each column's name with its first values, the columns of an index, and the rows in all."""
    with _explained(path, kind):
        if kind == "Parquet":
            with _parquet(path) as file:
                schema, total = file.schema_arrow, file.metadata.num_rows
                flat = [f.name for f in stored_fields(schema) if not pa.types.is_nested(f.type)]
                batches = file.iter_batches(rows, columns=list(dict.fromkeys(flat)))
                head = next(batches, schema.empty_table())
        else:
            head = _READERS[kind](path, source, rows + 1)
            schema, total = head.schema, len(head)
        fields = stored_fields(schema)
        head = head[: min(rows, cells // max(len(fields), 1) + 10)]
        found = dict(zip(head.schema.names, head.columns, strict=True))
        columns = [(f.name, _shown(found.get(f.name), len(head))) for f in fields]
    if not columns:
        raise FairMLError(f"{path} is empty.")
    return columns, index_columns(schema), total


def typed_batches(
    path: Path, kind: Format, source: Source, wanted: Sequence[int], rows: int | None = None
) -> Iterator[pa.RecordBatch]:
    """With `rows`, only the first batch is wanted, and need be no longer."""
    with _explained(path, kind):
        if kind != "Parquet":
            table = _READERS[kind](path, source, rows or 0)
            names = _names(path, stored_fields(table.schema), wanted)
            yield from table.select(names).to_batches(rows or batch_rows(len(names)))
            return
        with _parquet(path) as file:
            fields = stored_fields(file.schema_arrow)
        names = _names(path, fields, wanted)
        texts = [fields[at].name for at in wanted if is_string(fields[at].type)]
        lists = sum(pa.types.is_nested(fields[at].type) for at in wanted)
        size = min(batch_rows(len(names) + _LIST_CELLS * lists), rows or BATCH_ROWS)
        with _parquet(path, read_dictionary=texts, pre_buffer=False) as file:
            for batch in file.iter_batches(size, columns=names):
                yield batch.select(names)


def stored_fields(schema: pa.Schema) -> list[pa.Field]:
    """pandas stores an unnamed index as a column of its own, which is nobody's data."""
    return [field for field in schema if not field.name.startswith("__index_level_")]


def index_columns(schema: pa.Schema) -> list[str]:
    stored = (schema.pandas_metadata or {}).get("index_columns", ())
    return [name for name in stored if isinstance(name, str)]


def _names(path: Path, fields: Sequence[pa.Field], wanted: Sequence[int]) -> list[str]:
    names = [fields[position].name for position in wanted]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise FairMLError(f"{path} has two columns called {quoted(repeated)}. Rename one.")
    return names


def _shown(values: pa.Array | None, size: int) -> list[Any]:
    if values is None or pa.types.is_nested(values.type):
        return [None] * size
    try:
        return list(simplified(values).to_pylist())
    except (ValueError, OverflowError):
        # Arrow's dates go beyond Python's.
        return [None] * size


@contextmanager
def _explained(path: Path, kind: Format) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, LookupError) as error:
        raise _unreadable(path, kind, error) from error


def _unreadable(path: Path, kind: str, error: Exception) -> FairMLError:
    cause = str(error).rstrip(". \n")
    if isinstance(error, UnicodeError) or "encoding" in cause:
        cause += '. Give its encoding, as in source "…"(encoding = "cp1252")'
    return FairMLError(f"{path} cannot be read as {kind}: {cause}.")


def _arrow_input(path: Path) -> pa.NativeFile:
    with opened(path) as file:
        if isinstance(file, io.BufferedReader):
            return pa.OSFile(str(path))
        return arrow_copy(file.read())


@contextmanager
def _parquet(path: Path, **options: Any) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with _arrow_input(path) as stream:
        yield pq.ParquetFile(stream, **options)


def _feather(path: Path, _source: Source, rows: int) -> pa.Table:
    with _arrow_input(path) as stream:
        is_file = stream.read(6) == b"ARROW1"
        stream.seek(0)
        reader = pa.ipc.open_file(stream) if is_file else pa.ipc.open_stream(stream)
        if rows and is_file and reader.num_record_batches > 1:
            # Two batches show that the first is not all.
            first = pa.Table.from_batches([reader.get_batch(0), reader.get_batch(1)])
            if len(first) >= rows:
                return first
        return reader.read_all()


def _arff(path: Path, source: Source, _rows: int) -> pa.Table:
    import arff

    with opened(path) as file:
        try:
            content = arff.load(io.TextIOWrapper(file, source.encoding or "utf-8-sig"))
        except arff.ArffException as error:
            raise _unreadable(path, "ARFF", error) from error
    names = [name for name, _ in content["attributes"]]
    columns = list(zip(*content["data"], strict=True)) or [()] * len(names)
    return pa.table([pa.array(column) for column in columns], names)


def _statistical(reader: str, kind: Format) -> Callable[[Path, Source, int], pa.Table]:
    def read(path: Path, source: Source, rows: int) -> pa.Table:
        import pyreadstat

        options: dict[str, Any] = {"encoding": source.encoding, "row_limit": rows}
        try:
            with opened(path) as file, warnings.catch_warnings(action="ignore"):
                columns, about = getattr(pyreadstat, reader)(
                    _seekable(path, file), output_format="dict", **options
                )
            sets = about.value_labels
            if kind in ("SAS", "XPORT") and (catalog := _sas_catalog(path)):
                found = pyreadstat.read_sas7bcat(catalog, source.encoding, "dict")
                sets = found[1].value_labels
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise _unreadable(path, kind, error) from error
        labels = {name: sets.get(key) for name, key in about.variable_to_label.items()}
        arrays = [_labelled(values, labels.get(name)) for name, values in columns.items()]
        return pa.table(arrays, list(columns))

    return read


def _seekable(path: Path, file: IO[bytes]) -> Path | IO[bytes]:
    return path if isinstance(file, io.BufferedReader) else io.BytesIO(file.read())


def _sas_catalog(path: Path) -> Path | None:
    """SAS keeps value labels in a file beside the data."""
    places = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, places), None)


def _labelled(values: Sequence[Any], labels: dict[Any, str] | None) -> pa.Array:
    """A column with its codes replaced by their labels, where they have one."""
    coded = pa.array(values, from_pandas=True)
    if not labels:
        return coded
    distinct = coded.dictionary_encode()
    codes = distinct.dictionary.to_pylist()
    if labels.keys().isdisjoint(codes):
        return coded
    texts = distinct.dictionary.cast(pa.string()).to_pylist()
    shown = [labels.get(code) or text for code, text in zip(codes, texts, strict=True)]
    return pa.array(shown, pa.string()).take(distinct.indices)


_READERS: dict[Format, Callable[[Path, Source, int], pa.Table]] = {
    "Feather": _feather,
    "JSON lines": lambda path, _source, _rows: read_json_lines(path),
    "ARFF": _arff,
    "Stata": _statistical("read_dta", "Stata"),
    "SPSS": _statistical("read_sav", "SPSS"),
    "SAS": _statistical("read_sas7bdat", "SAS"),
    "XPORT": _statistical("read_xport", "XPORT"),
}
