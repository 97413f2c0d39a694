"""The mean and spread of each measure over an experiment's repeats and folds."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev

from fairml.results import KEYS, Record

KEYS_WITHIN = ("split", "attribute", "metric")


def summaries(measures: Sequence[Record]) -> list[Record]:
    """A measure that is undefined in one round has no mean: the other rounds are not typical."""
    names = [name for name in (*KEYS, *KEYS_WITHIN) if name != "repeat"]
    by_measure = defaultdict(list)
    for measure in measures:
        by_measure[tuple(measure[name] for name in names)].append(measure["value"])
    return [
        dict(zip(names, keys, strict=True))
        | {
            "repeat": None,
            "mean": None if None in values else fmean(values),
            "spread": None if None in values or len(values) < 2 else stdev(values),
            "rounds": len(values),
        }
        for keys, values in by_measure.items()
    ]
