"""One thread for every fit and prediction."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib
from threadpoolctl import threadpool_limits


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then come out the same whatever the machine or the number of jobs."""
    # The limit reaches loaded libraries only, and this loads OpenMP and SciPy's BLAS.
    import sklearn.utils  # noqa: F401

    # Estimators would otherwise spread over the workers that the run itself is using.
    with threadpool_limits(limits=1), joblib.parallel_config("sequential", n_jobs=1):
        yield
