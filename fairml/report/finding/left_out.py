"""Whom a verdict leaves out, and how many they are."""

from collections import Counter
from collections.abc import Iterable

from fairml.report import words
from fairml.report.view import checks, vocabulary
from fairml.report.view.checks import Check
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, is_compared, on, rate_of

_CAUSES = {
    "unknown": "whose group is unknown",
    "ignored": "in groups too small to compare",
    "neither": "on neither side",
    "unlabelled": "without a label, who count in selection rates but in no error rate",
    "strata": "in strata where the groups cannot be compared",
}


def _uncompared(
    study: Study, variant: Variant, attribute: str, repeat: int, verdicts: Iterable[Check]
) -> tuple[Counter[str], int]:
    """The people of a grouping who are missing from one of some verdicts, by cause; and all."""
    groups = on(variant.tables["groups"], study.split, repeat)
    own = [group for group in groups if group["attribute"] == attribute]
    counted: Counter[str] = Counter()
    for group in own:
        if not is_compared(group):
            counted["unknown" if group["unknown"] else "ignored"] += group["rows"]
    others = [Counter(c.left_out) for c in verdicts if c.attribute == attribute and not c.period]
    return max([counted, *others], key=Counter.total), sum(group["rows"] for group in own)


def _dropped(study: Study, variant: Variant) -> dict[str, int]:
    """The people who never reached the comparison."""
    rows, rule = study.record["rows"], variant.record["rule"]
    counts = {
        "by the `where` clause": rows["filtered"],
        "for a blank in a column that `where` tests": rows["undecided"],
        "for lack of a label": rows["unlabelled"],
        "who did not reach this stage": rule["left_out"] if rule else 0,
    }
    return {cause: count for cause, count in counts.items() if count}


def in_brief(study: Study, lead: Check | None) -> str:
    """For the headline. Of several groupings, the one that leaves out most speaks."""
    variant = lead.variant if lead else study.focus[0]
    repeat = lead.repeat if lead else study.shown_round(variant)
    own = checks.checks_of(study, variant, study.split, repeat)
    verdicts = [check for check in own if check.requirement or check is lead]
    found = {name: _uncompared(study, variant, name, repeat, verdicts) for name in study.protect}
    attribute = max(found, key=lambda name: found[name][0].total(), default=None)
    if attribute is None or not found[attribute][1]:
        return ""
    counted, everyone = found[attribute]
    rows, rule = study.record["rows"], variant.record["rule"]
    # An experiment's rows without a label are in no part, so they do not add to the test rows.
    unlabelled = rows["unlabelled"] * study.is_audit
    judged = vocabulary.headcount(study, everyone + unlabelled)
    judged += f" in {study.rows()}" * (study.split != "all")
    by = f" {study.by(attribute)}" * (len(found) > 1 and bool(counted))
    total = counted.total() + unlabelled
    said = f"The verdict{by} leaves out {f'{total:,}' if total else 'none'} of the {judged}"
    if unlabelled:
        said += f", {f'{unlabelled:,} of them' if counted else 'all'} for lack of a label"
    others = {
        "had no label": rows["unlabelled"] - unlabelled,
        "did not pass the study's filter": rows["filtered"] + rows["undecided"],
        "fell outside the random sample": int(rate_of(rows, "unsampled") or 0),
        "did not reach this stage": rule["left_out"] if rule else 0,
    }
    more = [f"{count:,} {why}" for why, count in others.items() if count]
    said += "." + f" Another {words.listing(more)}." * bool(more)
    if weight := study.record["weight"]:
        said += f" Rates are weighted by {words.quoted(weight)}; a weight of 0 counts in none."
    return said


def in_full(study: Study, variant: Variant) -> list[str]:
    said = []
    for attribute in study.protect:
        verdicts = checks.shown_checks(study, variant)
        counted, _ = _uncompared(study, variant, attribute, study.shown_round(variant), verdicts)
        small = [
            f"{words.quoted(vocabulary.category(group))} ({group['rows']:,})"
            for group in study.groups(variant, attribute)
            if group["ignored"] and not group["unknown"]
        ]
        causes = [
            f"{count:,} {_CAUSES.get(cause, cause)}"
            + f", namely {words.listing(small, 4)}" * (cause == "ignored" and bool(small))
            for cause, count in sorted(counted.items(), key=lambda pair: pair[0] == "ignored")
        ]
        said += [f"{words.capital(study.by(attribute))}: {'; '.join(causes)}."] * bool(causes)
    if dropped := _dropped(study, variant):
        causes = [f"{count:,} {cause}" for cause, count in dropped.items()]
        said.append(f"Not in the study: {'; '.join(causes)}.")
    if unmatched := study.record["rows"].get("unmatched"):
        said.append(f"{words.count(unmatched, 'row')} found no match in the joined file.")
    said += [
        f"Of {study.rows(split['name'])}, {split['seen']:,} rows were seen in training."
        for split in study.record["splits"]
        if split["seen"]
    ]
    return said
