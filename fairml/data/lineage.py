"""Which columns are made from which."""

from collections.abc import Iterable, Mapping, Sequence

from fairml.spec.dataset import Dataset


def made_from(dataset: Dataset) -> Mapping[str, Sequence[str]]:
    """Each derived or estimated column, in the order of making, with the columns that it reads."""
    estimated = {one.column: [*one.probabilities.values()] for one in dataset.protected}
    return {**dataset.derived, **{name: inputs for name, inputs in estimated.items() if inputs}}


def ancestors(dataset: Dataset, names: Iterable[str]) -> set[str]:
    """These columns and all that they are derived from."""
    found = set(names)
    for name, inputs in reversed(list(made_from(dataset).items())):
        if name in found:
            found.update(inputs)
    return found


def descendants(dataset: Dataset, names: Iterable[str]) -> set[str]:
    """These columns and all that are derived from them."""
    found = set(names)
    for name, inputs in made_from(dataset).items():
        if found.intersection(inputs):
            found.add(name)
    return found


def linked_columns(dataset: Dataset, names: Iterable[str]) -> set[str]:
    """These columns, what they are derived from, and all that is derived from any of those."""
    return descendants(dataset, ancestors(dataset, names))


def sole_sources(dataset: Dataset, name: str) -> list[str]:
    """A column and those that it only restates, as `score` behind `derive ok = score > 0.5`."""
    chain = [name]
    while len(inputs := dataset.derived.get(chain[-1], ())) == 1 and inputs[0] not in chain:
        chain.append(inputs[0])
    return chain


def is_stored(dataset: Dataset, name: str) -> bool:
    """Whether a column comes from the table. One that is derived from itself does too."""
    return name in made_from(dataset).get(name, [name])


def stored_inputs(dataset: Dataset, names: Iterable[str]) -> list[str]:
    """The columns of the table that these need."""
    made = made_from(dataset)
    return sorted(name for name in ancestors(dataset, names) if name in made.get(name, [name]))
