"""Lays a model out in one style. Only white space and the letter case of keywords change."""

from itertools import pairwise
from typing import NamedTuple

from fairml.errors import FairMLError
from fairml.language.constants import read_keyword
from fairml.language.model import Model
from fairml.language.parser import parse
from fairml.language.rendering import render_all
from fairml.language.roles import Piece, pieces
from fairml.language.spans import Document

WIDTH = 100
INDENT = "  "
# The keywords that are written like a call.
_CALLED = {"probabilities", "week", "month", "quarter", "year"}


def format_document(document: Document) -> str:
    """The formatted text, with the line ending of the first line. A syntax error is raised."""
    model, diagnostics = parse(document)
    if diagnostics or model is None:
        error = FairMLError(render_all(diagnostics))
        error.rendered = True
        raise error
    before = pieces(document.text, model)
    ending = "\r\n" if document.lines[0].endswith("\r") else "\n"
    text = "".join(line + "\n" for line in _Layout(model, before).lines())
    text = text.replace("\r\n", "\n").replace("\n", ending)
    again, diagnostics = parse(Document(document.path, text))
    if diagnostics or _meaning(pieces(text, again)) != _meaning(before):
        raise FairMLError(f"{document.path} is left as it is: formatted, it would read otherwise.")
    return text


def _meaning(found: list[Piece]) -> list[tuple[str, str]]:
    return [(piece.role, _spelt(piece)) for piece in found]


def _spelt(piece: Piece) -> str:
    if piece.role == "comment":
        return "\n".join(line.rstrip() for line in piece.text.split("\n"))
    return read_keyword(piece.text) if piece.role in ("keyword", "constant") else piece.text


def _space(left: Piece, right: Piece) -> str:
    if "comment" in (left.role, right.role):
        return " "
    if left.role == "sign":
        # Joined, the two would become one signed number.
        return " " if right.role == "number" else ""
    if right.text == "(":
        is_called = left.role in ("call", "function", "path") or _spelt(left) in _CALLED
        return "" if is_called or left.text in "([" else " "
    joined = left.text in ("(", "[", "..") or right.text in (")", "]", ",", "%", "..")
    return "" if joined else " "


class _Placed(NamedTuple):
    piece: Piece
    # How many brackets it is in, and its indentation if it starts a line.
    depth: int
    level: int


def _written(line: list[_Placed]) -> str:
    pairs = pairwise(placed.piece for placed in line)
    rest = "".join(_space(left, right) + _spelt(right) for left, right in pairs)
    return INDENT * line[0].level + _spelt(line[0].piece) + rest


def _fits(line: list[_Placed]) -> bool:
    """A comment at the end may run over."""
    has_remark = len(line) > 1 and line[-1].piece.role == "comment"
    return len(_written(line[:-1] if has_remark else line)) <= WIDTH


def _wrapped(line: list[_Placed]) -> list[list[_Placed]]:
    """A long line, broken after its outermost commas, and inner ones only where that is needed."""
    breaks = [
        index
        for index, (left, right) in enumerate(pairwise(placed.piece for placed in line), 1)
        if left.text == "," and right.role != "comment" and right.text not in (")", "]")
    ]
    if not breaks or _fits(line):
        return [line]
    outermost = min(line[index].depth for index in breaks)
    lines: list[list[_Placed]] = []
    for start, end in pairwise([0, *(i for i in breaks if line[i].depth == outermost), len(line)]):
        if lines and _fits(lines[-1] + line[start:end]):
            lines[-1] += line[start:end]
        else:
            lines += _wrapped(line[start:end])
    return lines


class _Layout:
    """One declaration or clause to a line. Inside a clause, the writer's line breaks stay."""

    def __init__(self, model: Model, found: list[Piece]) -> None:
        self.text = model.span.document.text
        self.pieces = found
        blocks = [*model.datasets, *model.studies]
        self.blocks = {block.span.start for block in blocks}
        self.declarations = self.blocks | {node.span.start for node in model.imports}
        self.clauses = {clause.span.start for block in blocks for clause in block.clauses}
        self.starts = self.declarations | self.clauses

    def lines(self) -> list[str]:
        lines: list[list[_Placed]] = []
        previous = code = None
        depth, in_block, separated = 0, False, False
        for piece, following in zip(self.pieces, self._next_code(), strict=True):
            depth -= piece.text in (")", "]")
            if previous is None or self._breaks(previous, piece, in_block):
                at_top = following is None or following.start in self.declarations
                parts_blocks = bool(
                    at_top
                    and code
                    and not separated
                    and (code.text == "}" or (following and following.start in self.blocks))
                )
                if parts_blocks or self._keeps_blank(previous, piece, following):
                    lines.append([])
                lines.append([])
                separated = True
            lines[-1].append(_Placed(piece, depth, self._level(piece, following, depth, in_block)))
            depth += piece.text in ("(", "[")
            if piece.role != "comment":
                code, separated = piece, False
                in_block = piece.text == "{" or (in_block and piece.text != "}")
            previous = piece
        return [_written(part) if part else "" for line in lines for part in _wrapped(line)]

    def _next_code(self) -> list[Piece | None]:
        """For each piece, itself; for a comment, the piece that it stands in front of."""
        following: list[Piece | None] = [None]
        for piece in reversed(self.pieces):
            following.append(following[-1] if piece.role == "comment" else piece)
        return following[:0:-1]

    def _newlines(self, left: Piece, right: Piece) -> int:
        return self.text.count("\n", left.end, right.start)

    def _breaks(self, left: Piece, right: Piece, in_block: bool) -> bool:
        if right.start in self.starts or right.text == "}":
            return True
        may_break = in_block or "comment" in (left.role, right.role)
        return may_break and self._newlines(left, right) > 0

    def _between_clauses(self, following: Piece | None) -> bool:
        return following is None or following.start in self.starts or following.text == "}"

    def _keeps_blank(self, left: Piece | None, right: Piece, following: Piece | None) -> bool:
        if left is None or left.text == "{" or right.text == "}":
            return False
        return self._between_clauses(following) and self._newlines(left, right) > 1

    def _level(self, piece: Piece, following: Piece | None, depth: int, in_block: bool) -> int:
        if piece.text in ("{", "}"):
            return 0
        if self._between_clauses(following):
            return int(in_block)
        return in_block + (depth if piece.text in (")", "]") else max(depth, 1))
