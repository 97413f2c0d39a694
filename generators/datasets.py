"""A dataset's part of the script: its `prepare` and `keep` functions and its declaration."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from fairml.plan import Derivations, Filter
from fairml.spec import Dataset

from .declarations import DeclarationWriter, Verbatim
from .expressions import ExpressionWriter

IMPORTS = "from pathlib import Path\n\nimport pandas as pd\n\nfrom fairml import runtime as fm"


def dataset_code(
    dataset: Dataset, variable: str, function_suffix: str, *, relative_to: Path
) -> str:
    """Code that assigns the dataset to `variable`, in a script whose `HERE` is `relative_to`."""
    writer, functions = ExpressionWriter(), []
    written: dict[str, Any] = {}

    def define(field: str, about: str, lines: list[str]) -> None:
        name = f"{field}_{function_suffix}"
        functions.append("\n    ".join([f"def {name}(table):", f'"""{about}"""', *lines]))
        written[field] = Verbatim(name)

    if dataset.prepare:
        columns = cast(Derivations, dataset.prepare).columns
        lines = [writer.derivation(name, node) for name, node in columns.items()]
        define(
            "prepare", "Adds the derived columns, to new rows as well.", [*lines, "return table"]
        )
    if dataset.keep:
        test = writer.all_of(cast(Filter, dataset.keep).conditions)
        about = "True for the rows that stay. It does not apply to new rows."
        define("keep", about, [f"return {test}"])
    complete = replace(dataset, **written, **column_kinds(writer, dataset))
    declaration = DeclarationWriter(relative_to).write(complete)
    return "\n\n\n".join([IMPORTS, *functions, f"{variable} = {declaration}"]) + "\n"


def column_kinds(writer: ExpressionWriter, dataset: Dataset) -> dict[str, Any]:
    """The stored columns that the expressions written so far need as numbers, and as dates."""
    derived = dataset.derived

    def stored(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name not in derived or name in derived[name])

    return {"numbers": stored(writer.numbers), "dates": stored(writer.dates)}
