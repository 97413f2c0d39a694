"""The datasets of `test on`: which of their rows can judge a fitted variant."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fairml.data import Data
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.rows import Array

_Sheet = tuple[Path, str | int | None]


def split_name(other: Data) -> str:
    return f"test on {other.dataset.name}"


def unseen(other: Data, data: Data, learnt: Array) -> Array:
    """The positions in `other`, less the rows of a shared file that are at `learnt` in `data`."""
    is_learnt = np.zeros(len(data), bool)
    is_learnt[learnt] = True
    taken: dict[_Sheet, list[Array]] = defaultdict(lambda: [np.zeros(0, np.intp)])
    start = 0
    for sheet, rows in _runs(data):
        taken[sheet].append(rows[is_learnt[start : start + len(rows)]])
        start += len(rows)
    seen = [np.isin(rows, np.concatenate(taken[sheet])) for sheet, rows in _runs(other)]
    positions = np.flatnonzero(~np.concatenate(seen))
    if not len(positions):
        raise FairMLError(
            f"`{split_name(other)}` has nothing to test on: each of its rows is a "
            f"training or validation row of {quoted(data.dataset.name)}."
        )
    return positions


def cautions(other: Data, judged: int) -> Iterator[str]:
    """What a reader must know of a further dataset, of which `judged` rows were scored."""
    reasons = {
        "that are training or validation rows": len(other) - judged,
        "without a label": other.counts["unlabelled"],
        "for which `where` is unknown": other.counts["undecided"],
    }
    for reason, count in reasons.items():
        if count:
            yield f"`{split_name(other)}` leaves out the rows {reason}: {count:,}."


def _runs(data: Data) -> Iterator[tuple[_Sheet, Array]]:
    for file, rows in data.origins:
        yield (file.layout.path.resolve(), file.layout.source.sheet), np.asarray(rows, np.intp)
