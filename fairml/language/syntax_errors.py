"""Where the grammar failed, and what to skip so that parsing can go on."""

import re
from typing import Any, NamedTuple

from textx import TextXSyntaxError

from fairml.language.forms import DATASET_CLAUSES, DECLARATIONS, STUDY_CLAUSES
from fairml.language.metamodel import metamodel
from fairml.language.spans import Document
from fairml.language.tokens import Token, tokenize


class Failure(NamedTuple):
    offset: int
    # Keywords and symbols as they are written, and other terminals by their rule's name.
    expected: tuple[str, ...]


def attempt(text: str) -> Any:
    """textX's model of the text, or a Failure."""
    try:
        return metamodel().model_from_str(text)
    except TextXSyntaxError as error:
        expected = (
            rule.rule_name if rule.rule_name.endswith(("Token", "EOF")) else rule.to_match
            for rule in error.expected_rules
            # A lookahead (Not) expects nothing that could be written.
            if rule.rule_name != "Comment" and type(rule).__name__ != "Not"
        )
        cause: Any = error.__cause__
        return Failure(cause.position, tuple(dict.fromkeys(expected)))


class Mistake:
    """One failure of the grammar in `text`, which is the document's less any skipped clauses."""

    def __init__(self, document: Document, text: str, failure: Failure) -> None:
        self.document, self.text, self.tokens = document, text, tokenize(text)
        self.expected = failure.expected
        self.index = next(
            index
            for index, token in enumerate(self.tokens)
            if token.end > failure.offset or token.kind == "end"
        )
        self.brace = self._open_brace()
        self.clauses = self._clauses_of_block()
        self._give_back_swallowed_keyword()
        self.found, self.previous = self.tokens[self.index], self.tokens[max(self.index - 1, 0)]
        self.between_clauses = "}" in self.expected or "EOF" in self.expected
        # The grammar fails on the next line's first token, but the mistake is on this line.
        self.cut_short = (
            self.index > 0
            and not self.between_clauses
            and (self._starts_clause(self.index) or self._ends_block(self.found))
        )

    def _open_brace(self) -> int | None:
        braces = [i for i in range(self.index) if self.tokens[i].text in ("{", "}")]
        return braces[-1] if braces and self.tokens[braces[-1]].text == "{" else None

    def _clauses_of_block(self) -> dict[str, str]:
        if self.brace is None:
            return DECLARATIONS
        is_study = self.brace >= 4 and self.tokens[self.brace - 2].word == "on"
        is_study = is_study and self.tokens[self.brace - 4].word in ("audit", "experiment")
        return STUDY_CLAUSES if is_study else DATASET_CLAUSES

    def _starts_clause(self, index: int) -> bool:
        token = self.tokens[index]
        opens_block = self.brace is not None and index == self.brace + 1
        return token.word in self.clauses and (token.starts_line or opens_block)

    def _ends_block(self, token: Token) -> bool:
        return token.text in ("}", "") or (token.starts_line and token.word in DECLARATIONS)

    def _give_back_swallowed_keyword(self) -> None:
        """An unfinished clause takes the next one's keyword for a name, and fails just after."""
        if self.brace is not None and self._starts_clause(self.index - 1):
            # The blocks above have parsed, and an editor comes here on most keystrokes.
            above = max((t.end for t in self.tokens[: self.brace] if t.text == "}"), default=0)
            earlier = attempt(self.text[above : self.tokens[self.index - 1].start] + "}")
            if isinstance(earlier, Failure):
                self.index, self.expected = self.index - 1, earlier.expected
            elif self.tokens[self.index - 2].text == "," and "}" in self.expected:
                self.index, self.expected = self.index - 1, ("NameToken",)

    def _clause_start(self) -> int:
        if self.between_clauses and self.found.starts_line:
            return self.index
        first = 0 if self.brace is None else self.brace + 1
        before = range(self.index - self.cut_short, first, -1)
        return next(filter(self._starts_clause, before), first)

    @property
    def _lacks_closing_brace(self) -> bool:
        return "}" in self.expected and self._ends_block(self.found)

    def skipped(self) -> tuple[str, int | None] | None:
        """The text without this mistake, at the same offsets, and where it now has a gap."""
        # After a stray `{`, no brace can be trusted to end the block.
        if self.brace is None or self.found.text.startswith(("/*", "{")):
            return None
        if self._lacks_closing_brace:
            at = self.previous.end
            fits = self.text[at : at + 1] in ("", " ", "\r", "\n")
            return (f"{self.text[:at]}}}{self.text[at + 1 :]}", None) if fits else None
        start = self.tokens[self._clause_start()].start
        end = next(
            token.start
            for index, token in enumerate(self.tokens)
            if index >= self.index + (not self.cut_short)
            and (self._starts_clause(index) or self._ends_block(token))
        )
        blank = re.sub(r"[^\n]", " ", self.text[start:end])
        return (self.text[:start] + blank + self.text[end:], start) if end > start else None
