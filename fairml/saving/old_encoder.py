"""The encoder of a variant that was saved in format 1."""

from collections.abc import Mapping
from typing import Any

from fairml.data.encoder import Encoder
from fairml.data.known_groups import KnownGroups, values_of
from fairml.data.levels import Levels
from fairml.data.matrix import Matrix

_UNCHANGED = (
    *("dataset", "task", "classes", "seed", "features"),
    *("visible", "keyed", "identifiers", "reader", "imputed"),
)


def encoder_from(fields: Mapping[str, Any]) -> Encoder:
    """From the stored fields, of which `dataset` and `reader` are already in today's form.

    Its classifier was fitted with blank text counted as the commonest level, so that stays.
    """
    stored = fields["matrix"]
    matrix = Matrix(
        numbers=stored.numbers,
        medians=stored.medians,
        categories=tuple(Levels(one.source, one.names, one.commonest) for one in stored.categories),
        shift=stored.shift,
        spread=stored.spread,
    )
    names = fields["groups"]
    groups = KnownGroups(fields["attributes"], tuple(names.values()), tuple(map(values_of, names)))
    return Encoder(
        **{name: fields[name] for name in _UNCHANGED},
        matrix=matrix,
        groups=groups,
        groupings=(groups,) if groups.attributes else (),
    )
