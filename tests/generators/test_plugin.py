"""A third backend, from a package of its own."""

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


def test_a_backend_plugs_in_by_entry_point(tmp_path):
    for name, text in PACKAGE.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_text(text)
    study = """classifier LogisticRegression mitigation RejectOption mitigation Reweighing
        mitigation EqualizedOdds"""
    (tmp_path / "m.fairml").write_text(planted_model(tmp_path, study))
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": "site"}, "check": True}
    textx = Path(sys.executable).with_name("textx")
    subprocess.run([textx, "generate", "m.fairml", "--target", "toy"], **options)
    subprocess.run([sys.executable, "m_toy.py", "-o", "out"], **options)

    results = json.loads((tmp_path / "out" / "results.json").read_text())
    where = {"kind": "classifier"}
    assert results["backend"] == "toy"
    assert record(results, "variants", mitigation="Reweighing", **where)["status"] == "ok"
    assert record(results, "variants", mitigation="EqualizedOdds")["status"] == "unsupported"
    plain, opposite = (
        record(results, "measures", mitigation=name, split="test", metric="accuracy")["value"]
        for name in (None, "RejectOption")
    )
    assert abs(plain + opposite - 1) < 0.01
