"""The matrix of a regression on a group and controls, and why it may allow no estimate."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairml.names import listed, quoted
from fairml.rows import Array

MOST_COLUMNS = 500
MOST_CELLS = 500_000_000
# The groups overlap when this share of either has controls like some of the other's.
LEAST_OVERLAP = 0.1
# The places of the first two columns.
INTERCEPT, GROUP = 0, 1


class NoEstimateError(Exception):
    """The reason, for the reader."""


@dataclass(frozen=True, eq=False)
class Design:
    """An intercept, 1 for the unprivileged, standardised numbers, and levels less the commonest."""

    matrix: Array
    # By control, its columns. One that never varies has none.
    places: dict[str, slice]
    # For each text control, the code of each row and the names of the levels.
    levels: dict[str, tuple[Array, list[str]]]

    @classmethod
    def of(cls, unprivileged: Array, controls: pd.DataFrame, people: Array) -> Self:
        numbers, levels = {}, {}
        for name, column in controls.items():
            if pd.api.types.is_numeric_dtype(column) or column.dtype.kind == "M":
                numbers[name] = _numbers(name, column, people)
            else:
                codes, values = pd.factorize(column, use_na_sentinel=False)
                levels[name] = codes, ["(blank)" if pd.isna(v) else str(v) for v in values]
        places, width = {}, 2
        for name in controls:
            count = len(levels[name][1]) - 1 if name in levels else int(np.ptp(numbers[name]) > 0)
            places[name] = slice(width, width := width + count)
        if width > MOST_COLUMNS or width * len(controls) > MOST_CELLS:
            raise NoEstimateError(
                f"The controls make {width:,} columns for {len(controls):,} rows; the limits are "
                f"{MOST_COLUMNS} columns and {MOST_CELLS:,} numbers. Merge levels with `derive`."
            )
        matrix = np.zeros((len(controls), width), order="F")
        matrix[:, INTERCEPT], matrix[:, GROUP] = 1, unprivileged
        for name, values in numbers.items():
            if np.ptp(values):
                matrix[:, places[name].start] = (values - values.mean()) / values.std()
        for name, (codes, _) in levels.items():
            commonest = np.bincount(codes).argmax()
            rows = np.flatnonzero(codes != commonest)
            matrix[rows, places[name].start + codes[rows] - (codes[rows] > commonest)] = 1
        return cls(matrix, places, levels)

    def check(self, people: Array) -> None:
        """Refuse too few people, controls that follow from each other, and groups far apart."""
        width = self.matrix.shape[1]
        if people.sum() < width + 5:
            raise NoEstimateError(
                f"{people.sum():,.0f} people are too few for {width} coefficients."
            )
        gram = self.matrix.T @ (self.matrix * people[:, None])
        others = np.delete(np.arange(width), GROUP)
        own = gram[np.ix_(others, others)]
        sizes, directions = np.linalg.eigh(own / np.sqrt(np.outer(np.diag(own), np.diag(own))))
        if sizes[0] < 1e-9:
            tied = np.zeros(width, bool)
            tied[others] = np.abs(directions[:, 0]) > 1e-4
            names = [name for name, place in self.places.items() if tied[place].any()]
            raise NoEstimateError(
                f"The controls {listed(names)} are collinear: one follows from the others. Leave "
                "one out."
            )
        slopes = np.zeros(width)
        slopes[others] = np.linalg.solve(own, gram[others, GROUP])
        self._check_overlap((self.matrix @ slopes).round(9), people)

    def check_separation(self, outcome: Array) -> None:
        """Where a group or level has one outcome only, its coefficient is infinite."""
        group = self.matrix[:, GROUP].astype(np.intp)
        for side in _uniform(group, outcome):
            raise NoEstimateError(
                f"Everyone on the {'un' * side}privileged side has the same outcome, so the odds "
                "cannot be compared."
            )
        for name, (codes, levels) in self.levels.items():
            for code in _uniform(codes, outcome):
                raise NoEstimateError(
                    f"Everyone whose {quoted(name)} is {quoted(levels[code])} has the same outcome "
                    "(separation). Merge that level with `derive`, or leave it out with `where`."
                )

    def _check_overlap(self, likeness: Array, people: Array) -> None:
        """`likeness` is the group as the controls predict it."""
        inside = self.matrix[:, GROUP] == 1
        sides = [(likeness[rows], people[rows]) for rows in (inside, ~inside)]
        shares = []
        for (own, counts), (other, other_counts) in (sides, sides[::-1]):
            weights = None if np.ptp(other_counts) == 0 else other_counts
            low, high = np.quantile(other, [0.01, 0.99], method="inverted_cdf", weights=weights)
            shares.append(np.average((own >= low) & (own <= high), weights=counts))
        if max(shares) < LEAST_OVERLAP:
            raise NoEstimateError(
                f"The groups barely overlap: {max(shares):.0%} of either have controls like some "
                "of the other's, so there are no alike people to compare."
            )


def _numbers(name: str, column: pd.Series, people: Array) -> Array:
    if (absent := column.isna().to_numpy()).any():
        raise NoEstimateError(
            f"The control {quoted(name)} is missing for {people[absent].sum():,.0f} people. Fill "
            f"it in with `derive`, or leave them out with `where {name} is not missing`."
        )
    return (column.astype("int64") if column.dtype.kind == "M" else column).to_numpy(np.float64)


def _uniform(codes: Array, outcome: Array) -> list[int]:
    favourable = np.bincount(codes, outcome)
    return np.flatnonzero((favourable == 0) | (favourable == np.bincount(codes))).tolist()
