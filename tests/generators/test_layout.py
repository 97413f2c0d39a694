"""How generated code reads."""

import ast

import pytest
from support import BACKENDS, run_model

from fairml.generators.tidy import tidy


def tidied(code):
    return tidy([code, "from pathlib import Path\nPath"], "")[1][0]


def test_a_long_list_fills_its_lines_and_keeps_its_values():
    names = [f"a, {number} ]" for number in range(128)]
    cuts = [-number / 8 for number in range(40)]
    code = tidied(f"X = dict(columns={names}, cuts={cuts}, few={names[:12]})")
    found = {}
    exec(code, found)
    assert found["X"] == {"columns": names, "cuts": cuts, "few": names[:12]}
    assert len(code.splitlines()) < 45
    assert max(map(len, code.splitlines())) <= 100
    assert tidied(code) == code


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_regression_speaks_of_regressors_and_defines_nothing_unused(tmp_path, backend):
    rows = "".join(f"{n % 7},{'ab'[n % 2]},{2 * (n % 7) + 1}\n" for n in range(100))
    (tmp_path / "d.csv").write_text(f"x,side,y\n{rows}")
    model = """
        dataset d { source "d.csv" label y continuous protected side privileged "a" features x }
        experiment e on d { regressor LinearRegression }
    """
    results = run_model(model, tmp_path, backend)
    script = (tmp_path / "out" / f"model_{backend}.py").read_text()
    functions = [node.name for node in ast.parse(script).body if isinstance(node, ast.FunctionDef)]
    assert functions == ["linear_regression"]
    assert "# --- Regressors" in script
    assert [m["value"] for m in results["measures"] if m["metric"] == "r2"][-1] == pytest.approx(1)
