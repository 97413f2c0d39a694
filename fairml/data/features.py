"""Settles which columns are features, and says which it leaves out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairml.data.copies import copies_among
from fairml.data.lineage import descendants
from fairml.data.table import Data
from fairml.data.values import is_date, is_number, is_text
from fairml.names import listed, quoted
from fairml.reading.layout import FEW_VALUES, identifies

MOST_LEVELS = 500

_IDENTIFIER = "as identifiers or free text (which `text` makes a feature)"
_DATE = "as dates (derive a number of days from one, or list it under `features`)"
_REASONS = {"identifier": _IDENTIFIER, "date": _DATE, "other": "for their type"}


def with_features(data: Data) -> Data:
    """With the usable features, less the copies of protected columns."""
    usable = usable_features(data)
    # Steps can read the columns that a study names, such as `within`, as well as the features.
    readable = (n for n in data.roles.named if n not in data.roles.answers and n in data.table)
    features = set(data.roles.features).intersection(usable) - data.texts.keys()
    suspects = dict.fromkeys([*(name for name in usable if name in features), *readable])
    unlinked = [name for name in suspects if name not in data.group_columns]
    copies = copies_among(data.table[unlinked], data.table, data.dataset, data.unit)
    for name, original in list(copies.items()):
        copies = dict.fromkeys(descendants(data.dataset, [name]), original) | copies
    withheld = [name for name in usable if name in copies and name not in data.roles.listed]
    for original in dict.fromkeys(copies[name] for name in withheld):
        names = listed(name for name in withheld if copies[name] == original)
        data.warnings.append(
            f"Left out of the features as {quoted(original)} under another name: {names}. "
            "`reveal` lets such a column in, and decisions then need the group."
        )
    return replace(data, features=tuple(n for n in usable if n not in withheld), copies=copies)


def usable_features(data: Data) -> tuple[str, ...]:
    """The features, a list of numbers as one for each of its places."""
    features: list[str] = []
    left_out: dict[str, list[str]] = {}
    for name in data.roles.features:
        if data.schema.kinds.get(name) == "vector":
            features += [column for column in data.table if column.startswith(f"{name}[")]
        elif reason := _objection(data, name):
            left_out.setdefault(reason, []).append(name)
        else:
            features.append(name)
    data.warnings.extend(
        f"Left out of the features {reason}: {listed(names)}." for reason, names in left_out.items()
    )
    crowded = [name for name in features if _levels(data, name) > MOST_LEVELS]
    if crowded:
        data.warnings.append(
            f"Only the {MOST_LEVELS} commonest categories become features in {listed(crowded)}."
        )
    return tuple(features)


def is_categorical(data: Data, name: str) -> bool:
    return is_text(data.table[name]) or name in data.roles.categorical


def _objection(data: Data, name: str) -> str | None:
    kind = data.schema.skipped.get(name) or data.schema.kinds.get(name)
    if name in data.schema.skipped or kind == "identifier":
        return _REASONS[str(kind)]
    column = data.table[name]
    filled = int(column.count())
    if not filled:
        return "as empty"
    if name in data.roles.categorical or name in data.texts:
        return None
    if is_text(column) and identifies(_levels(data, name), filled):
        return _IDENTIFIER
    if name in data.roles.listed:
        return None
    if _levels(data, name) > MOST_LEVELS:
        return f"for having over {MOST_LEVELS} categories (keep one with `categorical`)"
    if is_date(column):
        return _DATE
    return _IDENTIFIER if name not in data.dataset.derived and _counts_rows(column) else None


def _levels(data: Data, name: str) -> int:
    return int(data.table[name].nunique()) if is_categorical(data, name) else 0


def _counts_rows(column: pd.Series) -> bool:
    """Whether it is 1, 2, 3 and so on, for too long to be a measurement."""
    if not is_number(column) or len(column) < 5 * FEW_VALUES:
        return False
    numbers = column.to_numpy()
    return numbers[1] - numbers[0] == 1 and bool((np.diff(numbers) == 1).all())
