import ast
import re
from pathlib import Path

from fairml.language import limits
from fairml.language.forms import FORMS
from fairml.language.syntax_errors import attempt

ROOT = Path(__file__).parents[2]
CHECKING = (ROOT / "docs" / "checking.md").read_text(encoding="utf-8")


def codes_in_source():
    files = [*(ROOT / "fairml" / "language").rglob("*.py"), ROOT / "generators" / "support.py"]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8"))))
    return {
        node.args[0].value
        for node in nodes
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant)
        if ast.unparse(node.func).endswith(("error", "warning", "unknown", "Diagnostic"))
        if re.fullmatch(r"[a-z-]+", node.args[0].value)
    }


def test_the_codes_are_listed():
    table = CHECKING[CHECKING.index("## Codes") : CHECKING.index("## Limits")]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    assert set(re.findall(r"`(.*?)`", first_cells)) == codes_in_source()


def test_the_limits_are_listed():
    listed = [
        int(n.replace(",", "")) for n in re.findall(r"\| ([\d,]+) \|$", CHECKING, re.MULTILINE)
    ]
    assert sorted(listed) == sorted(v for name, v in vars(limits).items() if name.isupper())


def test_every_clause_of_the_grammar_has_an_example_that_parses_and_is_in_the_manual():
    manual = (ROOT / "docs" / "language.md").read_text(encoding="utf-8")
    keywords = set()
    for opening, closing in (("", ""), ("dataset d {", "}"), ("audit a on d {", "}")):
        for keyword in filter(str.islower, attempt(f"{opening} ?").expected):
            example = FORMS[keyword].replace("...", "")
            assert attempt(f"{opening} {example} {closing}").declarations
            assert re.search(rf"[`\n]{keyword}\b", manual), keyword
            keywords.add(keyword)
    assert keywords == set(FORMS)
