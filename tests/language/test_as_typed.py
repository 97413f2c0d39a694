"""Models as people type them mean what the clean model means."""

import unicodedata
from dataclasses import replace

import pytest

from fairml.language import check_file, check_text
from fairml.language.rendering import render_all
from fairml.plan import plan_file, plan_text

CLEAN = """dataset loans {
  source "data/new.csv"
  label decision favorable "approved"
  protected sex privileged "male"
  weight survey
  drop id, region
}
experiment study on loans {
  classifier LogisticRegression(max_iter = 200, fit_intercept = true)
  mitigation Reweighing
  require statistical_parity_difference in -0.1..0.1
}
"""


def curly(text, opening, closing):
    pieces = text.split('"')
    return "".join(opening + p + closing if i % 2 else p for i, p in enumerate(pieces))


SPELLINGS = {
    "byte order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": ("// A comment.\n" + CLEAN).replace("\n", "\r"),
    "tabs": CLEAN.replace("  ", "\t"),
    "non-breaking spaces": CLEAN.replace(" ", "\u00a0"),
    "one line": CLEAN.replace("\n", " "),
    "a line for each word": CLEAN.replace(" ", "\n"),
    "comments": CLEAN.replace(" ", " /* } */ ").replace("\n", ' // "\n'),
    "curly quotes": curly(CLEAN, "“", "”"),
    "german quotes": curly(CLEAN, "„", "“"),
    "single quotes": curly(CLEAN, "'", "'"),
    "curly single quotes": curly(CLEAN, "‘", "’"),
    "trailing commas": CLEAN.replace("region", "region,").replace("true", "true,"),
    "british": CLEAN.replace("favorable", "favourable"),
    "capital keywords": CLEAN.replace("dataset", "Dataset").replace("label", "LABEL"),
    "turkish i": CLEAN.replace("weight", "weıght"),
    "python's true": CLEAN.replace("true", "True"),
    "lower-case method": CLEAN.replace("LogisticRegression", "logisticregression"),
    "quoted column": CLEAN.replace("decision", '"decision"').replace("id,", '"id",'),
    "backticks": CLEAN.replace("survey", "`survey`"),
    "windows path": CLEAN.replace("data/new", "data\\new"),
    "escaped windows path": CLEAN.replace("data/new", "data\\\\new"),
    "typeset minus": CLEAN.replace("-0.1", "−.1"),
}


@pytest.mark.parametrize("case", SPELLINGS)
def test_the_same_plan(case, folder):
    (folder / "data").mkdir()
    (folder / "loans.csv").rename(folder / "data" / "new.csv")
    (folder / "m.fairml").write_bytes(SPELLINGS[case].encode())
    typed = plan_file("m.fairml")
    assert SPELLINGS[case] != CLEAN
    assert replace(typed, text=CLEAN) == plan_text(CLEAN, "m.fairml")


def test_keywords_can_be_columns(folder):
    (folder / "a.csv").write_text("label,weight,source,drop,where,in,not,top\n1,2,a,4,5,6,7,8\n")
    (dataset,) = plan_text(
        """dataset dataset { source "a.csv" label label favorable 1 weight weight protected source
           drop drop, in derive split = where + top where where in 1..in and `not` > split }
           audit audit on dataset {}"""
    ).datasets
    assert (dataset.label.column, dataset.weight, dataset.drop) == (
        "label",
        "weight",
        ("drop", "in"),
    )
    assert dataset.keep.conditions[0].span.text == "where in 1..in and `not` > split"


def test_a_decomposed_accent_names_the_same_column(folder):
    (folder / "a.csv").write_text("Größe,y\na,1\nb,0\n", encoding="utf-8")
    column = unicodedata.normalize("NFD", "größe")
    assert check_text(f'dataset d {{ source "a.csv" protected {column} }}').diagnostics == ()


def test_escapes_in_text(model):
    text = model(study=r'"a \"b\" \\ c\nd \q {{ e }}"')
    assert plan_text(text).studies[0].description == 'a "b" \\ c\nd \\q {{ e }}'


def test_another_encoding_gets_a_one_line_fix(folder):
    (folder / "m.fairml").write_bytes(CLEAN.encode("utf-16"))
    (found,) = check_file("m.fairml").diagnostics
    assert found.code == "unreadable" and "UTF-8" in found.fix


def test_the_caret_stands_under_the_mistake_after_tabs_and_wide_letters(model):
    shown = render_all(check_text(model('\tmissing "不明"\tdrop incom')).diagnostics).splitlines()
    line, caret = shown[3:5]
    assert caret.index("^^^^^") == line.index("incom") + len("不明")


def test_a_long_line_is_cut_around_the_mistake(model):
    line, caret = render_all(
        check_text(model(f"drop {'id, ' * 99}incom")).diagnostics
    ).splitlines()[3:5]
    assert len(line) < 100 and caret.index("^") == line.index("incom")


def test_control_characters_do_not_reach_the_terminal(model):
    shown = render_all(check_text(model("drop `\x1b[2J\u202e`")).diagnostics)
    assert "[2J" in shown and not {"\x1b", "\u202e"} & set(shown)
