"""What a study is about, in a title and the line under it."""

from fairml.report import words
from fairml.report.view import vocabulary
from fairml.report.view.study import Study


def title(study: Study) -> str:
    record = study.record
    if own := record["about"].get("title"):
        return own
    by = words.listing(column for name in study.protect for column in study.columns(name))
    outcomes = {vocabulary.favourable(study, variant).singular for variant in study.ran}
    label = (record["label"] or "outcomes").replace("_", " ")
    topic = label if study.judges_labels else f"predicted {label}"
    if study.is_binary:
        topic = f"who {outcomes.pop() if len(outcomes) == 1 else 'is selected'}"
    mitigated = any(variant.is_mitigated for variant in study.ran)
    return words.capital(f"{topic}, by {by}") + ", before and after mitigation" * mitigated


def subject(study: Study) -> str:
    record = study.record
    people = vocabulary.headcount(study, record["rows"]["used"])
    what = f"{words.capital(record['kind'])} {words.quoted(study.name)}"
    said = f"{what}, on {people} in {words.quoted(record['dataset'])}."
    return " ".join([said, *record["description"].split()])
