"""Splits any text into tokens, for the work that must go on where the grammar fails."""

import re
from functools import cache
from typing import NamedTuple

from fairml.language.constants import read_keyword
from fairml.language.metamodel import WHITESPACE, metamodel


class Token(NamedTuple):
    # "word", "number", "text", "backticks", "symbol", "unclosed" or "end".
    kind: str
    text: str
    start: int
    end: int
    starts_line: bool

    @property
    def word(self) -> str:
        return read_keyword(self.text)


@cache
def _pattern() -> re.Pattern[str]:
    def terminal(rule: str) -> str:
        return metamodel()[rule]._tx_peg_rule.to_match

    kinds = {
        "comment": terminal("Comment"),
        "text": terminal("TextToken"),
        "backticks": terminal("BacktickToken"),
        "unclosed": r"/\*[\s\S]*|[\"'`“„‘”][^\r\n]*",
        "number": terminal("NumberToken"),
        "word": rf"{terminal('NameToken')}|\w+",
        "symbol": rf"\.\.|[=!<>]=|=[<>]|<>|&&|\|\||[^{WHITESPACE}]",
    }
    return re.compile("|".join(f"(?P<{kind}>{kinds[kind]})" for kind in kinds), re.IGNORECASE)


def tokenize(text: str) -> list[Token]:
    """Every token but the comments, and then one of the kind "end"."""
    tokens, last = [], 0
    for match in _pattern().finditer(text):
        if match.lastgroup and match.lastgroup != "comment":
            starts_line = not last or "\n" in text[last : match.start()]
            tokens.append(Token(match.lastgroup, match[0], *match.span(), starts_line))
            last = match.end()
    return [*tokens, Token("end", "", len(text), len(text), True)]
