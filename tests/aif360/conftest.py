import pandas as pd
import pytest
from support import planted_rows
from threadpoolctl import threadpool_limits

from fairml.backends import aif360 as adapters  # noqa: F401  (first, as in a generated script)


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def parts():
    return planted_rows(1500)


@pytest.fixture(scope="session")
def mixed_parts():
    """Parts in which a fifth of the rows are of neither side."""
    return planted_rows(1500, seed=1, neither=0.2)


@pytest.fixture(scope="session")
def sides():
    return {"unprivileged_groups": [{"s": 0}], "privileged_groups": [{"s": 1}]}


@pytest.fixture(scope="session")
def as_dataset():
    """Builds a dataset as AIF360's manual does, sharing no code with the adapters."""
    from aif360.datasets import BinaryLabelDataset

    def build(rows, model=None, hide_side=False):
        table = pd.DataFrame(rows.features).rename(columns=str).assign(s=rows.side, y=rows.y)
        built = BinaryLabelDataset(df=table, label_names=["y"], protected_attribute_names=["s"])
        if rows.weight is not None:
            built.instance_weights = rows.weight.astype(float)
        if model is not None:
            built.scores = model.predict_proba(rows.features)[:, 1:]
            built.labels = (built.scores > 0.5).astype(float)
        if hide_side:
            built.features, built.feature_names = built.features[:, :-1], built.feature_names[:-1]
        return built

    return build
