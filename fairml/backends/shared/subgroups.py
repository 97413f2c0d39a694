"""The input and the result of a scan for the worst-treated subgroup.

The scan takes each distinct value for a category, so numbers are cut into ranges first. It needs
probabilities: on bare decisions, its usual comparison with the labels finds spurious subgroups.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairml.data.values import spell
from fairml.errors import FairMLError
from fairml.names import fold
from fairml.notes import Subject, Table
from fairml.process.side_effects import contained
from fairml.rows import Array

__all__ = ["Scan", "contained"]

# A number column with more values than this is cut at its quartiles.
MOST_NUMBERS = 10
# A text column with more values than this names people rather than groups, and is slow to scan.
MOST_CATEGORIES = 50
MISSING = "(missing)"

# A value, or the ends of a range.
Level = str | tuple[str, str]
# A code for each row, and the level of each code.
Coded = tuple[Array, list[Level]]


@dataclass(frozen=True, eq=False)
class Scan:
    """Where do favourable `observed` outcomes stray furthest from their `expected` chances?"""

    # Each value is an index into its column's `levels`.
    codes: pd.DataFrame
    levels: Mapping[str, Sequence[Level]]
    observed: pd.Series
    expected: pd.Series
    # Whether to look for fewer favourable outcomes than expected.
    fewer: bool
    finding: str
    weighted: bool

    @classmethod
    def of(cls, subject: Subject, over: Sequence[str] | str | None, direction: str) -> Self:
        rows, harmed = subject.rows, direction == "underpredicted"
        columns = _columns(subject, [over] if isinstance(over, str) else over)
        decision, score = subject.prediction.decision, subject.prediction.score
        amount = "fewer" if harmed else "more"
        if rows.label is not None and score is not None and 0 <= score.min() <= score.max() <= 1:
            observed, expected, fewer = rows.y, score, not harmed
            finding = f"scores promise {amount} favourable labels than it has"
        elif rows.label is not None and (decision != rows.y).any():
            observed, fewer = decision, harmed
            expected = pd.Series(decision).groupby(rows.y).transform("mean").to_numpy()
            finding = f"rows get {amount} favourable decisions than all rows with the same labels"
        else:
            observed, expected, fewer = decision, np.full(len(rows), decision.mean()), harmed
            finding = f"rows get {amount} favourable outcomes than all rows"
        return cls(
            codes=pd.DataFrame({name: codes for name, (codes, _) in columns.items()}),
            levels={name: levels for name, (_, levels) in columns.items()},
            observed=pd.Series(observed, dtype=int),
            expected=pd.Series(expected, dtype=float),
            fewer=fewer,
            finding=finding,
            weighted=rows.weight is not None,
        )

    def table(self, subgroup: Mapping[str, Sequence[int]], score: float) -> Table:
        title = f"Subgroup whose {self.finding}"
        if score <= 0:
            return Table(title, pd.DataFrame(), "The scan found no such subgroup.")
        members: Array = self.codes[list(subgroup)].isin(subgroup).all(axis=1).to_numpy()
        conditions = [
            f"{name}: {_describe(self.levels[name], sorted(subgroup[name]))}"
            for name in self.codes
            if name in subgroup
        ]
        found = {
            "subgroup": "; ".join(conditions) or "all rows",
            "rows": int(members.sum()),
            "observed rate": self.observed[members].mean(),
            "expected rate": self.expected[members].mean(),
            "score": float(score),
        }
        text = (
            "The score is a log-likelihood ratio, less the penalty for each value named. It is the "
            "best of very many subgroups, so chance alone gives some score: confirm the finding "
            "on other rows."
        )
        return Table(title, pd.DataFrame([found]), text + " Weights are not used." * self.weighted)


def _columns(subject: Subject, chosen: Sequence[str] | None) -> dict[str, Coded]:
    rows = subject.rows
    known = {fold(name): name for name in rows.table}
    usual = [*rows.attributes, *(feature.source for feature in rows.columns)]
    if absent := [name for name in chosen or () if fold(str(name)) not in known]:
        listed = ", ".join(known.values())
        raise FairMLError(f"SubgroupScan cannot scan over {absent[0]}. The columns are: {listed}.")
    columns = {}
    for name in dict.fromkeys(known[fold(name)] for name in chosen or usual if fold(name) in known):
        codes, levels = _categories(rows.table[name])
        if len(levels) <= MOST_CATEGORIES:
            columns[name] = codes, levels
        elif chosen:
            raise FairMLError(
                f"SubgroupScan takes columns of at most {MOST_CATEGORIES} values, and {name} has "
                f"{len(levels):,}."
            )
    if not columns:
        raise FairMLError("SubgroupScan has no column to scan; name some with over = [...].")
    return columns


def _categories(values: pd.Series) -> Coded:
    names: list[Level]
    ordered = pd.api.types.is_numeric_dtype(values) or values.dtype.kind == "M"
    if ordered and values.nunique() > MOST_NUMBERS:
        # The edges are values that occur, so that a column that is mostly zero is still split.
        edges = values.quantile([0.25, 0.5, 0.75], interpolation="lower").unique()
        ranges = values.groupby(pd.Index(edges).searchsorted(values))
        codes = ranges.ngroup().where(values.notna(), -1)
        ends = values.groupby(codes).agg(["min", "max"]).drop(-1, errors="ignore")
        names = [(spell(low), spell(high)) for low, high in ends.to_numpy(object)]
        codes = ends.index.get_indexer(codes)
    else:
        codes, levels = pd.factorize(values, sort=True)
        names = [spell(level) for level in levels]
    if (codes < 0).any():
        codes, names = np.where(codes < 0, len(names), codes), [*names, MISSING]
    return codes, names


def _describe(levels: Sequence[Level], codes: Sequence[int]) -> str:
    """These levels in words, with neighbouring ranges joined."""
    spans: list[tuple[str, str]] = []
    for code in codes:
        level = levels[code]
        if isinstance(level, str):
            spans.append((level, level))
        elif code - 1 in codes:
            spans[-1] = (spans[-1][0], level[1])
        else:
            spans.append(level)
    return " or ".join(low if low == high else f"{low} to {high}" for low, high in spans)
