"""The `sample` clause."""

from dataclasses import replace

import numpy as np

from fairml.data.table import Data
from fairml.data.values import spell
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.spec.dataset import Sample


def sampled(data: Data, sample: Sample) -> Data:
    """The sample belongs to the dataset, so every study and seed gets the same labelled rows."""
    counted = data.labelled if data.labelled.any() else ~data.labelled
    stream = np.random.RandomState(0)
    order = stream.permutation(np.flatnonzero(counted))
    chosen = np.zeros(len(data), bool)
    if not sample.balanced:
        chosen[order[: sample.rows]] = True
        # A study that keeps the rows without a label gets the same share of those.
        rest = stream.permutation(np.flatnonzero(~counted))
        chosen[rest[: len(rest) * sample.rows // len(order)]] = True
    elif data.label is None or not data.classes:
        raise FairMLError("A balanced sample needs a label with classes.")
    else:
        each = sample.rows // len(data.classes)
        for index, value in enumerate(data.classes):
            members = order[data.label[order] == index]
            if not 0 < each <= len(members):
                raise FairMLError(
                    f"A balanced sample of {sample.rows:,} needs {each:,} rows of each label, and "
                    f"{quoted(spell(value))} has {len(members):,}."
                )
            chosen[members[:each]] = True
    return replace(data.take(chosen), within=None)
