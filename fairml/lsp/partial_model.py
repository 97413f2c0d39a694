"""As much of a model as can be read from a text that is still being typed."""

import re
from functools import cached_property
from itertools import pairwise

from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Name
from fairml.language.forms import DECLARATIONS
from fairml.language.imports import KnownDatasets
from fairml.language.limits import MODEL_CHARACTERS
from fairml.language.model import Block, Dataset, Model, Study
from fairml.language.parser import parse
from fairml.language.roles import Role, names
from fairml.language.spans import Document, Span
from fairml.language.tokens import tokenize


def blanked(document: Document, start: int, end: int) -> Document:
    """The document without a stretch of its text, and with all the rest where it was."""
    text = document.text
    return Document(document.path, text[:start] + re.sub(r".", " ", text[start:end]) + text[end:])


def _salvaged(document: Document) -> Model | None:
    """The parser steps over a broken clause; this steps over a broken declaration."""
    if len(document.text) > MODEL_CHARACTERS:
        return None
    tokens = tokenize(document.text)
    starts = [token.start for token in tokens if token.starts_line and token.word in DECLARATIONS]
    for start, end in pairwise([0, *starts, len(document.text)]):
        if parse(Document(document.path, document.text[start:end]))[0] is None:
            document = blanked(document, start, end)
    return parse(document)[0]


class PartialModel:
    def __init__(self, document: Document) -> None:
        self.document = document
        model, self.syntax_errors = parse(document)
        self.model = model or _salvaged(document) or Model(Span(document, 0, 0), (), (), ())

    @cached_property
    def known_datasets(self) -> KnownDatasets:
        return KnownDatasets(self.model, Diagnostics())

    @cached_property
    def blocks(self) -> list[Block]:
        return sorted((*self.model.datasets, *self.model.studies), key=lambda b: b.span.start)

    @cached_property
    def names(self) -> dict[Name, Role]:
        return names(self.model)

    def name_at(self, offset: int) -> Name | None:
        return next((n for n in self.names if n.span.start <= offset <= n.span.end), None)

    def block_at(self, offset: int) -> Block | None:
        """The last block to begin before the offset: an unclosed one goes on to the next."""
        return next((b for b in reversed(self.blocks) if b.span.start <= offset), None)

    def dataset_of(self, block: Block | None) -> Dataset | None:
        """The dataset that a block declares or studies, merged with those that it extends."""
        if isinstance(block, Study):
            return self.known_datasets.merged.get(block.dataset.text)
        return self.known_datasets.merge(block) if isinstance(block, Dataset) else None

    def lineage(self, name: str) -> list[Dataset]:
        """The dataset as it is declared, then the one that it extends, and so on."""
        line: list[Dataset] = []
        while (dataset := self.known_datasets.declared.get(name)) and dataset not in line:
            line.append(dataset)
            name = dataset.base.text if dataset.base else ""
        return line
