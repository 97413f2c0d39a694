"""What stands behind a finding: the rows, the meaning of the terms, and provenance."""

from collections.abc import Sequence

from fairml.report import words
from fairml.report.blocks import Block, Cell, Column, Facts, Row, Table
from fairml.report.finding.selection import meanings
from fairml.report.view.metric import IMPACT_RATIO, named
from fairml.report.view.study import Study
from fairml.report.view.variant import rate_of
from fairml.results import Results

_TERMS = {
    "95% interval": "The values that are compatible with these rows. It covers the luck of the "
    "sample, not errors in the labels or a change in who is judged.",
    "Within, outside": "The whole interval lies inside, or outside, the range. A customary range "
    "is a rule of thumb: a value within it does not show that nobody is harmed.",
    "Inconclusive": "The interval crosses a bound of the range. More rows would narrow it.",
    "Undefined": "The value cannot be computed, for example because it would divide by zero.",
    "Privileged": "The side that the study names as the reference. The others are unprivileged.",
}
_SELECTION_TERMS = {
    "Selection rate": "The share of a group that gets the favourable outcome.",
    "Four fifths": "US employment guidelines take an impact ratio under 0.8 as evidence of adverse "
    "impact. It is a screen, and not a legal finding either way.",
    "Shortfall": "How many more of a group would need the favourable outcome to reach the range.",
    "p-value": "How often chance alone would put a group this far from the highest, if both had "
    "the same rate. An adjusted one allows for the number of groups that are tested.",
}
_TRAINING_TERMS = {
    "Training, validation, test": "Variants learn from the training rows, and are tuned and "
    "selected on the validation rows. The test rows only judge them.",
    "Needs the group": "It must be told each person's protected attribute to decide.",
    "Randomised": "Some of its decisions are drawn by lot.",
}


def row_counts(study: Study) -> str:
    rows = study.record["rows"]
    counts = {
        "read": rows["read"],
        "left out by `where`": rows["filtered"],
        "left out for a blank that `where` tests": rows["undecided"],
        "left out for lack of a label": rows["unlabelled"],
        "left out of the random sample": rate_of(rows, "unsampled"),
        "used": rows["used"],
        "of those without a label": rows.get("used_without_label"),
    }
    return "; ".join(f"{count:,} {text}" for text, count in counts.items() if count)


def data(study: Study) -> list[Block]:
    record = study.record

    def counted(counts: dict[str, int]) -> str:
        return words.listing((f"{name} {count:,}" for name, count in counts.items() if count), 12)

    rules = {v.classifier: v.record["favorable"] for v in study.variants if v.record["favorable"]}
    facts = [
        ("Dataset", record["dataset"]),
        ("Rows", row_counts(study)),
        ("Parts", counted(record["parts"]) * (not study.is_audit)),
        *((f"Dates in {d['column']}", f"{d['first']} to {d['last']}") for d in record["dates"]),
        ("Label", record["label"]),
        ("Favourable label", record["favorable"]),
        *((f"Favourable in {name or 'the prediction'}", test) for name, test in rules.items()),
        ("Rows of unknown group", counted(record["rows"]["unknown"])),
        ("Missing values filled in", counted(record["imputed"])),
        ("Features", words.listing(record["features"], 40) * study.trains),
        ("Free text, never quoted here", words.listing(record["texts"])),
        ("Controls", words.listing(record["controls"], 40)),
        ("Weights", record["weight"]),
        ("People on each line", record["frequency"]),
        ("Rows of one person", record["unit"]),
        ("Threshold", record["threshold"]),
        ("Seed", str(record["seed"]) * (not study.is_audit)),
    ]
    rows = [Row([Cell(one["column"]), Cell(one["reason"])]) for one in record["withheld"]]
    columns = [Column("Column", "name"), Column("Why", "text")]
    withheld = Table("Withheld from the classifiers", columns, rows * study.trains)
    return [Facts([(name, text) for name, text in facts if text]), withheld]


def methods(study: Study) -> Facts:
    return Facts(list(meanings(study.variants).items()))


def glossary(studies: Sequence[Study]) -> Facts:
    binary = any(study.is_binary for study in studies)
    metrics = [named(IMPACT_RATIO)] * binary
    metrics += (named(metric.name) for study in studies for metric, _ in study.measured)
    terms: dict[str, str] = {}
    for metric in dict.fromkeys(metrics):
        entry = metric.entry
        meaning = entry.help
        if metric.name != IMPACT_RATIO and metric.title != words.spaced(metric.name):
            lead = "As" if metric.heading in terms else "Written"
            meaning = f"{lead} `{metric.name}`: {words.uncapitalised(meaning)}"
        if entry.per_grouping and entry.ideal is not None and metric.heading not in terms:
            meaning += f" Parity is {words.exact(entry.ideal)}."
        terms[metric.heading] = f"{terms.get(metric.heading, '')} {meaning}".strip()
    terms |= _TERMS | (_SELECTION_TERMS if binary else {})
    terms |= _TRAINING_TERMS if any(study.trains for study in studies) else {}
    return Facts(list(terms.items()))


def provenance(runs: Sequence[Results]) -> Facts:
    """Of one run, or of the same model's runs on several backends."""
    source = runs[0]["provenance"]
    model = source["model"]
    versions = {name: v for run in runs for name, v in run["provenance"]["versions"].items()}
    own = {m["name"]: m for study in runs[0]["studies"] for m in study["models"]}
    facts = [
        ("Created (UTC)", source["created"]),
        ("Computed with", words.listing(run["backend"] for run in runs)),
        ("Versions", ", ".join(f"{name} {version}" for name, version in versions.items())),
        ("Study file", _hashed(model["name"], model["sha256"]) if model else ""),
        *(
            (f"Script for {r['backend']}", _hashed(None, r["provenance"]["script_sha256"]))
            for r in runs
        ),
        *((f"Data for {f['dataset']}", _hashed(f["name"], f["sha256"])) for f in source["data"]),
        *(
            (f"Model {name}", _hashed(m["file"], m["sha256"]) or "Given in Python")
            for name, m in own.items()
        ),
        *(
            (
                f"Embedding of {e['column']}",
                ", revision ".join(filter(None, [e["model"], e["revision"]])),
            )
            for e in source["embeddings"]
        ),
    ]
    return Facts([(name, text) for name, text in facts if text])


def _hashed(name: str | None, sha256: str | None) -> str:
    return ", ".join(filter(None, [name, sha256 and f"SHA-256 {sha256}"]))
