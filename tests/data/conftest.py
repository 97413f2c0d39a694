import numpy as np
import pandas as pd
import pytest
from declaring import declared_studies

from fairml.data import load, load_for, stream
from fairml.generators.datasets import dataset_code
from fairml.plan import plan_text
from fairml.spec import Dataset, Source


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file, exactly."""

    def write(content, name="rows.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    """Loads a file's content. Options for the source go in `source`."""

    def read(content, source=None, only=None, **clauses):
        path = write(content) if isinstance(content, str | bytes) else content
        return load(Dataset(name="d", sources=[Source(path, **source or {})], **clauses), only)

    return read


@pytest.fixture
def declare(write, tmp_path):
    """The dataset that the generated code declares for these clauses."""

    def declare(content, clauses):
        text = f'dataset d {{ source "rows.csv" protected g {clauses} }}'
        text += " audit a on d { prediction p favorable 1 }" * ("label" not in clauses)
        text += " audit a on d { }" * ("label" in clauses)
        # The file comes later, so that what is tested is the run and not the check.
        (tmp_path / "rows.csv").unlink(missing_ok=True)
        plan = plan_text(text, tmp_path / "m.fairml")
        write(content)
        namespace = {"HERE": tmp_path}
        exec(dataset_code(plan.datasets[0], "D", "d", relative_to=tmp_path), namespace)
        return namespace["D"]

    return declare


@pytest.fixture
def study(tmp_path):
    """The first study of a model as its script declares it. `rows` is written to rows.csv."""

    def study(text, rows=None):
        (tmp_path / "rows.csv").unlink(missing_ok=True)
        plan = plan_text(text, tmp_path / "m.fairml")
        if rows is not None:
            content = rows if isinstance(rows, str) else rows.to_csv(index=False)
            (tmp_path / "rows.csv").write_text(content, encoding="utf-8")
        return next(declared_studies(plan))

    return study


@pytest.fixture
def audit(study):
    """An audit of these rows."""

    def audit(rows, clauses, body='prediction hired favorable "yes"'):
        return study(f'dataset d {{ source "rows.csv" {clauses} }} audit a on d {{ {body} }}', rows)

    return audit


@pytest.fixture
def experiment(study):
    """An experiment on rows whose label is `y`."""

    def experiment(rows, clauses, body="classifier LogisticRegression"):
        label = "" if "label" in clauses else "label y favorable 1"
        dataset = f'dataset d {{ source "rows.csv" {label} {clauses} }}'
        return study(f"{dataset} experiment e on d {{ {body} }}", rows)

    return experiment


@pytest.fixture(params=["whole", "streamed"])
def census(request, monkeypatch):
    """The census of an audit, read in either way. Streams come in batches of a few rows."""
    if request.param == "whole":
        return lambda audit: load_for(audit, features=False).census
    monkeypatch.setattr("fairml.reading.table.BATCH_ROWS", 16)
    monkeypatch.setattr("fairml.reading.text_batches.BLOCK_BYTES", 256)
    return lambda audit: stream(audit, len)[1]


@pytest.fixture
def people():
    """Honest rows: two features that bear on the label, and groups that do not."""
    random, size = np.random.RandomState(0), 600
    table = pd.DataFrame(
        {
            "sex": random.choice(["male", "female"], size),
            "race": random.choice(["white", "black", "asian"], size, p=[0.6, 0.3, 0.1]),
            "age": random.randint(18, 70, size),
            "x1": random.randn(size).round(3),
            "x2": random.randn(size).round(3),
        }
    )
    return table.assign(y=(table.x1 + table.x2 + random.logistic(size=size) > 0).astype(int))
