import dataclasses
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from fairml.cli.main import main
from fairml.language.formatter import WIDTH, format_document
from fairml.language.parser import parse
from fairml.language.roles import pieces
from fairml.language.spans import Document

TIDY = """import std.german // public
import "a.fairml"

// About a.
dataset a extends german {
  "Two  spaces // stay"
  source "a.csv"(skip = 1) as test /* held out */
  label label favorable in -1..2
  derive x = -a - 1 * abs(b) + (-(2)) / - 3
  where x not in [1, 2] and (y is not missing or not (z))

  drop emb_*, *_id, `a b`
  // Last.
} // a

experiment e on a {
  protect sex * race
  classifier a.b.C(x = sweep 0..1 step .1, y = [[1], []], z = none)
  require accuracy >= 80% with confidence
}
"""
MESSY = """

import   std.german// public
import "a.fairml"
// About a.
DATASET a extends german
{

"Two  spaces // stay" source "a.csv" ( skip=1 ) as test /* held out */
\tlabel label Favorable in -1 .. 2 derive x=-a-1*abs( b )+(-(2))/- 3
where x not in[ 1 ,2 ]and(y is not missing or not(z))



      drop emb_* ,*_id,`a b`
// Last.

} // a
experiment e on a{protect sex*race classifier a.b.C (x=sweep 0 .. 1 step .1,y=[ [1],[ ] ],z=NONE)
require accuracy>=80 % with confidence}"""


def formatted(text):
    return format_document(Document(Path("m.fairml"), text))


def meaning(node):
    """The model without its positions."""
    if isinstance(node, tuple):
        return [meaning(item) for item in node]
    if not dataclasses.is_dataclass(node):
        return repr(node)
    return type(node), [meaning(getattr(node, f.name)) for f in dataclasses.fields(node)[1:]]


def parsed(text):
    model, errors = parse(Document(Path(), text))
    assert not errors
    return model


@pytest.mark.parametrize("text", [MESSY, TIDY])
def test_the_standard_layout(text):
    assert formatted(text) == TIDY


@pytest.mark.parametrize("text", ["", "// Nothing yet.\n", "/* One\n     two */\n"])
def test_a_file_without_declarations(text):
    assert formatted(text) == text


def test_breaks_inside_a_clause_are_kept_and_indented():
    assert formatted("audit a on d { metrics m(\nx = 1, // why\ny = [\n2]\n),\nn }") == (
        "audit a on d {\n  metrics m(\n    x = 1, // why\n    y = [\n      2]\n  ),\n    n\n}\n"
    )


def test_a_long_list_is_wrapped_after_commas():
    text = formatted("dataset d { drop " + ",".join(f"column_{i}" for i in range(30)) + " }")
    assert len(text.splitlines()) == 6
    assert max(map(len, text.splitlines())) <= WIDTH
    assert formatted(text) == text


def test_an_inner_list_is_kept_whole():
    inner = ", ".join(["[1000000, 2000000, 3000000]"] * 5)
    lines = formatted(f"audit a on d {{ analyze A(x = [{inner}]) }}").splitlines()[1:-1]
    assert [line[-2:] for line in lines] == ["],", "])"]


@pytest.mark.parametrize("seed", range(60))
def test_any_spacing_and_comments_keep_their_meaning_and_settle_at_once(seed):
    draw = random.Random(seed)
    gaps = [" "] * 9 + [
        "\n",
        "\n\n\n",
        "\t",
        " /* {n} */ ",
        " // {n} \n",
        "\n// {n}\n",
        " /*\n{n}*/",
    ]
    code = [piece.text for piece in pieces(TIDY, parsed(TIDY)) if piece.role != "comment"]
    text = "".join(draw.choice(gaps).format(n=f"remark{n}.") + word for n, word in enumerate(code))
    once = formatted(text)
    assert formatted(once) == once
    assert meaning(parsed(once)) == meaning(parsed(TIDY))
    assert once.count("remark") == text.count("remark")
    assert "".join(once.split()) == "".join(text.split())


def run(*arguments):
    return CliRunner().invoke(main, ["format", *map(str, arguments)])


def test_check_changes_nothing_and_format_then_satisfies_it(tmp_path):
    (model := tmp_path / "m.fairml").write_text(MESSY)
    checked = run("--check", tmp_path)
    assert (checked.exit_code, checked.output) == (1, f"Would format {model}\n")
    assert model.read_text() == MESSY
    assert run(tmp_path).exit_code == 0
    assert model.read_text() == TIDY
    assert run("--check", model).exit_code == 0


def test_line_ends_and_links_survive(tmp_path):
    (model := tmp_path / "m.fairml").write_bytes(MESSY.replace("\n", "\r\n").encode())
    (link := tmp_path / "link.fairml").symlink_to(model)
    run(link)
    assert link.is_symlink()
    assert model.read_bytes() == TIDY.replace("\n", "\r\n").encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"dataset d {label\n drop  a}", "a.fairml:1:12"),
        (b"// caf\xe9", "not UTF-8"),
        (b"import  a" + b"\n" * 100_000 + b"import b", "at most 100,000"),
    ],
    ids=["syntax", "encoding", "size"],
)
def test_a_file_that_cannot_be_parsed_is_left_alone_and_the_rest_done(tmp_path, content, message):
    (tmp_path / "a.fairml").write_bytes(content)
    (tmp_path / "b.fairml").write_text(MESSY)
    result = run(tmp_path)
    assert result.exit_code == 2
    assert message in result.stderr
    assert (tmp_path / "a.fairml").read_bytes() == content
    assert (tmp_path / "b.fairml").read_text() == TIDY


def test_brackets_percentages_and_relative_bounds():
    text = """dataset d{protected r PROBABILITIES (a=p,b=q) derive x=y*5 %-1% model m FROM"m.pkl"}
    experiment e on d{over Month (t)
    require f1>=baseline*0.9-1 % classifier SVC(class_weight=[a=2])}"""
    assert format_document(Document(Path(), text)).splitlines() == [
        "dataset d {",
        "  protected r probabilities(a = p, b = q)",
        "  derive x = y * 5% - 1%",
        '  model m from "m.pkl"',
        "}",
        "",
        "experiment e on d {",
        "  over month(t)",
        "  require f1 >= baseline * 0.9 - 1%",
        "  classifier SVC(class_weight = [a = 2])",
        "}",
    ]
