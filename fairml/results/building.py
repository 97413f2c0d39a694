"""Adding to the records of a run."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

from fairml.results.keys import keys_of
from fairml.results.studies import Call
from fairml.results.variants import Flag, VariantRecord
from fairml.results.whole import TABLES, Tables, records_of

FLAGS = {
    "trivial": "It gives nearly everyone the same decision, so it only looks even-handed.",
    "no_threshold": "It gives decisions without scores, so the threshold does not apply.",
    "ruled_out": "It needs a protected attribute at decision time, which the study forbids.",
    "draws_lots": "It decides some cases by a random draw, which the study forbids.",
}


def flag(variant: VariantRecord, code: str, sentence: str | None = None) -> None:
    """Mark a variant wherever it is shown."""
    variant["flags"].append(Flag(code=code, message=sentence or FLAGS[code]))


def add_measured(
    tables: Tables,
    variant: VariantRecord,
    split: str,
    measured: Mapping[str, Any],
    in_sample: bool = False,
) -> None:
    """Add what was measured on one split, table by table, under the variant's keys."""
    keys = {**keys_of(variant), "split": split}
    for name, records in measured.items():
        extra = {"in_sample": in_sample} if name == "measures" else {}
        records_of(tables, name).extend(keys | record | extra for record in records)


def add_tables(tables: Tables, more: Tables) -> None:
    for name in TABLES:
        records_of(tables, name).extend(records_of(more, name))


def call_of(name: str, arguments: Mapping[str, Any]) -> Call:
    return Call(name=name, arguments=as_json(arguments))


def as_json(value: Any) -> Any:
    """An edited script may give any object as an argument. It is then recorded as text."""
    if isinstance(value, Mapping):
        return {str(key): as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    is_plain = isinstance(value, str | int | None) or (isinstance(value, float) and isfinite(value))
    return value if is_plain else str(value)
