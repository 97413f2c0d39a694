"""Fragments of code into one tidy module: imports gathered and sorted, everything formatted."""

import ast
import subprocess
from collections.abc import Sequence

from ruff import find_ruff_bin

SEPARATOR = "# %%"
WIDTH = 100
# A list of more plain values than this is packed into full lines.
LONG_LIST = 12
SETTINGS = (
    f"line-length = {WIDTH}",
    # Or imports that were wrapped before the unused ones went would stay wrapped.
    "lint.isort.split-on-trailing-comma = false",
    "lint.isort.known-first-party = ['fairml']",
    "lint.isort.known-third-party = ['aif360', 'fairlearn']",
)


def tidy(fragments: Sequence[str], first_import: str) -> tuple[str, list[str]]:
    """The imports that the fragments use, and each fragment without its own."""
    imports, bodies = [], []
    for fragment in fragments:
        found, body = _split_imports(fragment)
        imports += found
        bodies.append(body)
    leading = _split_imports(first_import)[0]
    head = [first_import, "\n# isort: split\n"] if leading else []
    head += [line for line in dict.fromkeys(imports) if line not in leading]
    module = f"\n\n\n{SEPARATOR}\n".join(["\n".join(head), *bodies])
    module = _ruff(module, "check", "--fix-only", "--select", "I001,F401,F811")
    first, *rest = _packed(_ruff(module, "format")).split(f"\n{SEPARATOR}\n")
    return first.strip(), [body.strip() for body in rest]


def _split_imports(fragment: str) -> tuple[list[str], str]:
    lines = fragment.split("\n")
    imports = []
    for statement in reversed(ast.parse(fragment).body):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imports.append(ast.unparse(statement))
            del lines[statement.lineno - 1 : statement.end_lineno]
    return imports, "\n".join(lines).strip()


def _packed(module: str) -> str:
    """The formatter gives each item of a long list a line, so 128 columns would fill two pages."""
    lines = module.split("\n")
    for statement in reversed(ast.parse(module).body):
        spans = [(node.lineno, node.end_lineno or 0) for node in _long_lists(statement)]
        if spans:
            lines[(statement.end_lineno or 0) - 1] += "  # fmt: skip"
        for opening, closing in sorted(spans, reverse=True):
            lines[opening : closing - 1] = _filled(lines[opening : closing - 1])
    return "\n".join(lines)


def _long_lists(statement: ast.stmt) -> list[ast.List]:
    """The long lists of plain values in a declaration that stand one item to a line."""
    return [
        node
        for node in (ast.walk(statement) if isinstance(statement, ast.Assign) else ())
        if isinstance(node, ast.List)
        and all(isinstance(item, ast.Constant | ast.UnaryOp) for item in node.elts)
        and LONG_LIST < len(node.elts) == (node.end_lineno or 0) - node.lineno - 1
    ]


def _filled(items: list[str]) -> list[str]:
    lines = items[:1]
    for item in items[1:]:
        longer = f"{lines[-1]} {item.lstrip()}"
        lines[-1:] = [longer] if len(longer) <= WIDTH else [lines[-1], item]
    return lines


def _ruff(source: str, *arguments: str) -> str:
    settings = [part for setting in SETTINGS for part in ("--config", setting)]
    command = [find_ruff_bin(), *arguments, "--isolated", "--no-cache", "--quiet", *settings, "-"]
    done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", check=True)
    return done.stdout
