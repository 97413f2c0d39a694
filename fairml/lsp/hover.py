"""What to say about the word under the pointer."""

from fairml.catalog import Parameter
from fairml.language.clause_options import ABOUT, SOURCE_OPTIONS
from fairml.language.constants import read_keyword
from fairml.language.expressions import Name
from fairml.language.formatter import INDENT
from fairml.language.model import About, Call, Source
from fairml.language.roles import Piece, catalog_entry, pieces
from fairml.language.spans import Span
from fairml.language.values import parameter_for
from fairml.lsp import descriptions, glossary
from fairml.lsp.columns import ColumnHints
from fairml.lsp.partial_model import PartialModel


def hover(partial: PartialModel, offset: int) -> tuple[Span, str] | None:
    """The word's place, and Markdown about it."""
    for piece in pieces(partial.document.text, partial.model):
        if piece.start <= offset < piece.end and (text := _about(partial, piece)):
            return Span(partial.document, piece.start, piece.end), text
    return None


def _about(partial: PartialModel, piece: Piece) -> str | None:
    name = partial.name_at(piece.start)
    entry = catalog_entry(piece.text)
    match piece.role:
        case "keyword":
            return _keyword(partial, piece)
        case "function":
            return glossary.FUNCTIONS.get(piece.text.lower())
        # An unknown piece lies in a clause that does not parse yet.
        case "call" | "unknown" | "option" if entry:
            heading = f"**{entry.name}** · {descriptions.kind_of(entry)}"
            return f"{heading}\n\n{descriptions.describe_entry(entry)}"
        case "parameter" | "option":
            parameter = _parameter_at(partial, piece.start)
            return descriptions.describe_parameter(parameter) if parameter else None
        case "dataset" if name and (dataset := partial.known_datasets.merged.get(name.text)):
            lines = [INDENT + clause.span.text for clause in dataset.clauses]
            return _code("\n".join([f"dataset {name.text} {{", *lines, "}"]), "fairml")
        case "column" if name:
            return _column(partial, name)
    return None


def _keyword(partial: PartialModel, piece: Piece) -> str | None:
    word = read_keyword(piece.text)
    word = glossary.BRITISH.get(word, word)
    clauses = [clause for block in partial.blocks for clause in block.clauses]
    is_inside = any(clause.span.start < piece.start < clause.span.end for clause in clauses)
    if word in glossary.CLAUSES and not is_inside:
        return glossary.describe_clause(word)
    return glossary.WORDS.get(word)


def _parameter_at(partial: PartialModel, offset: int) -> Parameter | None:
    known: tuple[Parameter, ...]
    for node in partial.model.walk():
        if isinstance(node, Source):
            arguments, known = node.options, SOURCE_OPTIONS
        elif isinstance(node, About):
            arguments, known = node.entries, ABOUT
        elif isinstance(node, Call) and (entry := catalog_entry(node.name.text)):
            arguments, known = node.arguments, entry.parameters
        else:
            continue
        for argument in arguments:
            if argument.span.start <= offset < argument.span.end:
                return parameter_for(argument.name, known)
    return None


def _column(partial: PartialModel, name: Name) -> str | None:
    dataset = partial.dataset_of(partial.block_at(name.span.start))
    if dataset is None or not (summary := (columns := ColumnHints(dataset)).summary(name.text)):
        return None
    if layout := columns.layout_of(name.text):
        rows = f"{'its' if layout.complete else 'the first'} {len(layout.sample):,} rows"
        return f"A column of the data. In {rows}:\n\n{_code(summary, 'text')}"
    return _code(summary, "fairml")


def _code(text: str, language: str) -> str:
    """A code block that nothing in the text can end early."""
    fence = "`" * max(3, text.count("`") + 1) if "```" in text else "```"
    return f"{fence}{language}\n{text}\n{fence}"
