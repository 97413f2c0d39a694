"""What can be written at the cursor. The grammar gives kinds; the model and catalog, names."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from fairml.catalog import ANALYSES, ESTIMATORS, METRICS, MITIGATIONS, Entry, Metric, Parameter
from fairml.language.clause_options import ABOUT, SOURCE_OPTIONS
from fairml.language.constants import read_name, write_name
from fairml.language.facts import Facts
from fairml.language.forms import FORMS
from fairml.language.imports import std_datasets, std_modules
from fairml.language.model import Protected, Study
from fairml.language.roles import catalog_entry, keywords
from fairml.language.validators.blocks import EXPERIMENTS_ONLY
from fairml.language.validators.studies import SCALES
from fairml.lsp import descriptions, glossary
from fairml.lsp.columns import ColumnHints
from fairml.lsp.cursor import Cursor
from fairml.lsp.paths import paths
from fairml.lsp.suggestions import Kind, Suggestion

# The clauses that a block is of little use without. Those that it lacks come first.
ESSENTIAL = {
    "dataset": ("source", "label", "protected"),
    "experiment": ("classifier", "regressor", "mitigation"),
    "audit": ("prediction",),
}
# Clauses that name nothing of the user's are written out, from their example.
WRITTEN_OUT = ("split", "sample", "seed", "repeat", "ignore", "test")
# Words that only one word or two can follow are offered with them.
PHRASES = {
    "protected": "protected at decision",
    "random": "random decisions",
    "out": "out of",
    "join": "join on",
}
EMBEDDING = '"sentence-transformers/all-MiniLM-L6-v2"'
COMPARISONS = (">=", ">", "<=", "<")


def complete(cursor: Cursor) -> list[Suggestion]:
    """The suggestions, the likeliest first."""
    if cursor.is_silent:
        return []
    completer = _Completer(cursor)
    found: list[Suggestion] = []
    if not (cursor.begins_clause and cursor.may_end_clause):
        found += [*completer.names(), *completer.keywords()]
    if cursor.begins_clause or (cursor.may_end_clause and cursor.typed and not found):
        found += completer.clauses() if cursor.header else completer.declarations()
    if cursor.typed[:1].isdigit():
        # Enter after a typed `4` must end the line, and not accept `40`.
        return [
            suggestion for suggestion in found if suggestion.label.startswith(f"`{cursor.typed}")
        ]
    return found


class _Completer:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor, self.partial = cursor, cursor.partial
        self.words = [token.word for token in cursor.clause]
        block = self.partial.block_at(cursor.offset) if cursor.header else None
        # The nearest block is another one when the header of this one is broken.
        self.block = block if block and block.span.end > cursor.header[0].start else None
        self.dataset = self.partial.dataset_of(self.block)
        self.facts = None
        if isinstance(self.block, Study) and self.dataset:
            self.facts = Facts(self.block, self.dataset)

    @cached_property
    def columns(self) -> ColumnHints | None:
        return ColumnHints(self.dataset) if self.dataset else None

    def declarations(self) -> Iterator[Suggestion]:
        known = [dataset.name.text for dataset in self.partial.model.datasets]
        latest = (known or list(self.partial.known_datasets.declared) or ["data"])[-1]
        snippets = {
            "dataset": 'dataset ${1:data} {\n\tsource "$0"\n}',
            "experiment": f"experiment ${{1:mitigations}} on ${{2:{latest}}} {{\n\t$0\n}}",
            "audit": f"audit ${{1:decisions}} on ${{2:{latest}}} {{\n\t$0\n}}",
        }
        for word in sorted(self.cursor.forms, key=lambda word: word not in snippets):
            snippet = None if self.cursor.rest_of_line else snippets.get(word)
            yield self._clause(word)._replace(snippet=snippet, leads_on=not snippet)

    def clauses(self) -> Iterator[Suggestion]:
        kind = self.cursor.kind
        block = self.dataset if kind == "dataset" else self.block
        given = {clause.keyword.text for clause in block.clauses} if block else set()
        lacking = [word for word in ESSENTIAL[kind] if word not in given]
        is_continuous = bool(self.facts and self.facts.task == "regression")
        unfit = {*glossary.BRITISH, "classifier" if is_continuous else "regressor"}
        unfit |= EXPERIMENTS_ONLY if kind == "audit" else set()
        for word in sorted(
            self.cursor.forms, key=lambda word: (word not in lacking, word in given)
        ):
            if word not in unfit:
                yield self._clause(word)

    def _clause(self, word: str) -> Suggestion:
        clause = Suggestion(word, Kind.Keyword, FORMS[word], glossary.describe_clause(word))
        if word not in WRITTEN_OUT or self.cursor.rest_of_line.strip("}"):
            return clause._replace(leads_on=True)
        if word == "test":
            return clause._replace(text="test on", leads_on=True)
        fixed = "ignore groups below" if word == "ignore" else word
        example = FORMS[word].removeprefix(fixed).strip()
        return clause._replace(text=FORMS[word], snippet=f"{fixed} ${{1:{example}}}")

    def keywords(self) -> Iterator[Suggestion]:
        cursor = self.cursor
        unfit = {*glossary.BRITISH, "true", "false", "none"}
        unfit |= set(cursor.forms) if cursor.may_end_clause else set()
        unfit |= {"above", "top", "bottom"} if cursor.keyword != "prediction" else set()
        sweeps = cursor.keyword in ("classifier", "regressor", "mitigation", "prepare", "threshold")
        unfit |= set() if sweeps else {"sweep"}
        for word in cursor.expected:
            if word in keywords() and word not in unfit:
                meaning = glossary.WORDS.get(word, "")
                text = PHRASES.get(word, word)
                snippet = f"{word}($0)" if word in ("probabilities", *glossary.PERIODS) else None
                leads_on = bool(snippet) or not cursor.ends_clause(text)
                yield Suggestion(text, Kind.Keyword, "", meaning, snippet, leads_on=leads_on)

    def names(self) -> Iterator[Suggestion]:
        cursor, expected = self.cursor, self.cursor.expected
        keyword, bracket = cursor.keyword, cursor.open_bracket()
        if not expected:
            return
        if self.words in (["source"], ["import"]) or (
            self.words[:3:2] == ["model", "from"] and not self.words[3:]
        ):
            yield from paths(cursor)
            if keyword == "import":
                yield from (Suggestion(name, Kind.Module) for name in std_modules())
        elif keyword == "text" and cursor.previous == "embed" and "NameToken" not in expected:
            yield Suggestion(EMBEDDING, Kind.Value, "a small model for English")
            yield from paths(cursor)
        elif self.cursor.is_in_expression:
            yield from self._in_expression()
        elif keyword == "about" and "NameToken" in expected and "BacktickToken" not in expected:
            yield from self._parameters(ABOUT, self.words)
        elif keyword == "protected" and bracket is not None:
            yield from self._columns() if cursor.previous == "=" else ()
        elif keyword == "over" and "BacktickToken" in expected:
            yield from self._columns()
        elif bracket is not None:
            yield from self._in_arguments(bracket)
        elif "NameToken" in expected and (
            cursor.previous in ("on", "extends") or keyword == "test"
        ):
            yield from self._datasets()
        elif self.words == ["scale"]:
            yield from (Suggestion(name, Kind.EnumMember) for name in SCALES)
        elif "QualifiedNameToken" in expected:
            yield from self._entries()
        elif "BacktickToken" in expected and keyword not in ("columns", "model", "about"):
            yield from self._columns_of_clause()
        elif "true" in expected and keyword in ("label", "protected", "prediction"):
            yield from self._values(cursor.clause[1].text, "in" in expected)
        elif keyword == "require" and "in" in expected:
            metric = catalog_entry(self.words[1])
            if isinstance(metric, Metric) and metric.customary:
                text = "in {:g}..{:g}".format(*metric.customary)
                yield Suggestion(text, Kind.Value, "the customary range")

    def _datasets(self) -> Iterator[Suggestion]:
        declared = self.partial.known_datasets.declared
        own = self.cursor.clause[1].text if self.cursor.keyword == "dataset" else None
        for name, dataset in declared.items():
            if name != own:
                yield Suggestion(name, Kind.Class, dataset.span.document.path.name)
        for name, module in std_datasets().items():
            if name not in declared:
                yield Suggestion(name, Kind.Module, f"import {module}", heading=f"import {module}")

    def _entries(self) -> Iterator[Suggestion]:
        keyword = self.cursor.keyword
        entries: list[Entry] = list(METRICS.values())
        if keyword in ("classifier", "regressor"):
            entries = [e for e in ESTIMATORS.values() if descriptions.kind_of(e) == keyword]
        elif keyword in ("mitigation", "prepare"):
            entries = [e for e in MITIGATIONS.values() if keyword != "prepare" or e.stage == "pre"]
        elif keyword in ("analyze", "analyse"):
            entries = list(ANALYSES.values())
        if self.words == ["mitigation"]:
            meaning = "Searches for the best variant that meets the study's requirements."
            yield Suggestion("auto", Kind.Keyword, "the best that is allowed", meaning)
        fitting = (e for e in entries if not self.facts or self.facts.task in e.tasks)
        for entry in sorted(fitting, key=self._rank):
            if self._is_out_of_reach(entry) or (keyword == "metrics" and entry.name in self.words):
                continue
            yield self._entry(entry)

    def _rank(self, entry: Entry) -> tuple[bool, int]:
        """The usual metrics come first, and the methods that every backend has."""
        is_usual = bool(self.facts and entry.name in self.facts.default_metrics)
        return not is_usual, -len(descriptions.backends_of(entry))

    def _is_out_of_reach(self, entry: Entry) -> bool:
        """Whether the dataset rules it out. What the study lacks may yet be written below."""
        if not self.facts or not self.facts.dataset.complete:
            return False
        has_sides = any(clause.privileged for clause in self.facts.protected.values())
        needs_label = isinstance(entry, Metric) and entry.needs_labels
        lacks_sides = getattr(entry, "needs_sides", False) and not has_sides
        return lacks_sides or (needs_label and not self.facts.label)

    def _entry(self, entry: Entry) -> Suggestion:
        detail = descriptions.kind_of(entry)
        if len(backends := descriptions.backends_of(entry)) == 1:
            detail += f", {backends[0]} only"
        kind = Kind.Property if isinstance(entry, Metric) else Kind.Function
        suggestion = Suggestion(entry.name, kind, detail, descriptions.describe_entry(entry))
        required = [parameter.name for parameter in entry.parameters if parameter.required]
        if required and not self.cursor.rest_of_line.startswith("("):
            blanks = ", ".join(f"{name} = ${place}" for place, name in enumerate(required, 1))
            return suggestion._replace(snippet=f"{entry.name}({blanks})", leads_on=True)
        return suggestion._replace(leads_on=self.cursor.keyword == "require")

    def _in_arguments(self, bracket: int) -> Iterator[Suggestion]:
        entry = catalog_entry(self.words[bracket - 1])
        parameters = entry.parameters if entry else ()
        parameters = SOURCE_OPTIONS if self.cursor.keyword == "source" else parameters
        inside = self.words[bracket:]
        given = [inside[index - 1] for index, word in enumerate(inside) if word == "="]
        if "BacktickToken" in self.cursor.expected:
            for parameter in parameters:
                if parameter.name.casefold() == given[-1]:
                    yield from self._settings(parameter)
        elif "NameToken" in self.cursor.expected:
            yield from self._parameters(parameters, given)

    def _parameters(
        self, parameters: Sequence[Parameter], given: list[str]
    ) -> Iterator[Suggestion]:
        for parameter in parameters:
            if parameter.name.casefold() not in given:
                meaning = descriptions.describe_parameter(parameter)
                text = None if self.cursor.rest_of_line[:1] == "=" else f"{parameter.name} ="
                name = Suggestion(parameter.name, Kind.Variable, parameter.help, meaning)
                yield name._replace(text=text, leads_on=True)

    def _settings(self, parameter: Parameter) -> Iterator[Suggestion]:
        values = [parameter.default] * (parameter.default is not None) + list(parameter.options)
        values += [True, False] * ("bool" in parameter.kinds) + [None] * ("none" in parameter.kinds)
        meaning = descriptions.describe_parameter(parameter)
        default = descriptions.written(parameter.default, parameter)
        for text in dict.fromkeys(descriptions.written(value, parameter) for value in values):
            yield Suggestion(text, Kind.EnumMember, "default" if text == default else "", meaning)
        if "column" in parameter.kinds:
            yield from self._columns()
        if "metric" in parameter.kinds and not parameter.options:
            yield from (self._entry(m) for m in METRICS.values() if m.name != parameter.default)

    def _columns(self) -> Iterator[Suggestion]:
        if self.columns:
            for name in self.columns.names:
                yield Suggestion(write_name(name), Kind.Field, self.columns.summary(name))

    def _columns_of_clause(self) -> Iterator[Suggestion]:
        keyword = self.cursor.keyword
        clauses = self.dataset.all(Protected) if self.dataset else []
        protected = [write_name(clause.column.text) for clause in clauses]
        found = list(self._columns())
        if keyword in ("protect", "reveal"):
            others = [one for one in found if keyword == "reveal" and one.label not in protected]
            found = [*(Suggestion(name, Kind.Field, "protected") for name in protected), *others]
        # `protect` may name a column twice, in two groupings.
        used = [] if keyword == "protect" else [token.text for token in self.cursor.clause[1:]]
        leads_on = self.words in (["label"], ["protected"], ["prediction"])
        return (one._replace(leads_on=leads_on) for one in found if one.label not in used)

    def _values(self, column: str, may_compare: bool) -> Iterator[Suggestion]:
        if not self.columns:
            return
        name = read_name(column)
        used = [token.text for token in self.cursor.clause[2:]]
        for value in self.columns.values(name):
            if value not in used or self.cursor.is_in_expression:
                yield Suggestion(value, Kind.Value, f"a value of {name}")
        if may_compare and (middle := self.columns.middle(name)):
            for operator in COMPARISONS:
                text, snippet = f"{operator} {middle}", f"{operator} ${{1:{middle}}}"
                yield Suggestion(text, Kind.Value, self.columns.summary(name), snippet=snippet)

    def _in_expression(self) -> Iterator[Suggestion]:
        if "-" not in self.cursor.expected or "NumberToken" not in self.cursor.expected:
            return
        if compared := self.cursor.compared_column():
            yield from self._values(compared, may_compare=False)
        yield from self._columns()
        for name, meaning in glossary.FUNCTIONS.items():
            yield Suggestion(name, Kind.Function, "", meaning, f"{name}($0)", leads_on=True)
