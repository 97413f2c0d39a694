"""The values of one column, and the ways in which a model can misname them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from string import ascii_lowercase

import pandas as pd

from fairml.data.conditions import holds
from fairml.data.values import (
    Value,
    commonest_spellings,
    count_codes,
    distinct,
    in_model,
    is_number,
    key_of,
    loosely,
    order_of,
    spell,
)
from fairml.names import fold, listed, names_identifier, quoted
from fairml.reading.layout import FEW_VALUES, identifies
from fairml.rows import Array
from fairml.spec import OneOf

MOST_REMEMBERED = 20_000
_MOST_LISTABLE = 300

_SYNONYMS = (
    {"yes", "y", "1", "t"},
    {"no", "n", "0"},
    {"male", "man", "men", "males"},
    {"female", "woman", "women", "females"},
    {"white", "caucasian"},
)


@dataclass
class Vocabulary:
    """Counts for any number of batches. Read the cached properties only after the last."""

    column: str
    # The values that each test names. A dict, since it keeps their order.
    tests: dict[tuple[Value, ...], None] = field(default_factory=dict)
    found: set[Value] = field(default_factory=set)
    # Rows by spelling: all of them, and those that the tests' results matter for.
    seen: Counter[str] = field(default_factory=Counter)
    used: Counter[str] = field(default_factory=Counter)
    overflowed: bool = False
    # Whether its tests decide who is counted, favoured or privileged.
    decisive: bool = False
    # The values in each table, where its tests put rows on sides.
    by_table: dict[str, set[str]] = field(default_factory=dict)

    def count(self, column: pd.Series, kept: Array | None, table: str | None) -> None:
        """Count one batch, once its tests are known. `table` is given to fill `by_table`."""
        named = {value for test in self.tests for value in test}
        if is_number(column):
            self.found = {value for value in named if (holds(OneOf(value), column) == 1).any()}
            # A number has one spelling, so numbers are counted only to be listed in an error.
            if self.found == named:
                return
        codes, values = distinct(column)
        counts = count_codes(codes, len(values))
        if named and not is_number(column):
            keys = {key_of(value) for value, count in zip(values, counts, strict=True) if count}
            self.found = {value for value in named if key_of(value) in keys}
        self.overflowed = len(values) > MOST_REMEMBERED
        if self.overflowed:
            return
        texts = [spell(value) for value in values]
        self.seen = +Counter(dict(zip(texts, counts.tolist(), strict=True)))
        if not is_number(column):
            counts = counts if kept is None else count_codes(codes[kept], len(values))
            self.used = +Counter(dict(zip(texts, counts.tolist(), strict=True)))
        if table and named and len(self.used) <= FEW_VALUES:
            self.by_table[table] = set(self.used)

    def update(self, other: "Vocabulary") -> None:
        self.tests |= other.tests
        self.found |= other.found
        self.decisive |= other.decisive
        self.overflowed |= other.overflowed or len(self.seen) > MOST_REMEMBERED
        if not self.overflowed:
            self.seen.update(other.seen)
            self.used.update(other.used)
        for table, texts in other.by_table.items():
            self.by_table.setdefault(table, set()).update(texts)

    @property
    def is_empty(self) -> bool:
        return not (self.seen or self.found or self.overflowed)

    @cached_property
    def spellings(self) -> dict[str, str]:
        """The commonest spelling of each value in use, by its key."""
        return commonest_spellings(self.used.items())

    def lookalikes(self) -> list[list[str]]:
        """The sets of different values that are nearly the same."""
        families = defaultdict(list)
        for key, text in sorted(self.spellings.items()):
            families[loosely(key)].append(text)
        return [family for loose, family in families.items() if loose and len(family) > 1]


def absent_values(vocabulary: Vocabulary) -> Iterator[str]:
    for value in (value for test in vocabulary.tests for value in test):
        if value not in vocabulary.found:
            yield (
                f"The column {quoted(vocabulary.column)} has no value {quoted(spell(value))}. "
                + _listing(vocabulary)
            )


def other_spellings(vocabulary: Vocabulary) -> Iterator[str]:
    """Values that seem to mean one that a test names, and that the test would treat otherwise."""
    tests = [set(map(key_of, test)) for test in vocabulary.tests]
    if not tests:
        return
    column, spellings = quoted(vocabulary.column), vocabulary.spellings

    def overlooked(test: set[str], named: str, other: str) -> bool:
        # A test that names the other without this one sets the two apart on purpose.
        apart = any(other in some and named not in some for some in tests)
        return named in test and other not in test and not apart

    def both(named: str, other: str) -> str:
        return (
            f"The column {column} holds both {quoted(spellings[named])} and "
            f"{quoted(spellings[other])}, but the model names only the first, so they would fall "
            "on different sides."
        )

    for test, family in product(tests, vocabulary.lookalikes()):
        for named, other in product(map(key_of, family), repeat=2):
            if overlooked(test, named, other):
                yield f"{both(named, other)} Name both: {listed(family)}."
    yield from _tables_apart(vocabulary, set().union(*tests))
    letters = sorted(key for key in spellings if len(key) == 1 and key.isalpha())
    # A, B and C are grades, and no initials.
    scale = len(letters) > 1 and ascii_lowercase.startswith("".join(letters))
    for test in tests if vocabulary.decisive else ():
        for named, other in product(sorted(test & spellings.keys()), sorted(spellings)):
            if _mean_the_same(named, other, len(spellings), scale) and overlooked(
                test, named, other
            ):
                name = in_model(vocabulary.column)
                first, second = spellings[named], spellings[other]
                yield (
                    f"{both(named, other)} If they mean the same, name both. If they differ, name "
                    f"the second in a test of its own, in a `derive` or `where`: "
                    f"{name} == {quoted(first)} and {name} != {quoted(second)}."
                )


def _mean_the_same(first: str, second: str, values: int, scale: bool) -> bool:
    """Such as Y and Yes. Two values that only look alike are the two sides."""
    short, long = sorted((loosely(first), loosely(second)), key=len)
    # AAA is a rating of its own, and no longer form of A.
    word = len(short) <= 2 < len(long) and long.isalpha() and len(set(long)) > 1
    cut = values > 2 and word and len(short) >= (2 if scale else 1) and long.startswith(short)
    inflected = len(short) > 3 and long in (f"{short}d", f"{short}ed", f"{short}s")
    return cut or (inflected and values > 2) or any({short, long} <= words for words in _SYNONYMS)


def _tables_apart(vocabulary: Vocabulary, named: set[str]) -> Iterator[str]:
    """A file with Y and N, beside one with yes and no, would fall wholly on one side."""
    keys = {table: set(map(key_of, texts)) for table, texts in vocabulary.by_table.items() if texts}
    holders = Counter(key for own in keys.values() for key in own)
    for table, own in keys.items() if len(keys) > 1 else ():
        if len(own) > 1 and not own & named and all(holders[key] == 1 for key in own):
            yield (
                f"{table}, column {quoted(vocabulary.column)}: it holds "
                f"{listed(sorted(vocabulary.by_table[table]))}, which the model does not name and "
                "no other file has, so all its rows would fall on one side. Name the values that "
                "count, or map them with `derive`."
            )


def _listing(vocabulary: Vocabulary) -> str:
    spellings, rows = commonest_spellings(vocabulary.seen.items()), vocabulary.seen.total()
    private = names_identifier(vocabulary.column) or "name" in fold(vocabulary.column)
    many = vocabulary.overflowed or len(spellings) > _MOST_LISTABLE
    if many or identifies(len(spellings), rows) or (private and len(spellings) * 2 > rows):
        return "Its values are not listed, since so many different ones may identify people."
    if not spellings:
        return "It is empty."
    return f"Its values are {listed(spellings[key] for key in sorted(spellings, key=order_of))}."
