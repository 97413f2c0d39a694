"""Rough costs of fits. They order the tasks and decide on workers, and change no result."""

from collections.abc import Iterable

from fairml.catalog import ESTIMATORS
from fairml.fits.variants import Variant

# In fits of a linear model.
REFITTING_COST = 25
NON_LINEAR_COST = 10
# Starting a worker takes about as long as fitting linear models on this many cells in all.
WORTH_A_WORKER = 20_000_000


def cost_of(variants: Iterable[Variant], cells: int) -> int:
    """Of variants that share a fit, on a training matrix of so many cells."""
    return cells * max(map(_cost_per_cell, variants))


def repay_workers(costs: Iterable[int]) -> bool:
    """The longest task takes as long with workers as without."""
    return sum(sorted(costs)[:-1]) >= WORTH_A_WORKER


def _cost_per_cell(variant: Variant) -> int:
    if variant.existing:
        return 0
    cost = REFITTING_COST if any(step.stage in ("in", "own") for step in variant.steps) else 1
    entry = ESTIMATORS.get(variant.classifier.name) if variant.classifier else None
    is_linear = variant.classifier is None or (entry and entry.fits_sparse_faster)
    return cost if is_linear else cost * NON_LINEAR_COST
