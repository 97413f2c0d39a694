import pytest
from support import planted_model, run_model

import fairml


@pytest.fixture
def fitted(tmp_path):
    """Runs an experiment on the planted table, and loads what it selects."""

    def fit(study, dataset="", table=None):
        run_model(planted_model(tmp_path, study, dataset, table), tmp_path)
        return fairml.load(tmp_path / "out")

    return fit
