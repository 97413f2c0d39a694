"""The typed records of `results.json`; docs/results.md describes each field."""

from typing import Any

from fairml.results.keys import KEYS, Keys, SplitKeys, keys_of
from fairml.results.serialising import json_bytes, read_results
from fairml.results.stored import completed
from fairml.results.studies import (
    Call,
    Dates,
    GroupingRecord,
    ModelRecord,
    Outcome,
    OverClause,
    ProxyRecord,
    RequirementClause,
    RowCounts,
    SelectClause,
    SmallGroupsClause,
    SplitRecord,
    StudyRecord,
    Withheld,
    metric_name,
)
from fairml.results.variants import (
    Cause,
    Conflict,
    ConflictRecord,
    DetailRecord,
    DetailTable,
    Flag,
    Kind,
    Loss,
    Rule,
    Steps,
    SummaryRecord,
    SweptThreshold,
    TradeOffPoint,
    TradeOffRecord,
    VariantRecord,
    new_variant,
)
from fairml.results.whole import (
    FORMAT,
    TABLES,
    Choice,
    DataSource,
    Embedding,
    Provenance,
    Results,
    Tables,
    all_passed,
    empty_tables,
    records_of,
)

__all__ = [
    "FORMAT",
    "KEYS",
    "ROUNDING",
    "TABLES",
    "Call",
    "Cause",
    "Choice",
    "Conflict",
    "ConflictRecord",
    "DataSource",
    "Dates",
    "DetailRecord",
    "DetailTable",
    "Embedding",
    "Flag",
    "GroupingRecord",
    "Keys",
    "Kind",
    "Loss",
    "ModelRecord",
    "Outcome",
    "OverClause",
    "Provenance",
    "ProxyRecord",
    "RequirementClause",
    "Results",
    "RowCounts",
    "Rule",
    "SelectClause",
    "SmallGroupsClause",
    "SplitKeys",
    "SplitRecord",
    "Steps",
    "StudyRecord",
    "SummaryRecord",
    "SweptThreshold",
    "Tables",
    "TradeOffPoint",
    "TradeOffRecord",
    "VariantRecord",
    "Withheld",
    "all_passed",
    "completed",
    "empty_tables",
    "json_bytes",
    "keys_of",
    "metric_name",
    "new_variant",
    "read_results",
    "records_of",
]

# A ratio of exactly four fifths can come out a hair under 0.8.
ROUNDING = 1e-12

Record = dict[str, Any]


def variant_record(**fields: Any) -> Record:
    """A record of `variants`, with every field that `fields` leaves out at its default."""
    return {
        **dict.fromkeys(KEYS),
        "repeat": 0,
        "kind": None,
        "status": "ok",
        "reason": None,
        "selected": False,
        "qualifies": False,
        "passed": None,
        "baseline": None,
        "flags": [],
        "needs_group": False,
        "randomised": False,
        "cutoff": None,
        "series": fields["variant"],
        "sweep": {},
        "algorithm": None,
        "objective": None,
        "fingerprint": None,
    } | fields


def add_measured(
    tables: Tables, variant: Record, split: str, measured: Tables, in_sample: bool = False
) -> None:
    """Add what was measured on one split, under the variant's keys."""
    keys = keys_of(variant) | {"split": split}
    for name, records in measured.items():
        extra = {"in_sample": in_sample} if name == "measures" else {}
        tables[name] += [keys | record | extra for record in records]
