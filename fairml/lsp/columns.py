"""A dataset's columns and their values, from its clauses and the head of its first file."""

from dataclasses import replace
from functools import cached_property
from statistics import median_low

from fairml.language.constants import write_text
from fairml.language.dataset_facts import derives_of, models_of
from fairml.language.diagnostics import Diagnostics
from fairml.language.model import Dataset, Derive, FittedModel, Missing, Protected, Source
from fairml.language.validators import columns as checker
from fairml.language.validators.sources import check_source
from fairml.names import fold, quoted
from fairml.reading import Layout
from fairml.reading.numbers import decimal_marks, is_word, readings

# A column with more different numbers than this holds amounts, not codes.
MOST_CODES = 12
MOST_VALUES_SHOWN = 8


class ColumnHints:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.derives = derives_of(dataset)
        # The columns that a clause makes, each with that clause.
        self.made: dict[str, Derive | FittedModel | Protected] = {
            **{fold(c.column.text): c for c in dataset.all(Protected) if c.probabilities},
            **models_of(dataset),
            **self.derives,
        }
        self.listed = [name.text for name in dataset.names("columns")]
        # A clause that does not parse yet is no reason to leave the files unread.
        self._checked = checker.Columns(replace(dataset, complete=True), Diagnostics())
        self._checked.read_headers(filter(_is_sound, dataset.all(Source)))
        self.layout = next(iter(self._checked.layouts), None)

    @cached_property
    def names(self) -> list[str]:
        given = self.layout.columns if self.layout else self.listed
        joined = (name for layout in self._checked.joined for name in layout.columns)
        every = [*given, *joined, *(clause.column.text for clause in self.made.values())]
        return list({fold(name): name for name in every}.values())

    def layout_of(self, column: str) -> Layout | None:
        """The file that has this column, unless the model makes one of that name."""
        layouts = [*self._checked.layouts[:1], *self._checked.joined]
        having = (layout for layout in layouts if layout.positions(column))
        return None if fold(column) in self.made else next(having, None)

    def values(self, column: str) -> list[str]:
        """What may follow `favorable`, as a model writes it. Never values that name people."""
        if fold(column) in self.derives:
            return list(map(write_text, self._checked.values(column) or ()))
        if isinstance(clause := self.made.get(fold(column)), Protected):
            return [write_text(group.text) for group, _ in clause.probabilities]
        if numbers := self.numbers(column):
            codes = sorted(set(numbers))
            return [_number(code) for code in codes] if len(codes) <= MOST_CODES else []
        values = layout.values(column) if (layout := self.layout_of(column)) else []
        missing = self._missing(column)
        return [write_text(value) for value in values if fold(value) not in missing]

    def middle(self, column: str) -> str | None:
        """The median of a column of amounts."""
        numbers = self.numbers(column)
        return _number(median_low(numbers)) if len(set(numbers)) > MOST_CODES else None

    def numbers(self, column: str) -> list[float]:
        """The sample of a column that holds numbers; none for any other."""
        if (layout := self.layout_of(column)) is None:
            return []
        missing = self._missing(column)
        cells = [c for c in layout.cells(layout.positions(column)[0]) if fold(c) not in missing]
        if any(map(is_word, cells)):
            return []
        decimal = layout.source.decimal or max(decimal_marks(cells), default=".")
        return [found[decimal] for found in map(readings, cells) if decimal in found]

    def summary(self, column: str) -> str:
        """One line of plain text on what the column holds."""
        if clause := self.made.get(fold(column)):
            return " ".join(clause.span.text.split())
        if len(set(numbers := self.numbers(column))) > MOST_CODES:
            return f"numbers from {_number(min(numbers))} to {_number(max(numbers))}"
        if numbers:
            return ", ".join(self.values(column))
        if (layout := self.layout_of(column)) is None:
            return ""
        values = layout.values(column)
        more = ", …" if len(values) > MOST_VALUES_SHOWN else ""
        return ", ".join(map(quoted, values[:MOST_VALUES_SHOWN])) + more or "text"

    def _missing(self, column: str) -> set[str]:
        clauses = [
            clause
            for clause in self.dataset.all(Missing)
            if not clause.columns or fold(column) in (fold(name.text) for name in clause.columns)
        ]
        return {fold(str(marker.value)) for clause in clauses for marker in clause.markers}


def _number(value: float) -> str:
    return f"{value:.15g}"


def _is_sound(source: Source) -> bool:
    check_source(source, diagnostics := Diagnostics())
    return not diagnostics.in_order()
