"""Measuring a part of a dataset that is in memory."""

from dataclasses import replace

import numpy as np

from fairml.data import Data
from fairml.errors import FairMLError
from fairml.measure.assessment import Baseline, Measured, assess
from fairml.measure.backend import BackendMetrics
from fairml.measure.breakdowns import at_each_cutoff, of_tallied
from fairml.measure.comparison import Comparison
from fairml.measure.definitions import entry_of, formula_of
from fairml.measure.estimates import worst
from fairml.measure.formulas import Conditional
from fairml.measure.outcomes import Outcomes
from fairml.measure.request import Request
from fairml.measure.resampling import TallyView
from fairml.measure.summary import Summary
from fairml.measure.tally import WEIGHT, count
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
    baseline: Baseline = None,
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
    return assess(Summary.of(outcomes, study), study, data.census, backend_metrics, seed, baseline)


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
    outcomes = outcomes.labelled() if entry.needs_labels else replace(outcomes, label=None)
    assert outcomes.prediction and outcomes.prediction.score is not None
    request = Request(study, outcomes.evidence)
    cutoffs, places = np.unique(thresholds, return_inverse=True)
    # The score's band takes the place of the decision.
    shape = (1 if outcomes.label is None else 2, len(cutoffs) + 1)
    cell = np.searchsorted(cutoffs, outcomes.prediction.score)
    cell += 0 if outcomes.label is None else outcomes.label.astype(np.intp) * shape[1]
    by_grouping = []
    for attributes in request.protected if entry.per_grouping else request.protected[:1]:
        breakdown = request.breakdown(metric, attributes)
        groups, strata = outcomes.groups(breakdown), outcomes.strata(breakdown)
        if entry.needs_sides and groups.axis.sides is None:
            continue
        tally = outcomes.tally(breakdown, ())
        comparison = Comparison.of(tally, data.census.ignored(attributes)).within(bool(strata))
        counts = at_each_cutoff(count(groups, strata, cell, shape, outcomes.weight).weight)
        values = of_tallied(metric, counts, comparison, tally.products)
        if strata and not isinstance(formula, Conditional):
            empty = formula.has_nothing_to_compare(TallyView({WEIGHT: counts}), comparison)
            empty &= ~empty.all(axis=-1, keepdims=True)
            values = np.where(empty, entry.ideal or 0, values)
        by_grouping.append(values)
    if not by_grouping:
        return np.full(len(places), np.nan)
    return worst(entry, np.hstack(by_grouping))[places]


def of_counts(metric: Metric, counts: Array, sides: Array | None) -> Array:
    """A metric of decisions from weights by group, label and decision; NaN where undefined.

    Leading axes of `counts` pass through. Every group given is compared, so leave unknown and
    ignored ones out of a gap. To judge one unprivileged group alone, make the others NEITHER.
    """
    comparison = Comparison.of_all(counts.shape[-3], sides)
    return formula_of(metric).value(TallyView({WEIGHT: counts[..., None, :, :, :]}), comparison)[
        ..., 0
    ]
