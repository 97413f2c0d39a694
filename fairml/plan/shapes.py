"""A plan, and what it holds in place of the functions that a script will define."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fairml.language import Diagnostic
from fairml.language.expressions import Expression
from fairml.spec import Audit, Dataset, Experiment


@dataclass(frozen=True)
class Derivations:
    """A dataset's `prepare`. Each column comes after the derived ones that it reads."""

    columns: Mapping[str, Expression]


@dataclass(frozen=True)
class Filter:
    """The `keep` of a dataset or an `Among`: a row stays when every condition is true."""

    conditions: Sequence[Expression]


@dataclass(frozen=True, kw_only=True)
class Plan:
    path: Path
    text: str
    # The datasets that the studies use.
    datasets: tuple[Dataset, ...]
    studies: tuple[Audit | Experiment, ...]
    warnings: tuple[Diagnostic, ...] = ()
    # For each dataset that reads a table in memory, the name that the table was given under.
    tables: Mapping[str, str] = field(default_factory=dict)
