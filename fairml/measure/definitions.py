"""The formula of each catalog entry. Most follow from its family, its `rate` and its ideal."""

from functools import cache

from fairml import catalog
from fairml.errors import FairMLError
from fairml.measure import formulas, gaps, rates
from fairml.measure.formulas import Formula
from fairml.measure.rates import RATES
from fairml.results.ranges import is_ratio
from fairml.spec.clauses import Metric

MEDIAN_RATIO = "median_ratio"

_OWN_FORMULAS: dict[str, Formula] = {
    "odds_ratio": formulas.OddsRatio(rates.SELECTION_RATE),
    "mean_squared_error_ratio": formulas.ErrorRatio(RATES["mean_squared_error"]),
    "standardized_mean_difference": formulas.StandardizedDifference(RATES["mean_outcome"]),
    "equalized_odds_difference": gaps.LargestGap(rates.RECALL, rates.FALSE_POSITIVE_RATE),
    "equalized_odds_ratio": gaps.SmallestRatio(rates.RECALL, rates.FALSE_POSITIVE_RATE),
    "class_share_gap": gaps.ClassShareGap(rates.class_share(0)),
    "rms_tpr_gap": gaps.RmsRecallGap(rates.BALANCED_ACCURACY),
    "explainable_discrimination": formulas.Conditional(rates.SELECTION_RATE, explainable=True),
    "illegal_discrimination": formulas.Conditional(rates.SELECTION_RATE, explainable=False),
}
_entropy_index = cache(rates.entropy_index)


def entry_of(metric: Metric) -> catalog.Metric:
    if metric.name not in catalog.METRICS:
        raise FairMLError(f"There is no metric {metric.name!r}. `fairml list` names them all.")
    return catalog.METRICS[metric.name]


def argument(metric: Metric, name: str) -> int:
    parameter = entry_of(metric).parameter(name)
    assert parameter is not None
    value: int = metric.arguments.get(name, parameter.default)
    return value


def has_formula(metric: Metric) -> bool:
    """Whether sums give the metric. A median and a regression need the rows themselves."""
    return not (entry_of(metric).needs_controls or metric.name == MEDIAN_RATIO)


def formula_of(metric: Metric) -> Formula:
    entry = entry_of(metric)
    if entry.name in _OWN_FORMULAS:
        return _OWN_FORMULAS[entry.name]
    if entry.name == "generalized_entropy_index":
        return formulas.Overall(_entropy_index(argument(metric, "alpha")))
    if entry.name == "consistency":
        return formulas.Consistency(rates.mean_of(f"agreement {argument(metric, 'neighbors')}"))
    if entry.rate is None:
        return formulas.Overall(RATES[entry.name])
    rate = RATES[entry.rate]
    if entry.needs_sides:
        return formulas.Ratio(rate) if is_ratio(entry) else formulas.Difference(rate)
    return gaps.SmallestRatio(rate) if is_ratio(entry) else gaps.LargestGap(rate)


def row_values_of(metric: Metric) -> tuple[str, ...]:
    """The row values that the metric's tally must sum."""
    return formula_of(metric).rate.values if has_formula(metric) else ()
