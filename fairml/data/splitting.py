"""Divides the rows into train, validation and test."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pandas as pd

from fairml.data.table import Data
from fairml.data.values import count_codes, is_text, numbers_of, spell
from fairml.errors import FairMLError
from fairml.names import listed, quoted
from fairml.rows import NEITHER, PRIVILEGED, UNPRIVILEGED, Array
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
    """The positions in each part, for each fold. Every group of `protect` must be in each."""
    files = np.repeat(
        [file.layout.source.part or "" for file, _ in data.origins],
        [len(rows) for _, rows in data.origins],
    )
    declared = {source.part for source in data.dataset.sources}
    fixed: Parts = {part: np.flatnonzero(files == part) for part in PARTS if part in declared}
    divided: list[Parts] = [{}]
    if None in declared:
        rule, free = data.dataset.split, np.flatnonzero(files == "")
        stream = np.random.RandomState(seed)
        if isinstance(rule, Folds):
            divided = _folds(data, rule, free, stream)
        else:
            divided = [_stages(data, rule, free, stream)]
    rounds = [
        {
            part: np.concatenate([some[part] for some in (fixed, parts) if part in some])
            for part in PARTS
            if part in fixed or part in parts
        }
        for parts in divided
    ]
    if isinstance(data.dataset.split, Split) and data.dataset.split.by and data.unit is not None:
        _warn_of_overlap(data, data.dataset.split.by, rounds[0])
    for parts in rounds:
        _check_rows(data, parts)
        for attributes in protect:
            _check_groups(data, parts, attributes, ignore_below or SmallGroups())
    return rounds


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
    if rule.count > len(rows):
        raise FairMLError(f"{len(rows):,} rows are too few for {rule.count:,} folds.")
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
        edges = np.quantile(data.label, np.arange(1, _LABEL_BANDS) / _LABEL_BANDS)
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


def _check_rows(data: Data, parts: Parts) -> None:
    for part, rows in parts.items():
        if not len(rows):
            raise FairMLError(
                f"The {part} part of {quoted(data.dataset.name)} gets none of its "
                f"{len(data):,} rows."
            )
    if data.label is not None and data.classes and "train" in parts:
        counts = count_codes(data.label[parts["train"]], len(data.classes))
        if not counts.all():
            raise FairMLError(
                f"No training row has the label {quoted(spell(data.classes[counts.argmin()]))}. "
                "Add `stratified` to the split, or leave the class out with `where`."
            )
    if data.unit is not None:
        homes = np.full(len(data), -1)
        for index, rows in enumerate(parts.values()):
            if (shared := homes[data.unit[rows]] >= 0).any():
                raise FairMLError(
                    f"{data.place(int(rows[shared.argmax()]))}: this row's unit "
                    f"({data.dataset.unit}) also has rows in another part."
                )
            homes[data.unit[rows]] = index


def _check_groups(
    data: Data, parts: Parts, attributes: tuple[str, ...], small: SmallGroups
) -> None:
    grouping = data.grouping(attributes)
    totals = count_codes(grouping.codes, len(grouping.names))
    judged = totals >= max(small.rows or 0, (small.share or 0) * len(data))
    if grouping.sides is not None:
        judged &= grouping.sides != NEITHER
        for side, word in ((PRIVILEGED, "privileged"), (UNPRIVILEGED, "unprivileged")):
            if side not in grouping.sides:
                raise FairMLError(
                    f"No row of {quoted(data.dataset.name)} is {word} by {quoted(grouping.name)}. "
                    f"Its groups are {listed(grouping.names)}."
                )
    for part, rows in parts.items():
        absent = judged & (count_codes(grouping.codes[rows], len(totals)) == 0)
        if absent.any():
            group = int(absent.argmax())
            raise FairMLError(
                f"The group {quoted(grouping.names[group])} of {quoted(grouping.name)} has "
                f"{totals[group]:,} rows, and none is in the {part} part. Add `stratified` to the "
                "split, set small groups aside with `ignore groups below`, or join groups with "
                "`derive`."
            )
