"""Semantic tokens. They colour a model in editors that have no grammar for it."""

from lsprotocol import types

from fairml.language.roles import Role, pieces
from fairml.language.spans import Span
from fairml.lsp.partial_model import PartialModel
from fairml.lsp.positions import Positions

TOKEN_TYPES: dict[Role, str] = {
    "keyword": "keyword",
    "constant": "enumMember",
    "number": "number",
    "text": "string",
    "comment": "comment",
    "path": "string",
    "import": "namespace",
    "dataset": "type",
    "study": "type",
    "column": "variable",
    "call": "function",
    "function": "function",
    "parameter": "parameter",
    "option": "enumMember",
}
LEGEND = types.SemanticTokensLegend(list(dict.fromkeys(TOKEN_TYPES.values())), [])


def semantic_tokens(partial: PartialModel, positions: Positions) -> types.SemanticTokens:
    data: list[int] = []
    last = types.Position(0, 0)
    for piece in pieces(partial.document.text, partial.model):
        offset = piece.start
        # A token cannot run over the end of a line.
        for line in piece.text.split("\n") if piece.role in TOKEN_TYPES else ():
            place = positions.range(Span(partial.document, offset, offset + len(line.rstrip("\r"))))
            start, offset = place.start, offset + len(line) + 1
            right = start.character - (last.character if start.line == last.line else 0)
            kind = LEGEND.token_types.index(TOKEN_TYPES[piece.role])
            data += [start.line - last.line, right, place.end.character - start.character, kind, 0]
            last = start
    return types.SemanticTokens(data)
