"""What completion offers, before it is put in the protocol's terms."""

from typing import NamedTuple

from lsprotocol import types

Kind = types.CompletionItemKind


class Suggestion(NamedTuple):
    label: str
    kind: Kind
    # Plain text beside the label, and Markdown below it.
    detail: str = ""
    documentation: str = ""
    # What is written, where that is more than the label: for editors with snippets, and without.
    snippet: str | None = None
    text: str | None = None
    # The clause goes on after it, so the next suggestions should open by themselves.
    leads_on: bool = False
    # A line to add at the top of the file.
    heading: str | None = None
