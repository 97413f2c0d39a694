"""Recognises tables of counts, probabilities of groups, periods and repeated people."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairml.names import fold, names_identifier
from fairml.spec import Over
from fairml.starter.profile import Column, Profile

_PEOPLE = r"(people|persons|applicants|applications|candidates|cases|employees|students|rows)"
_FREQUENCY = re.compile(
    rf"n|freq|frequency|counts?|head ?count|number|total|{_PEOPLE}|"
    rf"(n|no|num|number|count|total)( of)? {_PEOPLE}|{_PEOPLE[:-1]}|person|row) count"
)
_TOTAL = re.compile(rf"{_FREQUENCY.pattern}|((n|num|total) )?(applied|all|trials|eligible)")
_REFUSED = re.compile(r"\b(not|non|no|un\w+ed|rejected|denied|declined|refused|failed|died)\b")
_PERSON = re.compile(
    r"(applicant|borrower|candidate|client|customer|employee|member|patient|person|student|"
    r"subject|user) ?(id|no|nr|number|key)"
)
# A column that sorts people into the lines of a table of counts has few values.
_MOST_KEY_VALUES = 200
# Rounded probabilities miss 1 by so much.
_SUM_TOLERANCE = 0.02


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _named(pattern: re.Pattern[str], column: Column) -> bool:
    return bool(pattern.fullmatch(" ".join(words(column.name))))


@dataclass(frozen=True)
class Counts:
    """The columns that may count people, in a table with one line for each kind of person."""

    columns: tuple[Column, ...]
    # Whether so many of the possible lines are there that it can hardly be a list of people.
    is_full: bool

    def frequency(self) -> Column | None:
        """The one whose name says so."""
        named = [column for column in self.columns if _named(_FREQUENCY, column)]
        return named[0] if len(named) == 1 and self.is_full else None

    def total(self, label: Column) -> list[str]:
        """The columns that add up to the people whom `label` is a part of, if names say so."""
        others = [column for column in self.columns if column is not label]
        for column in others if self.is_full else ():
            if _named(_TOTAL, column) and not (column.numbers < label.numbers).any():
                return [column.name]
        if self.is_full and len(others) == 1 and _REFUSED.search(" ".join(words(others[0].name))):
            return [label.name, others[0].name]
        return []


def find_counts(profile: Profile, groups: Collection[str]) -> Counts | None:
    """`groups` are columns that the user has named as something other than a count."""
    columns = [column for column in profile.columns if not column.names_rows]
    if any(column.kind in ("identifier", "prose", "vector") for column in columns):
        return None
    whole = [column for column in columns if column.is_count and column.name not in groups]
    others = [c for c in columns if c not in whole and c.data is not None and not c.has_fractions]
    named = [column for column in whole if _named(_TOTAL, column)]
    coded = [column for column in whole if column not in named]
    # Whole numbers such as a year or an age may tell the lines apart too.
    for used in range(len(coded) + 1 if named else 1):
        keys = [*others, *sorted(coded, key=lambda column: column.distinct)[:used]]
        if whole and keys and _tell_apart(keys):
            share = profile.rows / math.prod(key.distinct + bool(key.missing) for key in keys)
            crossed = sum(key.distinct > 1 for key in keys) > 1
            crossed &= all(key.distinct < profile.rows for key in keys)
            is_full = share >= 0.5 and (crossed or all(key.name in groups for key in keys))
            if is_full or (named and all(key.distinct <= _MOST_KEY_VALUES for key in keys)):
                return Counts(tuple(c for c in whole if c not in keys), is_full)
            return None
    return None


def _tell_apart(keys: Sequence[Column]) -> bool:
    return not pd.DataFrame({key.name: key.data for key in keys}).duplicated().any()


def find_probabilities(profile: Profile) -> list[dict[str, str]]:
    """Each set of columns that sum to 1 in every row, by the group that each name gives."""
    shares = [
        column
        for column in profile.columns
        if column.has_fractions and np.nanmin(column.numbers) >= 0 >= np.nanmax(column.numbers) - 1
    ]
    families: dict[tuple[int, str], list[Column]] = defaultdict(list)
    for column in shares:
        for end in (0, -1):
            families[end, (words(column.name) or [""])[end]].append(column)
    found: list[dict[str, str]] = []
    for family in (*families.values(), shares):
        if len(family) > 1 and _sum_to_one(family):
            names = [column.name for column in family]
            if (groups := dict(zip(_own_words(names), names, strict=True))) not in found:
                found.append(groups)
    return found


def _sum_to_one(columns: Sequence[Column]) -> bool:
    totals = np.sum([column.numbers for column in columns], axis=0)
    totals = totals[~np.isnan(totals)]
    return bool(len(totals) and (abs(totals - 1) <= _SUM_TOLERANCE).all())


def _own_words(names: Sequence[str]) -> list[str]:
    """The names without the words that they all have."""
    shared = set.intersection(*(set(words(name)) for name in names))
    own = ["_".join(word for word in words(name) if word not in shared) for name in names]
    return own if all(own) and len(set(own)) == len(own) else list(names)


def periods_for(column: Column) -> Over:
    """The shortest period of which the column's dates span no more than about two dozen."""
    if column.kind != "date":
        return Over(column.name)
    days = np.nanmax(column.numbers) - np.nanmin(column.numbers)
    if days <= 740:
        return Over(column.name, "week" if days < 60 else "month")
    return Over(column.name, "quarter" if days <= 2200 else "year")


def find_dates(profile: Profile) -> list[Column]:
    """The dates that may say when each decision was made."""
    dates = (column for column in profile.columns if column.kind == "date" and not column.fault)
    return [
        c for c in dates if c.distinct > 1 and {"birth", "born", "dob"}.isdisjoint(words(c.name))
    ]


def find_unit(profile: Profile) -> Column | None:
    """A column that identifies people, some of whom have several rows."""
    for column in profile.columns:
        repeats = 1 < column.distinct < profile.rows - column.missing
        if repeats and names_identifier(column.name) and _named(_PERSON, column):
            return column
    return None
