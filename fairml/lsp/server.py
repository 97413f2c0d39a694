"""The protocol's requests, each handed to the module that answers it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from fairml.errors import FairMLError
from fairml.language import check_text
from fairml.language.discovery import models_under
from fairml.language.formatter import format_document
from fairml.language.imports import read_document
from fairml.language.spans import Document, Span
from fairml.lsp import colours, navigation
from fairml.lsp.completion import complete
from fairml.lsp.cursor import Cursor
from fairml.lsp.hover import hover
from fairml.lsp.items import Abilities, completion_items, markdown
from fairml.lsp.partial_model import PartialModel
from fairml.lsp.positions import Positions, real
from fairml.lsp.problems import Problems, files_behind
from fairml.lsp.rename import renamable, rename
from fairml.version import __version__

# Seconds. Edits that queued up during one check arrive within it, and share the next check.
PAUSE = 0.005


class AtPosition(Protocol):
    text_document: types.TextDocumentIdentifier
    position: types.Position


class FairMLServer(LanguageServer):
    def __init__(self) -> None:
        # Whole texts are sent: pygls would apply partial edits with its own idea of a line.
        super().__init__(
            "fairml", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full
        )
        self.editor = Abilities(snippets=False, suggest_command=None)
        self.problems: dict[str, Problems] = {}
        self.pending: dict[str, asyncio.TimerHandle] = {}

    @property
    def positions(self) -> Positions:
        return Positions(self.workspace.position_codec)

    def document(self, uri: str) -> Document:
        """An unsaved text has no folder, so its paths start from the workspace's."""
        path = to_fs_path(uri) or Path(self.workspace.root_path or "", "untitled.fairml")
        return Document(Path(path), self.workspace.get_text_document(uri).source)

    def place(self, params: AtPosition) -> tuple[Document, int]:
        document = self.document(params.text_document.uri)
        return document, self.positions.offset(document, params.position)

    def check_soon(self, *uris: str) -> None:
        for uri in uris:
            self.forget(uri)
            self.pending[uri] = asyncio.get_running_loop().call_later(PAUSE, self.check, uri)

    def check(self, uri: str) -> Problems:
        self.forget(uri)
        document = self.document(uri)
        problems = Problems(uri, check_text(document.text, document.path), self.positions)
        self.problems[uri] = problems
        version = self.workspace.get_text_document(uri).version
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(uri, problems.diagnostics(), version)
        )
        return problems

    def forget(self, uri: str) -> None:
        self.problems.pop(uri, None)
        if timer := self.pending.pop(uri, None):
            timer.cancel()

    def models_near(self, partial: PartialModel) -> dict[str, Document]:
        """The other models that are open, imported, or in the workspace, by their URI."""
        roots = (to_fs_path(folder.uri) for folder in self.workspace.folders.values())
        folders = [Path(root) for root in (*roots, self.workspace.root_path) if root]
        paths = [path for folder in folders for path in models_under(folder)]
        paths += partial.document.path.parent.glob("*.fairml") if not folders else []
        paths += [path for node in partial.model.imports for path in files_behind(node)]
        found = {uri: self.document(uri) for uri in self.workspace.text_documents}
        seen = {real(document.path) for document in found.values()}
        for path in paths:
            if real(path) not in seen:
                seen.add(real(path))
                with suppress(FairMLError):
                    found[path.absolute().as_uri()] = read_document(path)
        return {uri: other for uri, other in found.items() if other.path != partial.document.path}


server = FairMLServer()


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except FairMLError as error:
        raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed.value) from None


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    documents = params.capabilities.text_document
    item = documents and documents.completion and documents.completion.completion_item
    options = params.initialization_options or {}
    server.editor = Abilities(bool(item and item.snippet_support), options.get("suggestCommand"))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(params: types.DidOpenTextDocumentParams) -> None:
    server.check_soon(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: types.DidChangeTextDocumentParams) -> None:
    server.check_soon(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def saved(params: types.DidSaveTextDocumentParams) -> None:
    # Any open model may import the one that was saved.
    server.check_soon(*server.workspace.text_documents)


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def files_changed(params: types.DidChangeWatchedFilesParams) -> None:
    server.check_soon(*server.workspace.text_documents)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.forget(uri)
    server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))


@server.feature(
    types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix])
)
def quick_fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
    uri = params.text_document.uri
    problems = server.problems.get(uri) or server.check(uri)
    ends = (params.range.start, params.range.end)
    return problems.fixes(*(server.positions.offset(problems.checked.document, e) for e in ends))


@server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(list(' (["`/.')))
def completions(params: types.CompletionParams) -> types.CompletionList | None:
    cursor = Cursor(*server.place(params))
    trigger = params.context and params.context.trigger_character
    # Indenting is not asking for help, and an open list would take the next Enter.
    if trigger == " " and cursor.starts_line:
        return None
    items = completion_items(complete(cursor), cursor, server.positions, server.editor)
    # The first character may turn out to be a digit or a quote, so the editor has to ask again.
    return types.CompletionList(is_incomplete=not cursor.typed, items=items)


@server.feature(types.TEXT_DOCUMENT_HOVER)
def hovered(params: types.HoverParams) -> types.Hover | None:
    document, offset = server.place(params)
    found = hover(PartialModel(document), offset)
    return types.Hover(markdown(found[1]), server.positions.range(found[0])) if found else None


@server.feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(params: types.DefinitionParams) -> types.Location | None:
    document, offset = server.place(params)
    span = navigation.definition(PartialModel(document), offset)
    return server.positions.location(span, params.text_document.uri, document) if span else None


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def outline(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol]:
    return navigation.outline(
        PartialModel(server.document(params.text_document.uri)), server.positions
    )


@server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(params: types.PrepareRenameParams) -> types.Range:
    document, offset = server.place(params)
    with refusing():
        return server.positions.range(renamable(PartialModel(document), offset).span)


@server.feature(types.TEXT_DOCUMENT_RENAME)
def renamed(params: types.RenameParams) -> types.WorkspaceEdit:
    document, offset = server.place(params)
    partial = PartialModel(document)
    others = server.models_near(partial)
    with refusing():
        edits = rename(partial, offset, params.new_name, map(PartialModel, others.values()))
    uris = {other.path: uri for uri, other in others.items()}
    changes: dict[str, list[types.TextEdit]] = {}
    for span, text in edits:
        uri = uris.get(span.document.path, params.text_document.uri)
        changes.setdefault(uri, []).append(server.positions.edit(span, text))
    return types.WorkspaceEdit(changes)


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    document = server.document(params.text_document.uri)
    try:
        text = format_document(document)
    except FairMLError:
        # The syntax errors are on show already, and formatting on save must not nag.
        return None
    whole = Span(document, 0, len(document.text))
    return [] if text == document.text else [server.positions.edit(whole, text)]


@server.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, colours.LEGEND)
def semantic_tokens(params: types.SemanticTokensParams) -> types.SemanticTokens:
    partial = PartialModel(server.document(params.text_document.uri))
    return colours.semantic_tokens(partial, server.positions)
