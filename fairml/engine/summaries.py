"""The mean and spread of each measure over an experiment's repeats and folds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev
from typing import cast

from fairml.results import SummaryRecord, VariantKeys, variant_keys_of
from fairml.results.measures import Measure


def summaries(measures: Sequence[Measure]) -> Iterator[SummaryRecord]:
    """A measure that is undefined in one round has no mean: the other rounds are not typical."""
    by_measure = defaultdict(list)
    for each in measures:
        by_measure[each["variant"], each["split"], each["attribute"], each["metric"]].append(each)
    for rounds in by_measure.values():
        first = rounds[0]
        values = [each["value"] for each in rounds if each["value"] is not None]
        defined = len(values) == len(rounds)
        yield SummaryRecord(
            **variant_keys_of(cast(VariantKeys, first)),
            repeat=None,
            split=first["split"],
            attribute=first["attribute"],
            metric=first["metric"],
            mean=fmean(values) if defined else None,
            spread=stdev(values) if defined and len(values) > 1 else None,
            rounds=len(rounds),
        )
