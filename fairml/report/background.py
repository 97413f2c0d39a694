"""What stands behind the finding: analyses, proxies, rows, meanings and provenance."""

from collections.abc import Sequence

from fairml.report import words
from fairml.report.blocks import Block, Cell, Column, Facts, Row, Scale, Strip, Table
from fairml.report.records import Estimate, Record, Results, describe
from fairml.report.view import Study

_STRONGEST_PROXIES = 8
_ROW_COUNTS = {
    "read": "Read from the files",
    "filtered": "Left out by the model's filter",
    "undecided": "Left out because a value that the filter needs is missing",
    "unlabelled": "Left out for lack of a label",
    "unsampled": "Left out of the random sample",
    "used": "Used",
}


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return words.number(value, fine=True)
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return "–" if value is None else str(value)


def detail(record: Record, whose: str) -> Table:
    """A table that a method or an analysis wrote."""
    entries: Sequence[Record] = record["records"]
    names = list(dict.fromkeys(name for entry in entries for name in entry))
    columns = [
        Column(
            words.capital(name.replace("_", " ")),
            "figure" if any(_is_number(entry.get(name)) for entry in entries) else "text",
        )
        for name in names
    ]
    rows = [[Cell(_plain(entry.get(name))) for name in names] for entry in entries]
    if (bars := record.get("bars")) in names:
        values = [Estimate(entry.get(bars)) for entry in entries]
        ends = [0, *(estimate.value for estimate in values if estimate.value is not None)]
        scale = Scale(min(ends), max(ends) if any(ends) else 1, ideal=0 if min(ends) < 0 else None)
        columns.append(Column(columns[names.index(bars)].title, "strip"))
        for cells, estimate in zip(rows, values, strict=True):
            cells.append(Cell(strip=Strip(scale, estimate, bar=True)))
    note = " ".join(filter(None, [record.get("text"), whose]))
    return Table(record["title"], columns, [Row(cells) for cells in rows], note)


def proxies(study: Study) -> list[Block]:
    tables: list[Block] = []
    for attribute in dict.fromkeys(proxy["attribute"] for proxy in study.proxies):
        own = [
            p for p in study.proxies if p["attribute"] == attribute and p["strength"] is not None
        ]
        own.sort(key=lambda proxy: -proxy["strength"])
        rows = [
            Row(
                [
                    Cell(proxy["feature"]),
                    Cell(words.number(proxy["strength"])),
                    Cell(strip=Strip(Scale(0, 1), Estimate(proxy["strength"]), bar=True)),
                ]
            )
            for proxy in own[:_STRONGEST_PROXIES]
        ]
        columns = [Column("Feature", "name"), Column("Strength"), Column("0 to 1", "strip")]
        note = f"The {len(rows)} strongest of {len(own):,}." if len(own) > len(rows) else ""
        tables.append(Table(f"For {attribute}", columns, rows, note))
    return tables


def rows(study: Study) -> list[Block]:
    record = study.record
    facts = [("Dataset", record["dataset"])]
    if record.get("label"):
        facts.append(("Label", record["label"]))
    if record.get("favorable"):
        facts.append(("Favourable label", record["favorable"]))
    facts += [
        (f"Favourable decision in {variant.label}", variant.record["favorable"])
        for variant in study.variants
        if variant.record.get("favorable")
    ]
    if study.trains and (features := record.get("features")):
        facts.append(("Features", words.listing(features, 40)))
    if record.get("seed") is not None:
        facts.append(("Seed", str(record["seed"])))
    counts = record["rows"]
    counted = [(text, counts[key]) for key, text in _ROW_COUNTS.items() if key in counts]
    parts = record["parts"].items()
    counted += [(f"In {words.split(part)}", n) for part, n in parts]
    counted += [(f"With unknown {name}", n) for name, n in (counts.get("unknown") or {}).items()]
    imputed = [(name, n) for name, n in (record.get("imputed") or {}).items() if n]
    counted += [(f"With {name} missing and imputed", n) for name, n in imputed]
    if not study.is_audit and not imputed:
        counted.append(("With an imputed feature", 0))
    table = Table(
        "",
        [Column("Rows", "text"), Column("Count")],
        [Row([Cell(text), Cell(f"{n:,}")]) for text, n in counted],
        "A row with an unknown group counts in overall values and in no gap.",
    )
    return [Facts(facts), table]


def glossary(studies: Sequence[Study]) -> list[Block]:
    names = [metric for study in studies for metric, _ in study.measured]
    meanings = []
    for entry in {describe(name).name: describe(name) for name in names}.values():
        meaning = entry.help
        if entry.ideal is not None:
            meaning += f" Ideal: {words.exact(entry.ideal)}."
        if entry.customary:
            meaning += f" Customary range: {words.span(entry.customary)}."
        meanings.append((words.heading(entry.name), meaning))
    return [Facts(meanings)]


TERMS = Facts(
    [
        (
            "95% interval",
            "The values that are compatible with these rows. It covers the luck of the sample, "
            "not errors in the labels or a change in who is judged.",
        ),
        (
            "Within, outside",
            "The whole interval lies inside, or outside, the range. A customary range is a rule "
            "of thumb: a value within it does not show that nobody is harmed.",
        ),
        ("Inconclusive", "The interval crosses a bound of the range. More rows would narrow it."),
        ("Undefined", "The value cannot be computed, for example because it would divide by zero."),
        ("Selection rate", "The share of a group that gets the favourable outcome."),
        ("Impact ratio", "A group's selection rate divided by the highest group's."),
        (
            "p-value",
            "How often chance alone would put a group this far from the highest group, if both "
            "had the same rate.",
        ),
    ]
)
TRAINING_TERMS = Facts(
    [
        ("Variant", "One classifier or regressor, with one mitigation or none."),
        (
            "Training, validation, test",
            "Variants learn from the training rows, and are tuned and selected on the validation "
            "rows. The test rows only judge them.",
        ),
        (
            "Qualifies",
            "It meets the requirements on the validation rows and is not ruled out, so it may be "
            "selected.",
        ),
        (
            "Pareto front",
            "The variants that no other beats on performance or gap without losing on the other.",
        ),
        ("Needs the group", "It must be told each person's protected attribute to decide."),
        ("Randomised", "Some of its decisions are drawn by lot."),
    ]
)


def provenance(results: Results) -> Facts:
    source = results["provenance"]
    model = source.get("model") or {}
    versions = ", ".join(f"{name} {version}" for name, version in source["versions"].items())
    facts = [
        ("Created (UTC)", source["created"]),
        ("Backend", results["backend"]),
        ("Versions", versions),
        ("Model", _hashed(model.get("name"), model.get("sha256"))),
        ("Script", _hashed(None, source.get("script_sha256"))),
        *((f"Data for {f['dataset']}", _hashed(f["name"], f["sha256"])) for f in source["data"]),
    ]
    return Facts([(name, text) for name, text in facts if text])


def _hashed(name: str | None, sha256: str | None) -> str:
    return ", ".join(filter(None, [name, sha256 and f"SHA-256 {sha256}"]))
