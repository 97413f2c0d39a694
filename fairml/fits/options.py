"""How a run is carried out. Nothing here changes its results."""

from collections.abc import Callable
from dataclasses import dataclass


def _stay_quiet(study: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Options:
    # None takes every core for work that is large enough to repay starting workers.
    jobs: int | None = None
    cache: bool = True
    # The address of a Dask scheduler.
    scheduler: str | None = None
    progress: Callable[[str, int, int], None] = _stay_quiet
