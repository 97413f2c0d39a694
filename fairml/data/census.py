"""The counts of a dataset's rows and values. Those of batches add up to those of the whole."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from fairml.data.groups import GroupKey, too_small
from fairml.data.vocabulary import Vocabulary
from fairml.reading.files import File
from fairml.spec import SmallGroups

COUNTS = ("read", "filtered", "undecided", "unlabelled", "used", "used_without_label")


@dataclass
class Census:
    """Every count is of people, so a line counts as often as its `frequency` says."""

    rows: Counter[str] = field(default_factory=Counter)
    # By protected column.
    unknown: Counter[str] = field(default_factory=Counter)
    # By class: 0 and 1 for a binary label, or each class's key.
    classes: Counter[int | str] = field(default_factory=Counter)
    groups: dict[tuple[str, ...], Counter[GroupKey]] = field(default_factory=dict)
    # Where the labels are judged: by grouping, the people with a label and those without.
    labelled: dict[tuple[str, ...], Counter[tuple[GroupKey, bool]]] = field(default_factory=dict)
    # Where `missing` holds a number: the lowest and highest codes behind each protected column,
    # of each batch, with None for blanks.
    codes: dict[str, set[float | None]] = field(default_factory=dict)
    # The lines that were read and, by joined file, those that have no match in it.
    lines: int = 0
    unmatched: Counter[str] = field(default_factory=Counter)
    weight: float = 0.0
    # By column, and by whether it is the stored one that a `derive` of its name replaces.
    vocabularies: dict[tuple[str, bool], Vocabulary] = field(default_factory=dict)
    files: list[File] = field(default_factory=list)
    # These two belong to the whole dataset, and a batch leaves them empty.
    ignore_below: SmallGroups | None = None
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def total(cls, censuses: Iterable["Census"]) -> Self:
        total = cls()
        for census in censuses:
            total.update(census)
        return total

    def update(self, other: "Census") -> None:
        self.rows.update(other.rows)
        self.unknown.update(other.unknown)
        self.classes.update(other.classes)
        self.unmatched.update(other.unmatched)
        self.lines += other.lines
        self.weight += other.weight
        self.files += other.files
        for attributes, sizes in other.groups.items():
            self.groups.setdefault(attributes, Counter()).update(sizes)
        for attributes, people in other.labelled.items():
            self.labelled.setdefault(attributes, Counter()).update(people)
        for column, codes in other.codes.items():
            self.codes.setdefault(column, set()).update(codes)
        for key, vocabulary in other.vocabularies.items():
            self.vocabularies.setdefault(key, Vocabulary(vocabulary.column)).update(vocabulary)

    @property
    def counts(self) -> dict[str, Any]:
        return dict.fromkeys(COUNTS, 0) | dict(self.rows) | {"unknown": dict(self.unknown)}

    def vocabulary(self, column: str) -> Vocabulary:
        return self.vocabularies.get((column, False)) or Vocabulary(column)

    def group_name(self, attributes: Sequence[str], key: GroupKey) -> str:
        """A group's name, as most rows spell it."""
        return " * ".join(
            self.vocabulary(column).spellings.get(text, text)
            for column, (_, text) in zip(attributes, key, strict=True)
        )

    def ignored(self, attributes: Sequence[str]) -> frozenset[GroupKey]:
        """The groups that `ignore groups below` leaves out, of a grouping that the study judges."""
        sizes = self.groups.get(tuple(attributes), Counter())
        return too_small(sizes.items(), self.rows["used"], self.ignore_below)
