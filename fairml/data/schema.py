"""Gives the cells of a file their types."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairml.data.dates import DateReader
from fairml.data.kinds import Kind, kind_of
from fairml.data.numbers import NumberReader, encoded, first_row, is_string
from fairml.data.roles import Roles, is_stored, stored_inputs
from fairml.data.totals import Sums
from fairml.data.values import categorical, key_of, spell
from fairml.names import fold, names_identifier, quoted, tidy
from fairml.reading.cells import Cells
from fairml.reading.data_file import DataFile
from fairml.reading.layout import identifies
from fairml.rows import Array
from fairml.spec.conditions import Condition
from fairml.spec.dataset import Dataset

_CELL_ERRORS = ("#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")


@dataclass(frozen=True)
class Schema:
    """The columns to read, each with its kind. Every batch of a dataset follows one schema."""

    kinds: Mapping[str, Kind]
    # Would-be features that are not worth reading, with their kind.
    skipped: Mapping[str, Kind]

    @classmethod
    def infer(cls, dataset: Dataset, roles: Roles, batches: Sequence[Cells]) -> Self:
        markers = set(map(key_of, dataset.missing))
        derived = [name for name in roles.features if name in dataset.derived]
        essential = set(stored_inputs(dataset, [*roles.named, *dataset.filtered_on, *derived]))
        declared = _declared_kinds(dataset)
        kinds: dict[str, Kind] = {}
        skipped: dict[str, Kind] = {}
        for name in batches[0].columns:
            spare = name not in essential and name not in roles.listed
            if spare and name not in roles.features:
                kinds[name] = "identifier"
                continue
            values = _joined([batch.columns[name] for batch in batches])
            coded = name in roles.categorical or name == dataset.unit
            kind = declared.get(name) or kind_of(values, markers, coded=coded)
            if kind == "vector" and name in essential:
                raise batches[0].error(0, name, "lists of numbers can only be features.")
            if spare and not coded and is_identifier(name, kind, values):
                kind = "identifier"
            (skipped if spare and kind in ("date", "other") else kinds)[name] = kind
        return cls(kinds, skipped)


def columns_to_read(dataset: Dataset, roles: Roles) -> list[str]:
    wanted = [*roles.named, *dataset.filtered_on, *roles.features, *roles.identifiers]
    place = {name: position for position, name in enumerate(roles.header)}
    return sorted(stored_inputs(dataset, wanted), key=lambda name: place.get(name, -1))


def _declared_kinds(dataset: Dataset) -> dict[str, Kind]:
    tests: list[tuple[str, Condition | None]] = [
        (one.column, condition) for one in dataset.protected for condition in one.conditions
    ]
    numbers = [*dataset.numbers, dataset.weight or ""]
    if label := dataset.label:
        tests.append((label.column, label.favorable))
        numbers += [label.column] * (label.task == "regression")
    numbers += [column for column, condition in tests if condition and not condition.named]
    kinds: dict[str, Kind] = {name: "number" for name in numbers if name not in dataset.derived}
    kinds.update({name: "number" for name in dataset.numbers if is_stored(dataset, name)})
    kinds.update({name: "date" for name in dataset.dates if is_stored(dataset, name)})
    return kinds


def _joined(arrays: Sequence[pa.Array]) -> pa.ChunkedArray:
    filled = [array for array in arrays if array.null_count < len(array)] or arrays[:1]
    plain = [a.dictionary_decode() if pa.types.is_dictionary(a.type) else a for a in filled]
    kinds = {array.type for array in plain}
    if not any(map(pa.types.is_nested, kinds)) and (len(kinds) > 1 or is_string(plain[0].type)):
        plain = [array.cast(pa.string()) for array in plain]
    return pa.chunked_array([array for array in plain if array.type == plain[0].type])


def is_identifier(name: str, kind: Kind, values: pa.ChunkedArray) -> bool:
    filled = len(values) - values.null_count
    if kind == "text":
        return identifies(pc.count_distinct(values).as_py(), filled)
    if kind != "number" or not names_identifier(name):
        return False
    fractions = pc.match_substring_regex(values.cast(pa.string()), r"[.,]\d*[1-9]")
    different = pc.count_distinct(values).as_py()
    return not pc.any(fractions).as_py() and different * 10 > filled * 9 and different >= 10


def typed_batches(
    batches: Iterable[Cells],
    file: DataFile,
    dataset: Dataset,
    kinds: Mapping[str, Kind],
    *,
    scoring: bool = False,
) -> Iterator[tuple[Cells, pd.DataFrame]]:
    """Each batch of one file with its table: floats, days as floats, and categories."""
    markers = set(map(key_of, dataset.missing))
    numbers = NumberReader(file, markers, scoring)
    dates = DateReader(file.layout.source.date_order, markers)
    sums = Sums(file)
    for cells in batches:
        columns: dict[str, Any] = {}
        for name, kind in kinds.items():
            values = cells.columns[name]
            if kind == "vector":
                matrix = _vectors(cells, name)
                columns |= {f"{name}[{at}]": column for at, column in enumerate(matrix.T)}
            elif pa.types.is_nested(values.type) or kind == "other":
                raise cells.error(0, name, f"values of the type {values.type} cannot be used.")
            elif kind == "number" or kind == "empty":
                columns[name] = numbers.read(cells, name)
            elif kind == "date":
                columns[name] = dates.read(cells, name)
            elif kind == "identifier":
                columns[name] = pd.array(pc.utf8_trim_whitespace(values.cast(pa.string())), "str")
            else:
                columns[name] = _text(values, markers)
                _refuse_cell_errors(cells, name, columns[name])
        table = pd.DataFrame(columns, pd.RangeIndex(cells.size), copy=False)
        _refuse_repeated_header(cells, table, kinds)
        sums.add(table)
        yield cells, table
    sums.check()


def _text(values: pa.Array, markers: set[str]) -> pd.Categorical:
    codes, dictionary = encoded(values)
    texts = (
        "" if value is None or value != value else tidy(spell(value))
        for value in dictionary.to_pylist()
    )
    kept = [text if text and not (markers and key_of(text) in markers) else None for text in texts]
    return categorical(codes, kept)


def _refuse_cell_errors(cells: Cells, name: str, column: pd.Categorical) -> None:
    """A failed formula would be a group, or an unfavourable outcome."""
    faulty = np.flatnonzero(column.categories.isin(_CELL_ERRORS)).tolist()
    if (row := first_row(column.codes, faulty)) is not None:
        shown = quoted(column[row])
        advice = f"Correct it, or declare it with missing {shown}."
        raise cells.error(row, name, f"{shown} is a spreadsheet's error. {advice}")


def _vectors(cells: Cells, name: str) -> Array:
    values = cells.columns[name]
    if not cells.size:
        return np.empty((0, 0))
    if not hasattr(values.type, "value_type") or pa.types.is_dictionary(values.type):
        raise cells.error(0, name, "a list of numbers is expected.")
    lengths = pc.list_value_length(values)
    width = pc.max(lengths).as_py() or 0
    if (row := pc.index(pc.equal(lengths, width), False).as_py()) >= 0:
        raise cells.error(row, name, f"the list has {lengths[row]} numbers, and others {width}.")
    matrix = np.full((cells.size, width), np.nan, order="F")
    filled = values.is_valid().to_numpy(zero_copy_only=False)
    matrix[filled] = values.flatten().to_numpy(zero_copy_only=False).reshape(filled.sum(), width)
    if (endless := np.isinf(matrix).any(axis=1)).any():
        raise cells.error(int(endless.argmax()), name, "the list holds an infinite number.")
    return matrix


def _refuse_repeated_header(cells: Cells, table: pd.DataFrame, kinds: Mapping[str, Kind]) -> None:
    """In a number column the name is a stray word. In text columns it would become a group."""
    names = [name for name, kind in kinds.items() if kind == "text"]
    if len(names) < 2:
        return
    repeats = np.ones(len(table), bool)
    for name in names:
        same = [text for text in table[name].cat.categories.tolist() if fold(text) == fold(name)]
        if not same:
            return
        repeats &= table[name].isin(same).to_numpy()
    if repeats.any():
        problem = f"{quoted(names[0])} repeats the header. Delete the row from the file."
        raise cells.error(int(repeats.argmax()), names[0], problem)
