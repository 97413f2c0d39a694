"""`textx generate`, and the script and notebook that it writes."""

import json
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from support import BACKENDS, ROOT, SAMPLES, planted_model, record

from fairml.generators.backends import backend_named
from fairml.generators.generate import generate_files
from fairml.plan import plan_file

TEXTX = Path(sys.executable).with_name("textx")
STUDY = "classifier LogisticRegression mitigation Reweighing metrics accuracy, selection_rate"
HOSTILE = r""""\"\"\" """ + r"""''' \\ \n {{ 7 * 7 }} $x$ <script>alert(1)</script> # %%" """


def write_model(folder, study=STUDY):
    model = folder / "study.fairml"
    model.write_text(planted_model(folder, study))
    return model


def generate(model, backend="fairlearn"):
    files = generate_files(plan_file(model), backend_named(backend), model.parent)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    return list(files)


def textx(*arguments, **options):
    return subprocess.run([TEXTX, *map(str, arguments)], capture_output=True, text=True, **options)


@pytest.mark.parametrize("backend", BACKENDS)
def test_every_sample_generates_code_that_passes_ruff(tmp_path, backend):
    for index, model in enumerate(sorted(SAMPLES.rglob("*.fairml"))):
        plan = plan_file(model)
        if plan.studies and can_generate(plan, backend):
            for path, text in generate_files(plan, backend_named(backend), model.parent).items():
                (tmp_path / f"sample_{index}{path.suffix}").write_text(text, encoding="utf-8")
    ruff = [sys.executable, "-m", "ruff"]
    settings = ["--config", ROOT / "pyproject.toml", "--no-cache", tmp_path]
    # A description or a URL may be longer than a line.
    for command in (["check", "--ignore", "E501"], ["format", "--diff"]):
        done = subprocess.run([*ruff, *command, *settings], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout


def can_generate(plan, backend):
    from fairml.generators.support import lacking

    return not lacking(backend_named(backend), plan)


def test_output_is_the_same_in_every_process_and_edits_are_kept(tmp_path):
    model = write_model(tmp_path)
    script, notebook = generate(model)
    assert textx("generate", model, "--target", "fairlearn").returncode == 0
    script.write_text("# mine")
    notebook.unlink()
    refused = textx("generate", model, "--target", "fairlearn")
    assert refused.returncode != 0
    assert "--overwrite" in refused.stderr
    assert script.read_text() == "# mine"
    assert not notebook.exists()
    assert textx("generate", model, "--target", "fairlearn", "--overwrite").returncode == 0
    assert "LogisticRegression" in script.read_text()


def test_generating_imports_no_numerical_library(tmp_path):
    command = [sys.executable, "-X", "importtime", TEXTX, "generate", write_model(tmp_path)]
    command += ["--target", "aif360", "-o", tmp_path / "new" / "folder"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "jinja2" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "sklearn", "aif360", "fairlearn"}


def test_the_script_outlives_its_model_and_an_edit_takes_effect(tmp_path):
    model = write_model(tmp_path)
    script, _ = generate(model, "aif360")
    model.unlink()
    everyone = "LogisticRegression(random_state=seed, class_weight={0: 1e-9, 1: 1})"
    script.write_text(script.read_text().replace("LogisticRegression(random_state=seed)", everyone))
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    done = subprocess.run([sys.executable, script], cwd=elsewhere, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    results = json.loads((elsewhere / "study_aif360_results" / "results.json").read_text())
    where = {"mitigation": None, "split": "test", "metric": "selection_rate"}
    assert record(results, "measures", **where)["value"] == 1


def test_importing_the_script_starts_no_work(tmp_path):
    script, _ = generate(write_model(tmp_path))
    (tmp_path / "people.csv").unlink()
    namespace = {"__name__": "imported", "__file__": str(script)}
    exec(script.read_text(), namespace)
    assert namespace["PROJECT"].studies[0].name == "hiring"


def test_the_script_does_not_grow_with_the_number_of_variants(tmp_path):
    def lines(step):
        study = f"classifier LogisticRegression(C = sweep 1..2 step {step})"
        return generate(write_model(tmp_path, study))[0].read_text().count("\n")

    assert lines(0.002) == lines(0.01)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_notebook_runs_and_keeps_users_text_as_text(tmp_path, backend):
    _, path = generate(write_model(tmp_path, f"{HOSTILE} {STUDY}"), backend)
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    prose = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert "{{ 7" in prose
    assert "<script" not in prose
    assert "$" not in prose
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output for output in outputs if output.output_type == "stream"]
    assert any("Reweighing" in output.data.get("text/html", "") for output in outputs)
    results = json.loads((tmp_path / f"study_{backend}_results" / "results.json").read_text())
    description = "\"\"\" ''' \\ \n {{ 7 * 7 }} $x$ <script>alert(1)</script> # %%"
    assert results["studies"][0]["description"] == description
