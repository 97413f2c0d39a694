"""Divides the rows into train, validation and test."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, repeat

import numpy as np
import pandas as pd

from fairml.data.checks import refuse
from fairml.data.part_checks import faults_in_parts
from fairml.data.table import Data
from fairml.data.values import is_text, numbers_of
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.rows import Array
from fairml.spec.clauses import SmallGroups
from fairml.spec.dataset import Folds, Split

PARTS = ("train", "validation", "test")
_LABEL_BANDS = 5

Parts = dict[str, Array]


def split(
    data: Data,
    seed: int,
    protect: Sequence[tuple[str, ...]] = (),
    ignore_below: SmallGroups | None = None,
) -> list[Parts]:
    """The positions in each part, for each fold. Every group of `protect` must be in each.

    Rows without a label are in no training part. The other parts get their share of them.
    """
    tables, rule = data.origins.tables, data.dataset.split
    homes = np.array([table.part or "" for table in tables])[data.origins.table]
    declared = {table.part for table in tables}
    fixed: Parts = {part: np.flatnonzero(homes == part) for part in PARTS if part in declared}
    divided = _divided(data, np.flatnonzero(homes == ""), seed) if None in declared else [{}]
    rounds = [_merged(fixed, parts) for parts in divided]
    for parts in rounds:
        if "train" in parts and data.label is not None:
            parts["train"] = parts["train"][data.labelled[parts["train"]]]
        refuse(faults_in_parts(data, parts, protect, ignore_below))
    if isinstance(rule, Split) and rule.by and data.unit is not None:
        _warn_of_overlap(data, rule.by, rounds[0])
    return rounds


def _divided(data: Data, rows: Array, seed: int) -> list[Parts]:
    """The labelled rows fall alike whether or not a study keeps the others."""
    rule, stream = data.dataset.split, np.random.RandomState(seed)
    labelled = data.labelled[rows] if data.labelled[rows].any() else np.ones(len(rows), bool)
    if isinstance(rule, Folds) and rule.count > labelled.sum():
        raise FairMLError(f"{labelled.sum():,} rows are too few for {rule.count:,} folds.")

    def divide(some: Array) -> list[Parts]:
        if isinstance(rule, Folds):
            return _folds(data, rule, some, stream)
        return [_stages(data, rule, some, stream)]

    rounds, rest = divide(rows[labelled]), rows[~labelled]
    if not len(rest):
        return rounds
    leader = _leaders(data, rows, stream)[rest]
    led, free = leader >= 0, rest[leader < 0]
    return [
        _merged(parts, own, {p: rest[led & np.isin(leader, some)] for p, some in parts.items()})
        for parts, own in zip(rounds, divide(free) if len(free) else repeat({}), strict=False)
    ]


def _leaders(data: Data, rows: Array, stream: np.random.RandomState) -> Array:
    """By position, a labelled row whose part it must share: of its unit, or next to it in order."""
    rule, leaders = data.dataset.split, np.full(len(data), -1)
    in_order = rule.order in ("in order", "by")
    rows = _ordered(data, rule, rows, stream) if in_order else rows
    found = pd.Series(rows).where(data.labelled[rows])
    if data.unit is not None:
        found = found.groupby(data.unit[rows]).transform("first")
    leaders[rows] = (found.ffill().bfill() if in_order else found).fillna(-1)
    return leaders


def _merged(*divisions: Parts) -> Parts:
    pieces = {part: [some[part] for some in divisions if part in some] for part in PARTS}
    return {part: np.concatenate(found) for part, found in pieces.items() if found}


def _stages(data: Data, rule: Split, rows: Array, stream: np.random.RandomState) -> Parts:
    parts: Parts = {}
    for stage in rule.stages:
        rows = _ordered(data, rule, rows, stream)
        percents = accumulate(Fraction(str(percent)) for percent in stage.values())
        *pieces, rows = _cut(data, rows, [len(rows) * percent // 100 for percent in percents])
        parts.update(zip(stage, pieces, strict=True))
    # Percentages such as 33.3 three times leave a row or two, which must not vanish.
    last = next(reversed(parts))
    parts[last] = np.concatenate([parts[last], rows])
    return parts


def _folds(data: Data, rule: Folds, rows: Array, stream: np.random.RandomState) -> list[Parts]:
    cuts = [len(rows) * fold // rule.count for fold in range(1, rule.count)]
    folds = _cut(data, _ordered(data, rule, rows, stream), cuts)
    rounds = []
    for test in range(rule.count):
        held = {"test": test}
        if rule.with_validation:
            held["validation"] = (test + 1) % rule.count
        train = [fold for index, fold in enumerate(folds) if index not in held.values()]
        parts = {part: folds[index] for part, index in held.items()}
        rounds.append(parts | {"train": np.concatenate([rows[:0], *train])})
    return rounds


def _ordered(data: Data, rule: Split | Folds, rows: Array, stream: np.random.RandomState) -> Array:
    """The rows in the order in which they are cut, those of one unit together."""
    if rule.by:
        rows = rows[np.argsort(_times(data, rule.by)[rows], kind="stable")]
    units = np.arange(len(rows)) if data.unit is None else pd.factorize(data.unit[rows])[0]
    firsts = rows if data.unit is None else rows[np.unique(units, return_index=True)[1]]
    order = np.arange(len(firsts))
    if rule.order in ("shuffled", "stratified"):
        order = stream.permutation(len(firsts))
    if rule.order == "stratified":
        # Each stratum is spread evenly along the order, so any cut takes its share of each.
        strata = pd.Series(_strata(data)[firsts[order]])
        members = strata.groupby(strata)
        spread = (members.cumcount() + 0.5) / members.transform("size")
        order = order[np.argsort(spread.to_numpy(), kind="stable")]
    if data.unit is None:
        return rows[order]
    return rows[np.argsort(np.argsort(order)[units], kind="stable")]


def _times(data: Data, name: str) -> Array:
    column = data.filled(name)
    if not is_text(column):
        return numbers_of(column)
    # Text such as 2024-01 or 2024Q1 sorts in time. Month names would not.
    if not column.cat.ordered and not column.cat.categories.str.match(r"\d{4}\D+\d\d?$").all():
        raise FairMLError(f"A split by {quoted(name)} needs numbers or dates, and it holds text.")
    periods = column.cat.categories.str.replace(r"(?<=\D)(\d)$", r"0\1", regex=True)
    ranks = np.arange(len(periods)) if column.cat.ordered else np.argsort(periods.argsort())
    return ranks[column.cat.codes]


def _strata(data: Data) -> Array:
    columns = [data.grouping((one.column,)).codes for one in data.dataset.protected]
    if data.label is not None and data.task == "regression":
        edges = np.nanquantile(data.label, np.arange(1, _LABEL_BANDS) / _LABEL_BANDS)
        columns.append(np.searchsorted(edges, data.label))
    elif data.label is not None:
        columns.append(data.label)
    strata = np.zeros(len(data), np.intp)
    for codes in columns:
        strata = pd.factorize(strata * (int(codes.max()) + 2) + codes + 1)[0]
    return strata


def _cut(data: Data, rows: Array, cuts: Sequence[int]) -> list[Array]:
    """A cut inside a unit moves to the end of that unit."""
    if data.unit is not None and len(rows):
        starts = np.append(np.flatnonzero(np.diff(data.unit[rows], prepend=-1)), len(rows))
        cuts = starts[np.searchsorted(starts, cuts)].tolist()
    return np.split(rows, cuts)


def _warn_of_overlap(data: Data, by: str, parts: Parts) -> None:
    times = _times(data, by)
    held = [times[rows].min() for part, rows in parts.items() if part != "train" and len(rows)]
    later = np.count_nonzero(times[parts["train"]] > min(held)) if held and "train" in parts else 0
    warning = (
        f"{later:,} training rows are later by {quoted(by)} than the first held-out row, since a "
        "unit's rows stay together. For a strict split in time, remove `unit`."
    )
    if later and warning not in data.warnings:
        data.warnings.append(warning)
