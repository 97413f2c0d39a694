"""The encoded rows that methods fit on and predict for."""

import zlib
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairml.catalog.schema import Task
from fairml.errors import FairMLError

Array = NDArray[Any]
# An array or a SciPy `csr_array`. SciPy is slow to import, and an audit does without it.
FeatureMatrix: TypeAlias = Any

PRIVILEGED, UNPRIVILEGED, NEITHER = 1, 0, -1
UNKNOWN = -1
# 16 GB of floats.
MOST_DENSE_CELLS = 2_000_000_000


@dataclass(frozen=True)
class Feature:
    """One encoded column: a number, the indicator of a category's `level`, or a text's `word`."""

    name: str
    source: str
    level: str | None = None
    word: str | None = None


@dataclass(frozen=True, eq=False)
class Groups:
    """Each row's group in one grouping that the study protects."""

    # One protected column, or those of an intersection.
    attributes: tuple[str, ...]
    # Indices into `names`, or UNKNOWN.
    codes: Array
    names: tuple[str, ...]
    # PRIVILEGED, UNPRIVILEGED or NEITHER for each row.
    side: Array
    # The codes of the groups that `ignore groups below` leaves out of every gap.
    ignored: tuple[int, ...] = ()
    # Where membership is estimated: a row for each row, and a column for each of `names`.
    probabilities: Array | None = None
    # The side of each of `names`.
    sides: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return " * ".join(self.attributes)

    @property
    def judged(self) -> Array:
        """The codes, with UNKNOWN for the rows of ignored groups too."""
        return np.where(np.isin(self.codes, self.ignored), UNKNOWN, self.codes)

    def take(self, positions: Array) -> Self:
        shares = None if self.probabilities is None else self.probabilities[positions]
        return replace(
            self, codes=self.codes[positions], side=self.side[positions], probabilities=shares
        )


@dataclass(frozen=True, eq=False)
class Rows:
    """A part of a dataset, or new rows to score. Methods derive new ones and never edit these."""

    # Floats, imputed and scaled as learnt from train. `features` is its dense form.
    matrix: FeatureMatrix
    columns: tuple[Feature, ...]
    # The prepared columns before encoding, without label or free text, indexed as the dataset.
    table: pd.DataFrame
    # Indices into `group_names`, or UNKNOWN, for the intersection of all protected groupings.
    group: Array
    group_names: tuple[str, ...]
    # PRIVILEGED, UNPRIVILEGED or NEITHER.
    side: Array
    # A number for each row that random draws derive from; see `draws`.
    keys: Array
    seed: int
    task: Task = "binary"
    # 1 is favourable and 0 is not; or a class index; or a number. None when predicting.
    label: Array | None = None
    weight: Array | None = None
    # The protected columns behind `group`.
    attributes: tuple[str, ...] = ()
    # A code for each row's person or customer, where the dataset has a `unit`.
    unit: Array | None = None
    # Each grouping that the study protects, in its order.
    groupings: tuple[Groups, ...] = ()

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    def __getstate__(self) -> dict[str, Any]:
        """A dense copy of the features is not worth sending to a worker."""
        return {name: value for name, value in vars(self).items() if name != "features"}

    @property
    def is_sparse(self) -> bool:
        return hasattr(self.matrix, "toarray")

    @cached_property
    def features(self) -> Array:
        """The matrix as an array, for what cannot take a sparse one."""
        if not self.is_sparse:
            return np.asarray(self.matrix)
        refuse_too_many_cells(*self.matrix.shape)
        dense: Array = self.matrix.toarray()
        dense.flags.writeable = False
        return dense

    @property
    def y(self) -> Array:
        """The labels of rows that must have them."""
        if self.label is None:
            raise ValueError("Rows that are being predicted have no labels.")
        return self.label

    def take(self, which: Array) -> Self:
        """The rows at these positions (repeats allowed), or where this mask is true."""
        positions = np.flatnonzero(which) if which.dtype == bool else which
        return replace(
            self,
            matrix=self.matrix[positions],
            table=self.table.iloc[positions],
            group=self.group[positions],
            side=self.side[positions],
            keys=self.keys[positions],
            label=None if self.label is None else self.label[positions],
            weight=None if self.weight is None else self.weight[positions],
            unit=None if self.unit is None else self.unit[positions],
            groupings=tuple(groups.take(positions) for groups in self.groupings),
        )

    def read_only(self) -> "Rows":
        """The same rows, in a form through which a step cannot change what others are handed."""
        locked = _locked(self, table=self.table.copy(deep=False))
        # Libraries sort and prune sparse matrices in place, so those are copied instead.
        matrix = self.matrix.copy() if self.is_sparse else locked.matrix
        return replace(locked, matrix=matrix, groupings=tuple(map(_locked, self.groupings)))

    def with_weights(self, weight: Array | None) -> Self:
        return replace(self, weight=weight)

    def with_labels(self, label: Array | None) -> Self:
        return replace(self, label=label)

    def with_features(
        self, features: FeatureMatrix, columns: tuple[Feature, ...] | None = None
    ) -> Self:
        """The same rows with another matrix. One of another width gets numbered columns."""
        if columns is None and features.shape[1] != len(self.columns):
            names = (f"component {index + 1}" for index in range(features.shape[1]))
            columns = tuple(Feature(name, name) for name in names)
        return replace(self, matrix=features, columns=columns or self.columns)

    def draws(self, purpose: str) -> Array:
        """One uniform number in [0, 1) per row, independent across rows, purposes and seeds.

        A row's draw follows from its key and not from its place in a batch, so scoring rows one
        at a time gives what scoring them together does.
        """
        stream = np.random.SeedSequence([self.seed, zlib.crc32(purpose.encode())])
        mixed = pd.util.hash_array(self.keys ^ stream.generate_state(1, np.uint64)[0])
        return (mixed >> np.uint64(11)) / float(1 << 53)


def refuse_too_many_cells(rows: int, width: int) -> None:
    if rows * width > MOST_DENSE_CELLS:
        raise FairMLError(
            f"{rows:,} rows of {width:,} encoded features are more than the limit of "
            f"{MOST_DENSE_CELLS:,} numbers in a dense matrix. Use `sample`, fewer features, or a "
            "classifier and methods that take sparse ones."
        )


_Holder = TypeVar("_Holder", Rows, Groups)


def _locked(holder: _Holder, **changes: Any) -> _Holder:
    """A copy whose arrays are views that cannot be written to."""
    for field in fields(holder):
        if isinstance(value := getattr(holder, field.name), np.ndarray):
            changes[field.name] = view = value.view(np.ndarray)
            view.flags.writeable = False
    return replace(holder, **changes)
