"""Starting workers before the script's imports, so that theirs overlap with this process's."""

import ast
from collections import defaultdict
from contextlib import suppress

from fairml.errors import FairMLError
from fairml.fits.costs import cost_of, repay_workers
from fairml.fits.variants import expand, round_count
from fairml.fits.workers import Workers
from fairml.plan import Plan
from fairml.reading import locate
from fairml.spec import Dataset, Experiment

# About how many bytes of a file make one cell of the training matrix.
BYTES_PER_CELL = 5


def start_workers(plan: Plan, script: str, workers: Workers) -> None:
    """This goes by a guess at the work. If that is too low, they are started later."""
    for study in plan.studies:
        if isinstance(study, Experiment):
            families = defaultdict(list)
            for variant in expand(study):
                families[variant.shared_fit].append(variant)
            cells = _size_of(study.dataset) // BYTES_PER_CELL
            costs = [cost_of(family, cells) for family in families.values()] * round_count(study)
            if repay_workers(costs):
                workers.start(len(costs), [*_imports_of(script), "fairml.fits.fitting"])


def _size_of(dataset: Dataset) -> int:
    # Reading the data reports what is wrong with it.
    with suppress(FairMLError, OSError):
        return sum(
            path.stat().st_size for each in dataset.sources for path in locate(each.location)
        )
    return 0


def _imports_of(script: str) -> list[str]:
    """In the script's order. A name that turns out to be no module is passed over."""
    modules = []
    for statement in ast.parse(script).body:
        if isinstance(statement, ast.Import):
            modules += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            modules += [f"{statement.module}.{alias.name}" for alias in statement.names]
    # Fitting needs none of what reads, measures and reports.
    return [module for module in modules if module != "fairml.runtime"]
