"""A script's syntax tree, read to tell when the code behind a step has changed."""

import ast
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import joblib

from fairml.process.versions import LIBRARIES
from fairml.spec import ByColumn, ByLabel, Step

# Modules whose behaviour follows from the versions in the cache key.
KEYED_MODULES = {*LIBRARIES, "fairml", "collections", "dataclasses", "functools", "itertools"}
KEYED_MODULES |= {"math", "operator", "typing", "warnings"}
# Ways to reach code or data that the syntax tree does not show.
OPAQUE_NAMES = {"open", "eval", "exec", "input", "globals", "vars", "__import__"}
OPAQUE_ATTRIBUTES = ("read_", "load", "fromfile", "genfromtxt", "memmap", "custom_estimator")


class UnkeyableError(Exception):
    """The code depends on something that a key cannot cover."""


class ScriptCode:
    def __init__(self, source: str) -> None:
        self._bindings: dict[str, list[ast.AST]] = {}
        # Statements that run for their effect may change what any function does.
        self._effects: list[ast.AST] = []
        for statement in ast.parse(source).body:
            bound = list(_bound_by(statement))
            for name, node in bound:
                self._bindings.setdefault(name, []).append(node)
            if not bound and not _is_inert(statement):
                self._effects.append(statement)

    def key(self, step: Step) -> str:
        """A hash of the step's arguments and of all the script's code that it can reach."""
        function = step.function
        if not isinstance(function, FunctionType) or function.__closure__:
            raise UnkeyableError
        if function.__name__ not in self._bindings or not _is_plain(dict(step.arguments)):
            raise UnkeyableError
        trees, constants = [], {}
        seen = {function.__name__}
        pending = [*self._bindings[function.__name__], *self._effects]
        while pending:
            node = pending.pop()
            trees.append(ast.dump(node))
            for name in sorted(_names_in(node) & self._bindings.keys() - seen):
                seen.add(name)
                pending += self._bindings[name]
                value = function.__globals__.get(name)
                if not callable(value) and not isinstance(value, ModuleType):
                    constants[name] = value
        if not _is_plain(constants):
            raise UnkeyableError
        return joblib.hash(repr([step.name, step.stage, dict(step.arguments), trees, constants]))


def _bound_by(statement: ast.stmt) -> Iterator[tuple[str, ast.AST]]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            yield name, statement
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            yield name, statement
        case ast.Import(names=aliases):
            for alias in aliases:
                yield alias.asname or alias.name.partition(".")[0], ast.Import([alias])
        case ast.ImportFrom(names=aliases) if aliases[0].name != "*":
            for alias in aliases:
                yield alias.asname or alias.name, ast.ImportFrom(statement.module, [alias], 0)


def _is_inert(statement: ast.stmt) -> bool:
    """A docstring, or the block that does nothing but start the run."""
    match statement:
        case ast.Expr(value=ast.Constant()):
            return True
        case ast.If(body=[ast.Expr(value=ast.Call(func=called))], orelse=[]):
            return ast.unparse(called) == "fm.main"
    return False


def _names_in(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) if name not in OPAQUE_NAMES:
                names.add(name)
            case ast.Name() | ast.ClassDef():
                raise UnkeyableError
            case ast.Attribute(attr=attribute) if attribute.startswith(OPAQUE_ATTRIBUTES):
                raise UnkeyableError
            case ast.Import(names=aliases) if not all(_is_keyed(a.name) for a in aliases):
                raise UnkeyableError
            case ast.ImportFrom(module=module) if not _is_keyed(module or ""):
                raise UnkeyableError
    return names


def _is_keyed(module: str) -> bool:
    return module.partition(".")[0] in KEYED_MODULES


def _is_plain(value: Any) -> bool:
    if isinstance(value, ByLabel | ByColumn):
        return _is_plain(dict(value.values))
    if isinstance(value, dict):
        return _is_plain(list(value.items()))
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)
