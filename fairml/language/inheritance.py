"""Merges a dataset with those that it extends, and puts the caller's data in place of sources."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from fairml.language.clause_options import SOURCE_OPTIONS
from fairml.language.dataset_facts import features_of, inputs_of, relatives_of, roles_of
from fairml.language.expressions import Name
from fairml.language.model import (
    Clause,
    Dataset,
    Derive,
    FittedModel,
    FreeText,
    Missing,
    Names,
    Protected,
    Source,
    StandIn,
    Where,
)
from fairml.language.values import parameter_for
from fairml.names import fold

# A file, or the column names of a table in memory.
GivenData: TypeAlias = Path | Sequence[str]


def merged(line: Sequence[Dataset]) -> Dataset:
    """`line` is a dataset, its base and so on."""
    dataset, dropped = line[-1], []
    former: list[Name] = []
    for child in reversed(line[:-1]):
        former += _with_a_role(dataset)
        inherited = _inherited(dataset, child)
        if not any(clause.keyword.text == "drop" for clause in inherited):
            dropped += [name.text for name in dataset.names("drop")]
        dataset = replace(child, clauses=(*inherited, *child.clauses))
    current = {fold(name.text) for name in _with_a_role(dataset)}
    former = [name for name in former if fold(name.text) not in current]
    relatives = [name for name in relatives_of(dataset, former) if fold(name) not in current]
    return replace(
        dataset,
        complete=line[-1].base is None and all(member.complete for member in line),
        withheld=tuple(dict.fromkeys([*relatives, *dropped])),
    )


def _with_a_role(dataset: Dataset) -> list[Name]:
    return inputs_of(dataset, [name for _, name in roles_of(dataset)])


def _override_key(clause: Clause) -> Hashable:
    """A clause replaces the inherited ones with an equal key. One that only adds is its own key."""
    match clause:
        case Derive() | Protected() | FittedModel():
            return clause.keyword.text, fold(clause.column.text)
        case Source(join_on=Name() as key):
            return "join", fold(key.text)
        case Where() | FreeText() | Missing(columns=[_, *_]):
            return clause
    return clause.keyword.text


def _inherited(base: Dataset, child: Dataset) -> list[Clause]:
    replaced = set(map(_override_key, child.clauses))
    if "features" in replaced:
        replaced.add("reveal")
    # The inherited `drop` then counts as withheld, which the child's own clauses can lift.
    if replaced & {"features", "reveal"}:
        replaced.add("drop")
    if "source" in replaced and all(source.part for source in child.row_sources):
        replaced.add("split")
    kept = [clause for clause in base.clauses if _override_key(clause) not in replaced]
    if "drop" not in replaced or not base.names("drop"):
        return kept
    features = features_of(base)
    return [
        replace(clause, names=tuple(name for name in clause.names if name in features))
        if isinstance(clause, Names) and clause.keyword.text == "features"
        else clause
        for clause in kept
    ]


def with_data(dataset: Dataset, sources: Sequence[Source], data: GivenData) -> Dataset:
    """The dataset with `data` in place of `sources`. A file is read as the first of them is."""
    span = sources[0].path.span if sources else dataset.name.span
    is_file = isinstance(data, Path)
    options = tuple(
        option
        for source in sources[:is_file]
        for option in source.options
        if getattr(parameter_for(option.name, SOURCE_OPTIONS), "name", "") != "sha256"
    )
    path = Name(span, data.absolute().as_posix() if isinstance(data, Path) else "")
    header = None if isinstance(data, Path) else tuple(map(str, data))
    key = dataset.name.text
    stand_in = StandIn(span, Name(span, "source"), path, options, None, None, key, header)
    others = (clause for clause in dataset.clauses if clause not in sources)
    return replace(dataset, clauses=(*others, stand_in))
