"""Getting every variant's fit: from the cache where it can, and from the workers otherwise."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fairml.catalog import ESTIMATORS
from fairml.engine.rounds import Round
from fairml.fits.cache import FitCache, key_of_inputs
from fairml.fits.fitting import Fit, fit_variants
from fairml.fits.options import Options
from fairml.fits.variants import Variant
from fairml.fits.workers import run_tasks
from fairml.steps.learner import Goal

# Starting workers takes about as long as fitting linear models on this many cells in all.
WORTH_WORKERS = 40_000_000
# Rough costs in linear fits. They order the tasks and decide on workers, and change no result.
REFITTING_COST = 25
NON_LINEAR_COST = 10


def fit_all(
    variants: Sequence[Variant],
    rounds: Sequence[Round],
    goal: Goal,
    cache: FitCache | None,
    options: Options,
) -> Iterator[tuple[Round, Variant, Fit]]:
    """The fit of each variant in each round, in the order in which they finish."""
    keys: dict[tuple[Round, Variant], str] = {}
    families: dict[tuple[Round, str], list[Variant]] = defaultdict(list)
    for round_ in rounds:
        inputs_key = key_of_inputs(round_.inputs, goal) if cache else ""
        for variant in variants:
            if cache and (key := cache.key(variant, inputs_key)):
                if fit := cache.get(key, goal):
                    yield round_, variant, fit
                    continue
                keys[round_, variant] = key
            families[round_, variant.shared_fit].append(variant)
    tasks = [(round_, family) for (round_, _), family in families.items()]
    # The longest go first, so that no worker is left with one at the end.
    tasks.sort(key=lambda task: -_cost(*task))
    calls = [(family, round_.inputs, goal) for round_, family in tasks]
    small = sum(_cost(*task) for task in tasks[1:]) < WORTH_WORKERS
    here = options.scheduler is None and (len(tasks) < 2 or (options.jobs is None and small))
    for index, fits in run_tasks(fit_variants, calls, here=here):
        round_, family = tasks[index]
        for variant, fit in zip(family, fits, strict=True):
            if cache and (round_, variant) in keys:
                cache.put(keys[round_, variant], goal, fit)
            yield round_, variant, fit


def _cost(round_: Round, family: Sequence[Variant]) -> int:
    variant = family[0]
    cost = round_.inputs.train.features.size
    if any(step.stage in ("in", "own") for step in variant.steps):
        cost *= REFITTING_COST
    if variant.classifier:
        entry = ESTIMATORS.get(variant.classifier.name)
        cost *= 1 if entry and entry.fits_sparse_faster else NON_LINEAR_COST
    return cost
