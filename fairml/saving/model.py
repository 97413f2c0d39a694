"""A study's selected variant, deciding on new rows."""

import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from fairml.data.encoder import Encoder
from fairml.errors import FairMLError
from fairml.predictors import Prediction, Predictor
from fairml.process.quiet import quiet_imports
from fairml.process.threads import one_thread
from fairml.rows import Rows
from fairml.saving import pickling
from fairml.saving.manifest import Manifest, check_unchanged
from fairml.saving.unfamiliar import (
    UnfamiliarValuesWarning,
    unseen_categories,
    unseen_gaps,
    unseen_groups,
)
from fairml.spec import Source

if TYPE_CHECKING:
    from fairml.saving.estimator import SavedEstimator

FEW_ROWS = 100

NewRows: TypeAlias = (
    pd.DataFrame | str | os.PathLike[str] | Mapping[str, Any] | Sequence[Mapping[str, Any]]
)


class DoubtfulVariantWarning(UserWarning):
    """The saved variant was flagged."""


class SavedModel:
    """A study's selected variant: its preparation, mitigation and threshold.

    >>> model = fairml.load("loans_results")
    >>> model.predict({"income": 48, "debt": 20})
    >>> model.reasons(applicants, top=4)

    If the study failed its requirements, each method needs `allow_failed=True`.
    """

    def __init__(self, manifest: Manifest, pickled: bytes) -> None:
        self.manifest, self.pickled = manifest, pickled
        self._opened: tuple[Encoder, Predictor] | None = None

    def __repr__(self) -> str:
        return f"<SavedModel {self.manifest['study']}: {self.manifest['variant']}>"

    def __reduce__(self) -> tuple[Any, ...]:
        from fairml.saving import reopen

        return reopen, (self.manifest, self.pickled)

    def open(self, name: str = "The saved variant") -> tuple[Encoder, Predictor]:
        if self._opened is None:
            check_unchanged(self.manifest, self.pickled, name)
            try:
                with quiet_imports():
                    self._opened = self._unpickle()
            except ImportError as error:
                raise FairMLError(f"{name} needs a module that is absent: {error}.") from error
        return self._opened

    @cached_property
    def encoder(self) -> Encoder:
        return self.open()[0]

    @cached_property
    def predictor(self) -> Predictor:
        return self.open()[1]

    def predict(self, rows: NewRows, *, allow_failed: bool = False, **layout: Any) -> pd.DataFrame:
        """A row for each row given: its identifiers, `prediction` and any `score`.

        `rows` is a table, a file, a dict or a list of dicts. `layout` holds options of `source`
        for a file, such as `sheet` or `decimal`.
        """
        self.check_passed(allow_failed)
        new = self._open_rows(rows, layout)
        prediction = self.decide(new)
        identifiers = self.encoder.identify(new) if self.encoder.identifiers else {}
        columns = {
            name + "_" * (name in ("prediction", "score")): values.array
            for name, values in identifiers.items()
        }
        columns["prediction"] = self.encoder.decode(prediction.decision)
        if prediction.score is not None:
            columns["score"] = prediction.score
        return pd.DataFrame(columns, rows.index if isinstance(rows, pd.DataFrame) else None)

    def reasons(
        self, rows: NewRows, top: int | None = 4, *, allow_failed: bool = False, **layout: Any
    ) -> pd.DataFrame:
        """The `top` causes of each decision, or all: row, rank, feature, value, contribution.

        A row's contributions add up to its score less `attrs["reference"]`, the score of an
        average person. A refusal's first reason is the one that lowers the score most.
        """
        from fairml.explaining.reasons import reasons

        self.check_passed(allow_failed)
        if top is not None and top < 1:
            raise FairMLError(f"`top` must be at least 1, not {top}.")
        new = self._open_rows(rows, layout)
        encoded = self._encode(new)
        with warnings.catch_warnings(action="ignore"), one_thread():
            table = reasons(self.encoder, self.predictor, encoded, new, top)
        if isinstance(rows, pd.DataFrame):
            table["row"] = rows.index.to_flat_index()[table["row"]]
        return table

    def as_sklearn(self, *, allow_failed: bool = False) -> "SavedEstimator":
        """A fitted scikit-learn estimator that takes a table in the dataset's own columns."""
        from fairml.saving.estimator import SavedClassifier, SavedRegressor

        self.check_passed(allow_failed)
        return (SavedRegressor if self.encoder.task == "regression" else SavedClassifier)(self)

    def check_passed(self, allow_failed: bool, how: str = "allow_failed=True") -> None:
        if self.manifest["passed"] is False and not allow_failed:
            raise FairMLError(
                f"The study {self.manifest['study']} did not meet its requirements on the test "
                f"rows. To let {self.manifest['variant']} decide all the same, pass {how}."
            )

    def decide(self, new: Any) -> Prediction:
        # A step of the user's own may give a predictor that does not say.
        blind = getattr(self.predictor, "reads_only_features", False)
        encoded = self._encode(self.encoder.reader.open(new), features_only=blind)
        # Finding the thread pools takes longer than a few rows do, and those start no threads.
        threads = nullcontext() if len(encoded) <= FEW_ROWS else one_thread()
        with warnings.catch_warnings(action="ignore"), threads:
            return self.predictor.predict(encoded)

    def _open_rows(self, rows: NewRows, layout: dict[str, Any]) -> Any:
        if isinstance(rows, str | os.PathLike):
            return self.encoder.reader.open(Source(Path(rows), **layout))
        if layout:
            raise FairMLError(f"`{next(iter(layout))}` is an option for a file, and this is none.")
        return self.encoder.reader.open(rows)

    def _encode(self, new: Any, features_only: bool = False) -> Rows:
        needs_group = self.manifest["needs_group"]
        if needs_group and (absent := self.encoder.absent(new)):
            raise FairMLError(
                f"{self.manifest['variant']} needs the protected attribute to decide, and the new "
                f"rows have no column {', '.join(absent)}."
            )
        encoded = self.encoder.read(new, features_only=features_only and not needs_group)
        groups = unseen_groups(encoded) if needs_group else ()
        gaps = unseen_gaps(encoded, self.encoder.imputed)
        unmatched = (
            f"{count:,} of {len(encoded):,} have no match in {name}, and lack its columns"
            for name, count in new.unmatched.items()
            if count
        )
        for clause in (*unmatched, *unseen_categories(encoded), *gaps, *groups):
            warnings.warn(f"In the new rows, {clause}.", UnfamiliarValuesWarning, stacklevel=4)
        return encoded

    def _unpickle(self) -> tuple[Encoder, Predictor]:
        if self.manifest["format"] == 1:
            from fairml.saving import format_1

            return format_1.loads(self.pickled)
        return pickling.loads(self.pickled)
