"""A dataset's part of the script: its `prepare` and `keep` functions and its declaration."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fairml import plan
from fairml.language.expressions import Expression, columns_in
from fairml.reading import is_url

from .expressions import ExpressionWriter

IMPORTS = "from pathlib import Path\n\nimport pandas as pd\n\nfrom fairml import runtime as fm"


def dataset_code(
    dataset: plan.Dataset, variable: str, function_suffix: str, *, relative_to: Path
) -> str:
    """Code that assigns the dataset to `variable`, in a script whose `HERE` is `relative_to`."""
    writer = ExpressionWriter()
    prepare, keep = f"prepare_{function_suffix}", f"keep_{function_suffix}"
    functions = []
    if dataset.derives:
        lines = [writer.derivation(name, node) for name, node in dataset.derives.items()]
        about = "Adds the derived columns, to new rows as well."
        functions.append(_function(prepare, about, [*lines, "return table"]))
    if dataset.where:
        about = "True for the rows that stay. It does not apply to new rows."
        functions.append(_function(keep, about, [f"return {writer.all_of(dataset.where)}"]))
    derived = {name: _reads([node]) for name, node in dataset.derives.items()}

    def stored(names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in derived or name in derived[name]]

    declaration = _call(
        "Dataset",
        name=repr(dataset.name),
        sources=_list(_source(source, relative_to) for source in dataset.sources),
        columns=_names(dataset.columns),
        missing=_value(list(dataset.missing)),
        prepare=prepare if derived else None,
        derived=_value(derived),
        keep=keep if dataset.where else None,
        filtered_on=_value(_reads(dataset.where)),
        numbers=_value(stored(writer.numbers)),
        dates=_value(stored(writer.dates)),
        label=_label(dataset.label) if dataset.label else None,
        protected=_list(map(_protected, dataset.protected)),
        features=None if dataset.features is None else _names(dataset.features) or "[]",
        drop=_names(dataset.drop),
        categorical=_names(dataset.categorical),
        reveal=_names(dataset.reveal),
        weight=_value(dataset.weight),
        unit=_value(dataset.unit),
        split=_split(dataset.split) if dataset.split else None,
        sample=_sample(dataset.sample) if dataset.sample else None,
    )
    return "\n\n\n".join([IMPORTS, *functions, f"{variable} = {declaration}"]) + "\n"


def criterion_code(criterion: plan.Criterion) -> str:
    """The runtime's test for a `favorable` or `privileged` clause."""
    values = [repr(value) for value in criterion.values]
    match criterion.operator:
        case "in":
            return _call("OneOf", *values)
        case "!=":
            return _call("OneOf", *values, negated="True")
        case "between":
            return _call("Between", *values)
        case "above median":
            return _call("AboveMedian")
        case "top":
            return _call("Top", *values)
        case operator:
            return _call("Compare", repr(operator), *values)


def _function(name: str, about: str, lines: list[str]) -> str:
    return "\n    ".join([f"def {name}(table):", f'"""{about}"""', *lines])


def _reads(nodes: Iterable[Expression]) -> list[str]:
    return list(dict.fromkeys(name.text for node in nodes for name in columns_in(node)))


def _source(source: plan.Source, script_folder: Path) -> str:
    options = {name: repr(value) for name, value in source.options.items()}
    return _call("Source", _location(source, script_folder), part=_value(source.part), **options)


def _location(source: plan.Source, script_folder: Path) -> str:
    location = source.location
    if is_url(location) or location.startswith("~") or Path(location).is_absolute():
        return repr(location)
    path, here = Path(os.path.normpath(source.folder.resolve() / location)), script_folder.resolve()
    # A script and data that share no folder will not be moved together.
    if path.parts[:2] != here.parts[:2]:
        return repr(path.as_posix())
    return f"HERE / {Path(os.path.relpath(path, here)).as_posix()!r}"


def _label(label: plan.Label) -> str:
    if label.favorable is None:
        return _call("Label", repr(label.column), task=repr(label.task))
    return _call("Label", repr(label.column), favorable=criterion_code(label.favorable))


def _protected(protected: plan.Protected) -> str:
    sides = {"privileged": protected.privileged, "unprivileged": protected.unprivileged}
    tests = {side: criterion_code(criterion) for side, criterion in sides.items() if criterion}
    return _call("Protected", repr(protected.column), **tests)


def _split(split: plan.Split) -> str:
    order = None if split.order in ("shuffled", "by") else repr(split.order)
    if split.folds:
        validation = _value(split.with_validation)
        count = repr(split.folds)
        return _call("Folds", count, with_validation=validation, order=order, by=_value(split.by))
    stages = (repr(dict(stage)) for stage in split.stages)
    return _call("Split", *stages, order=order, by=_value(split.by))


def _sample(sample: plan.Sample) -> str:
    return _call("Sample", repr(sample.rows), balanced=_value(sample.balanced))


def _call(function: str, /, *arguments: str, **options: str | None) -> str:
    named = (f"{name}={code}" for name, code in options.items() if code is not None)
    return f"fm.{function}({', '.join([*arguments, *named])})"


def _list(codes: Iterable[str]) -> str | None:
    joined = ", ".join(codes)
    return f"[{joined}]" if joined else None


def _names(names: Iterable[str]) -> str | None:
    return _list(map(repr, names))


def _value(value: Any) -> str | None:
    """None for what the runtime has by default."""
    return repr(value) if value else None
