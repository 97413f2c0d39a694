"""Go to definition, and the outline of a file."""

from lsprotocol import types

from fairml.language.expressions import Name
from fairml.language.imports import import_path
from fairml.language.model import (
    Block,
    Clause,
    Dataset,
    Derive,
    Description,
    FittedModel,
    Protected,
    Study,
)
from fairml.language.spans import Document, Span
from fairml.lsp.partial_model import PartialModel
from fairml.lsp.positions import Positions
from fairml.names import fold

LONGEST_DETAIL = 80


def declared_columns(dataset: Dataset) -> list[Name]:
    """The columns that the model names itself, as against those named in a file's header."""
    made: list[Derive | FittedModel | Protected] = [*dataset.all(Derive), *dataset.all(FittedModel)]
    made += [clause for clause in dataset.all(Protected) if clause.probabilities]
    return [*(clause.column for clause in made), *dataset.names("columns")]


def definition(partial: PartialModel, offset: int) -> Span | None:
    name = partial.name_at(offset)
    if name is None:
        return None
    for node in partial.model.imports:
        if node.target is name:
            path = import_path(node)
            return Span(Document(path, ""), 0, 0) if path and path.is_file() else None
    if partial.names[name] == "dataset":
        declared = partial.known_datasets.declared.get(name.text)
        return declared.name.span if declared else None
    block = partial.block_at(offset)
    if partial.names[name] == "column" and (dataset := partial.dataset_of(block)):
        # A column of the data has no place in the model, but `protect` can lead to `protected`.
        protected = [c.column for c in dataset.all(Protected)] if isinstance(block, Study) else []
        for column in [*protected, *declared_columns(dataset)]:
            if fold(column.text) == fold(name.text):
                return column.span
    return None


def outline(partial: PartialModel, positions: Positions) -> list[types.DocumentSymbol]:
    def of_clause(clause: Clause) -> types.DocumentSymbol:
        text = " ".join(clause.span.text.split())[:LONGEST_DETAIL]
        keyword, place = positions.range(clause.keyword.span), positions.range(clause.span)
        return types.DocumentSymbol(text, types.SymbolKind.Field, place, keyword)

    def of_block(block: Block) -> types.DocumentSymbol:
        is_study = isinstance(block, Study)
        return types.DocumentSymbol(
            name=block.name.text,
            detail=f"{block.kind} on {block.dataset.text}"
            if isinstance(block, Study)
            else "dataset",
            kind=types.SymbolKind.Function if is_study else types.SymbolKind.Struct,
            range=positions.range(block.span),
            selection_range=positions.range(block.name.span),
            children=[of_clause(c) for c in block.clauses if not isinstance(c, Description)],
        )

    return [of_block(block) for block in partial.blocks]
