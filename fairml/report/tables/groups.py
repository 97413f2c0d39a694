"""Tables with a row for each group."""

from collections.abc import Sequence
from dataclasses import replace

from fairml import catalog
from fairml.report import words
from fairml.report.blocks import (
    Cell,
    Column,
    Row,
    Strip,
    Table,
    Tag,
    estimate_cell,
    row_tone,
    verdict_tags,
)
from fairml.report.scale import SHARES, Scale
from fairml.report.view import checks, vocabulary
from fairml.report.view.checks import Check
from fairml.report.view.estimate import Estimate
from fairml.report.view.metric import named
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, grouped, is_compared, rate_of
from fairml.results.measures import Group

# In a longer table the groups that are furthest behind come first, and nothing is drawn.
MOST_GROUPS = 40


def _group_cell(group: Group) -> Cell:
    tags = [Tag("privileged")] * (group["side"] == "privileged")
    tags += [Tag("small group", "unsure")] * (group["small"] and is_compared(group))
    return Cell(vocabulary.category(group), tags=tags)


def rate(group: Group, column: str) -> Estimate:
    low, high = (rate_of(group, f"{column}_{end}") for end in ("low", "high"))
    percent = column in ("selection_rate", "base_rate")
    return Estimate(
        rate_of(group, column), low, high, fine=column.startswith("mean_"), percent=percent
    )


def impact_cell(group: Group, check: Check | None) -> Cell:
    if not is_compared(group):
        return Cell("–", "not compared")
    if check:
        return estimate_cell(check.estimate)
    if group["impact_ratio"] is None:
        return Cell("undefined", group["reason"] or "")
    return Cell(words.number(group["impact_ratio"]), "highest rate" * group["highest"])


def _title(study: Study, attribute: str) -> str:
    return words.capital(study.by(attribute))


def selection(study: Study, variant: Variant, attribute: str) -> Table:
    """Counts, rates and impact ratios. A task without a favourable outcome shows performance."""
    if not study.is_binary:
        return performance(study, variant, attribute)
    groups = study.groups(variant, attribute)
    baseline = study.baseline(variant)
    before = {g["group"]: g for g in study.groups(baseline, attribute)} if baseline else {}
    ratios = checks.impact_ratios(study, variant, attribute)
    if len(groups) > MOST_GROUPS:
        order = {check.group: i for i, check in enumerate(checks.worst_first(ratios.values()))}
        groups = sorted(groups, key=lambda g: (not g["highest"], order.get(g["group"], len(order))))
    rows = []
    for group in groups:
        check, old = ratios.get(group["group"]), before.get(group["group"])
        estimate = check.estimate if check else None
        p = group["p_value"] if group["p_adjusted"] is None else group["p_adjusted"]
        short = group["shortfall"] if estimate and estimate.misses else None
        cells = [
            _group_cell(group),
            Cell(f"{group['rows']:,}"),
            Cell() if group["favorable"] is None else Cell(f"{group['favorable']:,}"),
            estimate_cell(rate(old, "selection_rate"), brief=True) if old else Cell(),
            estimate_cell(rate(group, "selection_rate")),
            impact_cell(group, check),
            Cell(tags=verdict_tags(estimate) or ()),
            Cell(f"{short:,}") if short else Cell(),
            Cell(words.p_value(p)),
        ]
        rows.append(Row(cells, row_tone(estimate)))
    adjusted = any(g["p_adjusted"] not in (None, g["p_value"]) for g in groups)
    other_reference = any(g["highest"] and g["side"] == "unprivileged" for g in groups)
    columns = [
        Column("Group", "name"),
        Column("Rows" if study.record["unit"] else "People"),
        Column(vocabulary.favourable(study, variant).title, minor=True),
        Column("Rate before"),
        Column("Rate after" if before else "Rate"),
        Column("Impact ratio", note="to the highest" * other_reference, notes_title="95% interval"),
        Column("Verdict", "text"),
        Column("Shortfall", minor=True),
        Column("Adjusted p" if adjusted else "p-value", minor=True),
    ]
    note = "Rates use the sample weights; counts do not." * bool(study.record["weight"])
    return Table(_title(study, attribute), columns, rows, note).without_empty_columns()


def selection_note(study: Study, variant: Variant) -> str:
    said = f"Measured on {study.shown_rows(variant)}. Small figures are 95% intervals."
    if not study.is_binary:
        return said
    return (
        f"{said} Ratios and p-values compare each group with the one whose rate is highest. A "
        "verdict is against four fifths, unless the study requires another bound of that ratio."
    )


def performance(study: Study, variant: Variant, attribute: str) -> Table:
    groups = study.groups(variant, attribute)
    baseline = study.baseline(variant)
    before = {g["group"]: g for g in study.groups(baseline, attribute)} if baseline else {}
    main = study.main_rate
    # Where the labels are judged, their mean is the outcome's.
    hidden = {"selection_rate", *["mean_label"] * study.judges_labels}
    names = [
        name
        for name in dict.fromkeys(name for group in groups for name in group)
        if (name in catalog.METRICS or name == "mean_label")
        and name not in hidden
        and any(rate_of(group, name) is not None for group in groups)
    ]
    names.sort(key=lambda name: name != main)
    drawn = main in names and len(groups) <= MOST_GROUPS
    scale = Scale.around(rate(group, main) for group in (*groups, *before.values()))
    rows = []
    for group in groups if names else ():
        old = before.get(group["group"])
        cells = [_rate_cell(rate(group, name), old and rate(old, name)) for name in names]
        if drawn:
            cells.insert(
                1, Cell(strip=Strip(scale, rate(group, main), rate(old, main) if old else None))
            )
        labelled = group["labelled"] not in (None, group["rows"])
        count = Cell(f"{group['rows']:,}", f"{group['labelled']:,} labelled" if labelled else "")
        rows.append(Row([_group_cell(group), count, *cells]))
    columns = [Column("Group", "name"), Column("Rows" if study.record["unit"] else "People")]
    columns += [Column(words.capital(vocabulary.rate_name(study, variant, name))) for name in names]
    if drawn:
        columns.insert(3, Column("○ before, ● after" if before else "Drawn", "strip", scale=scale))
    return Table(_title(study, attribute), columns, rows)


def _rate_cell(new: Estimate, old: Estimate | None) -> Cell:
    cell = estimate_cell(new)
    return replace(cell, tags=[Tag(f"was {old.text}")]) if old and old.text != new.text else cell


def classes(study: Study, variant: Variant, attribute: str) -> Table:
    """Each class of a multi-class label, in each group."""
    baseline = study.baseline(variant)
    earlier = study.shown(baseline, baseline.tables["classes"]) if baseline else []
    before = {(r["attribute"], r["group"], r["label"]): r["recall"] for r in earlier}
    records = [
        r for r in study.shown(variant, variant.tables["classes"]) if r["attribute"] == attribute
    ]
    rows = []
    for label, own in grouped(records, lambda record: record["label"]).items():
        for record in own:
            recall = Estimate(
                record["recall"], record["recall_low"], record["recall_high"], percent=True
            )
            old = Estimate(before.get((attribute, record["group"], label)), percent=True)
            known = recall.value is not None
            cells = [
                Cell(record["group"]),
                Cell() if record["rows"] is None else Cell(f"{record['rows']:,}"),
                Cell()
                if record["label_share"] is None
                else Cell(words.percent(record["label_share"])),
                Cell() if study.judges_labels else Cell(words.percent(record["share"])),
                Cell() if old.value is None else Cell(old.text),
                estimate_cell(recall) if known else Cell(),
                Cell(strip=Strip(SHARES, recall, old)) if known else Cell(),
            ]
            rows.append(Row(cells, heading=f"{study.record['label'] or 'Class'}: {label}"))
    columns = [
        Column("Group", "name"),
        Column("In the class"),
        Column("Share in it", minor=True),
        Column("Share predicted"),
        Column("Recall before"),
        Column("Recall", notes_title="95% interval"),
        Column("○ before, ● after" if before else "Recall, drawn", "strip", scale=SHARES),
    ]
    note = "Recall is the share of a class's members who are recognised as such."
    note *= not study.judges_labels
    return Table(f"Each class, {study.by(attribute)}", columns, rows, note).without_empty_columns()


def estimated(study: Study, variant: Variant, attribute: str) -> Table:
    """Both estimates for groups that are known only by their probabilities."""
    fine, percent = study.in_units, study.is_binary
    rows = [
        Row(
            [
                Cell(group["group"]),
                *(estimate_cell(Estimate.between(e, fine, percent)) for e in (weighted, fitted)),
            ]
        )
        for group in study.groups(variant, attribute)
        if (weighted := group["weighted"]) and (fitted := group["least_squares"])
    ]
    name = words.capital(vocabulary.rate_name(study, variant, study.main_rate))
    columns = [
        Column(title, notes_title="95% interval") for title in ("By weighting", "By least squares")
    ]
    note = "A group's size is the sum of its probabilities."
    return Table(
        f"{name} by estimated {attribute}", [Column("Group", "name"), *columns], rows, note
    )


def strata(study: Study, variant: Variant) -> list[Table]:
    main = study.main_rate
    shares = named(main).is_share
    tables = []
    shown = study.shown(variant, variant.tables["strata"])
    for (attribute, within), records in grouped(
        shown, lambda r: (r["attribute"], r["within"])
    ).items():
        whole = study.groups(variant, attribute)
        entries = [("All rows", g["group"], g["rows"], rate_of(g, main), False) for g in whole]
        entries += [
            (f"{within}: {r['stratum']}", r["group"], r["rows"], rate_of(r, main), r["reversed"])
            for r in records
        ]
        scale = SHARES if shares else Scale.around(Estimate(entry[3]) for entry in entries)
        rows = []
        for heading, group, count, value, turned in entries:
            estimate = Estimate(value, fine=True, percent=shares)
            cells = [
                Cell(group, tags=[Tag("reversed", "unsure")] * turned),
                Cell(f"{count:,}"),
                Cell(estimate.text),
                Cell(strip=Strip(scale, estimate, bar_from=0 if shares else None)),
            ]
            rows.append(Row(cells, heading=heading))
        title = words.capital(vocabulary.rate_name(study, variant, main))
        columns = [
            Column("Group", "name"),
            Column("Rows"),
            Column(title),
            Column("Drawn", "strip", scale=scale),
        ]
        tables.append(Table(f"{_title(study, attribute)}, within {within}", columns, rows))
    return tables


def calibration(study: Study, variant: Variant, attributes: Sequence[str]) -> list[Table]:
    shown = study.shown(variant, variant.tables["calibration"])
    columns = [
        Column("Score band", "name"),
        Column("Rows"),
        Column("Mean score"),
        Column(f"Share {vocabulary.labelled(study)}"),
    ]
    return [
        Table(
            _title(study, attribute),
            columns,
            [
                Row(
                    [
                        Cell(band["band"].replace("-", " to ")),
                        Cell(f"{band['rows']:,}"),
                        Cell(words.number(band["mean_score"])),
                        Cell(words.percent(band["base_rate"])),
                    ],
                    heading=band["group"],
                )
                for band in shown
                if band["attribute"] == attribute
            ],
        )
        for attribute in attributes
    ]
