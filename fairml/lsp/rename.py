"""Renames a dataset, a study or a column that the model declares, in every file that uses it."""

import re
from collections.abc import Hashable, Iterable

from fairml.errors import FairMLError
from fairml.language.constants import write_name
from fairml.language.diagnostics import Replacement
from fairml.language.expressions import Name
from fairml.language.imports import STD_FOLDER
from fairml.language.model import Study
from fairml.language.wording import as_code
from fairml.lsp.columns import ColumnHints
from fairml.lsp.navigation import declared_columns
from fairml.lsp.partial_model import PartialModel
from fairml.lsp.positions import real
from fairml.names import fold, is_pattern, select


def renamable(partial: PartialModel, offset: int) -> Name:
    """The name at the offset. Raises, with the reason, if it is not the model's to change."""
    name = partial.name_at(offset)
    if name is None or _identity(partial, name) is None:
        raise FairMLError("Only datasets, studies and columns that the model names can be renamed.")
    if partial.names[name] == "dataset":
        declarations = [partial.known_datasets.declared[name.text].name]
    elif partial.names[name] == "column":
        line = partial.lineage(_dataset_name(partial, name))
        columns = (column for dataset in line for column in declared_columns(dataset))
        declarations = [column for column in columns if fold(column.text) == fold(name.text)]
        if not declarations:
            raise FairMLError(f"{as_code(name.text)} gets its name from the data file.")
    else:
        declarations = [name]
    if any(real(found.span.document.path).parent == real(STD_FOLDER) for found in declarations):
        raise FairMLError(f"{as_code(name.text)} is declared in a file that FairML ships.")
    return name


def rename(
    partial: PartialModel, offset: int, new: str, others: Iterable[PartialModel]
) -> list[Replacement]:
    """The edits for this file and the `others`: all of them, or an error."""
    old = renamable(partial, offset)
    identity, role = _identity(partial, old), partial.names[old]
    new = new.strip().strip("`") if role == "column" else new.strip()
    if not re.fullmatch(r"[^*`\n]+" if role == "column" else r"[^\W\d]\w*", new):
        raise FairMLError(f"{as_code(new)} cannot be the name of a {role}.")
    edits = []
    for file in [partial, *others]:
        alike = [n for n in file.names if fold(n.text) == fold(old.text)]
        uses = [name for name in alike if _identity(file, name) == identity]
        may_hide_uses = file.syntax_errors and fold(old.text) in fold(file.document.text)
        if may_hide_uses and (uses or _sees(file, partial, old)):
            raise FairMLError(f"Fix the syntax errors in {file.document.path.name} first.")
        if role == "column":
            _refuse_other_columns(file, identity, old.text, new)
        elif (uses or _sees(file, partial, old)) and new != old.text:
            studies = [study.name.text for study in file.model.studies]
            if new in (studies if role == "study" else file.known_datasets.declared):
                raise FairMLError(f"{file.document.path.name} already has a {role} {as_code(new)}.")
        edits += [
            Replacement(use.span, write_name(new) if role == "column" else new) for use in uses
        ]
    return edits


def _dataset_name(partial: PartialModel, name: Name) -> str:
    block = partial.block_at(name.span.start)
    assert block
    return block.dataset.text if isinstance(block, Study) else block.name.text


def _family(partial: PartialModel, dataset: str) -> Hashable:
    """Datasets that extend one root share their columns, also those that they override."""
    line = partial.lineage(dataset)
    return (real(line[-1].span.document.path), line[-1].name.text) if line else None


def _identity(partial: PartialModel, name: Name) -> Hashable:
    """Equal for all the uses of one thing, whichever file they are read from."""
    match partial.names[name]:
        case "study":
            return "study", real(partial.document.path), name.text
        case "dataset" if declared := partial.known_datasets.declared.get(name.text):
            return "dataset", real(declared.span.document.path), name.text
        case "column" if family := _family(partial, _dataset_name(partial, name)):
            return "column", family, fold(name.text)
    return None


def _sees(file: PartialModel, partial: PartialModel, name: Name) -> bool:
    """Whether the thing that `name` stands for in `partial` can be named in `file`."""
    if partial.names[name] == "study":
        return file is partial
    dataset = name.text if partial.names[name] == "dataset" else _dataset_name(partial, name)
    families = {_family(file, known) for known in file.known_datasets.declared}
    return _family(partial, dataset) in families


def _refuse_other_columns(file: PartialModel, identity: Hashable, old: str, new: str) -> None:
    """The new name must not be taken, or move the column into or out of a pattern."""
    if fold(old) == fold(new):
        return
    for declared in file.model.datasets:
        if ("column", _family(file, declared.name.text), fold(old)) != identity:
            continue
        dataset = file.known_datasets.merge(declared)
        columns = ColumnHints(dataset)
        where = f"the dataset {as_code(dataset.name.text)}"
        if fold(new) in map(fold, columns.names):
            raise FairMLError(f"There is already a column {as_code(new)} in {where}.")
        if not columns.listed and columns.layout and columns.layout.positions(old):
            raise FairMLError(f"{as_code(old)} is also a column in the file of {where}.")
        for pattern in dataset.names("features", "drop", "categorical"):
            if is_pattern(pattern.text) and len(select(pattern.text, [old, new])) == 1:
                raise FairMLError(
                    f"That would change what {as_code(pattern.text)} matches in {where}."
                )
