"""One number with its uncertainty and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fairml.report import words
from fairml.report.words import Bounds
from fairml.results import SummaryRecord
from fairml.results.measures import Estimated, Interval, Verdict
from fairml.results.ranges import Range


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, or a mean over rounds and one standard deviation each way."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    verdict: Verdict | None = None
    range: Bounds | None = None
    in_sample: bool = False
    # Everyone or nobody gets the favourable outcome.
    empty: bool = False
    # The stratum that gave the value, for a metric that takes the worst one.
    stratum: str | None = None
    # It is in the label's units, which may be very small.
    fine: bool = False
    percent: bool = False
    decimals: int = 3
    spread: float | None = None
    # For a mean: the rounds in which the variant ran, and all rounds.
    rounds: tuple[int, int] | None = None

    @classmethod
    def of(cls, record: Estimated, verdict: Verdict | None, fine: bool) -> "Estimate":
        return cls(
            record["value"],
            record["low"],
            record["high"],
            record["reason"],
            verdict,
            bounds_of(record["range"]),
            empty=record["doubt"] == "empty",
            stratum=record["stratum"],
            fine=fine,
        )

    @classmethod
    def between(cls, interval: Interval, fine: bool = False, percent: bool = False) -> "Estimate":
        return cls(interval["value"], interval["low"], interval["high"], fine=fine, percent=percent)

    def averaged(self, summary: SummaryRecord, rounds: int) -> "Estimate":
        mean, spread = summary["mean"], summary["spread"]
        ends = (None, None) if mean is None or spread is None else (mean - spread, mean + spread)
        return replace(
            self,
            value=mean,
            low=ends[0],
            high=ends[1],
            reason=self.reason and f"In at least one round, {words.uncapitalised(self.reason)}",
            verdict=None,
            stratum=None,
            spread=spread,
            rounds=(summary["rounds"], rounds),
        )

    def spell(self, value: float | None) -> str:
        """The value, or a number that goes with it."""
        if self.percent:
            return words.percent(value)
        return words.number(value, self.range or (), self.fine, self.decimals)

    @property
    def text(self) -> str:
        return self.spell(self.value)

    @property
    def uncertainty(self) -> str:
        """The interval or the spread, in its shortest form."""
        if self.rounds:
            return "" if self.spread is None else f"± {self.spell(self.spread)}"
        if self.low is None and self.high is None:
            return ""
        ends = ("unbounded" if end is None else self.spell(end) for end in (self.low, self.high))
        return " to ".join(ends)

    @property
    def in_full(self) -> str:
        """The value with all that is known of its uncertainty, for a sentence."""
        if self.value is None:
            reason = (self.reason or "").rstrip(".")
            return f"undefined ({words.uncapitalised(reason)})" if reason else "undefined"
        if self.rounds:
            ran, rounds = self.rounds
            some = f" (over the {ran} rounds in which it ran)" * (ran < rounds)
            return f"{self.text} {self.uncertainty}".strip() + some
        notes = [f"95% interval {self.uncertainty}"] * bool(self.uncertainty)
        notes += ["in-sample"] * self.in_sample
        if self.stratum is not None:
            notes.append(f"worst stratum: {words.quoted(self.stratum)}")
        return f"{self.text} ({'; '.join(notes)})" if notes else self.text

    @cached_property
    def excess(self) -> float:
        """How far outside its range the value is; zero or less inside."""
        return Range.between(*self.range).excess(self.value) if self.range else 0

    @property
    def misses(self) -> bool:
        return self.value is not None and self.excess > 0

    @property
    def standing(self) -> str:
        """The verdict in the words that every table uses."""
        if self.empty:
            return "empty comparison"
        if self.verdict == "inconclusive":
            return f"{'outside' if self.misses else 'within'}, but inconclusive"
        return self.verdict or ""


def bounds_of(ends: Sequence[float | None] | None) -> Bounds | None:
    return (ends[0], ends[1]) if ends and any(end is not None for end in ends) else None
