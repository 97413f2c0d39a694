"""Which columns are features, and which must be read to make them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from fairml.errors import FairMLError
from fairml.names import fold, is_pattern, names_identifier, quoted, select, suggestion
from fairml.spec.dataset import Dataset


@dataclass(frozen=True)
class Roles:
    """Every name is spelt as the model spells it, or else as the header does."""

    # The columns that clauses and the study name for a purpose other than as features.
    named: tuple[str, ...]
    features: tuple[str, ...]
    # The features that the model asks for by name.
    listed: frozenset[str]
    categorical: frozenset[str]
    # Columns that are no features and tell rows apart.
    identifiers: tuple[str, ...]
    # The label, and whatever it is derived from or into.
    answers: frozenset[str]
    # The columns of the files.
    header: tuple[str, ...]

    @classmethod
    def of(
        cls, dataset: Dataset, header: Sequence[str], asked: Sequence[str], *, features: bool
    ) -> Self:
        label = [dataset.label.column] if dataset.label else []
        protected = [one.column for one in dataset.protected]
        single = [name for name in (dataset.weight, dataset.unit) if name]
        ordering = [dataset.split.by] if dataset.split.by and features else []
        named = [*label, *protected, *single, *ordering, *asked]
        reads = [name for inputs in dataset.derived.values() for name in inputs]
        lists = [*(dataset.features or ()), *dataset.drop, *dataset.categorical, *dataset.reveal]
        spoken = [*named, *dataset.derived, *reads, *dataset.filtered_on, *lists]
        spelling = {fold(name): name for name in reversed(spoken) if not is_pattern(name)}
        own = list(dict.fromkeys(spelling.setdefault(fold(name), name) for name in header))
        every = list(dict.fromkeys([*own, *dataset.derived]))

        def chosen(patterns: Iterable[str]) -> list[str]:
            return list(dict.fromkeys(c for p in patterns for c in _matching(dataset, p, every)))

        answers = linked_columns(dataset, label)
        related = (
            linked_columns(dataset, protected)
            | ancestors(dataset, single)
            | descendants(dataset, single)
        )
        picked = []
        if features:
            barred = answers | related | set(chosen(dataset.drop))
            offered = every if dataset.features is None else chosen(dataset.features)
            listed = chosen([*(n for n in dataset.features or () if n in every), *dataset.reveal])
            _refuse_answers(listed, answers, dataset)
            allowed = (n for n in offered if n in listed or n not in barred)
            picked = list(dict.fromkeys([*allowed, *listed]))
        used = {*picked, *answers, *related, *named}
        others = (name for name in own if name not in used)
        return cls(
            named=tuple(dict.fromkeys(spelling.get(fold(name), name) for name in named)),
            features=tuple(picked),
            listed=frozenset(listed if features else ()),
            categorical=frozenset(chosen(dataset.categorical)),
            identifiers=tuple(filter(names_identifier, others)) if features else (),
            answers=frozenset(answers),
            header=tuple(own),
        )


def ancestors(dataset: Dataset, names: Iterable[str]) -> set[str]:
    """These columns and all that they are derived from."""
    found = set(names)
    for name, inputs in reversed(list(dataset.derived.items())):
        if name in found:
            found.update(inputs)
    return found


def descendants(dataset: Dataset, names: Iterable[str]) -> set[str]:
    """These columns and all that are derived from them."""
    found = set(names)
    for name, inputs in dataset.derived.items():
        if found.intersection(inputs):
            found.add(name)
    return found


def linked_columns(dataset: Dataset, names: Sequence[str]) -> set[str]:
    """These columns, what they are derived from, and all that is derived from any of those."""
    return descendants(dataset, ancestors(dataset, names))


def is_stored(dataset: Dataset, name: str) -> bool:
    """Whether a column comes from the files. One that is derived from itself does too."""
    return name not in dataset.derived or name in dataset.derived[name]


def stored_inputs(dataset: Dataset, names: Iterable[str]) -> list[str]:
    """The columns of the files that these need."""
    return sorted(name for name in ancestors(dataset, names) if is_stored(dataset, name))


def _matching(dataset: Dataset, pattern: str, names: Sequence[str]) -> list[str]:
    found = [pattern] if pattern in names else select(pattern, names)
    if not found:
        raise FairMLError(
            f"The dataset {quoted(dataset.name)} has no column {quoted(pattern)}. "
            + suggestion(pattern, names)
            + " One that `prepare` makes must be listed in `derived`." * bool(dataset.prepare)
        )
    return found


def _refuse_answers(listed: Sequence[str], answers: set[str], dataset: Dataset) -> None:
    protected = {one.column for one in dataset.protected}
    for name in listed:
        if name in answers - protected:
            raise FairMLError(
                f"{quoted(name)} cannot be a feature: it is the label, or gives the label away "
                "through `derive`."
            )
