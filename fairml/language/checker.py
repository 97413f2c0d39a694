"""Parses, resolves and validates a model. A user's mistake is a diagnostic, never an exception."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fairml.errors import FairMLError
from fairml.language.diagnostics import Diagnostic, Diagnostics
from fairml.language.imports import READING_FIX, KnownDatasets, read_document
from fairml.language.inheritance import GivenData
from fairml.language.model import Dataset, Model
from fairml.language.parser import parse_with_tree
from fairml.language.rendering import render_all
from fairml.language.spans import Document, Span
from fairml.language.validators import validate
from fairml.language.validators.inputs import check_inputs


class Inputs(NamedTuple):
    """What the caller gives beside the model."""

    # By dataset, what stands in for its sources.
    data: Mapping[str, GivenData] = {}
    # The names of the fitted models that come from Python.
    models: Collection[str] = ()
    # Whether the model is about to run, so that nothing may be left to give.
    complete: bool = True


class Checked(NamedTuple):
    document: Document
    diagnostics: tuple[Diagnostic, ...]
    # None where the text could not be parsed.
    model: Model | None = None
    # Imported ones too, each merged with the dataset that it extends.
    datasets: Mapping[str, Dataset] = {}
    # textX's own model.
    tree: Any = None

    @property
    def errors(self) -> list[Diagnostic]:
        return [found for found in self.diagnostics if found.severity == "error"]


class ModelError(FairMLError):
    """A model with mistakes. The message shows them all."""

    rendered = True

    def __init__(self, checked: Checked) -> None:
        super().__init__(render_all(checked.diagnostics))
        self.diagnostics = checked.diagnostics


def check_file(path: str | Path, inputs: Inputs | None = None) -> Checked:
    try:
        document = read_document(Path(path))
    except FairMLError as error:
        document = Document(Path(path), "")
        unreadable = Diagnostic("unreadable", str(error), Span(document, 0, 0), READING_FIX)
        return Checked(document, (unreadable,))
    return check_text(document.text, path, inputs)


def check_text(
    text: str, path: str | Path = "model.fairml", inputs: Inputs | None = None
) -> Checked:
    """Imports and data files are found from the folder of `path`, which need not exist."""
    document = Document(Path(path), text)
    model, syntax_errors, tree = parse_with_tree(document)
    if model is None:
        return Checked(document, tuple(syntax_errors))
    diagnostics = Diagnostics()
    for diagnostic in syntax_errors:
        diagnostics.add(diagnostic)
    datasets = KnownDatasets(model, diagnostics, inputs.data if inputs else None)
    validate(model, datasets, diagnostics)
    if inputs:
        check_inputs(model, datasets, inputs.models, inputs.complete, diagnostics)
    return Checked(document, diagnostics.in_order(), model, datasets.merged, tree)
