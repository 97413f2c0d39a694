"""What only the whole of a dataset shows. Each check yields its findings as sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fairml.data.census import Census
from fairml.data.lineage import ancestors
from fairml.data.purpose import Purpose
from fairml.data.values import in_model, numbers_among, spell
from fairml.data.vocabulary import absent_values, other_spellings
from fairml.errors import FairMLError
from fairml.names import fold, listed, quoted
from fairml.phrases import first_few
from fairml.reading.numbers import MISSING_MARKERS
from fairml.spec import Dataset

MOST_IGNORED = 1 / 5
# A group lacks labels unevenly when its share of blanks is higher by both of these.
_UNEVEN_SHARE = 0.05
_UNEVEN_ERRORS = 4


def refuse(findings: Iterable[str]) -> None:
    """Raise the first finding."""
    for finding in findings:
        raise FairMLError(finding)


def faults_in_values(
    census: Census, dataset: Dataset, purpose: Purpose, first_table: str
) -> Iterator[str]:
    rows = census.rows
    if not rows["read"]:
        yield f"The dataset {quoted(dataset.name)} has no rows: {first_table} holds no data."
    for file, count in census.unmatched.items():
        if count == census.lines:
            yield f"No row of {quoted(dataset.name)} has a match in {file}. Check `join on`."
    # Recent decisions may have no labels yet.
    awaited = ancestors(
        dataset, [dataset.label.column] if dataset.label and purpose.predictions else []
    )
    for vocabulary in census.vocabularies.values():
        if not (vocabulary.column in awaited and vocabulary.is_empty):
            yield from absent_values(vocabulary)
        yield from other_spellings(vocabulary)
    yield from _erased_groups(census, dataset)
    if rows["read"] == rows["filtered"] + rows["undecided"] + rows["unlabelled"]:
        yield (
            f"The dataset {quoted(dataset.name)} has no rows left of {rows['read']:,}: `where` is "
            f"false for {rows['filtered']:,} and unknown for {rows['undecided']:,}, and "
            f"{rows['unlabelled']:,} have no label."
        )


def faults_in_people(census: Census, dataset: Dataset, purpose: Purpose) -> Iterator[str]:
    name, label, people = quoted(dataset.name), dataset.label, census.rows["used"]
    if dataset.weight and not census.weight:
        yield f"The dataset {name} has only zeros in its weight {quoted(dataset.weight)}."
    for column, count in census.unknown.items():
        if count == people:
            yield f"The dataset {name} has no values in its protected column {quoted(column)}."
    unlabelled = census.rows["used_without_label"]
    # An audit can count decisions while the labels so far are none, or all alike.
    if label and purpose.splits and unlabelled == people:
        yield f"The label {quoted(label.column)} has no value in any row of {name}."
    one_class = label and label.task != "regression" and len(+census.classes) < 2
    if label and one_class and (purpose.splits or not unlabelled):
        share = "every" if census.classes[1] else "no"
        detail = f": {share} row is favourable ({label.favorable})" if label.favorable else ""
        blanks = (
            " If its blanks are the other, take this as the label: "
            f"`derive outcome = {in_model(label.column)} is not missing`."
        )
        advice = blanks if unlabelled or census.rows["unlabelled"] else ""
        yield f"The label {quoted(label.column)} has one class{detail}.{advice}"
    for attributes in purpose.protect:
        yield from _too_many_ignored(census, attributes)
        if label and census.rows["unlabelled"]:
            yield from _uneven_blanks(census, attributes, label.column)


def _erased_groups(census: Census, dataset: Dataset) -> Iterator[str]:
    """A code for "no answer" lies at an end of the codes. One among them is likely a group's."""
    for column, codes in census.codes.items():
        known = [code for code in codes if code is not None]
        for marker in numbers_among(dataset.missing) if None in codes and known else ():
            if min(known) < marker < max(known):
                yield (
                    f"`missing {spell(marker)}` holds for every column, and in {quoted(column)}, "
                    f"whose values run from {spell(min(known))} to {spell(max(known))}, it would "
                    "erase a group. Name the columns in which it means no answer, this one too if "
                    f"it is among them: `missing {spell(marker)} in COLUMN, COLUMN`."
                )


def _uneven_blanks(census: Census, attributes: tuple[str, ...], label: str) -> Iterator[str]:
    """Where a blank means "no", leaving the blanks out hides the gap."""
    people = census.labelled.get(attributes, Counter())
    everyone = people.total()
    blanks = sum(count for (_, labelled), count in people.items() if not labelled)
    for key in sorted({key for key, _ in people} - census.ignored(attributes)):
        size = people[key, True] + people[key, False]
        if not 0 < size < everyone:
            continue
        own, others = people[key, False] / size, (blanks - people[key, False]) / (everyone - size)
        variance = blanks / everyone * (1 - blanks / everyone) * (1 / size + 1 / (everyone - size))
        if own - others > max(_UNEVEN_SHARE, _UNEVEN_ERRORS * variance**0.5):
            name = in_model(label)
            yield (
                f"The audit judges the label {quoted(label)}, which is blank for {own:.0%} of "
                f"{quoted(census.group_name(attributes, key))} and {others:.0%} of the others, so "
                "leaving the blanks out could hide a gap. If a blank is an outcome, say which: "
                f"`derive outcome = if {name} is missing then ... else {name}`. To judge only "
                f"the rows that have one, add `where {name} is not missing`."
            )


def _too_many_ignored(census: Census, attributes: tuple[str, ...]) -> Iterator[str]:
    ignored, people = sorted(census.ignored(attributes)), census.rows["used"]
    left_out = sum(census.groups[attributes][key] for key in ignored)
    if left_out > MOST_IGNORED * people:
        names = [quoted(census.group_name(attributes, key)) for key in ignored]
        yield (
            f"`ignore groups below` would leave {left_out:,.0f} of {people:,} people "
            f"({left_out / people:.0%}) out of the gaps by {quoted(' * '.join(attributes))}, and "
            f"the limit is a fifth. Their groups are {first_few(names, 5)}. Lower the bound, or "
            "join groups with `derive`, as in `derive band = bin(age, [40])`."
        )


def doubts(census: Census, dataset: Dataset, purpose: Purpose) -> Iterator[str]:
    """What is allowed, and worth a warning."""
    label = dataset.label
    outcomes = [label.column] if label else []
    for column in dict.fromkeys([*outcomes, *(each.column for each in purpose.predictions)]):
        vocabulary = census.vocabulary(column)
        named = {fold(str(value)) for test in vocabulary.tests for value in test}
        if markers := [text for text in vocabulary.used if fold(text) in MISSING_MARKERS - named]:
            yield (
                f"In the column {quoted(column)}, {listed(markers)} counts as an outcome. "
                "If it stands for none, declare it with `missing`."
            )
    grouped = [protected.column for protected in dataset.protected]
    for column in grouped + outcomes * bool(label and label.task == "multiclass"):
        for family in census.vocabulary(column).lookalikes()[:3]:
            yield (
                f"The values {listed(family)} of {quoted(column)} are nearly the same but "
                "are kept apart. Join them with `derive` if they are one."
            )
    for file, count in (+census.unmatched).items():
        yield f"Rows without a match in {file}, which lack its columns: {count:,}."
