"""The shape of `results.json`; docs/results.md describes each field."""

from typing import Any

FORMAT = 1
TABLES = (
    "studies",
    "variants",
    "measures",
    "groups",
    "requirements",
    "strata",
    "calibration",
    "curves",
    "summaries",
    "proxies",
    "details",
)
# What every record of a variant starts with.
KEYS = ("study", "variant", "classifier", "mitigation", "prepare", "threshold", "repeat")
# A ratio of exactly four fifths can come out a hair under 0.8.
ROUNDING = 1e-12

Record = dict[str, Any]
Tables = dict[str, list[Record]]
Results = dict[str, Any]


def empty_tables() -> Tables:
    return {name: [] for name in TABLES}


def all_passed(verdicts: list[bool | None]) -> bool | None:
    """Whether everything that has a requirement meets it; None where nothing has one."""
    judged = [verdict for verdict in verdicts if verdict is not None]
    return all(judged) if judged else None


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


def keys_of(variant: Record) -> Record:
    return {name: variant[name] for name in KEYS}


def add_measured(
    tables: Tables, variant: Record, split: str, measured: Tables, in_sample: bool = False
) -> None:
    """Add what was measured on one split, under the variant's keys."""
    keys = keys_of(variant) | {"split": split}
    for name, records in measured.items():
        extra = {"in_sample": in_sample} if name == "measures" else {}
        tables[name] += [keys | record | extra for record in records]
