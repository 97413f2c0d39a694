"""What was seen in the batches read so far, and the checks that need all of them."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Self

import pandas as pd

from fairml.data.conditions import holds
from fairml.data.groups import GroupKey
from fairml.data.values import (
    Value,
    commonest_spellings,
    count_codes,
    distinct,
    is_number,
    is_text,
    key_of,
    order_of,
    spell,
)
from fairml.errors import FairMLError
from fairml.names import fold, listed, names_identifier, quoted
from fairml.reading.layout import FEW_VALUES, identifies
from fairml.reading.numbers import MISSING_MARKERS
from fairml.spec.conditions import OneOf
from fairml.spec.dataset import Dataset

MOST_REMEMBERED = 20_000
_MOST_LISTABLE = 300
COUNTS = ("read", "filtered", "undecided", "unlabelled", "used")

_SYNONYMS = ({"yes", "y", "1"}, {"no", "n", "0"}, {"male", "man"}, {"female", "woman"})
_SLIPS = re.compile(r"^[.,;:'\"`*]+(?!\d)|[.,;:!'\"`*]+$|(?<=[^\W\d])[-_ .](?=[^\W\d])| ")


def loosely(key: str) -> str:
    """A key without accents, spaces and stray punctuation, which near-identical values share."""
    letters = unicodedata.normalize("NFD", key)
    return _SLIPS.sub("", re.sub("(?<=[a-z])[\u0300-\u036f]+", "", letters))


@dataclass(frozen=True)
class File:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @cached_property
    def sha256(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class Vocabulary:
    """The values of one column, and those that the model names for it."""

    spellings: Counter[str] = field(default_factory=Counter)
    # Each test's values. A dict, since it keeps their order.
    tests: dict[tuple[Value, ...], None] = field(default_factory=dict)
    found: set[Value] = field(default_factory=set)
    overflowed: bool = False
    # The values in each file, for a column whose test puts rows on sides.
    files: dict[Path, set[str]] = field(default_factory=dict)

    def count(self, column: pd.Series) -> None:
        if self.overflowed:
            return
        codes, values = distinct(column)
        self.overflowed = len(values) + len(self.spellings) > MOST_REMEMBERED
        if not self.overflowed:
            counts = zip(values, count_codes(codes, len(values)), strict=True)
            self.spellings.update({spell(value): int(count) for value, count in counts if count})

    def absorb(self, other: "Vocabulary") -> None:
        self.spellings.update(other.spellings)
        self.tests |= other.tests
        self.found |= other.found
        self.overflowed |= other.overflowed
        for path, texts in other.files.items():
            self.files.setdefault(path, set()).update(texts)

    def lookalikes(self) -> list[list[str]]:
        """The sets of different values that are nearly the same."""
        families = defaultdict(list)
        for key, text in sorted(commonest_spellings(self.spellings.items()).items()):
            families[loosely(key)].append(text)
        return [family for loose, family in families.items() if loose and len(family) > 1]

    def check(self, column: str) -> None:
        named = [value for test in self.tests for value in test]
        for value in named:
            if value not in self.found:
                raise FairMLError(
                    f"The column {quoted(column)} has no value {quoted(spell(value))}. "
                    + self._listing(column)
                )
        tests = [set(map(key_of, test)) for test in self.tests]
        for keys, family in product(tests, self.lookalikes() if tests else ()):
            taken = [text for text in family if key_of(text) in keys]
            # A test that names the others without these sets them apart on purpose.
            apart = [test for test in tests if test.isdisjoint(map(key_of, taken))]
            left_out = [text for text in family if key_of(text) not in keys.union(*apart)]
            if taken and left_out:
                raise FairMLError(
                    f"The column {quoted(column)} holds both {quoted(taken[0])} and "
                    f"{quoted(left_out[0])}, but the model names only the first, so they would "
                    f"fall on different sides. Name both: {listed(family)}."
                )
        self._check_files(column, set().union(*tests))
        if self.files and (pair := next(self._respellings(), None)):
            other, known = map(quoted, pair)
            raise FairMLError(
                f"The column {quoted(column)} holds both {known} and {other}, but the model names "
                "only the first, so they would fall on different sides. If they mean the same, "
                "name both. If not, `derive` a column that is true for the first, and use that."
            )

    def _respellings(self) -> Iterator[tuple[str, str]]:
        """Unnamed values that seem to mean a named one, such as Y beside Yes, with that one."""
        spellings = commonest_spellings(self.spellings.items())
        named = {key_of(value) for test in self.tests for value in test} & spellings.keys()
        others = spellings.keys() - named
        # Two values are the two sides, however alike they look.
        for key, other in product(sorted(named), sorted(others)) if len(spellings) > 2 else ():
            short, long = sorted((key, other), key=len)
            cut = len(short) <= 2 < len(long) and long.isalpha() and long.startswith(short)
            if cut or any({key, other} <= words for words in _SYNONYMS):
                yield spellings[other], spellings[key]

    def _check_files(self, column: str, named: set[str]) -> None:
        """A file with Y and N, beside one with yes and no, would fall wholly on one side."""
        keys = {path: set(map(key_of, texts)) for path, texts in self.files.items() if texts}
        holders = Counter(key for own in keys.values() for key in own)
        for path, own in keys.items() if len(keys) > 1 else ():
            if len(own) > 1 and not own & named and all(holders[key] == 1 for key in own):
                values = listed(sorted(self.files[path]))
                raise FairMLError(
                    f"{path}, column {quoted(column)}: it holds {values}, "
                    "which the model does not name and no other file has, so all its rows would "
                    "fall on one side. Name the values that count, or map them with `derive`."
                )

    def _listing(self, column: str) -> str:
        spellings = commonest_spellings(self.spellings.items())
        few = len(spellings) * 2 <= self.spellings.total()
        private = names_identifier(column) or "name" in fold(column)
        many = self.overflowed or len(spellings) > _MOST_LISTABLE
        many = many or identifies(len(spellings), self.spellings.total())
        if many or (private and not few):
            return "Its values are not listed, since so many different ones may identify people."
        if not spellings:
            return "It is empty."
        return f"Its values are {listed(spellings[k] for k in sorted(spellings, key=order_of))}."


@dataclass
class Ledger:
    rows: Counter[str] = field(default_factory=Counter)
    unknown: Counter[str] = field(default_factory=Counter)
    # Rows by class: 0 and 1 for a binary label, or each class's key.
    classes: Counter[int | str] = field(default_factory=Counter)
    weight: float = 0.0
    files: list[File] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    vocabularies: dict[str, Vocabulary] = field(default_factory=dict)

    @classmethod
    def merged(cls, ledgers: Iterable["Ledger"]) -> Self:
        total = cls()
        for ledger in ledgers:
            total.rows.update(ledger.rows)
            total.unknown.update(ledger.unknown)
            total.classes.update(ledger.classes)
            total.weight += ledger.weight
            total.files += ledger.files
            total.warnings = list(dict.fromkeys(total.warnings + ledger.warnings))
            for column, vocabulary in ledger.vocabularies.items():
                total.vocabulary(column).absorb(vocabulary)
        return total

    @property
    def counts(self) -> dict[str, Any]:
        return dict.fromkeys(COUNTS, 0) | dict(self.rows) | {"unknown": dict(self.unknown)}

    def vocabulary(self, column: str) -> Vocabulary:
        return self.vocabularies.setdefault(column, Vocabulary())

    def note(self, column: pd.Series, named: Sequence[Value] = ()) -> None:
        """Record a batch of a column, with the values that one test names."""
        vocabulary = self.vocabulary(str(column.name))
        if named:
            vocabulary.tests[tuple(named)] = None
        sought = [value for value in named if value not in vocabulary.found]
        vocabulary.found.update(v for v in sought if (holds(OneOf(v), column) == 1).any())
        # Numbers have one spelling, so they are remembered only to be listed in an error.
        if not is_number(column) or not vocabulary.found.issuperset(sought):
            self._count_once(vocabulary, column)

    def note_sides(self, column: pd.Series, named: Sequence[Value], path: Path) -> None:
        """As `note`, for rows of one file and a test that says who is favoured or privileged."""
        self.note(column, named)
        if named and is_text(column) and len(texts := column.cat.categories) <= FEW_VALUES:
            present = texts[count_codes(column.array.codes, len(texts)) > 0]
            self.vocabulary(str(column.name)).files.setdefault(path, set()).update(present)

    def _count_once(self, vocabulary: Vocabulary, column: pd.Series) -> None:
        batch = (str(column.name), self.rows["read"])
        if batch not in self._counted:
            self._counted.add(batch)
            vocabulary.count(column)

    @cached_property
    def _counted(self) -> set[tuple[str, int]]:
        return set()

    def group_name(self, attributes: Sequence[str], key: GroupKey) -> str:
        """A group's name, as most rows of all the batches spell it."""
        return " * ".join(
            commonest_spellings(self.vocabulary(column).spellings.items()).get(text, text)
            for column, (_, text) in zip(attributes, key, strict=True)
        )

    def check(self, dataset: Dataset) -> None:
        """Raise the faults that only the whole of the data shows."""
        where = f"The dataset {quoted(dataset.name)}"
        if not self.rows["read"]:
            raise FairMLError(f"{where} has no rows: {self.files[0].path} holds no data.")
        for column, vocabulary in self.vocabularies.items():
            vocabulary.check(column)
        if not self.rows["used"]:
            raise FairMLError(
                f"{where} has no rows left of {self.rows['read']:,}: `where` is false for "
                f"{self.rows['filtered']:,} and unknown for {self.rows['undecided']:,}, and "
                f"{self.rows['unlabelled']:,} have no label."
            )
        if dataset.weight and not self.weight:
            raise FairMLError(f"{where} has only zeros in its weight {quoted(dataset.weight)}.")
        for column, count in self.unknown.items():
            if count == self.rows["used"]:
                raise FairMLError(
                    f"{where} has no values in its protected column {quoted(column)}."
                )
        if dataset.label and dataset.label.task != "regression" and len(+self.classes) < 2:
            favorable = dataset.label.favorable
            share = "every" if self.classes[1] else "no"
            detail = f": {share} row is favourable ({favorable})" if favorable else ""
            raise FairMLError(f"The label {quoted(dataset.label.column)} has one class{detail}.")
        self.warnings = list(dict.fromkeys([*self.warnings, *self._doubts(dataset)]))

    def _doubts(self, dataset: Dataset) -> Iterator[str]:
        columns = [protected.column for protected in dataset.protected]
        sided = [column for column, vocabulary in self.vocabularies.items() if vocabulary.files]
        outcomes = [dataset.label.column] if dataset.label else []
        for column in dict.fromkeys(outcomes + [name for name in sided if name not in columns]):
            texts = self.vocabulary(column).spellings
            if markers := [text for text in texts if fold(text) in MISSING_MARKERS]:
                yield (
                    f"In the column {quoted(column)}, {listed(markers)} counts as an outcome. "
                    "If it stands for none, declare it with `missing`."
                )
        if dataset.label and dataset.label.task == "multiclass":
            columns.append(dataset.label.column)
        for column in columns:
            for family in self.vocabulary(column).lookalikes()[:3]:
                yield (
                    f"The values {listed(family)} of {quoted(column)} are nearly the same but "
                    "are kept apart. Join them with `derive` if they are one."
                )


# The ledger that hears of the values that expressions name, while a batch is prepared.
ACTIVE: ContextVar[Ledger | None] = ContextVar("ledger", default=None)
