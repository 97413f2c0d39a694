"""One language server, over stdio, for all the tests here."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.uris import to_fs_path
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

CURSOR = "‸"
LOANS = "name,sex,age,hours-per-week,region,grade,decision\n" + "".join(
    f"Person {i},{'female' if i % 3 else 'male'},{20 + i},{30 + i % 20},"
    f"{('EU', 'US', '?')[i % 3]},{i % 2},{'approved' if i % 4 else 'refused'}\n"
    for i in range(41)
)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def offset_of(text, position):
    lines = text.split("\n")
    before = lines[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: position.line]) + len(before)


class File:
    """An open model. A ‸ in its text marks the cursor."""

    def __init__(self, client, path):
        self.client, self.path, self.uri = client, path, path.as_uri()
        self.identifier = types.TextDocumentIdentifier(self.uri)
        self.version = 0

    async def set(self, text):
        above = text.partition(CURSOR)[0].split("\n")
        self.position = types.Position(len(above) - 1, units(above[-1]))
        self.at = {"text_document": self.identifier, "position": self.position}
        self.text = text.replace(CURSOR, "")
        self.version += 1
        self.client.diagnostics.pop(self.uri, None)
        if self.version == 1:
            item = types.TextDocumentItem(self.uri, "fairml", 1, self.text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(
                    types.VersionedTextDocumentIdentifier(self.version, self.uri),
                    [types.TextDocumentContentChangeWholeDocument(self.text)],
                )
            )
        await self.checked()
        return self

    async def checked(self):
        async with asyncio.timeout(60):
            while self.uri not in self.client.diagnostics:
                await asyncio.sleep(0.002)
        self.diagnostics = list(self.client.diagnostics.pop(self.uri))

    def within(self, place):
        return self.text[offset_of(self.text, place.start) : offset_of(self.text, place.end)]

    def edited(self, edits, text=None):
        text = self.text if text is None else text
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            start, end = offset_of(text, edit.range.start), offset_of(text, edit.range.end)
            text = text[:start] + edit.new_text + text[end:]
        return text

    async def completions(self, **more):
        params = types.CompletionParams(**self.at, **more)
        found = await self.client.text_document_completion_async(params)
        items = found.items if found else []
        return {item.label: item for item in sorted(items, key=lambda item: item.sort_text)}

    async def hover(self):
        found = await self.client.text_document_hover_async(types.HoverParams(**self.at))
        return found and found.contents.value

    async def definition(self):
        params = types.DefinitionParams(**self.at)
        found = await self.client.text_document_definition_async(params)
        return found and (Path(to_fs_path(found.uri)).name, found.range.start.line)


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder, self.files = client, folder, []

    async def open(self, text, name="model.fairml"):
        self.files.append(File(self.client, self.folder / name))
        return await self.files[-1].set(text)


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("workspace")


@pytest_lsp.fixture(
    scope="session",
    loop_scope="session",
    config=ClientServerConfig(
        [sys.executable, "-P", "-m", "fairml", "lsp"],
        server_env={name: value for name, value in os.environ.items() if name != "FAIRML_DATA"},
    ),
)
async def client(lsp_client: LanguageClient, workspace):
    await lsp_client.initialize_session(
        types.InitializeParams(
            capabilities=client_capabilities("visual-studio-code"),
            workspace_folders=[types.WorkspaceFolder(workspace.as_uri(), "models")],
            initialization_options={"suggestCommand": "suggest"},
        )
    )
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def editor(client, workspace, tmp_path):
    folder = workspace / tmp_path.name
    folder.mkdir()
    (folder / "loans.csv").write_text(LOANS)
    editor = Editor(client, folder)
    yield editor
    for file in editor.files:
        client.text_document_did_close(types.DidCloseTextDocumentParams(file.identifier))
