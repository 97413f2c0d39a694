"""What the checker has to say about a model, as data."""

from collections.abc import Callable, Collection
from functools import partialmethod
from typing import Any, Literal, NamedTuple

from fairml.language import limits
from fairml.language.expressions import Name
from fairml.language.spans import Span
from fairml.language.wording import as_code, listed, nearest


class Replacement(NamedTuple):
    """An edit that a program can apply."""

    span: Span
    text: str


class Diagnostic(NamedTuple):
    code: str
    message: str
    span: Span
    # How to put it right, in one line.
    fix: str
    replacement: Replacement | None = None
    # Other places that explain it, each with a label.
    related: tuple[tuple[Span, str], ...] = ()
    severity: Literal["error", "warning"] = "error"

    def as_record(self) -> dict[str, Any]:
        edit = self.replacement
        return {
            "severity": self.severity,
            "code": self.code,
            "message": self.message,
            **_place(self.span),
            "fix": self.fix,
            "replacement": edit and {**_place(edit.span), "text": edit.text},
            "related": [{**_place(span), "message": label} for span, label in self.related],
        }


def _place(span: Span) -> dict[str, Any]:
    (line, column), (end_line, end_column) = span.position, span.end_position
    return {
        "file": str(span.document.path),
        "line": line,
        "column": column,
        "end_line": end_line,
        "end_column": end_column,
    }


class Diagnostics:
    """The diagnostics of one check. The same one at the same place is kept once."""

    def __init__(self) -> None:
        self._found: dict[tuple[Span, str, str], Diagnostic] = {}
        self._room = {"error": limits.DIAGNOSTICS, "warning": limits.DIAGNOSTICS}

    def add(self, diagnostic: Diagnostic) -> None:
        key = diagnostic.span, diagnostic.code, diagnostic.message
        if self._room[diagnostic.severity] and key not in self._found:
            self._room[diagnostic.severity] -= 1
            self._found[key] = diagnostic

    def error(
        self,
        code: str,
        span: Span,
        message: str,
        fix: str,
        *,
        edit: str | Replacement | None = None,
        see: tuple[Span, str] | None = None,
        severity: Literal["error", "warning"] = "error",
    ) -> None:
        """An `edit` that is text replaces the span."""
        replacement = Replacement(span, edit) if isinstance(edit, str) else edit
        self.add(Diagnostic(code, message, span, fix, replacement, (see,) if see else (), severity))

    warning = partialmethod(error, severity="warning")

    def unknown(
        self,
        code: str,
        name: Name,
        message: str,
        known: Collection[str],
        otherwise: str = "",
        spell: Callable[[str], str] = str,
    ) -> str | None:
        """Report a name that is not among the known ones, and give the nearest of those."""
        meant = nearest(name.text, known) if self._room["error"] else None
        if meant is None:
            self.error(code, name.span, message, otherwise or f"Use {listed(known, 'or')}.")
        else:
            self.error(
                code, name.span, message, f"Did you mean {as_code(meant)}?", edit=spell(meant)
            )

        return meant

    def has_error_in(self, span: Span, code: str | None = None) -> bool:
        """Also true once errors go unrecorded."""
        return not self._room["error"] or any(
            found.span.document is span.document
            and span.start <= found.span.start < span.end
            and found.severity == "error"
            and code in (None, found.code)
            for found in self._found.values()
        )

    def repeated(self, span: Span, first: Span, message: str, fix: str = "Remove one.") -> None:
        self.error("duplicate", span, message, fix, see=(first, "the first is here"))

    def in_order(self) -> tuple[Diagnostic, ...]:
        def place(diagnostic: Diagnostic) -> tuple[str, int]:
            return str(diagnostic.span.document.path), diagnostic.span.start

        return tuple(sorted(self._found.values(), key=place))
