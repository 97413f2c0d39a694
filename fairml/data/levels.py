"""The levels of a category, as learnt from the training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from fairml.data.features import MOST_LEVELS
from fairml.data.values import count_codes, distinct, is_text, key_of, order_of, recode, spell
from fairml.rows import Array, Feature

BLANK = "(blank)"
NO_LEVEL = -1


@dataclass(frozen=True)
class Levels:
    """Values match as everywhere in a model, whatever their case. An unseen one has no level."""

    source: str
    names: tuple[str, ...]
    # The level of a blank cell, or NO_LEVEL.
    blank: int

    @classmethod
    def learn(cls, column: pd.Series) -> Self:
        codes, values = distinct(column)
        counts = dict(zip(map(spell, values), count_codes(codes, len(values)), strict=True))
        present = [name for name, count in counts.items() if count]
        if not (is_text(column) and column.cat.ordered):
            present.sort(key=lambda name: order_of(key_of(name)))
        commonest = set(sorted(present, key=lambda name: -counts[name])[:MOST_LEVELS])
        names = [name for name in present if name in commonest]
        if (codes >= 0).all():
            return cls(str(column.name), tuple(names), NO_LEVEL)
        # Pivot tables write this word for a blank, so the column may have the level already.
        keys = list(map(key_of, names))
        if BLANK in keys:
            return cls(str(column.name), tuple(names), keys.index(BLANK))
        return cls(str(column.name), (*names, BLANK), len(names))

    @property
    def columns(self) -> tuple[Feature, ...]:
        return tuple(Feature(f"{self.source}={name}", self.source, name) for name in self.names)

    def positions(self, column: pd.Series) -> Array:
        """The level of each row."""
        codes, values = distinct(column)
        found = [self._places.get(key_of(value), NO_LEVEL) for value in values]
        return recode(codes, found, self.blank, np.int32)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {key_of(name): index for index, name in enumerate(self.names)}
