"""Reads a model's imports, and merges each dataset with the one that it extends."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from fairml.errors import FairMLError
from fairml.language import limits
from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Name
from fairml.language.inheritance import GivenData, merged, with_data
from fairml.language.model import Dataset, Import, Model
from fairml.language.parser import parse
from fairml.language.spans import Document, Span
from fairml.language.wording import as_code, listed

STD_FOLDER = Path(__file__).parent.parent / "std"


def read_document(path: Path) -> Document:
    try:
        if not path.is_file():
            raise FairMLError(f"There is no file {as_code(path.name)} in {path.parent.absolute()}.")
        with path.open(encoding="utf-8-sig") as file:
            return Document(path, file.read(limits.MODEL_CHARACTERS + 1))
    except UnicodeDecodeError as error:
        raise FairMLError(f"{as_code(path.name)} is not UTF-8 text.") from error
    except OSError as error:
        raise FairMLError(f"{as_code(path.name)} cannot be read: {error.strerror}.") from error


READING_FIX = "Give the path of a .fairml file that is saved as UTF-8."


def std_modules() -> dict[str, Path]:
    return {f"std.{path.stem}": path for path in sorted(STD_FOLDER.glob("*.fairml"))}


@cache
def std_datasets() -> dict[str, str]:
    """The datasets that FairML ships, each with the module that declares it."""
    models = {module: parse(read_document(path))[0] for module, path in std_modules().items()}
    return {
        dataset.name.text: module
        for module, model in models.items()
        for dataset in (model.datasets if model else ())
    }


def import_path(node: Import) -> Path | None:
    """The file that an import names; None for a `std` name that does not exist."""
    if node.is_file:
        return node.span.document.path.parent / node.target.text
    return std_modules().get(node.target.text.lower())


class KnownDatasets:
    """The datasets that a model can name."""

    def __init__(
        self, model: Model, diagnostics: Diagnostics, data: Mapping[str, GivenData] | None = None
    ) -> None:
        self._diagnostics = diagnostics
        self._visited: set[str] = set()
        # False when an import failed, so that an unknown dataset may well be in it.
        self._complete = True
        self._characters = len(model.span.text)
        self.declared: dict[str, Dataset] = {}
        self._gather(model, {os.path.realpath(model.span.document.path): model.span.document.path})
        # The datasets as declared, but for the caller's data.
        self._supplied = dict(self.declared)
        for name, given in (data or {}).items():
            self._supply(name, given, model.span._replace(end=0))
        self.merged: dict[str, Dataset] = {}
        inherited = 0
        for name, dataset in self._supplied.items():
            line = (
                self._ancestry(dataset) if inherited <= limits.INHERITED_CHARACTERS else [dataset]
            )
            inherited += sum(base.span.end - base.span.start for base in line[1:])
            if line[1:] and inherited > limits.INHERITED_CHARACTERS:
                message = f"Datasets can inherit {limits.INHERITED_CHARACTERS:,} characters in all."
                diagnostics.error("limit", dataset.name.span, message, "Use fewer of them.")
            self.merged[name] = merged(line)

    def find(self, name: Name) -> Dataset | None:
        """The merged dataset of that name."""
        return self.merged[name.text] if self._declaration(name) else None

    def merge(self, dataset: Dataset) -> Dataset:
        return merged(self._ancestry(dataset))

    def _supply(self, name: str, data: GivenData, top: Span) -> None:
        dataset = self.declared.get(name)
        if dataset is None:
            message = f"Data is given for {as_code(name)}, but the model has no such dataset."
            fix = f"Give it for {listed(self.declared, 'or')}."
            self._diagnostics.error("unknown-dataset", top, message, fix)
            return
        sources = self.merge(dataset).row_sources
        if part := next((source.part for source in sources if source.part), None):
            message = f"The files of `{name}` make up its parts, so one table cannot stand in."
            fix = "Extend it with a `source` and a `split`, and give the data for that dataset."
            self._diagnostics.error("bad-split", part.span, message, fix)
        else:
            self._supplied[name] = with_data(dataset, sources, data)

    def _ancestry(self, dataset: Dataset) -> list[Dataset]:
        """The dataset, its base and so on, as far as they can be followed."""
        line = [dataset]
        while name := line[-1].base:
            base = self._declaration(name)
            if base is None or not self._can_extend(line, name, base):
                break
            line.append(base)
        return line

    def _can_extend(self, line: list[Dataset], name: Name, base: Dataset) -> bool:
        # A cycle is reported once, from the first of its members.
        if base is line[0] and base.name.text == min(member.name.text for member in line):
            circle = " → ".join(member.name.text for member in [*line, base])
            message = f"Datasets extend each other in a circle: {circle}."
            self._diagnostics.error("cycle", name.span, message, "Remove one `extends`.")
        elif len(line) > limits.EXTENDS_DEPTH and base not in line:
            message = f"`extends` can go at most {limits.EXTENDS_DEPTH} datasets deep."
            self._diagnostics.error("limit", line[0].name.span, message, "Merge some of them.")
        return base not in line and len(line) <= limits.EXTENDS_DEPTH

    def _declaration(self, name: Name) -> Dataset | None:
        if name.text not in self.declared and self._complete:
            fix = f"Declare it with `dataset {name.text} {{ ... }}`, or import the file that does."
            known = list(self.declared)
            if module := std_datasets().get(name.text):
                fix, known = f"Add `import {module}` at the top.", []
            message = f"There is no dataset {as_code(name.text)}."
            self._diagnostics.unknown("unknown-dataset", name, message, known, fix)
        return self._supplied.get(name.text)

    def _gather(self, model: Model, trail: dict[str, Path]) -> None:
        for node in model.imports:
            if not self._follow(node, trail):
                self._complete = False
        for dataset in model.datasets:
            first = self.declared.setdefault(dataset.name.text, dataset)
            if first is not dataset:
                message = f"There are two datasets called {as_code(dataset.name.text)}."
                self._diagnostics.repeated(
                    dataset.name.span, first.name.span, message, "Rename one."
                )

    def _follow(self, node: Import, trail: dict[str, Path]) -> bool:
        path, span = import_path(node), node.target.span
        if path is None:
            message = f"FairML ships no {as_code(node.target.text)}."
            fix = f"Use {listed(std_modules(), 'or')}; a file's path goes in quotes."
            self._diagnostics.unknown("import", node.target, message, std_modules(), fix)
            return False
        # A null character names no file, and `realpath` refuses it.
        identity = os.path.realpath(str(path).replace("\0", "\ufffd"))
        if identity in trail:
            circle = [*list(trail.values())[list(trail).index(identity) :], path]
            message = f"Files import each other in a circle: {' → '.join(p.name for p in circle)}."
            self._diagnostics.error("cycle", span, message, "Move what they share to a third file.")
            return False
        if identity in self._visited:
            return True
        if len(trail) > limits.IMPORT_DEPTH or len(self._visited) >= limits.IMPORTED_FILES:
            message = (
                f"A model can import at most {limits.IMPORTED_FILES} files, "
                f"{limits.IMPORT_DEPTH} deep."
            )
            self._diagnostics.error("limit", span, message, "Merge some of the files.")
            return False
        self._visited.add(identity)
        try:
            document = read_document(path)
        except FairMLError as error:
            self._diagnostics.error("import", span, str(error), READING_FIX)
            return False
        self._characters += len(document.text)
        if self._characters > limits.MODEL_CHARACTERS:
            message = (
                f"With its imports, a model has at most {limits.MODEL_CHARACTERS:,} characters."
            )
            self._diagnostics.error("limit", span, message, "Import only what the studies use.")
            return False
        imported, syntax_errors = parse(document)
        for diagnostic in syntax_errors:
            self._diagnostics.add(diagnostic)
        if imported:
            self._gather(imported, {**trail, identity: path})
        return imported is not None
