"""The `sample` clause."""

from collections import Counter
from dataclasses import replace

import numpy as np

from fairml.data.table import Data
from fairml.data.values import spell
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.spec.dataset import Sample


def sampled(data: Data, sample: Sample) -> Data:
    """The sample belongs to the dataset, so every study and seed gets the same rows."""
    order = np.random.RandomState(0).permutation(len(data))
    chosen = np.zeros(len(data), bool)
    if not sample.balanced:
        chosen[order[: sample.rows]] = True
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
    ends = np.cumsum([len(rows) for _, rows in data.origins])
    origins = [
        (file, np.asarray(rows)[mask])
        for (file, rows), mask in zip(data.origins, np.split(chosen, ends[:-1]), strict=True)
    ]
    smaller = replace(data, table=data.table[chosen].reset_index(drop=True), origins=origins)
    data.ledger.rows["unsampled"] = len(data) - len(smaller)
    data.ledger.rows["used"] = len(smaller)
    data.ledger.unknown = Counter(smaller.unknown_groups())
    return smaller
