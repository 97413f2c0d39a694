import pytest
from support import planted_rows
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def parts():
    return planted_rows(2000)


@pytest.fixture(scope="session")
def mixed_parts():
    """Parts with a third group, and rows whose group is unknown."""
    return planted_rows(3000, seed=1, neither=0.3)
