"""The checker's diagnostics and fixes, in the protocol's terms."""

from pathlib import Path

from lsprotocol import types

from fairml.errors import FairMLError
from fairml.language import Checked, Diagnostic
from fairml.language.imports import import_path, read_document
from fairml.language.limits import IMPORTED_FILES
from fairml.language.model import Import
from fairml.language.parser import parse
from fairml.language.spans import Span
from fairml.language.wording import as_code
from fairml.lsp.positions import Positions, real

SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


def files_behind(node: Import) -> set[Path]:
    """The file that an import names, and those that it imports in turn."""
    found: set[Path] = set()
    pending = [node]
    while pending and len(found) <= IMPORTED_FILES:
        path = import_path(pending.pop())
        if path and real(path) not in found:
            found.add(real(path))
            try:
                model, _ = parse(read_document(path))
            except FairMLError:
                continue
            pending += model.imports if model else ()
    return found


class Problems:
    def __init__(self, uri: str, checked: Checked, positions: Positions) -> None:
        self.uri, self.checked, self.positions = uri, checked, positions
        self._behind: dict[Import, set[Path]] = {}

    def diagnostics(self) -> list[types.Diagnostic]:
        return [self._converted(found) for found in self.checked.diagnostics]

    def fixes(self, start: int, end: int) -> list[types.CodeAction]:
        """The fixes for the diagnostics that touch a stretch of the text."""
        document = self.checked.document
        return [
            types.CodeAction(
                title=_title(found),
                kind=types.CodeActionKind.QuickFix,
                diagnostics=[self._converted(found)],
                is_preferred=True,
                edit=types.WorkspaceEdit({self.uri: [self.positions.edit(*found.replacement)]}),
            )
            for found in self.checked.diagnostics
            if found.replacement
            and found.span.document is found.replacement.span.document is document
            and found.span.start <= end
            and start <= found.span.end
        ]

    def _converted(self, found: Diagnostic) -> types.Diagnostic:
        document = self.checked.document
        span, message, related = found.span, f"{found.message}\n{found.fix}", list(found.related)
        if span.document is not document:
            message = f"In {span.document.path.name}, line {span.position[0]}: {message}"
            span, related = self._import_of(span), [(span, "the mistake is here"), *related]
        return types.Diagnostic(
            range=self.positions.range(span),
            message=message,
            severity=SEVERITIES[found.severity],
            code=found.code,
            source="fairml",
            related_information=[
                types.DiagnosticRelatedInformation(
                    self.positions.location(place, self.uri, document), label
                )
                for place, label in related
            ],
        )

    def _import_of(self, foreign: Span) -> Span:
        """A mistake in another file is shown on the import that leads there."""
        for node in self.checked.model.imports if self.checked.model else ():
            if node not in self._behind:
                self._behind[node] = files_behind(node)
            if real(foreign.document.path) in self._behind[node]:
                return node.target.span
        return Span(self.checked.document, 0, 0)


def _title(found: Diagnostic) -> str:
    is_guess = found.replacement and found.fix.startswith("Did you mean")
    if found.replacement and is_guess:
        return f"Change to {as_code(found.replacement.text.strip('`'))}"
    return found.fix.removesuffix(".")
