"""The pieces of a report. The page, the notebook and the terminal each draw these same pieces."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

from fairml.report.records import Estimate
from fairml.report.words import Range

Tone = Literal["good", "bad", "unsure", "chosen", "plain"]
# Each tone has a sign, so that colour is never the only signal.
SIGNS: dict[Tone, str] = {"good": "✓", "bad": "✗", "unsure": "!", "chosen": "★", "plain": ""}
_VERDICT_TONES: dict[str, Tone] = {"within": "good", "outside": "bad"}


@dataclass(frozen=True)
class Tag:
    text: str
    tone: Tone = "plain"

    def __str__(self) -> str:
        return f"{SIGNS[self.tone]} {self.text}".strip()


@dataclass(frozen=True)
class Scale:
    """A number line, on which strips place values as percentages of their width."""

    low: float
    high: float
    band: Range | None = None
    ideal: float | None = None

    @classmethod
    def around(
        cls, estimates: Iterable[Estimate | None], band: Range | None, ideal: float | None
    ) -> "Scale":
        ends = [end for one in estimates if one for end in (one.value, one.low, one.high)]
        known = [end for end in [*ends, *(band or ()), ideal] if end is not None] or [0]
        margin = (max(known) - min(known)) * 0.08 or 0.5
        return cls(min(known) - margin, max(known) + margin, band, ideal)

    def at(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 1)

    def between(self, low: float | None, high: float | None) -> tuple[float, float]:
        """The start and the width of a stretch. An open end runs to the edge."""
        start = 0 if low is None else self.at(low)
        return start, round(max((100 if high is None else self.at(high)) - start, 0), 1)


@dataclass(frozen=True)
class Strip:
    """A value and its interval on a number line, as a dot or a bar, under the value `before`."""

    scale: Scale
    estimate: Estimate | None
    before: Estimate | None = None
    bar: bool = False


@dataclass(frozen=True)
class Cell:
    text: str = ""
    note: str = ""
    tags: Sequence[Tag] = ()
    strip: Strip | None = None


@dataclass(frozen=True)
class Column:
    title: str
    # A "name" heads its row, a "figure" is a number, and a "strip" is only drawn.
    kind: Literal["name", "figure", "text", "strip"] = "figure"
    note: str = ""


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]
    chosen: bool = False
    # The number by which plots refer to the row.
    number: int | None = None
    # Shown once above a run of rows that share it.
    heading: str = ""


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    note: str = ""

    def without_empty_columns(self) -> "Table":
        kept = [
            index
            for index in range(len(self.columns))
            if any(row.cells[index] != Cell() for row in self.rows)
        ]
        rows = [replace(row, cells=[row.cells[i] for i in kept]) for row in self.rows]
        return Table(self.title, [self.columns[i] for i in kept], rows, self.note)


@dataclass(frozen=True)
class Key:
    """An entry of a figure's legend."""

    sign: str
    colour: str
    text: str


@dataclass(frozen=True)
class Figure:
    kind: ClassVar[str] = "figure"
    title: str
    # Each panel is a description for those who cannot see it, and an SVG document.
    panels: Sequence[tuple[str, bytes]]
    legend: Sequence[Key] = ()
    note: str = ""


@dataclass(frozen=True)
class Text:
    kind: ClassVar[str] = "text"
    text: str


@dataclass(frozen=True)
class Facts:
    kind: ClassVar[str] = "facts"
    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Fold:
    """Blocks that open on a click."""

    kind: ClassVar[str] = "fold"
    title: str
    blocks: Sequence["Block"]


Block = Table | Figure | Text | Facts | Fold


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Finding:
    status: Tag
    headline: str
    # Sentences, by topic.
    points: dict[str, list[str]] = field(default_factory=dict)


def verdict_tags(estimate: Estimate | None) -> list[Tag]:
    if not estimate or not estimate.verdict or estimate.value is None:
        return []
    return [Tag(estimate.verdict, _VERDICT_TONES.get(estimate.verdict, "unsure"))]


def uncertainty(estimate: Estimate) -> str:
    """The interval or the spread, in its shortest form."""
    if estimate.rounds is not None:
        return "" if estimate.spread is None else f"± {estimate.spell(estimate.spread)}"
    if estimate.low is None and estimate.high is None:
        return ""
    low, high = (
        "unbounded" if end is None else estimate.spell(end) for end in (estimate.low, estimate.high)
    )
    return f"{low} to {high}"


def estimate_cell(
    estimate: Estimate | None, rounds: int = 1, *, brief: bool = False, judged: bool = False
) -> Cell:
    if estimate is None:
        return Cell()
    if estimate.value is None:
        return Cell("undefined", "" if brief else estimate.reason or "")
    tags = verdict_tags(estimate) if judged else []
    if estimate.stratum is not None and not brief:
        tags.append(Tag(f"worst: {estimate.stratum}"))
    if estimate.in_sample:
        tags.append(Tag("in-sample"))
    if estimate.rounds is not None and estimate.rounds < rounds:
        tags.append(Tag(f"{estimate.rounds} of {rounds} rounds", "unsure"))
    note = "" if brief else uncertainty(estimate)
    return Cell(estimate.text, note, tags)
