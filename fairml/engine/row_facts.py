"""What a study's record says of its rows, beyond their counts. Those of batches add up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

from fairml.data import Data
from fairml.results import Dates, ModelRecord
from fairml.spec.conditions import spell_constant


@dataclass(frozen=True)
class RowFacts:
    classes: Sequence[str]
    models: Sequence[ModelRecord]
    # By column.
    dates: Mapping[str, Dates]

    @classmethod
    def of(cls, data: Data) -> Self:
        classes = list(map(spell_constant, data.classes)) if data.task == "multiclass" else []
        return cls(
            classes, list(_models(data)), {each["column"]: each for each in _dates(data.table)}
        )

    def __add__(self, other: "RowFacts") -> Self:
        dates = dict(self.dates)
        for column, new in other.dates.items():
            old = dates.get(column, new)
            first, last = min(old["first"], new["first"]), max(old["last"], new["last"])
            dates[column] = Dates(column=column, first=first, last=last)
        return replace(self, dates=dates)


def _models(data: Data) -> Iterator[ModelRecord]:
    for declared in data.dataset.models:
        if fitted := data.models.get(declared.name):
            from_file = declared.path if declared.fitted is None else None
            yield ModelRecord(
                name=declared.name,
                file=Path(from_file).name if from_file else None,
                sha256=fitted.sha256,
                columns=None if fitted.columns is None else list(fitted.columns),
                reads_protected=data.needs_group(declared.name),
            )


def _dates(table: pd.DataFrame) -> Iterator[Dates]:
    for name, column in table.select_dtypes(["datetime", "datetimetz"]).items():
        if column.notna().any():
            yield Dates(
                column=str(name), first=f"{column.min():%Y-%m-%d}", last=f"{column.max():%Y-%m-%d}"
            )
