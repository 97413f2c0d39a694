"""Measuring a part of a dataset that is in memory."""

from dataclasses import replace

import numpy as np

from fairml.data import Data
from fairml.errors import FairMLError
from fairml.measure.backend import BackendMetrics
from fairml.measure.breakdowns import at_each_cutoff
from fairml.measure.estimates import involved, judged_strata, worst
from fairml.measure.formulas import Conditional, formula_of
from fairml.measure.judging import Judge, Measured
from fairml.measure.outcomes import Outcomes
from fairml.measure.request import Request, entry_of
from fairml.measure.resampling import Sums
from fairml.measure.scope import Scope
from fairml.measure.tally import WEIGHT, count, refuse_too_many
from fairml.predictors import Prediction
from fairml.rows import Array
from fairml.spec.clauses import Metric
from fairml.spec.study import Study


def measure(
    data: Data,
    positions: Array,
    prediction: Prediction | None,
    *,
    study: Study,
    backend_metrics: BackendMetrics | None,
    seed: int,
    label: Array | None = None,
    weight: Array | None = None,
    features: Array | None = None,
    repaired: Array | None = None,
) -> Measured:
    """Judge the prediction for the rows at `positions` or, without one, their labels.

    `label` and `weight` stand in for the data's. `features` are the rows as encoded and `repaired`
    the same rows after a repair; only consistency and the distances read them.
    """
    outcomes = Outcomes.of(data, positions, prediction)
    outcomes = replace(
        outcomes,
        label=outcomes.label if label is None else label,
        weight=outcomes.weight if weight is None else weight,
        features=features,
        repaired=repaired,
    )
    request = Request(study, outcomes.evidence)
    return Judge(outcomes.tallies(request), request, backend_metrics, seed).measured()


def at_thresholds(
    metric: Metric, data: Data, positions: Array, score: Array, thresholds: Array, study: Study
) -> Array:
    """The metric when scores greater than each threshold are favourable; NaN where undefined.

    As in `Measured.value`, it is the worst over the protected groupings.
    """
    entry, formula = entry_of(metric), formula_of(metric)
    if entry.needs_rows:
        raise FairMLError(f"A threshold cannot be chosen by {metric}: use a metric of decisions.")
    outcomes = Outcomes.of(data, positions, Prediction.from_scores(score))
    assert outcomes.label is not None
    request = Request(study, outcomes.evidence)
    cutoffs, places = np.unique(thresholds, return_inverse=True)
    band = np.searchsorted(cutoffs, score)
    by_grouping = []
    for attributes in request.protected if entry.per_grouping else request.protected[:1]:
        breakdown = request.breakdown(metric, attributes)
        groups, strata = outcomes.groups(breakdown), outcomes.strata(breakdown)
        if entry.needs_sides and groups.axis.sides is None:
            continue
        tally = count(groups, strata, outcomes.label, (2, 1), outcomes.weight)
        refuse_too_many(tally.groups, tally.strata, (2, 2))
        scope = Scope.of(tally, study.ignore_below)
        shape = (*tally.rows.shape[:3], len(cutoffs) + 1)
        cell = (strata.codes if strata else 0, groups.codes, outcomes.label, band)
        index = np.ravel_multi_index(cell, shape, mode="wrap")
        by_band = np.bincount(index, outcomes.weight, np.prod(shape)).reshape(shape)
        values = formula.value(Sums({WEIGHT: at_each_cutoff(by_band.astype(float))}), scope)
        if not isinstance(formula, Conditional):
            values = values[:, judged_strata(tally, involved(entry, scope))]
        by_grouping.append(values)
    if not by_grouping:
        return np.full(len(places), np.nan)
    return worst(entry, np.hstack(by_grouping))[places]


def of_counts(metric: Metric, counts: Array, sides: Array | None) -> Array:
    """A metric of decisions from weights by group, label and decision; NaN where undefined.

    Leading axes of `counts` pass through. Every group given is compared, so leave unknown and
    ignored ones out of a gap. To judge one unprivileged group alone, make the others NEITHER.
    """
    scope = Scope.of_all(counts.shape[-3], sides)
    return formula_of(metric).value(Sums({WEIGHT: counts[..., None, :, :, :]}), scope)[..., 0]
