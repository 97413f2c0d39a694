"""A model card for the selected variant, with the record of the search for an alternative."""

from collections.abc import Sequence

from fairml.report import words
from fairml.report.blocks import (
    Block,
    Cell,
    Column,
    Facts,
    Section,
    Table,
    Tag,
    Text,
    estimate_cell,
    filled,
)
from fairml.report.charts import trade_off
from fairml.report.documents.document import Document, supplied
from fairml.report.finding import cautions, cost, left_out, selection
from fairml.report.finding.headline import headline
from fairml.report.finding.requirements import requirements
from fairml.report.tables import background, groups, measures, variants
from fairml.report.view import vocabulary
from fairml.report.view.estimate import Estimate
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, on
from fairml.results import Results

_LIMITS = (
    "The figures hold for people like those in the test rows. They take the labels as true, so "
    "bias in the labels is not measured."
)


def model_card(study: Study, runs: Sequence[Results]) -> Document:
    [variant] = study.focus
    found: dict[str, Sequence[Block | None]] = {
        "The model": _model(study, variant),
        "Data": background.data(study),
        "How it performs": [
            *map(Text, requirements(study)),
            measures.metrics(study, variant, [None, *study.protect, *study.side_effects]),
            *(groups.selection(study, variant, name) for name in study.protect),
            *map(Text, cost.bearers(study, variant) + cost.performance(study, variant)),
            variants.drift(study, variant),
        ],
        "The search for a less discriminatory alternative": _search(study),
        "Limits": [
            Text(text)
            for text in (_LIMITS, *left_out.in_full(study, variant), *cautions.cautions(study))
        ],
        "Where this came from": [background.provenance(runs)],
    }
    date = runs[0]["provenance"]["created"][:10]
    name = study.record["about"].get("tool") or variant.plain_name
    return Document(
        f"Model card: {name}",
        f"Selected in the study {words.quoted(study.name)} on {date}.",
        [Section(title, filled(blocks)) for title, blocks in found.items()],
        headline(study),
    )


def _model(study: Study, variant: Variant) -> list[Block]:
    record = next(one for one in variant.rounds if one["repeat"] == study.shown_round(variant))
    rounds = ""
    if study.rounds > 1:
        times = variant.times(lambda one: one["selected"])
        first = study.choices.get(0)
        rounds = f"Selected in {times} of {study.rounds}. The run saves the choice of round 1: "
        rounds += f"{first.label if first else 'none'}."
    task = f"Predicts {study.record['label']}."
    if study.is_binary:
        task = f"Decides who {vocabulary.favourable(study, variant).singular}."
    cutoff = record["cutoff"]
    facts = [
        ("Owner", supplied(study, "owner")),
        ("Intended use", supplied(study, "use")),
        ("Source of the data", supplied(study, "data")),
        ("Task", task),
        ("Model", variant.label),
        ("Rounds", rounds),
        *selection.meanings([variant]).items(),
        ("Algorithm that ran", record["algorithm"] or ""),
        ("Cut-off", "" if cutoff is None else words.short(cutoff)),
        ("Needs the protected attribute to decide", "Yes" if variant.needs_group else "No"),
        ("Draws lots", "Yes" if variant.randomised else "No"),
    ]
    return [Facts([(name, text) for name, text in facts if text])]


def _search(study: Study) -> list[Block | None]:
    record, [chosen] = study.record, study.focus
    rules = [f"`{clause['text']}`" for clause in record["requirements"]]
    rules += ["no use of a protected attribute to decide"] * record["forbid_protected_at_decision"]
    rules += ["no random decisions"] * record["forbid_random_decisions"]
    parts = [f"{count:,} {part} rows" for part, count in record["parts"].items()]
    method = [
        ("Variants tried", f"{len(study.variants):,}"),
        ("Rows", words.listing(parts) + f", split with seed {record['seed']}"),
        ("To qualify", words.listing(rules, 20) or "The study sets no requirement."),
        (
            "Choice",
            f"The qualifying variant that {selection.criterion(study)} on the validation rows. "
            "The test rows played no part in it.",
        ),
        *(
            (n, text)
            for n, text in background.methods(study).items
            if n not in selection.meanings([chosen])
        ),
    ]
    return [Facts(method), _record(study, chosen), trade_off.bounds(study), variants.rounds(study)]


def _record(study: Study, chosen: Variant) -> Table:
    """Every variant with its validation values, in the round that the card is about."""
    repeat = study.shown_round(chosen)
    rows = {}
    for variant in study.variants:
        records = on(variant.tables["measures"], "validation", repeat)
        values = {study.measure(r): Estimate.of(r, r["verdict"], study.in_units) for r in records}
        cells = [estimate_cell(values.get(measure), brief=True) for measure in study.key_measures]
        outcome = Cell(
            selection.why_it_lost(study, variant),
            tags=[Tag("selected", "chosen")] * (variant is chosen),
        )
        rows[variant] = variants.flag_tags(variant), [*cells, outcome]
    columns = [Column("Variant", "name")]
    columns += [
        *(variants.measure_column(study, m) for m in study.key_measures),
        Column("Why it lost", "text"),
    ]
    note = (
        f"Values are from {study.shown_rows(chosen, 'validation')}, on which the choice was made."
    )
    return Table("", columns, variants.named_rows(study, rows), note).without_empty_columns()
