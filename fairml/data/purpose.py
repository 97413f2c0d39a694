"""What a study asks of a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from fairml.spec import Among, Dataset, Decisions, Experiment, SmallGroups, Study


@dataclass(frozen=True, kw_only=True)
class Purpose:
    # Columns to read besides those of the dataset's own clauses.
    columns: Sequence[str] = ()
    # Under `test on`: the unit of the training rows, to read if the tables have that column.
    unit: str | None = None
    features: bool = True
    predictions: Sequence[Decisions] = ()
    protect: Sequence[tuple[str, ...]] = ()
    ignore_below: SmallGroups | None = None
    # Whether the rows are to be divided into parts.
    splits: bool = False
    # Whether something is fitted to the features.
    trains: bool = False
    # Whether the verdict is on the labels themselves.
    judges_labels: bool = False
    # Those of the columns that must be read as dates.
    dates: Sequence[str] = ()

    @classmethod
    def of(cls, study: Study, *, features: bool) -> Self:
        stages = [each.among for each in study.predictions if each.among]
        predicted = [each.column for each in study.predictions]
        return cls(
            columns=[*predicted, *(n for one in stages for n in one.reads), *study.named_columns],
            features=features,
            predictions=study.predictions,
            protect=[tuple(attributes) for attributes in study.protect],
            ignore_below=study.ignore_below,
            splits=isinstance(study, Experiment),
            trains=isinstance(study, Experiment)
            and (bool(study.classifiers) or any(step.stage == "in" for step in study.steps)),
            judges_labels=not isinstance(study, Experiment) and not study.predictions,
            dates=[study.over.column] if study.over and study.over.period else [],
        )

    @property
    def keeps_unlabelled(self) -> bool:
        """A decision can be counted without a label."""
        return self.trains or bool(self.predictions)

    @property
    def stages(self) -> list[Among]:
        return [each.among for each in self.predictions if each.among]

    def typed(self, dataset: Dataset) -> Dataset:
        """The dataset, with the column types that the study's own clauses call for."""
        numbers = [name for among in self.stages for name in among.numbers]
        dates = [*self.dates, *(name for among in self.stages for name in among.dates)]
        if not numbers and not dates:
            return dataset
        return replace(
            dataset, numbers=[*dataset.numbers, *numbers], dates=[*dataset.dates, *dates]
        )
