"""A third backend and a new method, each from a package of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support import planted_model, record

PACKAGE = {
    "toy_backend/__init__.py": """
from fairml.generators.backends import Backend
from fairml.generators.registration import textx_generator_for

BACKEND = Backend(name="toy", title="Toy", package=__name__)
textx_generator = textx_generator_for(BACKEND)
""",
    "toy_backend/templates/metrics.py.j2": """
def backend_metrics(tally):
    return {}
""",
    "toy_backend/templates/methods/reject_option.py.j2": """
{% set algorithm = "the opposite decision" %}
{{ definition }}
    return learner.fit(train.with_labels(1 - train.y), validation)
""",
    "toy-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n",
    "toy-1.0.dist-info/entry_points.txt": """
[fairml.backends]
toy = toy_backend:BACKEND
[textx_generators]
fairml_toy = toy_backend:textx_generator
""",
}
METHOD = {
    "contrary/__init__.py": """
from fairml.catalog import Mitigation

ENTRIES = [Mitigation(name="%s", help="Flips the labels.", stage="pre", target="accuracy")]
""",
    "contrary/templates/methods/contrary.py.j2": """
{{ definition }}
    return learner.fit(train.with_labels(1 - train.y), validation)
""",
    "contrary-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: contrary\nVersion: 1.0\n",
    "contrary-1.0.dist-info/entry_points.txt": "[fairml.catalog]\ncontrary = contrary:ENTRIES\n",
}


def install(package, folder, method="Contrary"):
    """Gives the options for a process that has the package."""
    for name, text in package.items():
        (folder / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "site" / name).write_text(text.replace("%s", method))
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(folder / "site")]))
    return {"cwd": folder, "env": os.environ | {"PYTHONPATH": path}, "check": True}


def accuracy(results, mitigation):
    where = {"mitigation": mitigation, "split": "test", "metric": "accuracy"}
    return record(results, "measures", **where)["value"]


def test_a_method_plugs_in_by_entry_point(tmp_path):
    study = "classifier LogisticRegression mitigation Contrary"
    (tmp_path / "m.fairml").write_text(planted_model(tmp_path, study))
    command = [sys.executable, "-m", "fairml", "run", "m.fairml", "-o", "out", "--jobs", "1"]
    subprocess.run(command, **install(METHOD, tmp_path))
    results = json.loads((tmp_path / "out" / "results.json").read_text())
    assert abs(accuracy(results, None) + accuracy(results, "Contrary") - 1) < 0.01


def test_a_plug_in_cannot_replace_a_method(tmp_path):
    options = install(METHOD, tmp_path, "reweighing")
    command = [sys.executable, "-m", "fairml", "list"]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert "contrary is left out: it adds reweighing" in done.stderr
    assert "Reweighing" in done.stdout
    assert "Flips" not in done.stdout


def test_a_backend_plugs_in_by_entry_point(tmp_path):
    options = install(PACKAGE, tmp_path)
    study = """classifier LogisticRegression mitigation RejectOption mitigation Reweighing
        mitigation EqualizedOdds"""
    (tmp_path / "m.fairml").write_text(planted_model(tmp_path, study))
    textx = Path(sys.executable).with_name("textx")
    subprocess.run([textx, "generate", "m.fairml", "--target", "toy"], **options)
    subprocess.run([sys.executable, "m_toy.py", "-o", "out"], **options)

    results = json.loads((tmp_path / "out" / "results.json").read_text())
    where = {"kind": "classifier"}
    assert results["backend"] == "toy"
    assert record(results, "variants", mitigation="Reweighing", **where)["status"] == "ok"
    assert record(results, "variants", mitigation="EqualizedOdds")["status"] == "unsupported"
    assert abs(accuracy(results, None) + accuracy(results, "RejectOption") - 1) < 0.01
