"""Getting every variant's fit: from the cache where it can, and from the workers otherwise."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fairml.catalog import ESTIMATORS
from fairml.engine.round_run import RoundRun
from fairml.fits.cache import FitCache, key_of_inputs
from fairml.fits.fitting import Job, Task, fit_task
from fairml.fits.variants import Variant
from fairml.fits.workers import Workers

# Starting a worker takes about as long as fitting linear models on this many cells in all.
WORTH_WORKERS = 20_000_000
# Rough costs in linear fits. They order the tasks and decide on workers, and change no result.
REFITTING_COST = 25
NON_LINEAR_COST = 10
# A worker imports those of these packages' modules that the script has loaded.
_SLOW_TO_IMPORT = ("fairml.backends.", "fairml.fits.", "fairml.methods", "sklearn.")


def fit_all(
    runs: Sequence[RoundRun], variants: Sequence[Variant], cache: FitCache | None, workers: Workers
) -> Iterator[RoundRun]:
    """Give each round the fits that it lacks of these variants. It yields the round after each."""
    keys: dict[Job, str] = {}
    families: dict[tuple[RoundRun, str], list[Job]] = defaultdict(list)
    for run in runs:
        jobs = [run.job(variant) for variant in variants if variant not in run.fits]
        small = run.experiment.ignore_below
        inputs_key = key_of_inputs(run.round.inputs, small) if cache and jobs else ""
        for job in jobs:
            if cache and (key := cache.key(job.variant, inputs_key)):
                if fits := cache.get(key, job.goals):
                    run.add(job.variant, fits)
                    yield run
                    continue
                keys[job] = key
            families[run, job.variant.shared_fit].append(job)
    tasks = [(run, Task(jobs, run.shared_fit(name))) for (run, name), jobs in families.items()]
    # The longest go first, so that no worker is left with one at the end.
    tasks.sort(key=lambda task: -_cost(*task))
    if workers.options.jobs or sum(_cost(*task) for task in tasks[1:]) >= WORTH_WORKERS:
        workers.start(
            len(tasks), [name for name in sys.modules if name.startswith(_SLOW_TO_IMPORT)]
        )
    for index, done in workers.run(fit_task, [(task, run.round.inputs) for run, task in tasks]):
        run, task = tasks[index]
        for job, fits in zip(task.jobs, done, strict=True):
            if cache and job in keys:
                cache.put(keys[job], job.goals, fits)
            run.add(job.variant, fits)
            yield run


def _cost(run: RoundRun, task: Task) -> int:
    cost: int = run.round.inputs.train.matrix.size
    variant = task.jobs[-1].variant
    if variant.existing:
        return 0
    if any(step.stage in ("in", "own") for step in variant.steps):
        cost *= REFITTING_COST
    if variant.classifier:
        entry = ESTIMATORS.get(variant.classifier.name)
        cost *= 1 if entry and entry.fits_sparse_faster else NON_LINEAR_COST
    return cost
