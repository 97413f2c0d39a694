"""Where the cursor is in the grammar. Only the clause that it is in has to make sense."""

import re
from functools import cached_property

from fairml.language.forms import DATASET_CLAUSES, DECLARATIONS, STUDY_CLAUSES
from fairml.language.limits import NESTING
from fairml.language.roles import pieces
from fairml.language.spans import Document, Span
from fairml.language.syntax_errors import Failure, attempt
from fairml.language.tokens import Token, tokenize
from fairml.lsp.partial_model import PartialModel, blanked

# After these, a keyword at the start of a line is a name that carries on the clause above.
_OPEN_ENDS = (",", "(", "[", "and", "or")
# No rule matches it, so the parser stops there and says what it would have taken.
_STOP = " \0"
# The clauses of each kind of block, and a header to stand in for one that may be unfinished.
_BLOCKS = {
    "dataset": (DATASET_CLAUSES, "dataset d { "),
    "experiment": (STUDY_CLAUSES, "experiment e on d { "),
    "audit": (STUDY_CLAUSES, "audit a on d { "),
}


class Cursor:
    def __init__(self, document: Document, offset: int) -> None:
        self.document, self.offset = document, offset
        tokens = tokenize(document.text)
        self.span = self._word_being_typed(tokens)
        self.typed = document.text[self.span.start : offset]
        before = [token for token in tokens[:-1] if token.end <= self.span.start]
        self.previous = before[-1].word if before else ""
        self.starts_line = not before or "\n" in document.text[before[-1].end : self.span.start]
        self.header, body = _declaration(before)
        kinds = (token.word for token in self.header if token.word in _BLOCKS)
        self.kind = next(kinds, "dataset")
        self.forms, self._opening = _BLOCKS[self.kind] if self.header else (DECLARATIONS, "")
        self.clause = self._last_clause(body)
        self.keyword = self.clause[0].word if self.clause else ""

    def _word_being_typed(self, tokens: list[Token]) -> Span:
        text, offset = self.document.text, self.offset
        for token in tokens:
            if token.kind in ("text", "backticks") and token.start < offset < token.end:
                return Span(self.document, token.start, token.end)
            if token.kind == "unclosed" and token.start < offset <= token.end:
                return Span(self.document, token.start, offset)
        line_start = text.rfind("\n", 0, offset) + 1
        # Matched backwards from the cursor: a name with dots, such as `std.german`.
        left = re.match(r"(\.?\w+)*", text[line_start:offset][::-1])
        right = re.compile(r"\w*").match(text, offset)
        assert left and right
        return Span(self.document, offset - left.end(), right.end())

    def _last_clause(self, body: list[Token]) -> list[Token]:
        candidates = [i for i in range(1, len(body)) if body[i].word in self.forms]
        candidates = [i for i in candidates if body[i - 1].word not in _OPEN_ENDS]
        start = max((i for i in candidates if body[i].starts_line), default=0)
        for index in candidates:
            if index > start and _can_end(self._expected_after(_joined(body[start:index]))):
                start = index
        return body[start:]

    def _expected_after(self, clause: str) -> tuple[str, ...]:
        text = self._opening + clause + _STOP
        if _depth(clause) > NESTING:
            return ()
        try:
            failure = attempt(text)
        except RecursionError:
            return ()
        reached_end = isinstance(failure, Failure) and failure.offset == len(text) - 1
        return failure.expected if reached_end else ()

    @cached_property
    def expected(self) -> tuple[str, ...]:
        """The terminals that the grammar takes here; none if the clause has already gone wrong."""
        return self._expected_after(_joined(self.clause))

    def ends_clause(self, addition: str) -> bool:
        """Whether the clause is whole once this text is added."""
        return _can_end(self._expected_after(f"{_joined(self.clause)} {addition}"))

    @property
    def begins_clause(self) -> bool:
        """Whether a new clause, or outside a block a new declaration, is what comes here."""
        return not self.clause or (self.starts_line and self.previous not in _OPEN_ENDS)

    @property
    def may_end_clause(self) -> bool:
        return _can_end(self.expected)

    @property
    def rest_of_line(self) -> str:
        return self.document.text[self.span.end :].partition("\n")[0].strip()

    @property
    def is_silent(self) -> bool:
        """In a comment, or touching the end of a quoted text, nothing can be completed."""
        return self.typed.startswith("/*") or any(
            piece.start < self.offset <= piece.end
            if piece.role == "comment"
            else piece.end == self.offset and piece.text[-1] in "\"'`" and not self.typed
            for piece in pieces(self.document.text, None)
        )

    @cached_property
    def partial(self) -> PartialModel:
        """The model without the clause that is being typed."""
        if not self.header:
            return PartialModel(self.document)
        start = self.span.start if self.begins_clause else self.clause[0].start
        rest = re.compile(r"[^\n}]*").match(self.document.text, self.span.end)
        assert rest
        return PartialModel(blanked(self.document, start, rest.end()))

    @property
    def is_in_expression(self) -> bool:
        is_among = self.keyword == "prediction" and "among" in (t.word for t in self.clause[2:])
        return is_among or self.keyword in ("where", "derive")

    def compared_column(self) -> str | None:
        """The `c` of `c ==`, `c !=`, `c in [` or `c not in [..., `."""
        tokens = self.clause[:]
        if tokens[-1].text in ("==", "!="):
            return tokens[-2].text
        while tokens[-1].text == "," or tokens[-1].kind in ("text", "number"):
            tokens.pop()
        if [token.word for token in tokens[-2:]] != ["in", "["]:
            return None
        return tokens[-4 if tokens[-3].word == "not" else -3].text

    def open_bracket(self) -> int | None:
        """The place in the clause of the innermost `(` that is not closed yet."""
        opened: list[int] = []
        for index, token in enumerate(self.clause):
            if token.text == "(":
                opened.append(index)
            elif token.text == ")" and opened:
                opened.pop()
        return opened[-1] if opened else None


def _declaration(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """The header of the open block, up to its `{`, and what follows. Outside a block, no header."""
    start, brace = 0, None
    for index, token in enumerate(tokens):
        carries_on = index and tokens[index - 1].word in _OPEN_ENDS
        if token.text == "}":
            start, brace = index + 1, None
        elif token.text == "{":
            brace = index + 1
        elif token.starts_line and token.word in DECLARATIONS and not carries_on:
            start, brace = index, None
    return ([], tokens[start:]) if brace is None else (tokens[start:brace], tokens[brace:])


def _joined(tokens: list[Token]) -> str:
    """The text of the tokens without comments. Those that touch, as in `emb_*`, still do."""
    ends = {token.end for token in tokens}
    return "".join(token.text if token.start in ends else f" {token.text}" for token in tokens)


def _depth(clause: str) -> int:
    return sum(map(clause.count, "([")) - sum(map(clause.count, ")]"))


def _can_end(expected: tuple[str, ...]) -> bool:
    return "}" in expected or "EOF" in expected
