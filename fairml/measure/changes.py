"""How a metric differs between two predictions for the same rows, from paired resamples."""

from fairml.measure.bands import effective_units
from fairml.measure.definitions import entry_of, formula_of
from fairml.measure.estimates import Estimate, plain
from fairml.measure.formulas import Consistency
from fairml.measure.intervals import Z, small_sample_factor
from fairml.measure.measurer import Measurer
from fairml.measure.request import Attributes
from fairml.measure.resampling import Resampler
from fairml.measure.tally import WEIGHT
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
    changes = resampled(after, new, new.resampler) - factor * resampled(before, old, old.resampler)
    blocks = after.by_blocks(metric, attributes, new.resampler).tally.blocks[WEIGHT]
    involved = after.comparison(attributes, group).involved(entry_of(metric))
    units = effective_units(blocks[:, :, involved].sum(axis=(1, 2, 3, 4)))
    margin = Z * changes.std() * (small_sample_factor(units) if units < _MANY else 1)
    margin *= 2 if isinstance(formula, Consistency) else 1
    return Estimate(change, plain(change - margin), plain(change + margin))
