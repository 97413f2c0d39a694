import pytest

from fairml.data import Dataset, Source, load
from fairml.generators.datasets import dataset_code
from fairml.plan import plan_text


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
