"""From the flat tables of the results to studies."""

from collections.abc import Mapping
from typing import Any

from fairml.report.view.story import story
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, grouped
from fairml.results import TABLES, Results, records_of

VARIANT_TABLES = [name for name in TABLES if name not in ("studies", "variants", "proxies")]


def studies(results: Results, backends: Mapping[str, str] | None = None) -> list[Study]:
    """In a comparison, `backends` has the backend of each label that belongs to one only."""
    variants: dict[tuple[str, str], Variant] = {}
    for key, rounds in grouped(results["variants"], lambda r: (r["study"], r["variant"])).items():
        variants[key] = Variant(key[1], rounds, backend=(backends or {}).get(key[1]))
    for table in VARIANT_TABLES:
        record: Mapping[str, Any]
        for record in records_of(results, table):
            records_of(variants[record["study"], record["variant"]].tables, table).append(record)
    found = [
        Study(
            study,
            [variant for (name, _), variant in variants.items() if name == study["study"]],
            [proxy for proxy in results["proxies"] if proxy["study"] == study["study"]],
        )
        for study in results["studies"]
    ]
    for study in found:
        lead = story(study).lead
        study.worst_round = lead.repeat if lead else None
    return found
