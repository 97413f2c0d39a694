"""The pieces of a plan."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from fairml.catalog.schema import Stage, Task
from fairml.language import Diagnostic
from fairml.language.expressions import Expression, Scalar
from fairml.language.model import Operator
from fairml.spec import clauses
from fairml.spec.clauses import Metric, Requirement, Select, SmallGroups, Threshold


@dataclass(frozen=True)
class Source:
    # A path, glob or URL, with forward slashes.
    location: str
    # The folder of the file that names it, which a relative location starts from.
    folder: Path
    options: Mapping[str, Any] = field(default_factory=dict)
    part: str | None = None


@dataclass(frozen=True)
class Criterion:
    """Which values count. "between" has both ends, "top" a share from 0 to 1."""

    operator: Operator
    values: tuple[Scalar, ...] = ()


@dataclass(frozen=True)
class Label:
    column: str
    task: Task
    favorable: Criterion | None = None


@dataclass(frozen=True)
class Protected:
    column: str
    privileged: Criterion | None = None
    unprivileged: Criterion | None = None


@dataclass(frozen=True)
class Split:
    """Either `folds`, or `stages` of (part, percent), each of which divides what is left."""

    stages: tuple[tuple[tuple[str, float], ...], ...] = ()
    folds: int | None = None
    with_validation: bool = False
    order: Literal["shuffled", "stratified", "in order", "by"] = "shuffled"
    by: str | None = None


@dataclass(frozen=True)
class Sample:
    rows: int
    balanced: bool = False


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    sources: tuple[Source, ...]
    description: str = ""
    columns: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    # A row stays when all of them are true.
    where: tuple[Expression, ...] = ()
    # Each comes after the derived columns that it reads.
    derives: Mapping[str, Expression] = field(default_factory=dict)
    label: Label | None = None
    protected: tuple[Protected, ...] = ()
    # In these three, `*` stands for any run of characters.
    features: tuple[str, ...] | None = None
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    reveal: tuple[str, ...] = ()
    weight: str | None = None
    unit: str | None = None
    # It divides the sources that have no `part`; None when all have one.
    split: Split | None = None
    sample: Sample | None = None


@dataclass(frozen=True)
class Sweep(clauses.Sweep):
    # The first and the last value, where they were given as an evenly spaced range.
    ends: tuple[float, float] | None = None


@dataclass(frozen=True)
class Step:
    """A classifier, mitigation or analysis. Its arguments are the model's, without defaults."""

    # A name with dots is the path of a class outside the catalog.
    name: str
    stage: Stage | Literal["estimator", "analysis"] = "estimator"
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Chain:
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Prediction:
    column: str
    favorable: Criterion


@dataclass(frozen=True, kw_only=True)
class Study:
    name: str
    dataset: Dataset
    protect: tuple[tuple[str, ...], ...]
    # Those of `require`, `select` and `threshold` are among them, once.
    metrics: tuple[Metric, ...]
    description: str = ""
    requirements: tuple[Requirement, ...] = ()
    ignore_below: SmallGroups | None = None
    analyses: tuple[Step, ...] = ()
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class Audit(Study):
    predictions: tuple[Prediction, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Experiment(Study):
    classifiers: tuple[Step, ...] = ()
    mitigations: tuple[Chain, ...] = ()
    prepare: tuple[Step, ...] = ()
    scale: str | None = None
    threshold: Threshold | None = None
    select: Select | None = None
    repeat: int = 1
    test_on: tuple[Dataset, ...] = ()
    forbid_protected_at_decision: bool = False


@dataclass(frozen=True, kw_only=True)
class Plan:
    path: Path
    text: str
    # The datasets that the studies use.
    datasets: tuple[Dataset, ...]
    studies: tuple[Audit | Experiment, ...]
    warnings: tuple[Diagnostic, ...] = ()
