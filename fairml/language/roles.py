"""Every piece of a model's text with the role that it plays, for colouring, layout and editors.

Keywords are not reserved, so only the parsed model can tell the column `label` from the keyword.
"""

import typing
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from fairml.catalog import ANALYSES, ESTIMATORS, METRICS, MITIGATIONS, Entry
from fairml.language import expressions as ex
from fairml.language import model as ast
from fairml.language.metamodel import metamodel
from fairml.language.tokens import Token, tokenize
from fairml.language.values import parameter_for, spelling

Role = typing.Literal[
    "keyword",
    "constant",
    "number",
    "text",
    "comment",
    "operator",
    "sign",
    "punctuation",
    "path",
    "import",
    "dataset",
    "study",
    "column",
    "call",
    "function",
    "parameter",
    "option",
    "unknown",
]

_ENTRIES: dict[str, Entry] = {**ESTIMATORS, **MITIGATIONS, **METRICS, **ANALYSES}
_PUNCTUATION = {"{", "}", "(", ")", "[", "]", ",", "%", ".."}


class Piece(NamedTuple):
    role: Role
    text: str
    start: int
    end: int


def expressions_of(rule: Any) -> Iterator[Any]:
    """The parsing expressions that make up one rule of the grammar, without the rules it calls."""
    pending = [rule._tx_peg_rule]
    while pending:
        yield (expression := pending.pop())
        parts = [*expression.nodes, getattr(expression, "sep", None)]
        pending += [part for part in parts if part is not None and not hasattr(part, "_tx_class")]


@cache
def keywords() -> frozenset[str]:
    """Every word that the grammar spells out."""
    rules = metamodel().namespaces["fairml"].values()
    literals = (getattr(part, "to_match", "") for rule in rules for part in expressions_of(rule))
    return frozenset(filter(str.isalpha, literals))


def catalog_entry(name: str) -> Entry | None:
    """The classifier, mitigation, metric or analysis of this name, in any letter case."""
    return _ENTRIES.get(spelling(name, _ENTRIES) or "")


def names(root: ex.Node) -> dict[ex.Name, Role]:
    """The names inside a node, each with its role."""
    roles: dict[ex.Name, Role] = {}
    for node in root.walk():
        for name, role in _names_of(node):
            if name is not None:
                roles.setdefault(name, role)
    return {name: role for name, role in roles.items() if role != "keyword"}


def _names_of(node: ex.Node) -> Iterator[tuple[ex.Name | None, Role]]:
    """The roles of the names directly in a node. A name that gets no other role is a column."""
    if isinstance(node, ast.Clause):
        yield node.keyword, "keyword"
    match node:
        case ast.Import():
            yield node.target, "path" if node.is_file else "import"
        case ast.Dataset():
            yield from ((node.name, "dataset"), (node.base, "dataset"))
        case ast.Study():
            yield from ((node.name, "study"), (node.dataset, "dataset"))
        case ast.Source():
            yield from ((node.path, "path"), (node.part, "keyword"))
        case ast.FittedModel():
            yield node.path, "path"
        case ast.FreeText():
            yield node.embed, "path"
        case ast.Protected():
            yield from ((group, "option") for group, _ in node.probabilities)
        case ast.Split():
            yield from ((part, "keyword") for stage in node.stages for part, _ in stage)
        case ast.Require():
            yield node.operator, "keyword"
        case ast.Names() if node.keyword.text in ("test", "scale"):
            role: Role = "dataset" if node.keyword.text == "test" else "option"
            yield from ((name, role) for name in node.names)
        case ast.Call():
            yield node.name, "call"
            yield from ((name, "column") for name in _columns_passed(node))
        case ast.Argument():
            yield node.name, "parameter"
            yield from ((word, "option") for word in _words_in(node.value))
        case ex.Name():
            yield node, "column"


def _words_in(value: ex.Node) -> list[ex.Name]:
    return [node for node in value.walk() if isinstance(node, ex.Name)]


def _columns_passed(call: ast.Call) -> Iterator[ex.Name]:
    entry = catalog_entry(call.name.text) if call.arguments else None
    for argument in call.arguments:
        parameter = entry and parameter_for(argument.name, entry.parameters)
        if parameter and {"column", "by_column"} & set(parameter.kinds):
            words = _words_in(argument.value)
            yield from (word for word in words if word.text not in parameter.options)


def pieces(text: str, model: ast.Model | None) -> list[Piece]:
    """Every token and comment. Where the text did not parse, a word's spelling gives its role."""
    named = {
        name.span.start: Piece(role, name.span.text, name.span.start, name.span.end)
        for name, role in (names(model) if model else {}).items()
    }
    nodes = list(model.walk()) if model else []
    starts = {(type(node), node.span.start) for node in nodes}
    comment = metamodel()["Comment"]._tx_peg_rule.regex
    found: list[Piece] = []
    done = 0
    for token in tokenize(text):
        if token.start < done:
            continue
        remarks = comment.finditer(text, done, token.start)
        found += [Piece("comment", remark[0], *remark.span()) for remark in remarks]
        if token.kind == "end":
            break
        if token.start in named:
            found.append(named[token.start])
        elif token.kind == "number" and (ex.Literal, token.start + 1) in starts:
            # In `a -1` the grammar reads a subtraction.
            found.append(Piece("operator", token.text[0], token.start, token.start + 1))
            found.append(Piece("number", token.text[1:], token.start + 1, token.end))
        else:
            found.append(Piece(_role(token, starts), token.text, token.start, token.end))
        done = found[-1].end
    return found


def _role(token: Token, starts: set[tuple[type, int]]) -> Role:
    match token.kind:
        case "word" if (ex.Function, token.start) in starts:
            return "function"
        case "word" if token.word in ("true", "false", "none"):
            return "constant"
        case "word":
            return "keyword" if token.word in keywords() else "unknown"
        case "number":
            return "number"
        case "text":
            return "text"
        case "symbol" if (ex.Negative, token.start) in starts:
            return "sign"
        case "symbol":
            return "punctuation" if token.text in _PUNCTUATION else "operator"
    return "unknown"
