"""What the checker has to say about a model, as data."""

from typing import Any, Literal, NamedTuple

from fairml.language.spans import Span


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
