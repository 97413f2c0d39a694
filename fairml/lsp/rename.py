"""Renames a dataset, a study or a column that the model declares, in every file that uses it."""

import re
from collections.abc import Hashable, Iterable

from fairml.errors import FairMLError
from fairml.language.constants import write_name
from fairml.language.diagnostics import Replacement
from fairml.language.expressions import Name
from fairml.language.imports import STD_FOLDER
from fairml.language.model import Study
from fairml.language.wording import quoted
from fairml.lsp.columns import Columns
from fairml.lsp.navigation import declared_columns
from fairml.lsp.positions import real
from fairml.lsp.reading import Reading
from fairml.reading import fold, is_pattern, select


def renamable(reading: Reading, offset: int) -> Name:
    """The name at the offset. Raises, with the reason, if it is not the model's to change."""
    name = reading.name_at(offset)
    if name is None or _identity(reading, name) is None:
        raise FairMLError("Only datasets, studies and columns that the model names can be renamed.")
    if reading.names[name] == "dataset":
        declarations = [reading.scope.declared[name.text].name]
    elif reading.names[name] == "column":
        line = reading.lineage(_dataset_name(reading, name))
        columns = (column for dataset in line for column in declared_columns(dataset))
        declarations = [column for column in columns if fold(column.text) == fold(name.text)]
        if not declarations:
            raise FairMLError(f"{quoted(name.text)} gets its name from the data file.")
    else:
        declarations = [name]
    if any(real(found.span.document.path).parent == real(STD_FOLDER) for found in declarations):
        raise FairMLError(f"{quoted(name.text)} is declared in a file that FairML ships.")
    return name


def rename(reading: Reading, offset: int, new: str, others: Iterable[Reading]) -> list[Replacement]:
    """The edits for this file and the `others`: all of them, or an error."""
    old = renamable(reading, offset)
    identity, role = _identity(reading, old), reading.names[old]
    new = new.strip().strip("`") if role == "column" else new.strip()
    if not re.fullmatch(r"[^*`\n]+" if role == "column" else r"[^\W\d]\w*", new):
        raise FairMLError(f"{quoted(new)} cannot be the name of a {role}.")
    edits = []
    for file in [reading, *others]:
        alike = [n for n in file.names if fold(n.text) == fold(old.text)]
        uses = [name for name in alike if _identity(file, name) == identity]
        may_hide_uses = file.syntax_errors and fold(old.text) in fold(file.document.text)
        if may_hide_uses and (uses or _sees(file, reading, old)):
            raise FairMLError(f"Fix the syntax errors in {file.document.path.name} first.")
        if role == "column":
            _refuse_other_columns(file, identity, old.text, new)
        elif (uses or _sees(file, reading, old)) and new != old.text:
            studies = [study.name.text for study in file.model.studies]
            if new in (studies if role == "study" else file.scope.declared):
                raise FairMLError(f"{file.document.path.name} already has a {role} {quoted(new)}.")
        edits += [
            Replacement(use.span, write_name(new) if role == "column" else new) for use in uses
        ]
    return edits


def _dataset_name(reading: Reading, name: Name) -> str:
    block = reading.block_at(name.span.start)
    assert block
    return block.dataset.text if isinstance(block, Study) else block.name.text


def _family(reading: Reading, dataset: str) -> Hashable:
    """Datasets that extend one root share their columns, also those that they override."""
    line = reading.lineage(dataset)
    return (real(line[-1].span.document.path), line[-1].name.text) if line else None


def _identity(reading: Reading, name: Name) -> Hashable:
    """Equal for all the uses of one thing, whichever file they are read from."""
    match reading.names[name]:
        case "study":
            return "study", real(reading.document.path), name.text
        case "dataset" if declared := reading.scope.declared.get(name.text):
            return "dataset", real(declared.span.document.path), name.text
        case "column" if family := _family(reading, _dataset_name(reading, name)):
            return "column", family, fold(name.text)
    return None


def _sees(file: Reading, reading: Reading, name: Name) -> bool:
    """Whether the thing that `name` stands for in `reading` can be named in `file`."""
    if reading.names[name] == "study":
        return file is reading
    dataset = name.text if reading.names[name] == "dataset" else _dataset_name(reading, name)
    families = {_family(file, known) for known in file.scope.declared}
    return _family(reading, dataset) in families


def _refuse_other_columns(file: Reading, identity: Hashable, old: str, new: str) -> None:
    """The new name must not be taken, or move the column into or out of a pattern."""
    if fold(old) == fold(new):
        return
    for declared in file.model.datasets:
        if ("column", _family(file, declared.name.text), fold(old)) != identity:
            continue
        dataset = file.scope.merge(declared)
        columns = Columns(dataset)
        where = f"the dataset {quoted(dataset.name.text)}"
        if fold(new) in map(fold, columns.names):
            raise FairMLError(f"There is already a column {quoted(new)} in {where}.")
        if not columns.listed and columns.layout and columns.layout.positions(old):
            raise FairMLError(f"{quoted(old)} is also a column in the file of {where}.")
        for pattern in dataset.names("features", "drop", "categorical"):
            if is_pattern(pattern.text) and len(select(pattern.text, [old, new])) == 1:
                raise FairMLError(
                    f"That would change what {quoted(pattern.text)} matches in {where}."
                )
