"""How a metric differs between two predictions for the same rows, from paired resamples."""

from fairml.measure.bands import effective_units
from fairml.measure.definitions import entry_of, formula_of
from fairml.measure.estimates import Estimate, plain
from fairml.measure.formulas import Consistency
from fairml.measure.intervals import Z, small_sample_factor
from fairml.measure.measurer import Measurer
from fairml.measure.rates import Rate
from fairml.measure.request import Attributes
from fairml.measure.resampling import Resampler
from fairml.measure.tally import WEIGHT, Tally
from fairml.rows import Array
from fairml.spec.clauses import Metric

# With this many blocks, Student's interval is the normal one to a hundredth.
_MANY = 250


def paired_change(
    before: Measurer,
    after: Measurer,
    metric: Metric,
    attributes: Attributes | None,
    group: int | None = None,
    factor: float = 1,
) -> Estimate:
    """The value after, less `factor` times the value before.

    Both are resampled with the same weights, so that what they share cancels. There is no interval
    for other rows, or for a metric that sums do not give.
    """
    old, new = (each.estimate(metric, attributes, group) for each in (before, after))
    if old.value is None or new.value is None:
        return Estimate(reason=old.reason or new.reason)
    change = new.value - factor * old.value
    paired = before.outcomes and after.outcomes and before.outcomes.has_rows_of(after.outcomes)
    if not (paired and old.resampler and new.resampler):
        return Estimate(change)

    def resampled(measurer: Measurer, found: Estimate, like: Resampler) -> Array:
        sums = measurer.by_blocks(metric, attributes, like).values
        comparison = measurer.comparison(attributes, group).within(found.stratum is not None)
        return formula.value(sums, comparison)[:, found.place]

    formula = formula_of(metric)
    afterwards = resampled(after, new, new.resampler)
    variance = (afterwards - factor * resampled(before, old, old.resampler)).var()
    tally = after.by_blocks(metric, attributes, new.resampler).tally
    entry, comparison = entry_of(metric), after.comparison(attributes, group)
    involved = comparison.involved(entry)
    if before is not after and not formula.rate.values:
        # Where few decisions differ, the resamples miss that one more might have. One decision
        # moves a share by 1/n, whose square is about 4/n of the share's own variance.
        sets = [comparison.privileged, comparison.unprivileged] if entry.needs_sides else [involved]
        variance += afterwards.var() * 4 / min(_rows(tally, formula.rate, each) for each in sets)
    units = effective_units(tally.blocks[WEIGHT][:, :, involved].sum(axis=(1, 2, 3, 4)))
    margin = Z * variance**0.5 * (small_sample_factor(units) if units < _MANY else 1)
    margin *= 2 if isinstance(formula, Consistency) else 1
    return Estimate(change, plain(change - margin), plain(change + margin))


def _rows(tally: Tally, rate: Rate, groups: Array) -> float:
    """The fewest rows of these groups that the rate divides by."""
    rows = tally.rows[:, groups].sum(axis=(0, 1))
    return max(min(float(subset.total(rows)) for subset in rate.over), 1)
