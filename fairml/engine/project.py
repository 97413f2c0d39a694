"""Everything that a script declares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from fairml.errors import FairMLError
from fairml.names import listed, quoted
from fairml.spec import Audit, Dataset, Experiment, Source


@dataclass(frozen=True, kw_only=True)
class Project:
    backend: str
    studies: Sequence[Audit | Experiment]
    backend_metrics: Callable[..., Any] | None
    # What each method runs on this backend, for `fairml compare` to explain differences with.
    algorithms: Mapping[str, str] = field(default_factory=dict)
    # The model that the code was generated from.
    model: str = ""
    model_sha256: str = ""

    @property
    def datasets(self) -> list[Dataset]:
        further = [
            d for study in self.studies if isinstance(study, Experiment) for d in study.test_on
        ]
        return [*(study.dataset for study in self.studies), *further]

    def using(
        self, data: Mapping[str, Any] | None = None, models: Mapping[str, Any] | None = None
    ) -> Self:
        """The same studies on other tables or files, by dataset, and with these fitted models."""
        data, models = data or {}, models or {}
        _refuse_unknown(data, "dataset", [dataset.name for dataset in self.datasets])
        _refuse_unknown(models, "model", [m.name for each in self.datasets for m in each.models])

        def supplied(dataset: Dataset) -> Dataset:
            own = [
                replace(m, fitted=models[m.name]) if m.name in models else m for m in dataset.models
            ]
            dataset = replace(dataset, models=own)
            return _reading(dataset, data[dataset.name]) if dataset.name in data else dataset

        studies = [replace(study, dataset=supplied(study.dataset)) for study in self.studies]
        for index, study in enumerate(studies):
            if isinstance(study, Experiment):
                studies[index] = replace(study, test_on=list(map(supplied, study.test_on)))
        return replace(self, studies=studies)


def is_path(given: object) -> bool:
    return isinstance(given, str | PathLike)


def _reading(dataset: Dataset, given: Any) -> Dataset:
    """A file is read with the options of the first source that it stands in for."""
    joined = [source for source in dataset.sources if source.join_on]
    if not is_path(given):
        return replace(dataset, sources=joined, table=given)
    first = next((source for source in dataset.sources if not source.join_on), Source(given))
    source = replace(first, location=Path(given).absolute(), part=None, sha256=None)
    return replace(dataset, sources=[source, *joined], table=None)


def _refuse_unknown(given: Mapping[str, Any], kind: str, names: Sequence[str]) -> None:
    for name in given:
        if name not in names:
            known = f"They use {listed(list(dict.fromkeys(names)))}." if names else "They use none."
            raise FairMLError(f"The studies use no {kind} {quoted(name)}. {known}")
