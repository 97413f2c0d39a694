"""The notebook shows the work, and generated code imports documented names only."""

import ast
import json
import re
from collections import defaultdict

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import BACKENDS, ROOT, planted_model

import fairml
from fairml import runtime as fm
from fairml.catalog import ANALYSES, ESTIMATORS, MITIGATIONS
from fairml.generators.backends import backend_named
from fairml.generators.generate import generate_files
from fairml.plan import plan_file

STUDY = """classifier LogisticRegression mitigation Reweighing mitigation EqualizedOdds
    mitigation Reweighing then GroupShifts require disparate_impact in 0.6..1.6
    require accuracy >= baseline - 0.2"""
DOCUMENTED = re.compile(r"fairml(\.(runtime|methods|report|backends(\.\w+)*))?")
FITS = []


class Counted(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        FITS.append(sample_weight is not None)
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize("rounds", [1, 2])
def test_the_steps_give_the_commands_numbers_and_fit_nothing_twice(tmp_path, monkeypatch, rounds):
    monkeypatch.chdir(tmp_path)
    model = tmp_path / "study.fairml"
    model.write_text(planted_model(tmp_path, f"{STUDY} repeat {rounds}"))
    *_, notebook = generate_files(plan_file(model), backend_named("fairlearn"), tmp_path).values()
    cells = [
        "".join(c["source"]) for c in json.loads(notebook)["cells"] if c["cell_type"] == "code"
    ]
    namespace, shown = {"__name__": "notebook"}, {}
    FITS.clear()
    for cell in cells:
        *statements, last = ast.parse(cell).body
        exec(ast.unparse(statements), namespace)
        if isinstance(last, ast.Expr):
            shown[ast.unparse(last).rpartition("steps.")[2]] = eval(ast.unparse(last), namespace)
        else:
            exec(ast.unparse(last), namespace)
        namespace["LogisticRegression"] = Counted
        if cell.endswith(".fit()"):
            assert FITS == [False]
    assert sorted(FITS) == [False] * rounds + [True] * rounds
    steps = [
        name for name, table in shown.items() if isinstance(table, pd.DataFrame) and len(table)
    ]
    assert steps[:5] == ["data()", "split()", "measure_labels()", "fit()", "measure()"]
    assert steps[-5:-3] == ["fit(mitigation=2)", "measure(mitigation=2)"]
    assert steps[-3:] == ["compare()", "select()", "test()"]
    whole = fairml.run(model, backend="fairlearn", jobs=1)
    assert namespace["run"].results | {"provenance": 0} == whole.results | {"provenance": 0}
    accuracy = whole.tables["measures"].query("metric == 'accuracy' and split == 'validation'")
    assert (
        shown["compare()"]["accuracy"].tolist() == accuracy.query("repeat == 0")["value"].tolist()
    )


def templates():
    return sorted((ROOT / "generators").rglob("*.j2"))


def test_templates_import_only_documented_modules():
    texts = {path.name: path.read_text("utf-8") for path in templates()}
    texts |= {name: backend_named(name).first_import for name in BACKENDS}
    found = {
        (name, module if module != "fairml" else f"fairml.{imported}")
        for name, text in texts.items()
        for module, names in re.findall(r"\bfrom (fairml[\w.]*) import ([\w, ]+)", text)
        for imported in re.findall(r"(?:^|, )(\w+)", names)
    }
    found |= {
        (n, m) for n, text in texts.items() for m in re.findall(r"\bimport (fairml[\w.]*)", text)
    }
    assert len(found) > 20
    assert [each for each in found if not DOCUMENTED.fullmatch(each[1])] == []


def test_what_generated_code_takes_from_the_runtime_is_public_and_documented():
    sources = [*templates(), *(ROOT / "generators").glob("*.py")]
    used = {
        name for path in sources for name in re.findall(r"\bfm\.(\w+)", path.read_text("utf-8"))
    }
    assert used <= set(fm.__all__)
    page = (ROOT / "docs" / "runtime.md").read_text("utf-8")
    assert [name for name in fm.__all__ if not re.search(rf"`(fm\.)?{name}\b", page)] == []


@pytest.mark.parametrize("backend", BACKENDS)
def test_no_two_templates_import_different_things_under_one_name(backend):
    meanings = defaultdict(set)
    for name in MITIGATIONS | ANALYSES | ESTIMATORS:
        method = backend_named(backend).method(name)
        for statement in ast.parse(method.code).body if method else ():
            for alias in getattr(statement, "names", ()):
                meanings[alias.asname or alias.name].add(
                    (getattr(statement, "module", ""), alias.name)
                )
    assert "ExponentiatedGradient" in meanings or "ExponentiatedGradientReduction" in meanings
    assert {name: found for name, found in meanings.items() if len(found) > 1} == {}
