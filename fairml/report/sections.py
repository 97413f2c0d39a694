"""Which sections a study's report has, and in what order.

The plotting modules import matplotlib, so they are imported only where there is a plot to draw.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import replace

from fairml.report import background, gap_sentences, measure_tables, sweeps, variant_tables, words
from fairml.report.blocks import Block, Fold, Section, Table, Text
from fairml.report.records import Record, Variant
from fairml.report.view import Study

_MOST_SWEEPS = 4
_LONG_TABLE = 30
_FEW_DETAILS = 3


def sections(study: Study) -> list[Section]:
    compared = any(map(study.baseline, study.focus))
    found: dict[str, list[Block]] = {
        "Performance against the gap": _trade_off(study),
        "Predictions side by side" if study.is_audit else "Variants": _variants(study),
        "Flags and failures": [_folded_if_long(variant_tables.troubles(study))],
        "Requirements": _each(study, lambda v: [measure_tables.requirements(study, v)]),
        "Before and after" if compared else "Metrics": _each(study, lambda v: _measures(study, v)),
        "Groups": _each(study, lambda variant: _groups(study, variant)),
        "Within strata": _each(study, lambda variant: _strata(study, variant), baseline=True),
        "Rounds": [variant_tables.rounds(study)] if study.rounds > 1 and study.choices else [],
        "On other data": [variant_tables.drift(study, variant) for variant in study.focus],
        "Sweeps": _sweeps(study),
        "Cut-offs": _thresholds(study),
        "Calibration by group": _each(study, lambda variant: _calibration(study, variant)),
        "Analyses": _details(study),
        "Proxies": _proxies(study),
        "The data": [*background.rows(study), *_training_labels(study)],
    }
    return [Section(title, kept) for title, blocks in found.items() if (kept := _filled(blocks))]


def _filled(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if not isinstance(block, Table) or block.rows]


def _folded_if_long(table: Table) -> Block:
    if len(table.rows) <= _LONG_TABLE:
        return table
    title = f"{table.title or 'The table'}: {words.count(len(table.rows), 'row')}"
    return Fold(title, [replace(table, title="")])


def _each(
    study: Study, blocks_of: Callable[[Variant], Iterable[Block]], baseline: bool = False
) -> list[Block]:
    """The blocks of each variant in focus, each lot introduced by the variant's name."""
    variants = study.focus_and_baselines if baseline else study.focus
    found: list[Block] = []
    for variant in variants:
        if blocks := _filled(blocks_of(variant)):
            found += [Text(f"For {variant.label}.")] * (len(study.ran) > 1)
            found += blocks
    return found


def _trade_off(study: Study) -> list[Block]:
    if len(study.points) < 2:
        return []
    from fairml.report.trade_off import trade_off

    return [trade_off(study)]


def _variants(study: Study) -> list[Block]:
    blocks: list[Block] = []
    if len(study.ran) > 1:
        shown = variant_tables.notable(study)
        blocks.append(variant_tables.overview(study, shown))
        if len(shown) < len(study.ran):
            everyone = variant_tables.overview(study, study.ran)
            blocks.append(Fold(f"All {len(study.ran)} variants", [everyone]))
    for split in study.splits:
        if len(study.ran) > 1 or split != study.split:
            tables = variant_tables.all_measures(study, study.ran, split)
            blocks.append(Fold(f"Every metric on {words.split(split)}", tables))
    return blocks


def _measures(study: Study, variant: Variant) -> list[Block]:
    main = measure_tables.measures(study, variant, [None, *study.protect])
    others = measure_tables.measures(study, variant, study.side_effects)
    return [main, *[Fold("Other protected attributes", [others])] * bool(others.rows)]


def _groups(study: Study, variant: Variant) -> list[Block]:
    def tables(attributes: list[str], build: Callable[..., Table]) -> list[Block]:
        return _filled(build(study, variant, attribute) for attribute in attributes)

    blocks = tables(study.protect, measure_tables.groups)
    if blocks and isinstance(last := blocks[-1], Table):
        note = measure_tables.where(study, variant)
        if study.record["task"] == "binary":
            note += " Ratios and p-values compare each group with the one whose rate is highest."
        blocks[-1] = replace(last, note=f"{last.note} {note}".strip())
    if others := tables(study.side_effects, measure_tables.groups):
        blocks.append(Fold("Groups of the other protected attributes", others))
    performance = [
        table
        for table in tables(study.protect + study.side_effects, measure_tables.group_performance)
        if isinstance(table, Table) and len(table.columns) > 2 and table.rows
    ]
    if performance and study.record["task"] == "binary" and not study.judges_labels:
        blocks.append(Fold("Performance in each group", performance))
    return blocks


def _strata(study: Study, variant: Variant) -> list[Block]:
    told = [Text(sentence) for sentence in gap_sentences.reversals(study, variant)]
    return [*told, *map(_folded_if_long, measure_tables.strata(study, variant))]


def _sweeps(study: Study) -> list[Block]:
    found = sweeps.sweeps(study)[:_MOST_SWEEPS]
    measures: list[variant_tables.Measure] = [(name, None) for name in study.performances[:1]]
    if gap := study.gap():
        measures.append((gap, study.protect[0]))
    if not (found and measures):
        return []
    from fairml.report import line_plots

    blocks: list[Block] = []
    for sweep in found:
        blocks.append(line_plots.sweep_curves(study, sweep, measures))
        if sweep.is_contest:
            blocks.append(line_plots.ranking(study, sweep, measures))
            best = sweeps.leaders(study, sweep, measures)
            blocks.append(Fold(f"The leader at each value of {sweep.parameter}", [best]))
    return blocks


def _thresholds(study: Study) -> list[Block]:
    variants = study.focus_and_baselines
    if not any(variant.tables["curves"] for variant in variants):
        return []
    from fairml.report import line_plots

    figure = line_plots.threshold_curves(study, variants)
    return [figure] if figure else []


def _calibration(study: Study, variant: Variant) -> list[Block]:
    tables = _filled(measure_tables.calibration(study, variant, name) for name in study.protect)
    if not tables:
        return []
    blocks: list[Block] = [
        Text("A score should mean the same in every group: equal scores, equal outcomes.")
    ]
    if study.trains:
        from fairml.report import line_plots

        blocks.append(line_plots.calibration(study, variant, study.protect[0]))
    return [*blocks, Fold("Outcomes by score band", tables)]


def _details(study: Study) -> list[Block]:
    """Each distinct table once. Those of variants outside the focus are folded away."""
    owners: dict[str, tuple[Record, list[Variant]]] = {}
    for variant in [*study.focus, *study.variants, *study.labels]:
        records = variant.tables["details"]
        rounds = [record["repeat"] for record in records]
        shown = study.shown_round(variant) if variant.ran else None
        for record in records:
            if record["repeat"] == (shown if shown in rounds else rounds[0]):
                content = json.dumps([record.get(f) for f in ("title", "text", "split", "records")])
                found = owners.setdefault(content, (record, []))[1]
                found += [variant] * (variant not in found)
    near: list[Block] = []
    far: list[Block] = []
    for record, variants in owners.values():
        source = [words.listing([v.label for v in variants], 3)] * (len(study.ran) > 1)
        source += [words.split(record["split"])] if record.get("split") else []
        source += [f"round {record['repeat'] + 1}"] * (study.rounds > 1)
        table = background.detail(record, f"From {', '.join(source)}." if source else "")
        block = _folded_if_long(table) if table.rows else Text(f"{table.title}. {table.note}")
        wanted = any(_is_part_of(owner, one) for owner in variants for one in study.focus)
        (near if wanted or len(owners) <= _FEW_DETAILS else far).append(block)
    return near + [Fold(f"{words.count(len(far), 'table')} from other variants", far)] * bool(far)


def _is_part_of(owner: Variant, variant: Variant) -> bool:
    """Whether `owner` is the variant, or the repair of the training rows with which it begins."""
    repair, whole = owner.record, variant.record
    if repair["kind"] != "labels":
        return owner is variant
    chain = f"{whole['mitigation']} then "
    begins = not repair["mitigation"] or chain.startswith(f"{repair['mitigation']} then ")
    return begins and repair["prepare"] == whole["prepare"]


def _proxies(study: Study) -> list[Block]:
    tables = _filled(background.proxies(study))
    intro = Text(
        "A feature that gives away a protected attribute lets a model treat groups differently "
        "without being told the group. At strength 0 it says nothing of the group; at 1, all."
    )
    return [intro, *tables] if tables else []


def _training_labels(study: Study) -> list[Block]:
    labels = [variant for variant in study.labels if variant.estimates]
    if not labels:
        return []
    split = next(iter(labels[0].estimates))[2]
    tables = variant_tables.all_measures(study, labels, split)
    return [Fold(f"The labels themselves, on {words.split(split)}", tables)]
