"""Fragments of code into one tidy module: imports gathered and sorted, everything formatted."""

import ast
import subprocess
from collections.abc import Sequence

from ruff import find_ruff_bin

SEPARATOR = "# %%"
SETTINGS = (
    "line-length = 100",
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
    first, *rest = _ruff(module, "format").split(f"\n{SEPARATOR}\n")
    return first.strip(), [body.strip() for body in rest]


def _split_imports(fragment: str) -> tuple[list[str], str]:
    lines = fragment.split("\n")
    imports = []
    for statement in reversed(ast.parse(fragment).body):
        if isinstance(statement, ast.Import | ast.ImportFrom):
            imports.append(ast.unparse(statement))
            del lines[statement.lineno - 1 : statement.end_lineno]
    return imports, "\n".join(lines).strip()


def _ruff(source: str, *arguments: str) -> str:
    settings = [part for setting in SETTINGS for part in ("--config", setting)]
    command = [find_ruff_bin(), *arguments, "--isolated", "--no-cache", "--quiet", *settings, "-"]
    done = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", check=True)
    return done.stdout
