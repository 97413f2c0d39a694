"""Every model, command and link in the docs is checked."""

import ast
import re
import shlex
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import click
import pytest
from support import ROOT, SAMPLES, fairml, planted_rows, record
from textx.cli import textx

from fairml import runtime as fm
from fairml.cli.main import main
from fairml.language import check_text

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [code for kind, code in BLOCK.findall(page.read_text("utf-8")) if kind == language]


def commands(block):
    lines = block.replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def parse(group, words):
    """Raises if the subcommand or one of its options does not exist."""
    command = group.get_command(click.Context(group), words[0])
    command.make_parser(click.Context(command, **command.context_settings)).parse_args(words[1:])


each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_models_have_no_errors(page):
    for model in blocks(page, "fairml"):
        assert not check_text(model, SAMPLES / "from_the_docs.fairml").errors, model


@each_page
def test_commands_exist_with_their_options(page):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for words in (words for block in blocks(page, "sh") for words in commands(block)):
        while "=" in words[0]:
            words.pop(0)
        match words:
            case ["fairml" | "textx" as program, *rest]:
                parse({"fairml": main, "textx": textx}[program], rest)
            case ["make", "-C", folder, *targets]:
                subprocess.run(["make", "-n", "-C", ROOT / folder, *targets], check=True)
            case ["make", *targets]:
                subprocess.run(["make", "-n", "-C", ROOT, *targets], check=True)
            case ["pip", "install", target]:
                extras = re.findall(r"\w+", target)
                assert target.startswith(".")
                assert set(extras) <= set(project["optional-dependencies"])
            case ["python", script, *_] if script.startswith(("tools", "benchmarks", "samples")):
                assert (ROOT / script).is_file()


@each_page
def test_python_compiles(page):
    for code in blocks(page, "python"):
        assert ast.parse(code).body


@each_page
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for target in re.findall(r"\]\((?!https:)([^)\s]+)\)", prose):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_tutorial_works_word_for_word(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    names = iter(re.findall(r"ave this as `(.*)`", text))
    for kind, block in BLOCK.findall(text):
        if kind == "fairml":
            (tmp_path / next(names)).write_text(block)
            continue
        for line in block.splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "fairml":
                result = fairml(*arguments)
                assert result.exit_code == line.endswith("exits with 1"), result.output
            else:
                module = ["-c", "from textx.cli import textx; textx()"] * (program == "textx")
                subprocess.run([sys.executable, *module, *arguments], check=True)
    assert (tmp_path / "decisions.csv").read_text("utf-8-sig").startswith("applicant_id,prediction")
    assert (tmp_path / "methods_fairlearn_results" / "report.html").exists()


def runtime_page():
    namespace = {}
    exec("\n".join(blocks(ROOT / "docs" / "runtime.md", "python")), namespace)
    return namespace


def test_the_metric_in_the_runtime_page_is_reported(tmp_path):
    (tmp_path / "d.csv").write_text("sex,repaid,granted\nf,1,0\nf,0,1\nm,1,1\nm,0,0\n")
    data = fm.Dataset(
        name="d",
        sources=[fm.Source(tmp_path / "d.csv")],
        label=fm.Label("repaid", favorable=fm.OneOf(1)),
        protected=[fm.Protected("sex")],
    )
    audit = fm.Audit(
        name="a",
        dataset=data,
        protect=[("sex",)],
        metrics=[fm.Metric("accuracy")],
        predictions=[fm.Decisions("granted", favorable=fm.OneOf(1))],
    )
    metrics = runtime_page()["backend_metrics"]
    run = fm.run(fm.Project(backend="fairlearn", studies=[audit], backend_metrics=metrics))
    assert record(run.results, "measures", metric="cost_per_case")["value"] == (1 + 5) / 4


def test_the_step_in_the_runtime_page_works():
    namespace = runtime_page()
    train, validation, _ = planted_rows(600)
    echo = SimpleNamespace(fit=lambda rows, held_out: rows)
    kept = namespace["EQUAL_SIDES"][0].function(echo, train, validation)
    assert (kept.side == fm.PRIVILEGED).sum() == (train.side == fm.UNPRIVILEGED).sum()
