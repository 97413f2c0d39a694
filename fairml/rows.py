"""The encoded rows that methods fit on and predict for."""

import zlib
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairml.catalog.schema import Task

Array = NDArray[Any]

PRIVILEGED, UNPRIVILEGED, NEITHER = 1, 0, -1
UNKNOWN = -1


@dataclass(frozen=True)
class Feature:
    """One encoded column: a number, or the indicator of one `level` of a category."""

    name: str
    source: str
    level: str | None = None


@dataclass(frozen=True, eq=False)
class Rows:
    """A part of a dataset, or new rows to score. Methods derive new ones and never edit these."""

    # A dense float matrix, imputed and scaled as learnt from train.
    features: Array
    columns: tuple[Feature, ...]
    # The prepared columns before encoding, without the label. Its index is the dataset's row.
    table: pd.DataFrame
    # Indices into `group_names`, or UNKNOWN, for the grouping that the study protects first.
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

    def __len__(self) -> int:
        return len(self.features)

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
            features=self.features[positions],
            table=self.table.iloc[positions],
            group=self.group[positions],
            side=self.side[positions],
            keys=self.keys[positions],
            label=None if self.label is None else self.label[positions],
            weight=None if self.weight is None else self.weight[positions],
            unit=None if self.unit is None else self.unit[positions],
        )

    def read_only(self) -> Self:
        """The same rows, in a form through which a step cannot change what others are handed."""
        views: dict[str, Any] = {
            name: value.view(np.ndarray)
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray)
        }
        for view in views.values():
            view.flags.writeable = False
        return replace(self, table=self.table.copy(deep=False), **views)

    def with_weights(self, weight: Array | None) -> Self:
        return replace(self, weight=weight)

    def with_labels(self, label: Array | None) -> Self:
        return replace(self, label=label)

    def with_features(self, features: Array, columns: tuple[Feature, ...] | None = None) -> Self:
        """The same rows with another matrix. One of another width gets numbered columns."""
        if columns is None and features.shape[1] != len(self.columns):
            names = (f"component {index + 1}" for index in range(features.shape[1]))
            columns = tuple(Feature(name, name) for name in names)
        return replace(self, features=features, columns=columns or self.columns)

    def draws(self, purpose: str) -> Array:
        """One uniform number in [0, 1) per row, independent across rows, purposes and seeds.

        A row's draw follows from its key and not from its place in a batch, so scoring rows one
        at a time gives what scoring them together does.
        """
        stream = np.random.SeedSequence([self.seed, zlib.crc32(purpose.encode())])
        mixed = pd.util.hash_array(self.keys ^ stream.generate_state(1, np.uint64)[0])
        return (mixed >> np.uint64(11)) / float(1 << 53)
