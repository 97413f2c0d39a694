"""Decides which columns of a dataset are read, and the kind of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from fairml.data.columns import missing_markers
from fairml.data.kinds import Kind, kind_of
from fairml.data.lineage import is_stored, stored_inputs
from fairml.data.roles import Roles
from fairml.names import fold, names_identifier
from fairml.reading.layout import identifies
from fairml.reading.table import ArrowBatch, chunked
from fairml.spec.conditions import Condition
from fairml.spec.dataset import Dataset


@dataclass(frozen=True)
class Schema:
    """The columns to read, each with its kind. Every batch of a dataset follows one schema."""

    kinds: Mapping[str, Kind]
    # Would-be features that are not worth reading, with their kind.
    skipped: Mapping[str, Kind]

    @classmethod
    def infer(cls, dataset: Dataset, roles: Roles, batches: Sequence[ArrowBatch]) -> Self:
        row_names = {fold(name) for batch in batches for name in batch.table.row_names}
        derived = [name for name in roles.features if name in dataset.derived]
        essential = set(stored_inputs(dataset, [*roles.named, *dataset.filtered_on, *derived]))
        counted = dataset.frequency or (dataset.label and dataset.label.out_of)
        declared = _declared_kinds(dataset)
        kinds: dict[str, Kind] = {}
        skipped: dict[str, Kind] = {}
        for name in batches[0].columns:
            spare = name not in essential and name not in roles.listed
            coded = name in roles.categorical or name == dataset.unit
            if declared.get(fold(name)) == "prose":
                kinds[name] = "prose"
                continue
            if spare and (name not in roles.features or (fold(name) in row_names and not coded)):
                kinds[name] = "identifier"
                continue
            values = chunked(batch.columns[name] for batch in batches)
            markers = missing_markers(dataset, name)
            kind = declared.get(fold(name)) or kind_of(values, markers, coded=coded)
            if kind == "vector" and name in essential:
                raise batches[0].error(0, name, "lists of numbers can only be features.")
            # In a table of counts, a value that many people share has few lines.
            shared = coded or (counted and kind == "text")
            if spare and not shared and is_identifier(name, kind, values):
                kind = "identifier"
            (skipped if spare and kind in ("date", "other") else kinds)[name] = kind
        return cls(kinds, skipped)


def columns_to_read(
    dataset: Dataset, roles: Roles, identifiers: Sequence[str] | None = None
) -> list[str]:
    identifiers = roles.identifiers if identifiers is None else identifiers
    wanted = [*roles.named, *dataset.filtered_on, *roles.features, *identifiers]
    place = {name: position for position, name in enumerate(roles.header)}
    return sorted(stored_inputs(dataset, wanted), key=lambda name: place.get(name, -1))


def _declared_kinds(dataset: Dataset) -> dict[str, Kind]:
    """The kinds that the model's clauses call for, by folded name."""
    tests: list[tuple[str, Condition | None]] = [
        (one.column, condition) for one in dataset.protected for condition in one.conditions
    ]
    numbers = [*dataset.numbers, dataset.weight or "", dataset.frequency or ""]
    numbers += [column for one in dataset.protected for column in one.probabilities.values()]
    if label := dataset.label:
        tests.append((label.column, label.favorable))
        counted = label.task == "regression" or label.out_of is not None
        numbers += [label.column, label.out_of or ""] * counted
    numbers += [column for column, condition in tests if condition and not condition.named]
    kinds: dict[str, Kind] = {name: "number" for name in numbers if name not in dataset.derived}
    kinds.update({name: "number" for name in dataset.numbers if is_stored(dataset, name)})
    kinds.update({name: "date" for name in dataset.dates if is_stored(dataset, name)})
    kinds.update({text.column: "prose" for text in dataset.texts})
    return {fold(name): kind for name, kind in kinds.items()}


def is_identifier(name: str, kind: Kind, values: pa.ChunkedArray) -> bool:
    filled = len(values) - values.null_count
    if kind == "text":
        return identifies(pc.count_distinct(values).as_py(), filled)
    if kind != "number" or not names_identifier(name):
        return False
    fractions = pc.match_substring_regex(values.cast(pa.string()), r"[.,]\d*[1-9]")
    different = pc.count_distinct(values).as_py()
    return not pc.any(fractions).as_py() and different * 10 > filled * 9 and different >= 10
