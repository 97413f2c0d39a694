"""Explains a syntax error in the user's words."""

import re

from fairml.language.constants import write_text
from fairml.language.diagnostics import Diagnostic, Replacement
from fairml.language.forms import DATASET_CLAUSES, DECLARATIONS, FORMS
from fairml.language.spans import Span
from fairml.language.syntax_errors import Mistake
from fairml.language.tokens import Token
from fairml.language.wording import as_code, joined, nearest

_COMPARATORS = {"==", "!=", "<=", ">=", "<", ">"}
_OPERATORS = _COMPARATORS | {"+", "-", "*", "/", "is", "not", "in", "and", "or"}
_OPERAND_STARTS = {"if", "not", "true", "false", "none", "(", "[", "-", "NumberToken", "TextToken"}
_NAMES = {"NameToken", "QualifiedNameToken", "PatternToken", "BacktickToken"}
_NOUNS = {"NumberToken": "a number", "TextToken": "text in quotes", "EOF": "the end of the file"}
_UNSAID = {"favourable", "above", "top", "bottom", "%"}
_COLUMN_CLAUSES = {"protect", "prediction", "controls", "over"}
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
    "null": ("missing",),
    "elif": ("else if",),
    "target": ("label",),
    "sensitive": ("protected",),
    "filter": ("where",),
    "exclude": ("drop",),
    "model": ("classifier",),
    "control": ("controls",),
    "protected": ("protect",),
    "protect": ("protected",),
}


class ExplainedMistake(Mistake):
    """Each method tries one kind of mistake, and gives None if this is another kind."""

    def explained(self) -> Diagnostic:
        return (
            self._unclosed()
            or self._unfinished()
            or self._in_expression()
            or self._stray_symbol()
            or self._wrong_form()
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
        spaced = self.found.kind == self.previous.kind == "word" and not self.found.starts_line
        if spaced and "+" in self.expected:
            return "Add an operator, or put a name that has spaces in backticks."
        keyword = self.tokens[self._clause_start()].word
        if keyword == "forbid":
            return f"Write it like `{FORMS[keyword]}` or `forbid random decisions`."
        if keyword in self.clauses:
            return f"Write it like `{FORMS[keyword]}`."
        return f"Start with one of: {', '.join(self.clauses)}."

    def _found(self) -> str:
        return as_code(self.found.text) if self.found.text else "the end of the file"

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
        unsaid = _UNSAID if len(self.expected) > 3 else set()
        rest = [_NOUNS.get(word) or as_code(word) for word in left if word not in unsaid]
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
        message = f"Expected {self._wanted()} after {as_code(self.previous.text)}."
        return self._missing_symbol() or self._diagnostic(message, span=span)

    def _in_expression(self) -> Diagnostic | None:
        so_far = [token.word for token in self.tokens[self._clause_start() : self.index + 1]]
        if not so_far or (so_far[0] not in ("where", "derive") and "among" not in so_far[2:]):
            return None
        found, previous = self.found, self.previous
        wants_operand = "-" in self.expected and "+" not in self.expected
        if wants_operand and found.word in ("if", "not"):
            fix = f"Put brackets around the whole `{found.word} ...`; a column goes in backticks."
            return self._diagnostic(f"`{found.word}` cannot stand here without brackets.", fix)
        if wants_operand and previous.word in ("if", "not") and found.word in _OPERATORS:
            message = f"In an expression, a column called `{previous.text}` goes in backticks."
            edit = f"`{previous.text}`"
            return self._diagnostic(message, "Add the backticks.", self._span(previous), edit)
        if wants_operand and found.text == "!":
            return self._diagnostic("Expected `not`, but found `!`.", "Write `not`.", edit="not ")
        if not self.expected:
            return self._diagnostic("A value has one minus sign at most.", "Remove one.", edit="")
        if "+" not in self.expected:
            return None
        if found.text in _COMPARATORS or found.word == "between":
            fix = "Write a range like `age in 18..65`, or join two comparisons with `and`."
            return self._diagnostic("A comparison has two sides.", fix)
        if found.text == "," and ")" in self.expected:
            fix = 'Write it like `region in ["EU", "US"]`.'
            return self._diagnostic("A list goes in square brackets.", fix)
        return None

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
            takes_columns = clause in DATASET_CLAUSES or clause in _COLUMN_CLAUSES
            if name and name.end() > self.found.end and takes_columns:
                message = f"A column name with `{symbol}` goes in backticks."
                span = Span(self.document, *name.span())
                return self._diagnostic(message, "Add the backticks.", span, f"`{name[0]}`")
        return None

    def _wrong_form(self) -> Diagnostic | None:
        """Near misses of a few clauses, where the words that could follow would say little."""
        found = self.found
        clause = [token.word for token in self.tokens[self._clause_start() : self.index]]
        if clause[:1] == ["over"] and len(clause) == 2 and found.text == "(":
            message = f"There is no period {as_code(self.previous.text)}."
            fix = "Use `week`, `month`, `quarter` or `year`."
            return self._diagnostic(message, fix, self._span(self.previous))
        keyword = clause[0] if clause and not found.starts_line else ""
        is_test = found.text in _COMPARATORS or found.word in ("top", "bottom", "above", "in")
        if keyword == "prediction" and len(clause) == 2 and is_test:
            edit = f"favorable {found.text}"
            return self._diagnostic("A test follows `favorable`.", f"Write `{edit}`.", edit=edit)
        rest = self.text[found.start :].partition("\n")[0].lower()
        is_relative = "baseline" in rest or "baseline" in clause[2:]
        if keyword == "require" and is_relative and found.word in ("baseline", "*", "/", "+", ".."):
            fix = "Write it like `>= baseline - 0.01` or `>= baseline * 0.99`."
            return self._diagnostic("A relative bound is one end, and starts with `baseline`.", fix)
        if found.text == "{" and self.previous.text == "=" and "[" in self.expected:
            fix = 'Write it like `["yes" = 3, "no" = 1]`.'
            return self._diagnostic("Settings by name go in square brackets, with `=`.", fix)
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
            return self._diagnostic("Text goes in quotes.", f"Write {as_code(text)}.", span, text)
        return None

    def _missing_symbol(self) -> Diagnostic | None:
        after, text = self._span(self.previous), self.previous.text
        if self.expected == ("%",) or set(self.expected) == {"%", "folds"}:
            if "." not in text:
                message = "A share is written as a percentage."
                return self._diagnostic(message, f"Write `{text}%`.", after, f"{text}%")
        elif "," in self.expected and not self.cut_short and self.found.kind != "symbol":
            message = f"Expected `,` between {as_code(text)} and {self._found()}."
            fix = "Add the comma."
            if self.found.kind == self.previous.kind == "word" and self.between_clauses:
                fix = "Add the comma, or put a name that has spaces in backticks."
            return self._diagnostic(message, fix, after, f"{text},")
        return None
