"""What follows from a dataset's clauses: its derived columns, their roles and its parts."""

from graphlib import CycleError, TopologicalSorter

from fairml.language.expressions import Name, columns_in
from fairml.language.model import Dataset, Derive, FittedModel, Label, Protected, Split
from fairml.names import fold, is_pattern, select
from fairml.spec.dataset import DEFAULT_SPLIT

_JOBS = ("weight", "frequency", "unit")


def derives_of(dataset: Dataset) -> dict[str, Derive]:
    return {fold(derive.column.text): derive for derive in dataset.all(Derive)}


def derives_in_order(dataset: Dataset) -> list[Derive]:
    """Each derive after those that it reads. One that reads its own name reads the file's column.

    Raises CycleError.
    """
    derives = derives_of(dataset)
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(derives, ()))
    for name, derive in derives.items():
        read = (fold(column.text) for column in columns_in(derive.expression))
        sorter.add(name, *(column for column in read if column in derives and column != name))
    return [derives[name] for name in sorter.static_order()]


def features_of(dataset: Dataset) -> list[Name]:
    """The names and patterns after `features`, less those that `drop` covers."""
    features = dataset.names("features")
    texts, drops = [name.text for name in features], [name.text for name in dataset.names("drop")]
    matched = (text for drop in filter(is_pattern, drops) for text in select(drop, texts))
    dropped = set(map(fold, [*drops, *matched]))
    return [name for name in features if fold(name.text) not in dropped]


def split_parts(split: Split | None) -> list[str]:
    if split is None:
        return [part for stage in DEFAULT_SPLIT.stages for part in stage]
    if split.folds:
        return ["train", *["validation"] * split.with_validation, "test"]
    return [part.text for stage in split.stages for part, _ in stage]


def parts_of(dataset: Dataset) -> set[str]:
    sources = dataset.row_sources
    assigned = {source.part.text for source in sources if source.part}
    if sources and all(source.part for source in sources):
        return assigned
    return assigned.union(split_parts(dataset.first(Split)))


def roles_of(dataset: Dataset) -> list[tuple[str, Name]]:
    """The columns that are no features because they have another job, each with that job."""
    labels, protected = dataset.all(Label), dataset.all(Protected)
    return [
        *(("the label", label.column) for label in labels),
        *(("the label's total", label.out_of) for label in labels if label.out_of),
        *((f"the {job}", name) for job in _JOBS for name in dataset.names(job)),
        *(("protected", clause.column) for clause in protected),
        *(("a probability", column) for clause in protected for _, column in clause.probabilities),
    ]


def models_of(dataset: Dataset) -> dict[str, FittedModel]:
    return {fold(clause.column.text): clause for clause in dataset.all(FittedModel)}


def inputs_of(dataset: Dataset, columns: list[Name]) -> list[Name]:
    """These columns, and all that they are derived from."""
    derives, found = derives_of(dataset), {}
    pending = list(columns)
    while pending:
        name = pending.pop(0)
        if (key := fold(name.text)) not in found:
            found[key] = name
            pending += columns_in(derives[key].expression) if key in derives else []
    return list(found.values())


def answers_of(dataset: Dataset) -> set[str]:
    """The label, what it is derived from, and all that is derived from those."""
    return set(map(fold, relatives_of(dataset, [label.column for label in dataset.all(Label)])))


def relatives_of(dataset: Dataset, columns: list[Name]) -> list[str]:
    """These columns, what they are derived from, and all that is derived from those."""
    try:
        ordered = derives_in_order(dataset)
    except CycleError:
        return []
    found = {fold(name.text): name.text for name in inputs_of(dataset, columns)}
    for derive in ordered:
        if any(fold(name.text) in found for name in columns_in(derive.expression)):
            found[fold(derive.column.text)] = derive.column.text
    return list(found.values())
