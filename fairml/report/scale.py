"""Number lines, on which strips and plots place values as percentages of their length."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fairml.report import words
from fairml.report.view.estimate import Estimate
from fairml.report.words import Bounds

_MARGIN = 0.07
_MOST_TICKS, _MOST_ON_A_STRIP = 7, 5
# Labels on a strip that are nearer than this, in percent, would overlap.
_LABEL_ROOM = 16


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    # Shaded.
    band: Bounds | None = None
    # Dashed.
    ideal: float | None = None
    # Values with their labels, where round numbers will not do.
    named: Sequence[tuple[float, str]] = ()
    logarithmic: bool = False
    percent: bool = False

    @classmethod
    def around(
        cls,
        estimates: Iterable[Estimate | None],
        band: Bounds | None = None,
        ideal: float | None = None,
        possible: Bounds = (None, None),
    ) -> "Scale":
        """Room for the estimates, the band and the ideal, but for no value that cannot occur."""
        ends = [end for one in estimates if one for end in (one.value, one.low, one.high)]
        known = [end for end in [*ends, *(band or ()), ideal] if end is not None] or [0]
        margin = (max(known) - min(known)) * _MARGIN or abs(known[0]) * _MARGIN or 0.5
        low, high = min(known) - margin, max(known) + margin
        least, most = possible
        low = low if least is None else max(low, least)
        high = high if most is None else min(high, most)
        return cls(low, max(high, low + margin), band, ideal)

    @classmethod
    def of_names(cls, names: Sequence[str], most: int = 6) -> "Scale":
        """The names at 0, 1, 2 and so on. Of many, some are labelled, and always the last."""
        step = math.ceil(len(names) / most)
        named = [(float(place), name) for place, name in enumerate(names)][::-step]
        return cls(-0.5, len(names) - 0.5, named=named[::-1])

    def at(self, value: float) -> float:
        low, high = self.low, self.high
        if self.logarithmic:
            low, high, value = math.log(low), math.log(high), math.log(value)
        return round(100 * min(max((value - low) / (high - low), 0), 1), 1)

    def between(self, low: float | None, high: float | None) -> tuple[float, float]:
        """The start and the length of a stretch. An open end runs to the edge."""
        start = 0 if low is None else self.at(low)
        return start, round(max((100 if high is None else self.at(high)) - start, 0), 1)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Places and labels for the axis of a plot. Long numbers need more room."""
        most = _MOST_TICKS if max(self.high, -self.low) < 1000 else _MOST_ON_A_STRIP
        named = self.named or [(value, self._label(value)) for value in self._round_values(most)]
        return [(self.at(value), label) for value, label in named]

    @property
    def landmarks(self) -> list[tuple[float, str]]:
        """Places and labels for a strip: the bounds and the ideal, then round numbers that fit."""
        placed: list[tuple[float, str]] = []
        marks = [value for value in (*(self.band or ()), self.ideal) if value is not None]
        for value in [*marks, *self._round_values(_MOST_ON_A_STRIP)]:
            label = self._label(value)
            room = max(_LABEL_ROOM, 5 * len(label))
            fits = all(abs(self.at(value) - place) >= room for place, _ in placed)
            if fits and self.low <= value <= self.high:
                placed.append((self.at(value), label))
        return sorted(placed)

    def _round_values(self, most: int) -> list[float]:
        rough = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [index * step for index in range(first, last + 1)]

    def _label(self, value: float) -> str:
        return f"{words.short(100 * value)}%" if self.percent else words.short(value)


SHARES = Scale(0, 1, percent=True)
