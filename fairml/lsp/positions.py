"""Between the protocol's lines and code units, and offsets into a model's text."""

import os
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from fairml.language.spans import Document, Span


def real(path: Path) -> Path:
    """The one name of a file that imports may reach by several."""
    return Path(os.path.realpath(str(path).replace("\0", "\ufffd")))


class Positions:
    """pygls's own conversion also ends lines at form feeds and the like, where editors do not."""

    def __init__(self, codec: PositionCodec) -> None:
        self.codec = codec

    def offset(self, document: Document, position: types.Position) -> int:
        if position.line >= len(document.lines):
            return len(document.text)
        line = document.lines[position.line].removesuffix("\r")
        units = min(position.character, self.codec.client_num_units(line))
        column = self.codec.position_from_client_units([line], types.Position(0, units)).character
        return sum(len(above) + 1 for above in document.lines[: position.line]) + column

    def range(self, span: Span) -> types.Range:
        start, end = (types.Position(n - 1, c - 1) for n, c in (span.position, span.end_position))
        return self.codec.range_to_client_units(span.document.lines, types.Range(start, end))

    def edit(self, span: Span, text: str) -> types.TextEdit:
        return types.TextEdit(self.range(span), text)

    def location(self, span: Span, uri: str, document: Document) -> types.Location:
        """`uri` names `document`, which may be unsaved; other files go by their path."""
        is_own = span.document.path == document.path
        other = Path(os.path.abspath(span.document.path))  # noqa: PTH100
        return types.Location(uri if is_own else other.as_uri(), self.range(span))
