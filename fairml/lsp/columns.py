"""A dataset's columns and their values, from its clauses and the head of its first file."""

from dataclasses import replace
from functools import cached_property
from statistics import median_low

from fairml.language.constants import write_text
from fairml.language.dataset_facts import derives_of
from fairml.language.diagnostics import Findings
from fairml.language.model import Dataset, Missing, Source
from fairml.language.validators import columns as checker
from fairml.language.validators.sources import check_source
from fairml.names import quoted
from fairml.reading import fold
from fairml.reading.numbers import decimal_marks, is_word, readings

# A column with more different numbers than this holds amounts, not codes.
MOST_CODES = 12
MOST_VALUES_SHOWN = 8


class Columns:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.derives = derives_of(dataset)
        self.listed = [name.text for name in dataset.names("columns")]
        # A clause that does not parse yet is no reason to leave the files unread.
        self._checked = checker.Columns(replace(dataset, complete=True), Findings())
        self._checked.read_headers(filter(_is_sound, dataset.all(Source)))
        self.layout = next(iter(self._checked.layouts), None)

    @cached_property
    def names(self) -> list[str]:
        given = self.layout.columns if self.layout else self.listed
        every = [*given, *(derive.column.text for derive in self.derives.values())]
        return list({fold(name): name for name in every}.values())

    def values(self, column: str) -> list[str]:
        """What may follow `favorable`, as a model writes it. Never values that name people."""
        if fold(column) in self.derives:
            return list(map(write_text, self._checked.values(column) or ()))
        if numbers := self.numbers(column):
            codes = sorted(set(numbers))
            return [_number(code) for code in codes] if len(codes) <= MOST_CODES else []
        values = self.layout.values(column) if self.layout else []
        return [write_text(value) for value in values if fold(value) not in self._missing]

    def middle(self, column: str) -> str | None:
        """The median of a column of amounts."""
        numbers = self.numbers(column)
        return _number(median_low(numbers)) if len(set(numbers)) > MOST_CODES else None

    def numbers(self, column: str) -> list[float]:
        """The sample of a column that holds numbers; none for any other."""
        positions = self.layout.positions(column) if self.layout else []
        if not self.layout or not positions or fold(column) in self.derives:
            return []
        cells = [c for c in self.layout.cells(positions[0]) if fold(c) not in self._missing]
        if any(map(is_word, cells)):
            return []
        decimal = self.layout.source.decimal or max(decimal_marks(cells), default=".")
        return [found[decimal] for found in map(readings, cells) if decimal in found]

    def summary(self, column: str) -> str:
        """One line of plain text on what the column holds."""
        if derive := self.derives.get(fold(column)):
            return " ".join(derive.span.text.split())
        if len(set(numbers := self.numbers(column))) > MOST_CODES:
            return f"numbers from {_number(min(numbers))} to {_number(max(numbers))}"
        if numbers:
            return ", ".join(self.values(column))
        if not self.layout or not self.layout.positions(column):
            return ""
        values = self.layout.values(column)
        more = ", …" if len(values) > MOST_VALUES_SHOWN else ""
        return ", ".join(map(quoted, values[:MOST_VALUES_SHOWN])) + more or "text"

    @cached_property
    def _missing(self) -> set[str]:
        clauses = self.dataset.all(Missing)
        return {fold(str(marker.value)) for clause in clauses for marker in clause.markers}


def _number(value: float) -> str:
    return f"{value:.15g}"


def _is_sound(source: Source) -> bool:
    check_source(source, findings := Findings())
    return not findings.in_order()
