"""A comparison of backends for people: a full report across them, and where they differ."""

from collections.abc import Sequence
from dataclasses import replace

from rich.console import Console

from fairml.report import page, terminal, words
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
    filled,
)
from fairml.report.comparison import (
    DIFFERENT,
    EQUAL,
    ONE_ONLY,
    OUTCOMES,
    ComparedMeasure,
    ComparedVariant,
    Comparison,
)
from fairml.report.documents import documents
from fairml.report.finding import advice
from fairml.report.finding.opening import finding
from fairml.report.merging import merged_studies
from fairml.report.sections import shortened
from fairml.report.view.estimate import Estimate
from fairml.report.view.study import Study
from fairml.report.view.variant import grouped

_TONES: dict[str, Tone] = {EQUAL: "good", DIFFERENT: "unsure"}
_NOISE_NOTE = (
    "Equal means within 1e-9. Within sampling noise means that each value lies in the other's "
    "95% interval."
)


def comparison_report(comparison: Comparison) -> str:
    """One self-contained page on all the backends."""
    return page.render_page(_chapters(comparison), list(comparison.results.values()))


def comparison_pages(comparison: Comparison) -> dict[str, str]:
    """The report, and the documents that the comparison allows, by file name."""
    chapters, runs = _chapters(comparison), list(comparison.results.values())
    found = [chapter.study for chapter in chapters]
    return {"report.html": page.render_page(chapters, runs), **documents(found, runs)}


def comparison_notebook_html(comparison: Comparison) -> str:
    """The report on all the backends as a fragment of another page."""
    return page.render_fragment(_chapters(comparison))


def print_comparison(comparison: Comparison, console: Console) -> None:
    for study in merged_studies(comparison):
        terminal.print_tables(study, words.listing(comparison.results), console)
        alike = grouped(_differing(comparison, study), lambda one: (one.outcome, one.reason))
        notices = [
            (_tag(outcome), words.listing((one.variant for one in own), 3), reason or "")
            for (outcome, reason), own in alike.items()
        ]
        terminal.print_notices(notices, console)
        terminal.print_finding(_with_backends(finding(study), comparison, study), console)


def _chapters(comparison: Comparison) -> list[page.Chapter]:
    chapters = []
    for study in merged_studies(comparison):
        chapter = page.chapter(study)
        sections = list(chapter.sections)
        if _differing(comparison, study):
            sections.insert(1, Section("Where the libraries differ", _blocks(comparison, study)))
        found = _with_backends(chapter.finding, comparison, study)
        chapters.append(replace(chapter, finding=found, sections=sections))
    return chapters


def _variants(comparison: Comparison, study: Study) -> list[ComparedVariant]:
    """Each variant's gravest outcome over the rounds. Training labels count only on their own."""
    own = [
        one
        for one in comparison.variants
        if one.study == study.name and (study.judges_labels or one.kind != "labels")
    ]
    return [
        max(rounds, key=lambda one: OUTCOMES.index(one.outcome))
        for rounds in grouped(own, lambda one: one.variant).values()
    ]


def _differing(comparison: Comparison, study: Study) -> list[ComparedVariant]:
    return [one for one in _variants(comparison, study) if one.outcome != EQUAL]


def _with_backends(found: Finding, comparison: Comparison, study: Study) -> Finding:
    everyone, differing = _variants(comparison, study), _differing(comparison, study)
    said = [f"The study ran on the libraries {words.listing(comparison.results)}."]
    if differing:
        equal = len(everyone) - len(differing)
        said.append(f"Equal on each: {equal} of {words.count(len(everyone), 'variant')}.")
        said += (
            f"{words.capital(outcome)}: {words.listing((one.variant for one in own), 4)}."
            for outcome, own in grouped(differing, lambda one: one.outcome).items()
        )
    else:
        said.append("Every value is equal on each.")
    if differing and (chosen := study.selected):
        where = f"runs on {chosen.backend}" if chosen.backend else "gives the same values on each"
        said.append(f"The variant selected across them {where}.")
    points = dict(found.points)
    closing = {name: points.pop(name) for name in ("Cautions", advice.TOPIC) if name in points}
    return replace(found, points={**points, "Cross-check": [" ".join(said)], **closing})


def _tag(outcome: str) -> Tag:
    return Tag(outcome, _TONES.get(outcome, "plain"))


def _values(comparison: Comparison, study: Study, measures: Sequence[ComparedMeasure]) -> Table:
    rows = []
    for measure in measures:
        found, first = measure.by_backend, measure.first
        cells = [
            Cell(words.capital(study.title(study.measure(first)))),
            *(
                estimate_cell(Estimate.of(found[name], None, study.in_units))
                if name in found
                else Cell("–")
                for name in comparison.results
            ),
            Cell(tags=[_tag(measure.outcome)]),
        ]
        rows.append(
            Row(
                cells,
                heading=first["variant"] + f", round {first['repeat'] + 1}" * (study.rounds > 1),
            )
        )
    columns = [
        Column("Metric", "name"),
        *map(Column, comparison.results),
        Column("Outcome", "text"),
    ]
    return Table("", columns, rows, f"Measured on {study.rows()}. {_NOISE_NOTE}")


def _blocks(comparison: Comparison, study: Study) -> list[Block]:
    differing = _differing(comparison, study)
    names = {one.variant for one in differing}
    rows = [
        Row([Cell(one.variant), Cell(tags=[_tag(one.outcome)]), Cell(one.reason or "")])
        for one in differing
    ]
    columns = [Column("Variant", "name"), Column("Outcome", "text"), Column("Why", "text")]
    note = "A variant is marked by the metric on which it differs most, on any rows, in any round."
    measures = [
        one
        for one in comparison.measures
        if (one.first["study"], one.first["split"]) == (study.name, study.split)
        and one.first["variant"] in names
        and one.outcome not in (EQUAL, ONE_ONLY)
    ]
    key = [one for one in measures if study.measure(one.first) in study.key_measures]
    return filled(
        [
            Text("Every library ran on the same rows, split in the same way."),
            *shortened(Table("", columns, rows, note)),
            *shortened(replace(_values(comparison, study, key), title="Key metrics that differ")),
            Fold(
                "Every metric that differs",
                [_values(comparison, study, measures)] * (measures != key),
            ),
        ]
    )
