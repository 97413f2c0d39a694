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

Record = dict[str, Any]
Tables = dict[str, list[Record]]
Results = dict[str, Any]


def empty_tables() -> Tables:
    return {name: [] for name in TABLES}


def all_passed(verdicts: list[bool | None]) -> bool | None:
    """Whether everything that has a requirement meets it; None where nothing has one."""
    judged = [verdict for verdict in verdicts if verdict is not None]
    return all(judged) if judged else None
