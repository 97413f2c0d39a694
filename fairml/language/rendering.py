"""Diagnostics for a terminal: the place, the line, a caret under the mistake, and the fix."""

import os
import unicodedata
from collections.abc import Callable, Sequence

from fairml.language.diagnostics import Diagnostic
from fairml.language.spans import Span

# Takes a text and its role: "error", "warning", "message", "margin" or "fix".
Paint = Callable[[str, str], str]

WIDEST_LINE = 110
CONTEXT = 40


def _plain(text: str, role: str) -> str:
    return text


def render_all(diagnostics: Sequence[Diagnostic], paint: Paint = _plain) -> str:
    return "\n\n".join(render(diagnostic, paint) for diagnostic in diagnostics)


def render(diagnostic: Diagnostic, paint: Paint = _plain) -> str:
    places = [
        (diagnostic.span, "^", ""),
        *((span, "-", label) for span, label in diagnostic.related),
    ]
    width = max(len(str(span.position[0])) for span, _, _ in places)

    def margin(number: object = "", mark: str = "|") -> str:
        return paint(f"{number:>{width}} {mark}", "margin")

    title = paint(f"{diagnostic.severity}[{diagnostic.code}]", diagnostic.severity)
    lines = [title + paint(f": {printable(diagnostic.message)}", "message")]
    for document in dict.fromkeys(span.document for span, _, _ in places):
        here = [place for place in places if place[0].document is document]
        lines.append(f"{paint(' ' * width + '-->', 'margin')} {_location(here[0][0])}")
        shown = None
        for span, mark, label in sorted(here, key=lambda p: p[0].start) if document.text else ():
            before, marked, after = _excerpt(span)
            line = f"{margin(span.position[0])} {before}{marked}{after}".rstrip()
            lines += [margin(), line] * (line != shown)
            underline = f"{mark * max(_cells(marked), 1)} {label}".rstrip()
            role, shown = diagnostic.severity if mark == "^" else "margin", line
            lines.append(f"{margin()} {' ' * _cells(before)}{paint(underline, role)}")
    lines.append(f"{margin(mark='=')} {paint('fix', 'fix')}: {printable(diagnostic.fix)}")
    return "\n".join(lines)


def printable(text: str) -> str:
    """Text that cannot move the cursor, change colours or reorder the line."""
    return "".join(
        " " if character.isspace() else character if character.isprintable() else "\ufffd"
        for character in text.replace("\t", "    ")
    )


def _location(span: Span) -> str:
    path = str(span.document.path).removeprefix(os.getcwd() + os.sep)  # noqa: PTH109
    line, column = span.position
    return printable(f"{path}:{line}:{column}")


def _excerpt(span: Span) -> tuple[str, str, str]:
    """The span's first line: before the span, within it and after it."""
    number, column = span.position
    line, start = span.document.lines[number - 1], column - 1
    end = start + span.end - span.start
    before, marked, after = line[:start], line[start:end].rstrip("\r"), line[end:]
    if len(line) > WIDEST_LINE:
        before = f"…{before[-CONTEXT:]}" if len(before) > CONTEXT else before
        if len(marked) > 2 * CONTEXT:
            marked, after = marked[: 2 * CONTEXT], "…"
        after = f"{after[:CONTEXT]}…" if len(after) > CONTEXT else after
    return printable(before.lstrip("\ufeff")), printable(marked), printable(after)


def _cells(text: str) -> int:
    """How many columns of a terminal the text takes."""
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )
