"""Tables with one row per variant, per round or per dataset."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from fairml.report import requirement_sentences, words
from fairml.report.blocks import Cell, Column, Row, Scale, Strip, Table, Tag, estimate_cell
from fairml.report.records import Estimate, Variant, describe
from fairml.report.view import Study

Measure = tuple[str, str | None]
# A table of more variants than this shows the notable ones, and folds the rest away.
MOST_ROWS = 24
_FEW_MEASURES = 4
_MOST_MEASURES = 6


def uncertainty_note(study: Study) -> str:
    if study.rounds > 1:
        return f"Means over {study.rounds} rounds, ± one standard deviation."
    return "Small figures are 95% intervals."


def notable(study: Study) -> list[Variant]:
    """All variants if they are few; else those selected, the unmitigated, and the Pareto front."""
    if len(study.ran) <= MOST_ROWS:
        return study.ran
    chosen = [*study.focus_and_baselines, *study.choices.values()]
    kept = dict.fromkeys([*chosen, *study.baselines * (len(study.baselines) <= 4)])
    front = {study.points[v]: v for v in reversed(study.ran) if v in study.front}
    taken = {study.points.get(variant) for variant in kept}
    rest = [front[point] for point in sorted(front) if point not in taken]
    rest = rest if front else [variant for variant in study.ran if variant not in kept]
    room = max(MOST_ROWS // 2 - len(kept), 4)
    step = max((len(rest) - 1) / (room - 1), 1)
    kept |= dict.fromkeys(rest[round(index * step)] for index in range(min(room, len(rest))))
    return sorted(kept, key=lambda variant: variant.number)


def measure_column(metric: str, attribute: str | None) -> Column:
    return Column(words.heading(metric), note=f"by {attribute}" if attribute else "")


def scale_for(study: Study, measure: Measure, estimates: Sequence[Estimate | None]) -> Scale:
    band = study.band(*measure)
    return Scale.around(estimates, band[1] if band else None, describe(measure[0]).ideal)


def strip_column(study: Study, measure: Measure) -> Column:
    band = study.band(*measure)
    if band is None:
        return Column("Against the ideal", "strip", "dashed line")
    return Column(words.capital(band[0]), "strip", f"{words.span(band[1])}, shaded")


def _base(study: Study, variant: Variant) -> Variant | None:
    return study.baseline(variant) if variant.record["mitigation"] else variant


def _named(study: Study, rows: Mapping[Variant, tuple[list[Tag], list[Cell]]]) -> list[Row]:
    """Rows under their classifier and named by their mitigation, if that saves repeating it."""
    bases = {_base(study, variant) for variant in rows}
    nested = study.trains and len(bases) * 2 <= len(rows)
    named = []
    for variant, (marks, cells) in rows.items():
        record, base = variant.record, _base(study, variant)
        name, heading = variant.label, ""
        if nested and record["kind"] != "labels":
            if base:
                name = record["mitigation"] or "No mitigation"
                name += f" on {record['backend']}" if record.get("backend") else ""
            if study.sole_baseline is None:
                heading = base.label if base else "Other variants"
        chosen = variant is study.selected
        named.append(Row([Cell(name, tags=marks), *cells], chosen, variant.number or None, heading))
    return named


def tags(study: Study, variant: Variant) -> list[Tag]:
    found = []
    many = study.rounds > 1
    if study.trains and (times := variant.times("selected")):
        found.append(
            Tag(f"selected in {times} of {study.rounds}" if many else "selected", "chosen")
        )
    # A trivial variant meets any limit on a gap, and deserves no tick for it.
    if "trivial" not in variant.flags and any(r.get("passed") is not None for r in variant.rounds):
        times = variant.times("passed")
        text = f"met in {times} of {study.rounds}" if many else "met" if times else "not met"
        found.append(Tag(text, "good" if times == study.rounds else "bad"))
    return found + flag_tags(variant)


def flag_tags(variant: Variant) -> list[Tag]:
    return [Tag(code.replace("_", " ").replace("-", " "), "unsure") for code in variant.flags]


def _traits(study: Study, variant: Variant) -> list[Tag]:
    if not study.trains:
        return []
    traits = {
        "Pareto front": variant in study.front and len(study.points) > 1,
        "needs the group": variant.times("needs_group"),
        "randomised": variant.times("randomised"),
    }
    return [Tag(text) for text, present in traits.items() if present]


def overview(study: Study, variants: Sequence[Variant]) -> Table:
    """The key measures of each variant, with the leading gap drawn against its range."""
    judged = [measure for measure in study.measured if measure[1] in (None, *study.protect)]
    # With nothing to single a metric out, a short list is shown whole.
    whole = len(judged) <= _FEW_MEASURES and not (study.record["requirements"] or study.selected)
    measures = list(dict.fromkeys(study.key_measures + judged * whole))
    drawn = next((measure for measure in measures if measure[1]), None)
    columns = [Column("Prediction" if study.is_audit else "Variant", "name")]
    for measure in measures:
        columns.append(measure_column(*measure))
        columns += [strip_column(study, measure)] * (measure == drawn)
    if drawn:
        scale = scale_for(study, drawn, [v.estimate(*drawn, study.split) for v in variants])
    rows: dict[Variant, tuple[list[Tag], list[Cell]]] = {}
    for variant in variants:
        cells = []
        for measure in measures:
            estimate = variant.estimate(*measure, study.split)
            cells.append(estimate_cell(estimate, study.rounds))
            if measure == drawn:
                cells.append(Cell(strip=Strip(scale, estimate)))
        cells.append(Cell(tags=[*tags(study, variant), *_traits(study, variant)] or ()))
        rows[variant] = [], cells
    note = f"{scope(study, variants)} {uncertainty_note(study)}"
    if study.record["requirements"]:
        note += " “Met” is about the requirements on these rows."
    return Table(
        "", [*columns, Column("Notes", "text")], _named(study, rows), note
    ).without_empty_columns()


def scope(study: Study, variants: Sequence[Variant]) -> str:
    """Which rows and which variants a table is about."""
    said = f"Measured on {words.split(study.split)}"
    if study.trains and study.sole_baseline:
        said += f", {'starting from' if len(study.ran) > 1 else 'for'} {study.sole_baseline.label}"
    if len(variants) < len(study.ran):
        said += f"; {len(variants)} of {len(study.ran)} variants are shown"
    return f"{said}."


def all_measures(study: Study, variants: Sequence[Variant], split: str) -> list[Table]:
    """Every value of every variant on one split, in tables narrow enough for paper."""
    found = dict.fromkeys(key[:2] for v in variants for key in v.estimates if key[2] == split)
    order = list(dict.fromkeys([None, *study.protect, *(attribute for _, attribute in found)]))
    measures = sorted(found, key=lambda measure: order.index(measure[1]))
    return [
        _values(study, variants, split, measures[start : start + _MOST_MEASURES])
        for start in range(0, len(measures), _MOST_MEASURES)
    ]


def _values(
    study: Study, variants: Sequence[Variant], split: str, measures: Sequence[Measure]
) -> Table:
    rows = {}
    for variant in variants:
        marks = flag_tags(variant)
        if split == "validation" and variant.times("qualifies"):
            marks.append(Tag("qualifies", "good"))
        cells = [
            estimate_cell(variant.estimate(*measure, split), study.rounds, brief=True)
            for measure in measures
        ]
        rows[variant] = marks, cells
    note = f"Means over {study.rounds} rounds. " * (study.rounds > 1)
    if any(e.in_sample for v in variants for key, e in v.estimates.items() if key[2] == split):
        note += "“In-sample” values come from rows that the variant was tuned on, and flatter it."
    columns = [Column("Variant", "name"), *(measure_column(*measure) for measure in measures)]
    return Table("", columns, _named(study, rows), note.strip())


def troubles(study: Study) -> Table:
    """Each failure, unsupported method and flag, with the variants that it concerns."""
    found: dict[tuple[Tag, str], dict[str, None]] = defaultdict(dict)
    for variant in [*study.variants, *study.labels]:
        for record in variant.rounds:
            if record["status"] != "ok":
                tag = Tag(record["status"], "bad" if record["status"] == "failed" else "unsure")
                found[tag, record.get("reason") or ""][variant.label] = None
        for tag, message in zip(flag_tags(variant), variant.flags.values(), strict=True):
            found[tag, message][variant.label] = None
    rows = [
        Row([Cell(words.listing(list(labels), 4), tags=[tag]), Cell(message)])
        for (tag, message), labels in sorted(found.items(), key=lambda x: x[0][0].tone != "bad")
    ]
    return Table("", [Column("Variants", "name"), Column("What happened", "text")], rows)


def rounds(study: Study) -> Table:
    """What each round selected, and how that variant did on the round's own test rows."""
    failed = {
        check["repeat"] for _, check in requirement_sentences.judged(study) if not check["met"]
    }
    rows = []
    for repeat in range(study.rounds):
        variant = study.choices.get(repeat)
        records = variant.records("measures", split=study.split, repeat=repeat) if variant else []
        values = {(r["metric"], r["attribute"]): Estimate.of(r) for r in records}
        met = variant is not None and repeat not in failed
        outcome = [Tag("met", "good") if met else Tag("not met", "bad")]
        cells = [
            Cell(str(repeat + 1)),
            Cell(variant.label, tags=flag_tags(variant)) if variant else Cell("None qualified"),
            *(estimate_cell(values.get(measure)) for measure in study.key_measures),
            Cell(tags=outcome) if study.record["requirements"] else Cell(),
        ]
        rows.append(Row(cells))
    columns = [Column("Round", "name"), Column("Selected", "text")]
    columns += [measure_column(*measure) for measure in study.key_measures]
    columns.append(Column("Requirements", "text"))
    note = "Each round fits and selects on its own. Small figures are 95% intervals."
    return Table("", columns, rows, note).without_empty_columns()


def drift(study: Study, variant: Variant) -> Table:
    """One fitted variant on the test rows and on each further dataset."""
    splits = [study.split, *study.further_splits] if study.further_splits else []
    columns = [Column("Data", "name")]
    rows = [[Cell(words.capital(words.split(split)))] for split in splits]
    for measure in study.key_measures:
        estimates = [variant.estimate(*measure, split) for split in splits]
        scale = scale_for(study, measure, estimates)
        columns += [measure_column(*measure), *[strip_column(study, measure)] * bool(measure[1])]
        for cells, estimate in zip(rows, estimates, strict=True):
            cells.append(estimate_cell(estimate, study.rounds, judged=True))
            cells += [Cell(strip=Strip(scale, estimate))] * bool(measure[1])
    note = f"{variant.label}, as it was fitted. {uncertainty_note(study)}"
    return Table("", columns, [Row(cells) for cells in rows], note)
