"""Which sections follow a study's finding, and in what order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from fairml.report import words
from fairml.report.blocks import Block, Fold, Section, Table, Text, filled
from fairml.report.charts import curves, periods, pictures, trade_off
from fairml.report.finding import gaps
from fairml.report.tables import analyses, background, groups, measures, variants
from fairml.report.view import sweeps
from fairml.report.view.front import notable
from fairml.report.view.story import story
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant

_MOST_SWEEPS = 4
_MOST_WALKS = 6
_MOST_FOLDED = 110
Blocks = Sequence[Block | None]


def sections(study: Study) -> list[Section]:
    compared = any(map(study.baseline, study.focus))
    found: dict[str, Blocks] = {
        "Predictions side by side" if study.is_audit else "What was tried": _variants(study),
        "Flags and failures": shortened(variants.troubles(study)),
        "What other bounds would cost": _search(study),
        "Groups": _each(study, _groups),
        "Classes": _each(study, _classes),
        "Over time": _each(study, _over_time),
        "From the raw gap to the adjusted one": _each(study, _walks),
        "Requirements": _each(study, lambda s, v: shortened(measures.requirements(s, v))),
        "Every metric, before and after" if compared else "Every metric": _each(study, _metrics),
        "Within strata": _each(study, _strata, study.focus_and_baselines),
        "Rounds": shortened(variants.rounds(study)),
        "On other data": [variants.drift(study, variant) for variant in study.focus],
        "Sweeps": _sweeps(study),
        "Analyses": _analyses(study),
        "Other cut-offs": [curves.cutoffs(study)],
        "What a score means in each group": _each(study, _calibration),
        "Columns that give the group away": _proxies(study),
        "The data": [*background.data(study), *_training_labels(study)],
    }
    return [Section(title, kept) for title, blocks in found.items() if (kept := filled(blocks))]


def shortened(table: Table) -> list[Block]:
    """The first rows of a long table, and the rest in a fold."""
    most = groups.MOST_GROUPS
    if len(table.rows) <= most:
        return [table]
    folded = table.rows[most : most + _MOST_FOLDED]
    left = len(table.rows) - most - len(folded)
    elsewhere = f"The other {left:,} rows are in the results and their CSV files." * bool(left)
    more = Fold(words.count(len(folded), "more row"), [Table("", table.columns, folded, elsewhere)])
    note = f"{table.note} The first {most} of {len(table.rows):,} rows.".strip()
    return [replace(table, rows=table.rows[:most], note=note), more]


def _all_shortened(tables: Iterable[Table]) -> list[Block]:
    return [block for table in tables for block in shortened(table)]


def _each(
    study: Study, blocks_of: Callable[[Study, Variant], Blocks], among: Sequence[Variant] = ()
) -> Blocks:
    """The blocks of each variant in focus, each lot introduced by the variant's name."""
    found: list[Block] = []
    for variant in among or study.focus:
        if blocks := filled(blocks_of(study, variant)):
            found += [*[Text(f"For {variant.label}.")] * (len(study.ran) > 1), *blocks]
    return found


def _variants(study: Study) -> Blocks:
    blocks: list[Block | None] = []
    if len(study.ran) > 1:
        shown = notable(study)
        # Unless a period leads, the finding has this picture.
        lead = story(study).gap
        blocks += [pictures.predictions(study)] * bool(study.is_audit and lead and lead.period)
        blocks += [trade_off.variants(study), variants.overview(study, shown)]
        if len(shown) < len(study.ran):
            blocks.append(
                Fold(f"All {len(study.ran)} variants", [variants.overview(study, study.ran)])
            )
        if (methods := background.methods(study)).items:
            blocks.append(methods)
    for split in study.splits:
        if len(study.ran) > 1 or split != study.split:
            tables = variants.all_measures(study, study.ran, split)
            blocks.append(Fold(f"Every metric on {study.rows(split)}", tables))
    return blocks


def _search(study: Study) -> Blocks:
    found = trade_off.searched(study)
    values = [Fold("The values", [variants.bounds_tried(study, *found)])] if found else []
    return [trade_off.bounds(study), *values, variants.conflicts(study)]


def _groups(study: Study, variant: Variant) -> Blocks:
    def tables(build: Callable[[Study, Variant, str], Table], attributes: list[str]) -> list[Block]:
        return filled(_all_shortened(build(study, variant, name) for name in attributes))

    blocks = tables(groups.selection, study.protect)
    blocks += [Text(groups.selection_note(study, variant))] * bool(blocks)
    blocks += tables(groups.estimated, study.protect)
    blocks.append(
        Fold(
            "Groups of the other protected attributes", tables(groups.selection, study.side_effects)
        )
    )
    if study.is_binary and not study.judges_labels:
        each = tables(groups.performance, study.protect + study.side_effects)
        blocks.append(Fold("Performance in each group", each))
    return blocks


def _classes(study: Study, variant: Variant) -> Blocks:
    return _all_shortened(groups.classes(study, variant, name) for name in study.protect)


def _over_time(study: Study, variant: Variant) -> Blocks:
    by_interest = sorted(study.key_measures, key=lambda measure: measure.attribute is None)
    return [
        periods.over_time(study, variant, by_interest),
        *shortened(measures.periods(study, variant)),
    ]


def _walks(study: Study, variant: Variant) -> Blocks:
    walks = [measures.walk(study, variant, record) for record in gaps.adjustments(study, variant)]
    return [*walks[:_MOST_WALKS], Fold("The other groups", walks[_MOST_WALKS:])]


def _metrics(study: Study, variant: Variant) -> Blocks:
    others = measures.metrics(study, variant, study.side_effects)
    main = measures.metrics(study, variant, [None, *study.protect])
    return [main, Fold("Other protected attributes", [others])]


def _strata(study: Study, variant: Variant) -> Blocks:
    return [
        *map(Text, gaps.reversals(study, variant)),
        *_all_shortened(groups.strata(study, variant)),
    ]


def _sweeps(study: Study) -> Blocks:
    shown = [*study.performances[:1], *filter(None, [study.gap()])]
    blocks: list[Block] = []
    for sweep in sweeps.sweeps(study)[:_MOST_SWEEPS] if shown else ():
        blocks.append(curves.sweep_curves(study, sweep, shown))
        if sweep.is_contest:
            best = variants.leaders(study, sweep, shown)
            blocks.append(curves.ranking(study, sweep, shown))
            blocks.append(Fold(f"The leader at each value of {sweep.parameter}", [best]))
    return blocks


def _analyses(study: Study) -> Blocks:
    near, far = analyses.details(study)
    blocks = [b for _, one in near for b in (shortened(one) if isinstance(one, Table) else [one])]
    return [*blocks, Fold(f"{words.count(len(far), 'table')} from other variants", far)]


def _calibration(study: Study, variant: Variant) -> Blocks:
    tables = _all_shortened(groups.calibration(study, variant, study.protect))
    figure = curves.calibration(study, variant, study.protect[0]) if study.protect else None
    return [figure, Fold("Outcomes by score band", tables)]


def _proxies(study: Study) -> Blocks:
    judged = list(
        dict.fromkeys(column for name in study.protect for column in (name, *study.columns(name)))
    )
    others = [name for name in study.side_effects if name not in judged]
    blocks = filled(
        [
            *analyses.proxies(study, judged),
            Fold("For the other protected attributes", analyses.proxies(study, others)),
        ]
    )
    intro = Text(
        "Such a column, a proxy, lets a model treat groups differently without being told the "
        "group. At strength 0 it says nothing of the group; at 1, all."
    )
    return [intro, *blocks] if blocks else []


def _training_labels(study: Study) -> Blocks:
    labels = [variant for variant in study.labels if variant.estimates]
    if not labels:
        return []
    _, split = next(iter(labels[0].estimates))
    tables = variants.all_measures(study, labels, split)
    return [Fold(f"The labels themselves, on {study.rows(split)}", tables)]
