"""A comparison of backends for people: a full report across them, and where they differ."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rich.console import Console

from fairml.report import advice, background, page, terminal, variant_tables, words
from fairml.report import comparison as outcomes
from fairml.report.blocks import (
    Block,
    Cell,
    Column,
    Finding,
    Fold,
    Row,
    Section,
    Table,
    Tag,
    Text,
    Tone,
    estimate_cell,
)
from fairml.report.comparison import OUTCOMES, Comparison
from fairml.report.finding import finding
from fairml.report.measure_tables import grouped
from fairml.report.records import Estimate, Record, Results
from fairml.report.view import VARIANT_TABLES, Study, studies

_TONES: dict[str, Tone] = {outcomes.EQUAL: "good", outcomes.DIFFERENT: "unsure"}
_NOISE_NOTE = (
    "Equal means within 1e-9. Within sampling noise means that each value lies in the other's "
    "95% interval."
)


def comparison_report(comparison: Comparison) -> str:
    """One self-contained page on all the backends."""
    results = _merged(comparison)
    chapters = []
    for study in studies(results):
        chapter = page.chapter(study)
        sections = list(chapter.sections)
        after = max(i for i, one in enumerate(sections) if i == 0 or one.title == "Variants")
        sections.insert(after + 1, Section("Backends side by side", _blocks(comparison, study)))
        chapters.append(page.Chapter(study, _finding(comparison, study), sections))
    provenance = [background.provenance(one) for one in comparison.results.values()]
    return page.render_page(results, chapters, provenance)


def comparison_pages(comparison: Comparison) -> dict[str, str]:
    """Every page that a comparison writes, by file name."""
    return {"report.html": comparison_report(comparison)}


def print_comparison(comparison: Comparison, console: Console) -> None:
    results = _merged(comparison)
    for study in studies(results):
        terminal.print_tables(study, results["backend"], console)
        lines = [line for line in _lines(comparison, study) if line["outcome"] != outcomes.EQUAL]
        terminal.print_notices(
            [
                (_tag(outcome), words.listing([line["variant"] for line in alike], 3), reason or "")
                for (outcome, reason), alike in grouped(lines, "outcome", "reason").items()
            ],
            console,
        )
        terminal.print_finding(_finding(comparison, study), console)


def _merged(comparison: Comparison) -> Results:
    """All the backends as one set of results.

    A variant appears once if it has the same values everywhere, and else once for each backend
    that ran it.
    """
    everything = comparison.results
    first = next(iter(everything.values()))
    chosen = {(c["study"], c["repeat"], c["backend"], c["variant"]) for c in comparison.choices}
    lines = grouped(comparison.variants, "study", "variant")
    shared = {key for key, rounds in lines.items() if all(map(_agrees, rounds))}
    # Analyses may exist only on the backend that selected a variant, so that one speaks for it.
    speaker = {key: lines[key][0]["backends"][0] for key in shared}
    speaker |= {(s, v): backend for s, _, backend, v in sorted(chosen, key=str) if (s, v) in shared}
    chosen |= {(s, r, speaker[s, v], v) for s, r, _, v in chosen if (s, v) in shared}
    ran_somewhere = {key for key, rounds in lines.items() if any(r["backends"] for r in rounds)}

    def label(backend: str, study: str, variant: str | None) -> str | None:
        return f"{variant} on {backend}" if variant and (study, variant) not in shared else variant

    merged: dict[str, Any] = {name: [] for name in ("variants", *VARIANT_TABLES)}
    for backend, results in everything.items():
        for name, records in merged.items():
            for record in results.get(name, ()):
                key = study, variant = record["study"], record["variant"]
                if speaker.get(key, backend) != backend:
                    continue
                changes: dict[str, Any] = {"variant": label(backend, study, variant)}
                if name == "variants":
                    if record["status"] == "unsupported" and key in ran_somewhere:
                        continue
                    changes["baseline"] = label(backend, study, record.get("baseline"))
                    changes["selected"] = (study, record["repeat"], backend, variant) in chosen
                    if key not in shared:
                        changes["backend"] = backend
                        changes["series"] = f"{record.get('series')} on {backend}"
                    changes["order"] = key
                records.append({**record, **changes})
    order = {key: index for index, key in enumerate(lines)}
    merged["variants"].sort(key=lambda record: order[record["order"]])
    versions = grouped((s for one in everything.values() for s in one["studies"]), "study")
    merged["studies"] = [
        {**same[0], "passed": comparison.study_passed(name), **_notices(same)}
        for (name,), same in versions.items()
    ]
    return {**first, **merged, "backend": words.listing(list(everything))}


def _agrees(line: Record) -> bool:
    return bool(line["outcome"] == outcomes.EQUAL)


def _notices(versions: Sequence[Record]) -> dict[str, list[str]]:
    return {
        kind: list(dict.fromkeys(text for study in versions for text in study.get(kind, ())))
        for kind in ("warnings", "failures")
    }


def _lines(comparison: Comparison, study: Study) -> list[Record]:
    """Each variant's gravest outcome over the rounds. Training labels count only on their own."""
    first = next(iter(comparison.results.values()))
    labels = {
        record["variant"]
        for record in first["variants"]
        if record["study"] == study.name and record["kind"] == "labels" and not study.judges_labels
    }
    own = [
        v for v in comparison.variants if v["study"] == study.name and v["variant"] not in labels
    ]
    return [
        max(rounds, key=lambda line: OUTCOMES.index(line["outcome"]))
        for rounds in grouped(own, "variant").values()
    ]


def _finding(comparison: Comparison, study: Study) -> Finding:
    found = finding(study)
    lines = _lines(comparison, study)
    counts = Counter(line["outcome"] for line in lines)
    backends = words.listing(list(comparison.results))
    if counts.keys() == {outcomes.EQUAL}:
        sentences = [f"Every value is equal on {backends}."]
    else:
        tally = [f"{counts[name]} {name}" for name in OUTCOMES if counts[name]]
        sentences = [f"Of {words.count(len(lines), 'variant')} on {backends}: {'; '.join(tally)}."]
    if (chosen := study.selected) is not None and counts.keys() != {outcomes.EQUAL}:
        backend = chosen.record.get("backend")
        where = f"runs on {backend}" if backend else "gives the same values on each"
        sentences.append(f"The variant selected across the backends {where}.")
    points = dict(found.points)
    closing = {name: points.pop(name) for name in ("Cautions", advice.TOPIC) if name in points}
    return replace(found, points=points | {"Backends": sentences} | closing)


def _tag(outcome: str) -> Tag:
    return Tag(outcome, _TONES.get(outcome, "plain"))


def _agreement(lines: Sequence[Record], together: bool) -> Table:
    """Each variant's mark and its reason; `together` lists those that share both in one row."""
    fields = ("outcome", "reason") if together else ("variant",)
    rows = []
    for alike in grouped(lines, *fields).values():
        names, first = [line["variant"] for line in alike], alike[0]
        name = names[0] if len(names) == 1 else f"{len(names)} variants, such as {names[0]}"
        rows.append(
            Row([Cell(name), Cell(tags=[_tag(first["outcome"])]), Cell(first["reason"] or "")])
        )
    columns = [Column("Variant", "name"), Column("Outcome", "text"), Column("Why", "text")]
    note = "A variant is marked by the metric on which it differs most, on any rows, in any round."
    return Table("", columns, rows, note).without_empty_columns()


def _values(comparison: Comparison, study: Study, measures: Sequence[Record]) -> Table:
    rows = []
    for record in measures:
        by = f" by {record['attribute']}" if record["attribute"] else ""
        values = [
            Estimate.of(
                {**record, **{end: record[f"{backend}_{end}"] for end in ("value", "low", "high")}}
            )
            for backend in comparison.results
        ]
        absent = record["outcome"] == outcomes.ONE_ONLY
        cells = [
            Cell(words.heading(record["metric"]) + by),
            *(Cell("–") if absent and v.value is None else estimate_cell(v) for v in values),
            Cell(tags=[_tag(record["outcome"])]),
        ]
        round_ = f", round {record['repeat'] + 1}" * (study.rounds > 1)
        rows.append(Row(cells, heading=record["variant"] + round_))
    columns = [Column("Metric", "name")]
    columns += [*map(Column, comparison.results), Column("Outcome", "text")]
    return Table("", columns, rows, f"Measured on {words.split(study.split)}. {_NOISE_NOTE}")


def _blocks(comparison: Comparison, study: Study) -> list[Block]:
    lines = _lines(comparison, study)
    differing = {line["variant"] for line in lines if not _agrees(line)}
    measures = [
        m for m in comparison.measures if m["study"] == study.name and m["split"] == study.split
    ]
    agreement = _agreement(lines, together=True)
    key = _values(
        comparison,
        study,
        [
            record
            for record in measures
            if record["variant"] in differing
            and record["outcome"] != outcomes.ONE_ONLY
            and (record["metric"], record["attribute"]) in study.key_measures
        ],
    )
    blocks: list[Block] = [Text("Every backend ran on the same rows, split in the same way.")]
    for title, table in (
        ("Where and why they differ", agreement),
        ("Key metrics where they differ", key),
    ):
        if len(table.rows) > variant_tables.MOST_ROWS:
            blocks.append(Fold(title, [table]))
        elif table.rows:
            blocks.append(replace(table, title=title))
    if len(lines) > len(agreement.rows):
        blocks.append(Fold("Every variant", [_agreement(lines, together=False)]))
    return [*blocks, Fold("Every variant and metric", [_values(comparison, study, measures)])]
