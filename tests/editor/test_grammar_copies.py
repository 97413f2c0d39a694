"""Whatever repeats the grammar must not drift from it."""

import json
import re
import runpy
from pathlib import Path

import pytest
from pyecore.resources import URI, ResourceSet
from pygments import token
from pygments.lexers import get_lexer_for_filename

import fairml
from fairml.language import check_text
from fairml.language.forms import FORMS
from fairml.language.roles import keywords
from fairml.language.validators.expressions import FUNCTIONS
from fairml.lsp import glossary

ROOT = Path(__file__).parents[2]
EXTENSION = ROOT / "vscode-extension"


def extension_file(name):
    return json.loads((EXTENSION / name).read_text("utf-8"))


def test_the_textmate_grammar_has_exactly_the_keywords():
    rules = (ROOT / "grammar" / "fairml.tx").read_text("utf-8")
    assert keywords() == set(re.findall(r"'([a-z]+)'", rules))
    patterns = extension_file("syntaxes/fairml.tmLanguage.json")["repository"]
    listed = patterns["keyword"]["match"] + patterns["constant"]["patterns"][0]["match"]
    assert set(re.findall(r"(?<=[(|])[a-z]+(?=[|)])", listed)) == keywords()
    assert set(re.findall(r"(?<=[(|])[a-z]+(?=[|)])", json.dumps(patterns))) == keywords()


def test_every_clause_and_function_is_explained():
    assert {*glossary.CLAUSES} == {*FORMS} - {*glossary.BRITISH}
    assert {*glossary.FUNCTIONS} == {*FUNCTIONS}
    assert {*glossary.WORDS, *glossary.BRITISH} <= keywords()


@pytest.mark.parametrize("snippet", extension_file("snippets.json").values())
def test_a_snippet_is_a_correct_model(snippet, tmp_path):
    (tmp_path / "data.csv").write_text("sex,age,outcome\nmale,30,yes\nfemale,40,no\n")
    (tmp_path / "prod.joblib").touch()
    text = re.sub(r"\$\{\d:(.*?)\}|\$0", lambda blank: blank[1] or "", "\n".join(snippet["body"]))
    assert check_text(text, tmp_path / "m.fairml").diagnostics == ()


def test_the_extension_has_the_version_of_the_package():
    assert extension_file("package.json")["version"] == fairml.__version__


def test_the_ecore_file_and_the_diagrams_are_current(tmp_path):
    tool = runpy.run_path(str(ROOT / "tools" / "metamodel.py"))
    advice = "run `python tools/metamodel.py`"
    tool["write_ecore"](tmp_path / "fairml.ecore")
    committed = (tool["FOLDER"] / "fairml.ecore").read_text("utf-8")
    assert committed == (tmp_path / "fairml.ecore").read_text("utf-8"), advice
    for name, dot in tool["diagrams"]().items():
        assert tool["fingerprint"](dot) in (tool["FOLDER"] / f"{name}.svg").read_text("utf-8"), (
            advice
        )


def test_the_ecore_file_can_hold_a_model():
    path = ROOT / "docs" / "metamodel" / "fairml.ecore"
    [package] = ResourceSet().get_resource(URI(str(path))).contents
    model, dataset, label, seed = (
        package.getEClassifier(name)() for name in ("Model", "Dataset", "Label", "Count")
    )
    label.multiclass = True
    dataset.clauses.append(label)
    model.declarations.append(dataset)
    assert label.eRoot() is model
    with pytest.raises(TypeError):
        dataset.clauses.append(seed)


def lexed(text):
    return list(get_lexer_for_filename("m.fairml").get_tokens(text))


def test_the_lexer_tells_a_column_from_a_keyword():
    found = lexed('dataset d { label label favorable "a//b", 1.5 } // end')
    assert [pair for pair in found if pair[0] is not token.Whitespace] == [
        (token.Keyword, "dataset"),
        (token.Name.Class, "d"),
        (token.Punctuation, "{"),
        (token.Keyword, "label"),
        (token.Name, "label"),
        (token.Keyword, "favorable"),
        (token.String, '"a//b"'),
        (token.Punctuation, ","),
        (token.Number, "1.5"),
        (token.Punctuation, "}"),
        (token.Comment, "// end"),
    ]


@pytest.mark.parametrize("text", ['require x >= 1 "open\n', "require /* open\n", "require §`\n"])
def test_the_lexer_keeps_all_of_a_fragment(text):
    assert "".join(value for _, value in lexed(text)) == text
    assert lexed(text)[0] == (token.Keyword, "require")
