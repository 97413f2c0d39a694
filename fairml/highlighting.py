"""A Pygments lexer for .fairml models."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pygments import token
from pygments.lexer import Lexer

from fairml.language.parser import parse
from fairml.language.roles import Role, pieces
from fairml.language.spans import Document

TOKEN_TYPES: dict[Role, Any] = {
    "keyword": token.Keyword,
    "constant": token.Keyword.Constant,
    "number": token.Number,
    "text": token.String,
    "comment": token.Comment,
    "operator": token.Operator,
    "sign": token.Operator,
    "punctuation": token.Punctuation,
    "path": token.String,
    "import": token.Name.Namespace,
    "dataset": token.Name.Class,
    "study": token.Name.Class,
    "column": token.Name,
    "call": token.Name.Function,
    "function": token.Name.Builtin,
    "parameter": token.Name.Attribute,
    "option": token.Name.Constant,
    "unknown": token.Name,
}


class FairMLLexer(Lexer):
    """Colours by what the parser found, so a column called `label` is not taken for a keyword."""

    name = "FairML"
    aliases = ("fairml",)
    filenames = ("*.fairml",)
    mimetypes = ("text/x-fairml",)

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        model, _ = parse(Document(Path(), text))
        done = 0
        for piece in pieces(text, model):
            if done < piece.start:
                yield done, token.Whitespace, text[done : piece.start]
            yield piece.start, TOKEN_TYPES[piece.role], piece.text
            done = piece.end
        if done < len(text):
            yield done, token.Whitespace, text[done:]
