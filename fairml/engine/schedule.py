"""Getting every variant's fit: from the cache where it can, and from the workers otherwise."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fairml.engine.round_run import RoundRun
from fairml.fits.cache import FitCache, key_of_inputs
from fairml.fits.costs import cost_of, repay_workers
from fairml.fits.fitting import FitTask, Job, fit_task
from fairml.fits.variants import Variant
from fairml.fits.workers import Workers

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
        inputs_key = key_of_inputs(run.round.inputs) if cache and jobs else ""
        for job in jobs:
            if cache and (key := cache.key(job.variant, inputs_key)):
                if fits := cache.get(key, job.goals):
                    run.add(job.variant, fits)
                    yield run
                    continue
                keys[job] = key
            families[run, job.variant.shared_fit].append(job)
    tasks = [(run, FitTask(jobs, run.shared_fit(name))) for (run, name), jobs in families.items()]
    # The longest go first, so that no worker is left with one at the end.
    tasks.sort(key=lambda task: -_cost(*task))
    if workers.options.jobs or repay_workers(_cost(*task) for task in tasks):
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


def _cost(run: RoundRun, task: FitTask) -> int:
    return cost_of((job.variant for job in task.jobs), run.round.inputs.train.matrix.size)
