"""Tables with one row per variant, per round, per dataset or per swept value."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from fairml.report import words
from fairml.report.blocks import Cell, Column, Row, Strip, Table, Tag, Tone, estimate_cell
from fairml.report.charts.axes import scale_for
from fairml.report.tables.measures import uncertainty_note
from fairml.report.view import checks
from fairml.report.view.estimate import Estimate
from fairml.report.view.metric import Measure
from fairml.report.view.study import Study
from fairml.report.view.sweeps import Sweep, ranks
from fairml.report.view.variant import Variant, on
from fairml.results import TradeOffRecord

_FEW_MEASURES = 4
_MOST_MEASURES = 6


def measure_column(study: Study, measure: Measure) -> Column:
    return Column(measure.metric.heading, note=study.by(measure.attribute))


def named_rows(study: Study, rows: Mapping[Variant, tuple[list[Tag], list[Cell]]]) -> list[Row]:
    """Rows under their classifier and named by their mitigation, if that saves repeating it."""
    bases = {study.unmitigated(variant) for variant in rows}
    nested = study.trains and len(bases) * 2 <= len(rows)
    named = []
    for variant, (marks, cells) in rows.items():
        name, heading = variant.label, ""
        if nested and variant.record["kind"] != "labels":
            base = study.unmitigated(variant)
            heading = base.label if base else "Other variants"
            if base:
                name = variant.record["mitigation"] or "No mitigation"
                name += f" on {variant.backend}" * bool(variant.backend)
        tone: Tone = "chosen" if variant is study.selected else "plain"
        named.append(Row([Cell(name, tags=marks), *cells], tone, variant.number or None, heading))
    return named


def flag_tags(variant: Variant) -> list[Tag]:
    return [Tag(code.replace("_", " "), "unsure") for code in variant.flags]


def _outcome_tags(study: Study, variant: Variant) -> list[Tag]:
    many = study.rounds > 1

    def tally(text: str, times: int) -> str:
        return f"{text} in {times} of {study.rounds}" if many else text

    if chosen := study.trains and variant.times(lambda record: record["selected"]):
        tags = [Tag(tally("selected", chosen), "chosen")]
    else:
        tags = []
    if not study.required:
        return tags
    if not study.trains:
        passed = variant.record["passed"]
        return [Tag("met", "good") if passed else Tag("not met", "bad")] * (passed is not None)
    # Validation decides who qualifies, so a tick on the test rows alone would mislead.
    if not (qualified := variant.times(lambda record: record["qualifies"])):
        return [Tag("ruled out" if "ruled_out" in variant.flags else "does not qualify", "bad")]
    tags += [Tag(tally("qualifies", qualified))] * (not chosen)
    met = variant.times(lambda record: record["passed"])
    outcome = tally("met on test", met) if met or many else "not met on test"
    return [*tags, Tag(outcome, "good" if met == study.rounds else "bad")]


def _notes(study: Study, variant: Variant) -> list[Tag]:
    tags = _outcome_tags(study, variant)
    tags += [tag for tag in flag_tags(variant) if tag.text not in {one.text for one in tags}]
    if study.trains:
        tags += [Tag("needs the group")] * variant.needs_group + [
            Tag("randomised")
        ] * variant.randomised
    return tags


def overview(study: Study, variants: Sequence[Variant]) -> Table:
    """The key measures of each variant."""
    judged = [measure for measure in study.measured if measure.attribute in (None, *study.protect)]
    # With nothing to single a metric out, a short list is shown whole.
    whole = len(judged) <= _FEW_MEASURES and not (study.required or study.selected)
    measures = list(dict.fromkeys(study.key_measures + judged * whole))
    rows: dict[Variant, tuple[list[Tag], list[Cell]]] = {}
    for variant in variants:
        cells = [estimate_cell(variant.estimate(m, study.split)) for m in measures]
        rows[variant] = [], [*cells, Cell(tags=_notes(study, variant) or ())]
    columns = [Column("Prediction" if study.is_audit else "Variant", "name")]
    columns += [*(measure_column(study, measure) for measure in measures), Column("Notes", "text")]
    note = f"{scope(study, variants)} {uncertainty_note(study)}"
    return Table("", columns, named_rows(study, rows), note).without_empty_columns()


def scope(study: Study, variants: Sequence[Variant]) -> str:
    """Which rows and which variants a table is about."""
    said = f"Measured on {study.rows()}"
    if len(variants) < len(study.ran):
        said += f"; {len(variants)} of {len(study.ran)} variants are shown"
    if study.trains and study.required:
        said += ". A variant qualifies by meeting the requirements on the validation rows"
    return f"{said}."


def all_measures(study: Study, variants: Sequence[Variant], split: str) -> list[Table]:
    """Every value of every variant on one split, in tables narrow enough for paper."""
    found = dict.fromkeys(
        measure for v in variants for measure, part in v.estimates if part == split
    )
    order = list(dict.fromkeys([None, *study.protect, *(measure.attribute for measure in found)]))
    measures = sorted(found, key=lambda measure: order.index(measure.attribute))
    return [
        _values(study, variants, split, measures[start : start + _MOST_MEASURES])
        for start in range(0, len(measures), _MOST_MEASURES)
    ]


def _values(
    study: Study, variants: Sequence[Variant], split: str, measures: Sequence[Measure]
) -> Table:
    rows = {
        variant: (
            flag_tags(variant),
            [estimate_cell(variant.estimate(measure, split), brief=True) for measure in measures],
        )
        for variant in variants
    }
    note = f"Means over {study.rounds} rounds. " * (study.rounds > 1)
    if any(e.in_sample for v in variants for (_, part), e in v.estimates.items() if part == split):
        note += "“In-sample” values come from rows that the variant was tuned on, and flatter it."
    columns = [Column("Variant", "name"), *(measure_column(study, measure) for measure in measures)]
    return Table("", columns, named_rows(study, rows), note.strip())


def troubles(study: Study) -> Table:
    """Each failure, unsupported method and flag, with the variants that it concerns."""
    found: dict[tuple[Tag, str], list[str]] = defaultdict(list)
    for variant in [*study.variants, *study.labels]:
        for record in variant.rounds:
            if record["status"] != "ok":
                tag = Tag(record["status"], "bad" if record["status"] == "failed" else "unsure")
                found[tag, record["reason"] or ""].append(variant.label)
        for tag, message in zip(flag_tags(variant), variant.flags.values(), strict=True):
            found[tag, message].append(variant.label)
    rows = [
        Row([Cell(words.listing(labels, 4), tags=[tag]), Cell(message)])
        for (tag, message), labels in sorted(found.items(), key=lambda x: x[0][0].tone != "bad")
    ]
    return Table("", [Column("Variants", "name"), Column("What happened", "text")], rows)


def rounds(study: Study) -> Table:
    """What each round selected, and how that variant did on the round's own test rows."""
    failed = {check.repeat for check in checks.deciding(study) if check.unmet}
    rows = []
    for repeat in range(study.rounds if study.rounds > 1 and study.choices else 0):
        variant = study.choices.get(repeat)
        records = on(variant.tables["measures"], study.split, repeat) if variant else []
        values = {study.measure(r): Estimate.of(r, r["verdict"], study.in_units) for r in records}
        met = variant is not None and repeat not in failed
        outcome = [Tag("met", "good") if met else Tag("not met", "bad")]
        cells = [
            Cell(str(repeat + 1)),
            Cell(variant.label, tags=flag_tags(variant)) if variant else Cell("None qualified"),
            *(estimate_cell(values.get(measure)) for measure in study.key_measures),
            Cell(tags=outcome) if study.required else Cell(),
        ]
        rows.append(Row(cells))
    columns = [Column("Round", "name"), Column("Selected", "text")]
    columns += [measure_column(study, measure) for measure in study.key_measures]
    note = "Each round fits and selects on its own. Small figures are 95% intervals."
    return Table("", [*columns, Column("Requirements", "text")], rows, note).without_empty_columns()


def drift(study: Study, variant: Variant) -> Table:
    """One fitted variant on the test rows and on each further dataset."""
    splits = [study.split, *study.further_splits] if study.further_splits else []
    columns = [Column("Data", "name")]
    rows = [[Cell(words.capital(study.rows(split)))] for split in splits]
    for measure in study.key_measures if splits else ():
        estimates = [variant.estimate(measure, split) for split in splits]
        scale = scale_for(study, measure, estimates)
        drawn = measure == study.gap()
        columns += [
            measure_column(study, measure),
            *[Column("Against the range", "strip", scale=scale)] * drawn,
        ]
        for cells, estimate in zip(rows, estimates, strict=True):
            cells += [
                estimate_cell(estimate, judged=True),
                *[Cell(strip=Strip(scale, estimate))] * drawn,
            ]
    note = f"{variant.label}, as it was fitted. {uncertainty_note(study)}"
    return Table("", columns, [Row(cells) for cells in rows], note)


def leaders(study: Study, sweep: Sweep, measures: Sequence[Measure]) -> Table:
    """The best series at each value, by each measure."""
    rankings = [ranks(study, sweep, measure) for measure in measures]
    rows = []
    for text in sweep.places:
        cells = [Cell(text)]
        for measure, ranking in zip(measures, rankings, strict=True):
            best = [sweep.lines[index] for index, rank in ranking[text].items() if rank == 1]
            value = best[0].variants[text].estimate(measure, study.split) if best else None
            cells.append(
                Cell(words.listing((one.name for one in best), 3), value.text if value else "")
            )
        rows.append(Row(cells))
    columns = [Column(sweep.parameter, "name")]
    columns += [Column(f"Best {measure.metric.title}", "text") for measure in measures]
    return Table("", columns, rows, "Ranks can turn on differences that are within sampling noise.")


def bounds_tried(study: Study, variant: Variant, records: Sequence[TradeOffRecord]) -> Table:
    """The trade-off that a search found."""
    rows = [
        Row(
            [
                Cell(
                    words.span((record["low"], record["high"])),
                    tags=[Tag("asked for")] * record["chosen"],
                ),
                Cell("–" if record["value"] is None else words.number(record["value"], fine=True)),
                Cell(
                    "not reached"
                    if record["objective"] is None
                    else words.number(record["objective"], fine=True)
                ),
            ],
            "chosen" if record["chosen"] else "plain",
            heading=words.capital(
                study.title(Measure(study.metric(record["metric"]), record["attribute"]))
            ),
        )
        for record in records
    ]
    objective = study.metric(records[0]["objective_metric"]).heading
    columns = [Column("Bound", "name"), Column("Reached"), Column(objective)]
    note = f"For {variant.label}, estimated on the validation rows."
    return Table("What other bounds would cost", columns, rows, note)


def conflicts(study: Study) -> Table:
    """The requirements that a search could not meet together."""
    rows = [
        Row(
            [
                Cell(record["requirement"]),
                Cell(words.listing(record["conflicts_with"]) or "It cannot be met even alone"),
                Cell(record["nearest"] or "Loosening it alone is not enough"),
            ],
            heading=variant.label,
        )
        for variant in study.ran
        for record in variant.tables["conflicts"]
        if record["repeat"] == study.shown_round(variant)
    ]
    columns = [
        Column("Requirement", "name"),
        Column("Conflicts with", "text"),
        Column("Nearest within reach", "text"),
    ]
    return Table(
        "Requirements that the search could not meet", columns, rows, "On the validation rows."
    )
