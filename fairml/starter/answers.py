"""What the user says about the data, and the dataset that it amounts to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fairml.catalog.schema import Task
from fairml.data.placeholders import is_placeholder
from fairml.data.values import Value, key_of, loosely, plain
from fairml.errors import FairMLError
from fairml.names import fold, listed, quoted
from fairml.reading.numbers import readings
from fairml.spec import Between, Compare, Condition, Decisions, Label, OneOf, Over, Protected
from fairml.spec.conditions import Bottom, Top
from fairml.starter.patterns import find_probabilities, words
from fairml.starter.profile import Column, Profile

Harm = Literal["selection", "opportunity", "errors"]
HARMS: dict[Harm, str] = {
    "selection": "one group gets the favourable outcome less often",
    "opportunity": "deserving people of one group are turned down more often",
    "errors": "mistakes of either kind fall more on one group",
}
STAGES = {
    "data": "the training rows may be reweighted",
    "training": "the model may be trained under a constraint",
    "decisions": "groups may get different thresholds, which some laws forbid",
    "none": "nothing is trained; only audit what the file records",
}
TASKS: dict[str, Task] = {"multiclass": "multiclass", "continuous": "regression"}

_COMPARISON = re.compile(r"\s*([<>]=?)\s*(\S+)\s*")
_RANGE = re.compile(r"\s*(?:in )?\s*(\S+?)\s*\.\.\s*(\S+)\s*")
_END = re.compile(r"\s*(top|bottom)\s+(\d+|[\d.]+\s*%)\s*", re.IGNORECASE)
_TEST_START = re.compile(r"[<>=]")


@dataclass(frozen=True, kw_only=True)
class Answers:
    label: Label | None
    protected: Sequence[Protected]
    harm: Harm
    # Empty for an audit.
    stages: Sequence[str]
    # The column of existing decisions, with what is favourable in it.
    prediction: Decisions | None = None
    frequency: str | None = None
    # The columns whose sum is the label's `out_of`, where the table has none for it.
    summed: Sequence[str] = ()
    unit: str | None = None
    texts: Sequence[str] = ()
    controls: Sequence[str] = ()
    over: Over | None = None
    # Columns that the user leaves out, and those that stay however well they predict.
    drop: Sequence[str] = ()
    keep: Sequence[str] = ()

    @property
    def task(self) -> Task:
        return self.label.task if self.label else "binary"


def label_of(column: Column, answer: str) -> Label:
    if task := TASKS.get(fold(answer)):
        return Label(column.name, task=task)
    return Label(column.name, condition_of(column, answer))


def decisions_of(column: Column, answer: str, task: Task) -> Decisions:
    if task != "binary" and not answer.strip():
        return Decisions(column.name)
    if task != "binary":
        raise FairMLError(
            f"Predictions of a label without a favourable value need no test: {column.name}."
        )
    if not answer.strip():
        raise FairMLError(
            f'Say what is favourable, as in "{column.name}=yes", ">=0.5" or "=top 10%".'
        )
    if column.kind == "number" and (end := _END.fullmatch(answer)):
        size = _number(column, end[2])
        side = Top if fold(end[1]) == "top" else Bottom
        return Decisions(column.name, side(share=size) if "%" in end[2] else side(count=int(size)))
    return Decisions(column.name, condition_of(column, answer))


def estimated_of(profile: Profile, answer: str) -> Protected | None:
    """`race=white` or `p_white`, in a table that has probabilities of groups for a column."""
    name, _, side = (part.strip() for part in answer.partition("="))
    for groups in find_probabilities(profile):
        own = next((group for group, column in groups.items() if fold(column) == fold(name)), None)
        if own and not side:
            shared = [
                word for word in words(name) if word in ("race", "ethnicity", "sex", "gender")
            ]
            title = next((n for n in (*shared, "group") if not profile.has(n)), "estimated_group")
            return Protected(title, OneOf(own), probabilities=groups)
        if profile.has(name) or not re.fullmatch(r"\w+", name):
            continue
        sides = [group for group in groups if fold(group) in map(fold, side.split(","))]
        # With no side to go by, a misspelt column must not be taken for the estimate.
        if sides or (not side and fold(name) in ("race", "ethnicity", "sex", "gender", "group")):
            return Protected(name, OneOf(*sides) if sides else None, probabilities=groups)
    return None


def known_values(column: Column) -> list[str]:
    """Those that a group can go by."""
    return [text for text in column.values if column.kind != "text" or not is_placeholder(text)]


def protected_of(column: Column, answer: str) -> Protected:
    if answer.strip():
        side = condition_of(column, answer)
        if unknown := [v for v in side.named if isinstance(v, str) and is_placeholder(v)]:
            raise FairMLError(
                f"{quoted(unknown[0])} says that {quoted(column.name)} is not known, so it is no "
                "group to compare the others with."
            )
        return Protected(column.name, side)
    if column.kind == "number" and not column.values:
        raise FairMLError(
            f"{quoted(column.name)} has {column.distinct:,} different numbers. Say which are "
            f'privileged with a comparison, as in "{column.name}>=25".'
        )
    return Protected(column.name)


def columns_of(profile: Profile, answer: str) -> list[Column]:
    """Columns with commas between them, or none."""
    if profile.has(answer):
        return [profile.column(answer)]
    return [] if fold(answer) in ("", "none") else [*map(profile.column, answer.split(","))]


def stages_of(answer: str) -> list[str]:
    stages = [fold(stage) for stage in answer.split(",")]
    if not set(stages) <= set(STAGES) or ("none" in stages and len(stages) > 1):
        raise FairMLError(
            f"{quoted(answer)} is not a choice of stages. Give any of data, training and "
            "decisions, with commas between them, or none."
        )
    return [stage for stage in STAGES if stage in stages and stage != "none"]


def column_and_test(profile: Profile, answer: str) -> tuple[Column, str]:
    """`sex`, `sex=male` or `age>=25`, taken apart."""
    names = {fold(column.name) for column in profile.columns}
    starts = [found.start() for found in _TEST_START.finditer(answer)]
    cuts = [cut for cut in (*starts, len(answer)) if fold(answer[:cut]) in names]
    cut = cuts[-1] if cuts else min(starts, default=len(answer))
    return profile.column(answer[:cut]), answer[cut:].removeprefix("=").removeprefix("=")


def condition_of(column: Column, answer: str) -> Condition:
    """A comparison, a range, or values with commas between them."""
    if column.kind == "number" and (comparison := _COMPARISON.fullmatch(answer)):
        return Compare(comparison[1], _number(column, comparison[2]))
    if column.kind == "number" and (ends := _RANGE.fullmatch(answer)):
        return Between(*sorted(_number(column, end) for end in ends.groups()))
    whole = not column.values or key_of(answer) in map(key_of, column.values)
    pieces = [answer] if whole and column.kind != "number" else answer.split(",")
    return OneOf(*dict.fromkeys(value for piece in pieces for value in _values(column, piece)))


def _values(column: Column, answer: str) -> list[Value]:
    """The value that is meant, with the spellings of it that differ by a slip."""
    meant = [value for value in column.values if loosely(key_of(value)) == loosely(key_of(answer))]
    if column.values and not meant:
        raise FairMLError(
            f"The column {quoted(column.name)} has no value {quoted(answer.strip())}. "
            f"Its values are {listed(column.values)}."
        )
    if column.kind == "number":
        return [_number(column, answer)]
    return [*meant] or [answer.strip()]


def _number(column: Column, text: str) -> float:
    number = readings(text).get(".")
    if number is None or abs(number) == float("inf"):
        raise FairMLError(f"{quoted(column.name)} holds numbers, and {quoted(text)} is not one.")
    return plain(number)
