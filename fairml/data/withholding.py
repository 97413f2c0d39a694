"""Settles a dataset's features: the usable columns, less the copies of protected ones."""

from dataclasses import replace

from fairml.data.copies import copies_among
from fairml.data.features import usable_features
from fairml.data.lineage import descendants
from fairml.data.table import Data
from fairml.names import listed, quoted


def with_features(data: Data) -> Data:
    usable = usable_features(data)
    # Steps can read the columns that a study names, such as `within`, as well as the features.
    readable = (n for n in data.roles.named if n not in data.roles.answers and n in data.table)
    features = set(data.roles.features).intersection(usable) - data.texts.keys()
    suspects = dict.fromkeys([*(name for name in usable if name in features), *readable])
    unlinked = [name for name in suspects if name not in data.group_columns]
    copies = copies_among(data.table[unlinked], data.table, data.dataset, data.unit)
    for name, original in list(copies.items()):
        copies = dict.fromkeys(descendants(data.dataset, [name]), original) | copies
    withheld = [name for name in usable if name in copies and name not in data.roles.listed]
    for original in dict.fromkeys(copies[name] for name in withheld):
        names = listed(name for name in withheld if copies[name] == original)
        data.warnings.append(
            f"Left out of the features as {quoted(original)} under another name: {names}. "
            "`reveal` lets such a column in, and decisions then need the group."
        )
    return replace(data, features=tuple(n for n in usable if n not in withheld), copies=copies)
