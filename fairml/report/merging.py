"""The backends of a comparison as one set of studies.

A variant appears once if it has the same values everywhere, and else once for each backend that
ran it.
"""

from typing import Any, cast

from fairml.report.comparison import EQUAL, Comparison
from fairml.report.view.building import VARIANT_TABLES, studies
from fairml.report.view.study import Study
from fairml.report.view.variant import grouped
from fairml.results import Results, StudyRecord, records_of


def merged_studies(comparison: Comparison) -> list[Study]:
    runs = comparison.results
    chosen = {(c["study"], c["repeat"], c["backend"], c["variant"]) for c in comparison.choices}
    rounds = grouped(comparison.variants, lambda one: (one.study, one.variant))
    speaker = {
        key: own[0].backends[0]
        for key, own in rounds.items()
        if all(r.outcome == EQUAL for r in own)
    }
    # Analyses may exist only on the backend that selected a variant, so that one speaks for it.
    for name, _, own, choice in sorted(chosen, key=str):
        if own and choice and (name, choice) in speaker:
            speaker[name, choice] = own
    chosen |= {(s, r, speaker[s, v], v) for s, r, _, v in chosen if v and (s, v) in speaker}
    ran_somewhere = {key for key, own in rounds.items() if any(one.backends for one in own)}
    backends: dict[str, str] = {}

    def label(backend: str, study: str, variant: str | None) -> str | None:
        if variant is None or (study, variant) in speaker:
            return variant
        backends[f"{variant} on {backend}"] = backend
        return f"{variant} on {backend}"

    places = {key: place for place, key in enumerate(rounds)}
    variants: list[tuple[int, dict[str, Any]]] = []
    tables: dict[str, list[Any]] = {name: [] for name in VARIANT_TABLES}
    for backend, results in runs.items():
        for record in results["variants"]:
            key = study, variant = record["study"], record["variant"]
            replaced = record["status"] == "unsupported" and key in ran_somewhere
            if speaker.get(key, backend) == backend and not replaced:
                changes = {
                    "variant": label(backend, study, variant),
                    "baseline": label(backend, study, record["baseline"]),
                    "unmitigated": label(backend, study, record["unmitigated"]),
                    "selected": (study, record["repeat"], backend, variant) in chosen,
                    "series": record["series"] + f" on {backend}" * (key not in speaker),
                }
                variants.append((places[key], {**record, **changes}))
        for name, records in tables.items():
            records += (
                {**row, "variant": label(backend, row["study"], row["variant"])}
                for row in records_of(results, name)
                if speaker.get((row["study"], row["variant"]), backend) == backend
            )
    versions = grouped((s for run in runs.values() for s in run["studies"]), lambda s: s["study"])
    merged = {
        **next(iter(runs.values())),
        **tables,
        "variants": [record for _, record in sorted(variants, key=lambda pair: pair[0])],
        "studies": [_study(comparison, same) for same in versions.values()],
    }
    return studies(cast(Results, merged), backends)


def _study(comparison: Comparison, versions: list[StudyRecord]) -> StudyRecord:
    return {
        **versions[0],
        "passed": comparison.study_passed(versions[0]["study"]),
        "warnings": list(dict.fromkeys(text for one in versions for text in one["warnings"])),
        "failures": list(dict.fromkeys(text for one in versions for text in one["failures"])),
        "metric_calls": {k: call for one in versions for k, call in one["metric_calls"].items()},
    }
