"""The pieces of a report. The page, the notebook and the terminal each draw these same pieces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

from fairml.report.scale import Scale
from fairml.report.view.estimate import Estimate

Tone = Literal["good", "bad", "unsure", "chosen", "plain"]
# Each tone has a sign, so that colour is never the only signal.
SIGNS: dict[Tone, str] = {"good": "✓", "bad": "✗", "unsure": "!", "chosen": "★", "plain": ""}


@dataclass(frozen=True)
class Tag:
    text: str
    tone: Tone = "plain"

    def __str__(self) -> str:
        return f"{SIGNS[self.tone]} {self.text}".strip()


@dataclass(frozen=True)
class Strip:
    """A value and its interval on a number line, as a dot or a bar, under the value `before`."""

    scale: Scale
    estimate: Estimate | None
    before: Estimate | None = None
    # Where a bar starts. Without it the value is a dot.
    bar_from: float | None = None
    # The scale is this strip's own, so its numbers go under it.
    labelled: bool = False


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
    # Part of the title, in smaller type.
    note: str = ""
    # The scale that its strips share.
    scale: Scale | None = None
    # In a terminal, its cells' notes get a column with this title. Else they are left out.
    notes_title: str = ""
    # A terminal that is too narrow for the table leaves it out.
    minor: bool = False


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]
    # The selected variant is "chosen", and a row outside its range "bad".
    tone: Tone = "plain"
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
        empty = Cell()
        kept = [
            index
            for index in range(len(self.columns))
            if any(row.cells[index] != empty for row in self.rows)
        ]
        rows = [replace(row, cells=[row.cells[i] for i in kept]) for row in self.rows]
        return Table(self.title, [self.columns[i] for i in kept], rows, self.note)


@dataclass(frozen=True)
class Style:
    """A colour, a shape and a dash, by their numbers in the style sheet. Colour 0 is the ink."""

    colour: int = 0
    shape: int = 0
    dash: int = 0


@dataclass(frozen=True)
class Mark:
    across: Estimate
    up: Estimate
    style: Style
    # What a reader sees on pointing at it.
    tip: str
    number: int | None = None
    hollow: bool = False
    ringed: bool = False
    whiskers: bool = False


@dataclass(frozen=True)
class Line:
    points: Sequence[tuple[float, float]]
    style: Style


@dataclass(frozen=True)
class Plot:
    across: Scale
    up: Scale
    across_title: str
    up_title: str
    marks: Sequence[Mark]
    lines: Sequence[Line] = ()


@dataclass(frozen=True)
class Key:
    """An entry of a figure's legend."""

    text: str
    style: Style = Style()
    look: Literal["mark", "hollow", "ringed", "line", "band"] = "mark"


@dataclass(frozen=True)
class Figure:
    kind: ClassVar[str] = "figure"
    title: str
    plots: Sequence[Plot]
    legend: Sequence[Key] = ()
    note: str = ""


@dataclass(frozen=True)
class Text:
    kind: ClassVar[str] = "text"
    text: str


@dataclass(frozen=True)
class Blank:
    """What a person must fill in, and the key of `about` that would."""

    key: str


@dataclass(frozen=True)
class Facts:
    kind: ClassVar[str] = "facts"
    items: Sequence[tuple[str, str | Blank]]


@dataclass(frozen=True)
class Fold:
    """Blocks that open on a click, and print only if they are open."""

    kind: ClassVar[str] = "fold"
    title: str
    blocks: Sequence["Block"]


Block = Table | Figure | Text | Facts | Fold


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class KeyFigure:
    title: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Headline:
    tags: Sequence[Tag]
    sentence: str
    # What qualifies the sentence: other gaps, and whom the verdict leaves out.
    riders: Sequence[str] = ()


@dataclass(frozen=True)
class Finding:
    """What a study's report opens with."""

    headline: Headline
    figures: Sequence[KeyFigure] = ()
    picture: Sequence[Block] = ()
    # Sentences, by topic.
    points: Mapping[str, Sequence[str]] = field(default_factory=dict)


def verdict_tags(estimate: Estimate | None) -> list[Tag]:
    if not estimate or not estimate.verdict or estimate.value is None:
        return []
    tones: dict[str, Tone] = {"within": "good", "outside": "bad"}
    return [Tag(estimate.standing, tones.get(estimate.verdict, "unsure"))]


def row_tone(estimate: Estimate | None) -> Tone:
    return "bad" if estimate and estimate.misses else "plain"


def estimate_cell(estimate: Estimate | None, *, brief: bool = False, judged: bool = False) -> Cell:
    if estimate is None:
        return Cell()
    if estimate.value is None:
        return Cell("undefined", "" if brief else estimate.reason or "")
    tags = verdict_tags(estimate) if judged else []
    if estimate.stratum is not None and not brief:
        tags.append(Tag(f"worst: {estimate.stratum}"))
    if estimate.in_sample:
        tags.append(Tag("in-sample"))
    if estimate.rounds and estimate.rounds[0] < estimate.rounds[1]:
        tags.append(Tag("{} of {} rounds".format(*estimate.rounds), "unsure"))
    return Cell(estimate.text, "" if brief else estimate.uncertainty, tags or ())


def filled(blocks: Sequence[Block | None]) -> list[Block]:
    """Without tables that have no rows, and folds that hold nothing."""
    kept: list[Block] = []
    for block in blocks:
        if isinstance(block, Fold):
            kept += [Fold(block.title, inner)] if (inner := filled(block.blocks)) else []
        elif block and (not isinstance(block, Table) or block.rows):
            kept.append(block)
    return kept
