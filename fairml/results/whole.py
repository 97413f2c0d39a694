"""All that a run found, as `results.json` holds it, and a comparison of several runs."""

from collections.abc import Iterable
from typing import Any, TypedDict, get_args, get_type_hints

from fairml.results.measures import MeasuredTables
from fairml.results.studies import ProxyRecord, StudyRecord
from fairml.results.variants import (
    ConflictRecord,
    DetailRecord,
    SummaryRecord,
    TradeOffRecord,
    VariantRecord,
)

FORMAT = 1


class ModelSource(TypedDict):
    name: str
    sha256: str
    # Null where a script or notebook ran on its own.
    text: str | None


class DataSource(TypedDict):
    dataset: str
    name: str
    sha256: str


class Embedding(TypedDict):
    """The pretrained model that turned a column of text into vectors."""

    column: str
    model: str
    revision: str | None


class Provenance(TypedDict):
    created: str
    versions: dict[str, str]
    model: ModelSource
    script_sha256: str | None
    data: list[DataSource]
    embeddings: list[Embedding]


class Tables(MeasuredTables):
    studies: list[StudyRecord]
    variants: list[VariantRecord]
    summaries: list[SummaryRecord]
    proxies: list[ProxyRecord]
    details: list[DetailRecord]
    trade_offs: list[TradeOffRecord]
    conflicts: list[ConflictRecord]


class Results(Tables):
    format: int
    backend: str
    passed: bool | None
    provenance: Provenance


class Choice(TypedDict):
    """The selection across backends, for one round of a study."""

    study: str
    repeat: int
    # Both null where no variant qualifies.
    backend: str | None
    variant: str | None
    passed: bool | None


TABLES = tuple(dict.fromkeys(["studies", "variants", *Tables.__annotations__]))


def empty_tables() -> Tables:
    tables: Any = {name: [] for name in TABLES}
    return tables


def records_of(tables: Tables, name: str) -> list[Any]:
    """A table whose name is known only at run time."""
    by_name: Any = tables
    return by_name[name]


def fields_of(name: str) -> list[str]:
    """Those of a table's records."""
    (record,) = get_args(get_type_hints(Tables)[name])
    return list(record.__annotations__)


def all_passed(verdicts: Iterable[bool | None]) -> bool | None:
    """Whether everything that has a requirement meets it; None where nothing has one."""
    judged = [verdict for verdict in verdicts if verdict is not None]
    return all(judged) if judged else None
