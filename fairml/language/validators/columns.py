"""A dataset's columns, as far as the model and the heads of its local files tell."""

from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from functools import lru_cache
from pathlib import Path

from fairml import reading
from fairml.errors import FairMLError
from fairml.language.clause_options import source_options
from fairml.language.constants import write_name, write_text
from fairml.language.dataset_facts import derives_of, models_of
from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Conditional, Expression, Literal, Name, Type
from fairml.language.model import Dataset, Label, Protected, Source, StandIn
from fairml.language.wording import as_code, joined, listed
from fairml.names import fold, is_pattern, select
from fairml.reading import Layout

MOST_FILES_READ = 20
# Text that the data layer may match with another spelling, such as 1 for "true".
_TRUTH_WORDS = {"true", "false"}


class Columns:
    def __init__(self, dataset: Dataset, diagnostics: Diagnostics) -> None:
        self._dataset, self._diagnostics = dataset, diagnostics
        self._derives = derives_of(dataset)
        # Columns that come from no file: the outputs of models, and estimated groups.
        made = [clause.column for clause in models_of(dataset).values()]
        made += [clause.column for clause in dataset.all(Protected) if clause.probabilities]
        self._made = {fold(name.text): name.text for name in made}
        self.layouts: list[Layout] = []
        # The types of the derived columns, once their expressions are checked.
        self.types: dict[str, Type] = {}
        self.joined: list[Layout] = []
        self._has_every_row = False
        # The columns of each file, by their folded names.
        self._headers: list[tuple[str, dict[str, str]]] = []

    def read_headers(self, usable: Iterable[Source]) -> None:
        if not self._dataset.complete:
            return
        names = tuple(name.text for name in self._dataset.names("columns"))
        usable = list(usable)
        rows = [source for source in usable if not source.join_on][:MOST_FILES_READ]
        tables = [s for s in rows if isinstance(s, StandIn) and s.header is not None]
        found = [self._read(source, names) for source in rows if source not in tables]
        self.layouts = [layout for layout, _ in found if layout]
        whole = [layout for layout, is_alone in found if layout and is_alone and layout.complete]
        self._has_every_row = 0 < len(whole) == len(self._dataset.row_sources)
        headers = [(as_code(layout.path.name), layout.columns) for layout in self.layouts]
        if names:
            headers = [("the `columns` clause", names)]
        if tables:
            headers = [(f"the table {as_code(table.key)}", table.header or ()) for table in tables]
        self._headers = [(place, _by_folded(header)) for place, header in headers]
        for source in self._dataset.all(Source):
            if source.join_on:
                self._join(source.join_on, self._read(source, ())[0] if source in usable else None)

    def _join(self, key: Name, layout: Layout | None) -> None:
        if layout is None:
            # Any name could be one of its columns.
            self._headers = []
            return
        joined, name = _by_folded(layout.columns), as_code(layout.path.name)
        for place, header in [*self._headers, (name, joined)]:
            if fold(key.text) not in header:
                message = f"There is no column {as_code(key.text)} in {place} to join on."
                fix = f"The columns are {listed(header.values())}."
                self._diagnostics.unknown(
                    "unknown-column", key, message, header.values(), fix, write_name
                )
        self._headers = [(f"{place} or {name}", joined | header) for place, header in self._headers]
        self.joined.append(layout)

    def _read(self, source: Source, names: tuple[str, ...]) -> tuple[Layout | None, bool]:
        """The layout of the source's first file, and whether that is its only one."""
        location, span = source.path.text, source.path.span
        try:
            paths = reading.locate(location, span.document.path.parent)
        except FairMLError as error:
            fix = "Paths start from the model's folder. Without the file, columns go unchecked."
            self._diagnostics.warning("missing-file", span, str(error), fix)
            return None, False
        try:
            described = reading.Source(location, **source_options(source))
            for path in paths[:1]:
                stamp = path.stat().st_mtime_ns, path.stat().st_size
                return _inspect(path.absolute(), described, names, stamp), len(paths) == 1
        except (FairMLError, OSError) as error:
            fix = "Correct the file, or the options of this `source`."
            self._diagnostics.error("unreadable", span, str(error), fix)
        return None, False

    def before(self, derived: Name) -> "Columns":
        """The columns as the expression that derives this one sees them."""
        earlier = copy(self)
        earlier._derives = self._derives.copy()
        del earlier._derives[fold(derived.text)]
        return earlier

    def reporting_to(self, diagnostics: Diagnostics) -> "Columns":
        other = copy(self)
        other._diagnostics = diagnostics
        return other

    def check_class(self, value: Name) -> None:
        """Checks a value that names a class of the label."""
        label = self._dataset.first(Label)
        if label and fold(value.text) not in ("favorable", "unfavorable"):
            self.check_values(label.column, [Literal(value.span, value.text)])

    def in_files(self, name: str) -> str | None:
        """The place that has a column of this name."""
        return next((place for place, header in self._headers if fold(name) in header), None)

    def check(self, name: Name, *, pattern: bool = False) -> None:
        key, has_star = fold(name.text), pattern and is_pattern(name.text)
        for place, header in self._headers:
            if key in header or key in self._derives or key in self._made:
                continue
            derived = (derive.column.text for derive in self._derives.values())
            known = [*header.values(), *derived, *self._made.values()]
            fix = f"The columns are {listed(known)}."
            if not has_star:
                message = f"There is no column {as_code(name.text)} in {place}."
                self._diagnostics.unknown("unknown-column", name, message, known, fix, write_name)
                return
            if not select(name.text, known):
                message = f"No column in {place} matches {as_code(name.text)}."
                self._diagnostics.error("unknown-column", name.span, message, fix)
                return

    def values(self, column: str) -> list[str] | None:
        """Every value of a column, where that is certain."""
        if derive := self._derives.get(fold(column)):
            with suppress(ValueError):
                return list(dict.fromkeys(_outcomes(derive.expression)))
            return None
        if fold(column) in self._made:
            return None
        per_file = [layout.values(column) for layout in self.layouts if self._has_every_row]
        if not per_file or not all(per_file):
            return None
        return list(dict.fromkeys(value for values in per_file for value in values))

    def check_values(self, column: Name, named: Iterable[Expression]) -> None:
        """Numbers and dates have many spellings, so only plain words are judged here."""
        words = [
            Name(literal.span, literal.value)
            for literal in named
            if isinstance(literal, Literal) and isinstance(literal.value, str)
            if not any(map(str.isdigit, literal.value)) and fold(literal.value) not in _TRUTH_WORDS
        ]
        values = self.values(column.text) if words else None
        for word in words:
            if values and fold(word.text) not in map(fold, values):
                message = (
                    f"The column {as_code(column.text)} never holds {write_text(word.text)}. "
                    f"Its values are {joined(map(write_text, values))}."
                )
                fix = "Name one of those."
                self._diagnostics.unknown("absent-value", word, message, values, fix, write_text)


def _by_folded(header: Iterable[str]) -> dict[str, str]:
    return {fold(column): column for column in header}


# The editor checks on every keystroke. `stamp` changes when the file does.
@lru_cache(maxsize=32)
def _inspect(
    path: Path, source: reading.Source, names: tuple[str, ...], stamp: tuple[int, int]
) -> Layout:
    return reading.inspect(path, source, names)


def _outcomes(expression: Expression) -> list[str]:
    """The texts that an expression can give. Raises ValueError if it can give anything else."""
    if isinstance(expression, Conditional):
        results = [*(value for _, value in expression.branches), expression.otherwise]
        return [outcome for result in results for outcome in _outcomes(result)]
    if isinstance(expression, Literal) and isinstance(expression.value, str | None):
        return [] if expression.value is None else [expression.value]
    raise ValueError
