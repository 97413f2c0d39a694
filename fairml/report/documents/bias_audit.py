"""The summary of a bias audit that New York City's Local Law 144 has employers publish."""

from fairml.report import words
from fairml.report.blocks import (
    Blank,
    Block,
    Cell,
    Column,
    Facts,
    Row,
    Section,
    Table,
    Text,
)
from fairml.report.documents.document import Document, supplied
from fairml.report.view import checks, vocabulary
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant
from fairml.results import Results
from fairml.results.measures import Group
from fairml.results.ranges import Range

# The law lets an auditor leave a category under this share out of the impact ratios.
_EXCLUDABLE = 0.02


def _groupings(study: Study) -> list[str]:
    """Two recorded attributes and their intersection, if the study protects all three."""
    recorded = [
        g["attribute"] for g in study.record["groupings"] if g["judged"] and not g["estimated"]
    ]
    for attribute in recorded:
        columns = study.columns(attribute)
        if len(columns) == 2 and set(columns) <= set(recorded):
            return [*columns, attribute]
    return []


def is_bias_audit(study: Study) -> bool:
    """Whether it judges a tool's decisions by sex, by race or ethnicity, and by both."""
    names = " ".join(_groupings(study)).lower()
    by_law = ("sex" in names or "gender" in names) and ("race" in names or "ethnic" in names)
    return (
        study.is_audit
        and study.is_binary
        and not study.judges_labels
        and by_law
        and bool(study.ran)
    )


def bias_audit_summary(study: Study, results: Results) -> Document:
    record = study.record
    dates = [f"{one['first']} to {one['last']} ({one['column']})" for one in record["dates"]]
    period = supplied(study, "period")
    facts: list[tuple[str, str | Blank]] = [
        ("Tool", supplied(study, "tool")),
        ("Employer or agency", supplied(study, "owner")),
        ("Independent auditor", supplied(study, "auditor")),
        ("Date of this audit", results["provenance"]["created"][:10]),
        ("Distribution date of the tool", supplied(study, "in_use_since")),
        ("Source and explanation of the data", supplied(study, "data")),
        ("Period of the data", "; ".join(dates) if dates and isinstance(period, Blank) else period),
        ("People assessed", f"{record['rows']['used']:,}"),
    ]
    if dropped := record["rows"]["read"] - record["rows"]["used"]:
        facts.append(("Records outside the audit", f"{dropped:,} of {record['rows']['read']:,}"))
    sections = [Section("The audit", [Facts(facts)])]
    for variant in study.ran:
        which = f" for {variant.classifier}" * (len(study.ran) > 1)
        sections.append(Section(f"Results{which}", _results(study, variant)))
    subject = " ".join(
        ["Under New York City Local Law 144 of 2021.", *record["description"].split()]
    )
    kind = "scoring" if all(map(_is_scoring, study.ran)) else "selection"
    return Document(f"Summary of a bias audit: {kind} rates", subject, sections)


def _is_scoring(variant: Variant) -> bool:
    rule = variant.record["rule"]
    return rule is not None and rule["kind"] == "median"


def _results(study: Study, variant: Variant) -> list[Block]:
    cutoff = variant.record["cutoff"]
    verb = vocabulary.favourable(study, variant).plural
    rate = "scoring rate" if _is_scoring(variant) else "selection rate"
    method = f"A category's {rate} is the share of its people who {verb}."
    if _is_scoring(variant) and cutoff is not None:
        method += f" The median score of everyone assessed is {words.exact(cutoff)}."
    if reached := vocabulary.reached(study, variant):
        method += f" This stage is judged among {reached}."
    method += f" Its impact ratio is that rate divided by the highest {rate} in the same table."
    method += " The rates are weighted, and the counts are not." * bool(study.record["weight"])
    blocks: list[Block] = [Text(method)]
    for attribute in _groupings(study):
        blocks.append(_table(study, variant, attribute, rate))
    return [*blocks, Text(_exclusion(study, variant))]


def _table(study: Study, variant: Variant, attribute: str, rate: str) -> Table:
    groups = study.groups(variant, attribute)
    names = study.columns(attribute)
    rows = []
    for group in (one for one in groups if not one["unknown"]):
        cells = [
            Cell(vocabulary.category(group)),
            Cell(f"{group['rows']:,}"),
            Cell(f"{group['favorable'] or 0:,}"),
            Cell(words.percent(group["selection_rate"])),
            Cell(_ratio(group)),
        ]
        rows.append(Row(cells, "bad" if _is_below(group) else "plain"))
    unknown = sum(group["rows"] for group in groups if group["unknown"])
    note = f"Not in this table, because their {' or '.join(names)} is unknown: "
    note += f"{words.count(unknown, 'person')}."
    below = [vocabulary.category(group) for group in groups if _is_below(group)]
    note += f" Below four fifths (0.8): {'; '.join(below)}." * bool(below)
    columns = [
        Column("Category", "name"),
        Column("People"),
        Column("Past the median" if _is_scoring(variant) else "Selected"),
        Column(words.capital(rate)),
        Column("Impact ratio"),
    ]
    return Table(words.capital(study.by(attribute)), columns, rows, note)


def _is_below(group: Group) -> bool:
    ratio = group["impact_ratio"]
    return ratio is not None and not Range(checks.FOUR_FIFTHS).holds(ratio)


def _ratio(group: Group) -> str:
    return (
        "excluded"
        if group["ignored"]
        else words.number(group["impact_ratio"], [checks.FOUR_FIFTHS])
    )


def _exclusion(study: Study, variant: Variant) -> str:
    excluded = [
        group
        for attribute in _groupings(study)
        for group in study.groups(variant, attribute)
        if group["ignored"] and not group["unknown"]
    ]
    if not excluded:
        return "No category was excluded from the impact ratios."
    said = (
        f"The law allows a category that makes up less than 2% of the data to be excluded from "
        f"the impact ratios. That was done for {words.count(len(excluded), 'row')} above, marked "
        "“excluded”, because so few people give no reliable rate. Their counts and rates still "
        "appear."
    )
    if large := [
        words.quoted(vocabulary.category(g)) for g in excluded if g["share"] >= _EXCLUDABLE
    ]:
        said += (
            f" The audit also excluded {words.listing(large, 20)}, at 2% or more of the data, "
            "which the law does not allow. Do not publish this summary as it stands."
        )
    return said
