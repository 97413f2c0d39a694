"""How a run is carried out. Nothing here changes its results."""

from collections.abc import Callable
from dataclasses import dataclass

# It is told the study, the number of fits that are done, and the number of all.
Progress = Callable[[str, int, int], None]


def _stay_quiet(study: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Options:
    # None takes every core for work that is large enough to repay starting workers.
    jobs: int | None = None
    cache: bool = True
    # The address of a Dask scheduler.
    scheduler: str | None = None
    progress: Progress = _stay_quiet
