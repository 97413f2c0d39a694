import json
import runpy

from support import ROOT, SAMPLES, record


def test_a_pipeline_gets_to_decisions_with_reasons_in_under_20_lines(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(SAMPLES / "data" / "make_own_model.py")
    runpy.run_path(SAMPLES / "own_model.py")
    assert "contribution" in capsys.readouterr().out
    results = json.loads((tmp_path / "own_model_results" / "results.json").read_bytes())
    assert record(results, "measures", study="today", metric="disparate_impact")["value"] < 0.8
    assert results["passed"]
    code = (SAMPLES / "own_model.py").read_text().partition("\n")[2]
    assert len(code.splitlines()) < 20
    assert code in (ROOT / "docs" / "own-models.md").read_text()
