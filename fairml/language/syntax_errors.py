"""Explains where the grammar failed, in the user's words, and finds what to skip to go on."""

import re
from typing import Any, NamedTuple

from textx import TextXSyntaxError

from fairml.language.constants import write_text
from fairml.language.diagnostics import Diagnostic, Replacement
from fairml.language.forms import DATASET_CLAUSES, DECLARATIONS, FORMS, STUDY_CLAUSES
from fairml.language.metamodel import metamodel
from fairml.language.spans import Document, Span
from fairml.language.tokens import Token, tokenize
from fairml.language.wording import joined, nearest, quoted

_COMPARATORS = {"==", "!=", "<=", ">=", "<", ">"}
_OPERATORS = _COMPARATORS | {"+", "-", "*", "/", "is", "not", "in", "and", "or"}
_OPERAND_STARTS = {"if", "not", "true", "false", "none", "(", "[", "-", "NumberToken", "TextToken"}
_NAMES = {"NameToken", "QualifiedNameToken", "PatternToken", "BacktickToken"}
_NOUNS = {"NumberToken": "a number", "TextToken": "text in quotes", "EOF": "the end of the file"}
_UNSAID = {"favourable", "above", "top"}
# What people write from the habits of other languages, and what they mean.
_HABITS = {
    "=": ("==",),
    "==": ("=",),
    ":": ("=",),
    "<>": ("!=",),
    "≠": ("!=",),
    "=>": (">=",),
    "≥": (">=",),
    "=<": ("<=",),
    "≤": ("<=",),
    "&": ("and", "*"),
    "&&": ("and",),
    "|": ("or",),
    "||": ("or",),
    "–": ("..", "-"),
    "…": ("..",),
    "×": ("*",),
    "to": ("..",),
    "between": ("in",),
    "null": ("missing",),
    "elif": ("else if",),
    "target": ("label",),
    "sensitive": ("protected",),
    "filter": ("where",),
    "exclude": ("drop",),
    "model": ("classifier",),
    "protected": ("protect",),
    "protect": ("protected",),
}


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
            if rule.rule_name != "Comment"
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
            earlier = attempt(self.text[: self.tokens[self.index - 1].start] + "}")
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
        if self.brace is None or self.found.text.startswith("/*"):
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

    def explained(self) -> Diagnostic:
        return (
            self._unclosed()
            or self._unfinished()
            or self._stray_symbol()
            or self._wrong_shape()
            or self._wrong_word()
            or self._unquoted()
            or self._missing_symbol()
            or self._diagnostic(f"Expected {self._wanted()}, but found {self._found()}.")
        )

    def _diagnostic(
        self, message: str, fix: str = "", span: Span | None = None, edit: str | None = None
    ) -> Diagnostic:
        span = span or self._span(self.found)
        replacement = None if edit is None else Replacement(span, edit)
        return Diagnostic("syntax", message, span, fix or self._example(), replacement)

    def _span(self, token: Token) -> Span:
        end = len(self.document.text)
        return Span(self.document, min(token.start, end), min(token.end, end))

    def _example(self) -> str:
        keyword = self.tokens[self._clause_start()].word
        if keyword in self.clauses:
            return f"Write it like `{FORMS[keyword]}`."
        return f"Start with one of: {', '.join(self.clauses)}."

    def _found(self) -> str:
        return quoted(self.found.text) if self.found.text else "the end of the file"

    def _wanted(self) -> str:
        left, nouns = list(self.expected), []

        def gather(terminals: set[str], noun: str, when: bool) -> None:
            if when and terminals & set(left):
                left[:] = [terminal for terminal in left if terminal not in terminals]
                nouns.append(noun)

        starts = {*self.clauses, "TextToken", "}", "("}
        gather(starts, "the next clause", "}" in left)
        gather(_OPERATORS | {"(", "missing"}, "an operator", "+" in left)
        gather(_OPERAND_STARTS | _NAMES, "a column or a value", "-" in left)
        gather(_OPERAND_STARTS | _NAMES, "a value", "true" in left)
        gather(_COMPARATORS, "a comparison such as `>=`", True)
        gather(_NAMES | {"TextToken"}, "a column name", "BacktickToken" in left)
        gather(_NAMES, "a name", True)
        rest = [_NOUNS.get(word) or quoted(word) for word in left if word not in _UNSAID]
        return joined(rest + nouns[::-1] if "}" in self.expected else nouns + rest, "or")

    def _unclosed(self) -> Diagnostic | None:
        if self.found.text.startswith("/*"):
            span = Span(self.document, self.found.start, self.found.start + 2)
            return self._diagnostic("This comment is never closed.", "End it with `*/`.", span)
        if self.found.kind == "unclosed":
            what = "name" if self.found.text[0] == "`" else "text"
            fix = f"End the {what} on the same line, with the kind of quote that opens it."
            return self._diagnostic(f"This {what} has no closing quote.", fix)
        if self._lacks_closing_brace and self.brace is not None:
            message, fix = "This block is never closed.", "Add `}` after its last clause."
            end = Span(self.document, self.previous.end, self.previous.end)
            unclosed = self._diagnostic(message, fix, self._span(self.tokens[self.brace]))
            return unclosed._replace(replacement=Replacement(end, "\n}"))
        return None

    def _unfinished(self) -> Diagnostic | None:
        if not self.cut_short:
            return None
        span = self._span(self.previous)
        if self.previous.text == "," and not {")", "]"} & set(self.expected):
            message = f"After this comma, {self._found()} is read as one more name in the list."
            return self._diagnostic(message, "Remove the comma.", span, "")
        message = f"Expected {self._wanted()} after {quoted(self.previous.text)}."
        return self._missing_symbol() or self._diagnostic(message, span=span)

    def _stray_symbol(self) -> Diagnostic | None:
        symbol = self.found.text
        if symbol == "#":
            return self._diagnostic("Comments start with `//`.", "Write `//`.", edit="//")
        after_keyword = symbol in (":", "=") and self.previous.word in FORMS
        if after_keyword or (symbol in (";", ",") and self.between_clauses and self._ends_line()):
            return self._diagnostic(f"No `{symbol}` is needed here.", "Remove it.", edit="")
        if symbol in ("-", ".", "/") and self.previous.kind == "word":
            name = re.compile(r"[\w./-]+").match(self.text, self.previous.start)
            clause = self.tokens[self._clause_start()].word
            takes_columns = clause in DATASET_CLAUSES or clause in ("protect", "prediction")
            if name and name.end() > self.found.end and takes_columns:
                message = f"A column name with `{symbol}` goes in backticks."
                span = Span(self.document, *name.span())
                return self._diagnostic(message, "Add the backticks.", span, f"`{name[0]}`")
        return None

    def _wrong_shape(self) -> Diagnostic | None:
        found, previous = self.found, self.previous
        clause = self.tokens[self._clause_start()].word
        if fraction := re.compile(r"-?\d+,\d+").match(self.text, previous.start):
            message, fix = "A number has no comma in it.", "Write it like `0.8` or `30000`."
            return self._diagnostic(message, fix, Span(self.document, *fraction.span()))
        if found.text == "," and self.between_clauses and clause in self.clauses:
            fix = f"Write one `{clause}` clause for each."
            return self._diagnostic(f"`{clause}` takes no list.", fix)
        unnamed = self.expected == ("=",) and clause != "derive" and found.text in (",", ")")
        if unnamed or set(self.expected) == {"NameToken", ")"}:
            message = "An argument is a name, `=` and a value."
            return self._diagnostic(message, "Write it like `max_depth = 4`.")
        if found.kind == "text" and found.starts_line and self.between_clauses and self.brace:
            message = "A dataset's description comes before its clauses."
            return self._diagnostic(message, "Move it to the top of the block.")
        if found.text in ("-", ".", "/") and self.brace is None and found.start == previous.end:
            fix = "Use letters, digits and `_`; a file's path goes in quotes."
            return self._diagnostic(f"A name cannot hold `{found.text}`.", fix)
        return None

    def _ends_line(self) -> bool:
        following = self.tokens[self.index + 1]
        return following.starts_line or following.word in ("}", *self.clauses)

    def _wrong_word(self) -> Diagnostic | None:
        word = self.found.word
        meant = next((w for w in _HABITS.get(word, ()) if w.split()[0] in self.expected), None)
        elsewhere = word in FORMS and word not in self.clauses and self.between_clauses
        if not meant and elsewhere:
            home = "a dataset" if word in DATASET_CLAUSES else "an experiment or an audit"
            home = "no block" if word in DECLARATIONS else home
            return self._diagnostic(f"`{word}` belongs in {home}.", "Move the clause there.")
        if not meant and self.found.kind == "word":
            keywords = [keyword for keyword in self.expected if keyword.islower()]
            meant = nearest(word, keywords, likeness=0.78)
        is_clause = self.between_clauses and self.found.starts_line and self.found.kind == "word"
        what = "declaration" if self.brace is None else "clause"
        if is_clause and not meant:
            return self._diagnostic(f"There is no {what} {self._found()}.")
        if not meant:
            return None
        message = f"Expected `{meant}`, but found {self._found()}."
        if is_clause and meant in self.clauses:
            message = f"There is no {what} {self._found()}{' here' * elsewhere}."
        return self._diagnostic(message, f"Write `{meant}`.", edit=meant)

    def _unquoted(self) -> Diagnostic | None:
        takes_text = "TextToken" in self.expected and not _NAMES & set(self.expected)
        in_list = self.previous.text == "," and "true" in self.expected
        bare = re.compile(r"[^\s,()\[\]{}]+").match(self.text, self.found.start)
        if takes_text and bare and (in_list or not self.between_clauses):
            span, text = Span(self.document, *bare.span()), write_text(bare[0])
            return self._diagnostic("Text goes in quotes.", f"Write {quoted(text)}.", span, text)
        return None

    def _missing_symbol(self) -> Diagnostic | None:
        after, text = self._span(self.previous), self.previous.text
        if self.expected == ("%",) or set(self.expected) == {"%", "folds"}:
            if "." not in text:
                message = "A share is written as a percentage."
                return self._diagnostic(message, f"Write `{text}%`.", after, f"{text}%")
        elif "," in self.expected and not self.cut_short and self.found.kind != "symbol":
            message = f"Expected `,` between {quoted(text)} and {self._found()}."
            fix = "Add the comma."
            if self.found.kind == self.previous.kind == "word" and self.between_clauses:
                fix = "Add the comma, or put a name that has spaces in backticks."
            return self._diagnostic(message, fix, after, f"{text},")
        return None
