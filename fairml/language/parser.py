"""From text to the typed model. Nothing here reads a file or looks a name up."""

from typing import Any

from fairml.language import limits
from fairml.language.conversion import to_model
from fairml.language.diagnostics import Diagnostic
from fairml.language.expressions import Conditional
from fairml.language.model import Model
from fairml.language.spans import Document, Span
from fairml.language.syntax_errors import Failure, attempt
from fairml.language.syntax_messages import ExplainedMistake
from fairml.language.tokens import tokenize
from fairml.names import is_pattern

MOST_SYNTAX_ERRORS = 20
# Each syntax error costs another parse, so a long text gets fewer.
CHARACTERS_PARSED = 150_000


def parse(document: Document) -> tuple[Model | None, list[Diagnostic]]:
    """The model and its syntax errors. A clause with an error is left out, where that works."""
    model, diagnostics, _ = parse_with_tree(document)
    return model, diagnostics


def parse_with_tree(document: Document) -> tuple[Model | None, list[Diagnostic], Any]:
    """As `parse`, and also textX's own model."""
    if refusal := _too_long(document) or _too_many_brackets(document):
        return None, [refusal], None
    try:
        tree, diagnostics, gaps = _parse_around_errors(document)
        model = None if isinstance(tree, Failure) else to_model(tree, document, gaps)
        refusal = (_too_many_ifs(model) or _too_full(model)) if model else None
    except RecursionError:
        refusal = _too_deep(Span(document, 0, 0))
    return (None, [refusal], None) if refusal else (model, diagnostics, tree)


def _parse_around_errors(document: Document) -> tuple[Any, list[Diagnostic], list[int]]:
    text, diagnostics, gaps = document.text, [], []
    retries = min(MOST_SYNTAX_ERRORS, CHARACTERS_PARSED // (len(text) + 1))
    while isinstance(tree := attempt(text), Failure):
        mistake = ExplainedMistake(document, text, tree)
        diagnostics.append(mistake.explained())
        skipped = mistake.skipped()
        if not skipped or len(diagnostics) >= retries:
            break
        text, gap = skipped
        if gap is not None:
            gaps.append(gap)
    return tree, diagnostics, gaps


def _too_long(document: Document) -> Diagnostic | None:
    if len(document.text) <= limits.MODEL_CHARACTERS:
        return None
    message = f"A model file can have at most {limits.MODEL_CHARACTERS:,} characters."
    fix = "Check that this is a model and not data, or divide its studies among several models."
    return Diagnostic("limit", message, Span(document, 0, 0), fix)


def _too_many_brackets(document: Document) -> Diagnostic | None:
    if document.text.count("(") + document.text.count("[") <= limits.NESTING:
        return None
    depth = 0
    for token in tokenize(document.text):
        if token.text in ("(", "["):
            depth += 1
        elif token.text in (")", "]"):
            depth = max(depth - 1, 0)
        if depth > limits.NESTING:
            return _too_deep(Span(document, token.start, token.end))
    return None


def _too_many_ifs(model: Model) -> Diagnostic | None:
    ends: list[int] = []
    for span in (node.span for node in model.walk() if isinstance(node, Conditional)):
        ends = [*(end for end in ends if end > span.start), span.end]
        if len(ends) > limits.NESTING:
            return _too_deep(Span(span.document, span.start, span.start + len("if")))
    return None


def _too_full(model: Model) -> Diagnostic | None:
    message = f"A block can have at most {limits.CLAUSES} clauses and {limits.PATTERNS} patterns."
    for block in (*model.datasets, *model.studies):
        patterns = [name for name in block.names() if is_pattern(name.text)]
        if len(block.clauses) > limits.CLAUSES or len(patterns) > limits.PATTERNS:
            return Diagnostic("limit", message, block.name.span, "Divide it, or use a sweep.")
    return None


def _too_deep(span: Span) -> Diagnostic:
    message = f"Brackets and `if`s can be nested at most {limits.NESTING} deep."
    return Diagnostic("limit", message, span, "Give an inner part a name with `derive`.")
