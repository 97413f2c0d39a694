"""Suggestions as the protocol's completion items, for what one editor can do."""

from typing import NamedTuple

from lsprotocol import types

from fairml.language.spans import Span
from fairml.lsp.cursor import Cursor
from fairml.lsp.positions import Positions
from fairml.lsp.suggestions import Kind, Suggestion

QUOTES = "\"'`"


class Abilities(NamedTuple):
    snippets: bool
    # The editor's own command that opens the list of suggestions.
    suggest_command: str | None


def completion_items(
    suggestions: list[Suggestion], cursor: Cursor, positions: Positions, editor: Abilities
) -> list[types.CompletionItem]:
    replaced = positions.range(cursor.span)
    top = Span(cursor.document, 0, 0)
    # In the middle of a line, what would come next is written already.
    is_last = not cursor.rest_of_line.strip(")]} ")
    quote = cursor.typed[:1] if cursor.typed[:1] in QUOTES else ""
    items = []
    for rank, suggestion in enumerate(suggestions):
        fits_quote = suggestion.kind == Kind.Field if quote == "`" else suggestion.label[0] == '"'
        if quote and not fits_quote:
            continue
        snippet = suggestion.snippet if editor.snippets else None
        text = snippet or suggestion.text or suggestion.label
        if suggestion.leads_on and is_last and not suggestion.snippet:
            text += " "
        leads_on = suggestion.leads_on and bool(snippet or text.endswith(" "))
        command = editor.suggest_command if leads_on else None
        heading = suggestion.heading and positions.edit(top, f"{suggestion.heading}\n")
        items.append(
            types.CompletionItem(
                label=suggestion.label,
                kind=suggestion.kind,
                detail=suggestion.detail or None,
                documentation=markdown(suggestion.documentation)
                if suggestion.documentation
                else None,
                sort_text=f"{rank:05}",
                # `"male"` is found by typing `ma`, and a column by typing its opening backtick.
                filter_text=quote + suggestion.label.strip(QUOTES),
                text_edit=types.TextEdit(replaced, text),
                insert_text_format=types.InsertTextFormat.Snippet if snippet else None,
                additional_text_edits=[heading] if heading else None,
                command=types.Command("Suggest", command) if command else None,
            )
        )
    return items


def markdown(text: str) -> types.MarkupContent:
    return types.MarkupContent(types.MarkupKind.Markdown, text)
