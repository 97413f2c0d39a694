"""Checks a dataset: its columns, what is derived from them, and the role of each."""

from graphlib import CycleError

from fairml.language.dataset_facts import (
    answers_of,
    derives_in_order,
    derives_of,
    features_of,
    roles_of,
)
from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Name, Type, columns_in
from fairml.language.model import (
    Count,
    Criterion,
    Dataset,
    Derive,
    FittedModel,
    FreeText,
    Label,
    Missing,
    Protected,
    Source,
    Split,
    Where,
)
from fairml.language.validators.added_columns import check_added_columns
from fairml.language.validators.columns import Columns
from fairml.language.validators.criteria import check_criterion, check_sides
from fairml.language.validators.expressions import Typing, type_of_constant
from fairml.language.validators.sources import check_parts, check_source, check_split
from fairml.language.wording import as_code
from fairml.names import fold


def check_dataset_clauses(dataset: Dataset, diagnostics: Diagnostics) -> None:
    """What holds for each clause on its own, whichever dataset inherits it."""
    for source in dataset.all(Source):
        check_source(source, diagnostics)
    for split in dataset.all(Split):
        check_split(split, diagnostics)
    for _, criterion in _criteria(dataset):
        check_criterion(criterion, diagnostics)
    for clause in dataset.all(Protected):
        check_sides(clause, diagnostics)
    features = {fold(name.text): name for name in dataset.names("features")}
    for name in dataset.names("drop"):
        if first := features.get(fold(name.text)):
            message = f"{as_code(name.text)} is both a feature and dropped."
            see = (first.span, "it is a feature here")
            diagnostics.error("conflict", name.span, message, "Keep one of the two.", see=see)


def check_dataset(dataset: Dataset, columns: Columns, diagnostics: Diagnostics) -> None:
    """What holds for a dataset with all that it inherits."""
    sources = dataset.all(Source)
    columns.read_headers(source for source in sources if not diagnostics.has_error_in(source.span))
    types = columns.types = _check_expressions(dataset, columns, diagnostics)
    for name in dataset.names("features", "drop", "categorical"):
        columns.check(name, pattern=True)
    by = [split.by for split in dataset.all(Split) if split.by]
    listing: list[Missing | FreeText] = [*dataset.all(Missing), *dataset.all(FreeText)]
    named = [name for clause in listing for name in clause.columns]
    for name in [*dataset.names("reveal"), *by, *named, *(name for _, name in roles_of(dataset))]:
        columns.check(name)
    for column, criterion in _criteria(dataset):
        columns.check_values(column, criterion.values)
        _check_derived_criterion(column, criterion, types.get(fold(column.text)), diagnostics)
    _check_roles(dataset, diagnostics)
    check_added_columns(dataset, columns, diagnostics)
    if dataset.complete:
        check_parts(dataset, diagnostics)
        _check_reveal(dataset, diagnostics)
        _check_sample(dataset, diagnostics)
        _check_counts(dataset, diagnostics)


def _criteria(dataset: Dataset) -> list[tuple[Name, Criterion]]:
    pairs = [(label.column, label.favorable) for label in dataset.all(Label)]
    for clause in dataset.all(Protected):
        pairs += [(clause.column, clause.privileged), (clause.column, clause.unprivileged)]
    return [(column, criterion) for column, criterion in pairs if criterion]


def _check_expressions(
    dataset: Dataset, columns: Columns, diagnostics: Diagnostics
) -> dict[str, Type]:
    """The types of the derived columns."""
    try:
        ordered = derives_in_order(dataset)
    except CycleError as error:
        ordered = []
        _report_cycle([derives_of(dataset)[name] for name in reversed(error.args[1])], diagnostics)
    types: dict[str, Type] = {}
    for derive in dict.fromkeys([*ordered, *dataset.all(Derive)]):
        name, key = derive.column, fold(derive.column.text)
        types[key] = Typing(types, columns.before(name), diagnostics).check(derive.expression)
        reads_itself = any(fold(read.text) == key for read in columns_in(derive.expression))
        if (place := columns.in_files(name.text)) and not reads_itself:
            message = f"This hides the column {as_code(name.text)} in {place}."
            diagnostics.warning(
                "duplicate", name.span, message, "Give the new column another name."
            )
    for clause in dataset.all(Where):
        Typing(types, columns, diagnostics).check(clause.condition, "a condition")
    return types


def _report_cycle(circle: list[Derive], diagnostics: Diagnostics) -> None:
    path = " → ".join(derive.column.text for derive in circle)
    message = f"Columns are derived from each other in a circle: {path}."
    fix = "Derive one of them from the file's own columns."
    diagnostics.error("cycle", circle[0].column.span, message, fix)


def _check_derived_criterion(
    column: Name, criterion: Criterion, derived: Type, diagnostics: Diagnostics
) -> None:
    for literal in criterion.values:
        given = type_of_constant(literal.value)
        # A condition also matches 1 and 0.
        if (
            derived
            and given != derived
            and not (derived == "a condition" and literal.value in (0, 1))
        ):
            message = f"{as_code(column.text)} is derived as {derived}, but this is {given}."
            fix = (
                "Use `true` or `false`." if derived == "a condition" else "Name one of its values."
            )
            diagnostics.error("wrong-type", literal.span, message, fix)


def _check_roles(dataset: Dataset, diagnostics: Diagnostics) -> None:
    roles: dict[str, tuple[str, Name]] = {}
    outputs = [("a model's output", clause.column) for clause in dataset.all(FittedModel)]
    for role, name in [*outputs, *roles_of(dataset)]:
        earlier, first = roles.setdefault(fold(name.text), (role, name))
        if earlier != role:
            message = f"{as_code(name.text)} cannot be both {earlier} and {role}."
            see = (first.span, f"it is {earlier} here")
            diagnostics.error("conflict", name.span, message, "Give it one role.", see=see)
    answers, features = answers_of(dataset), features_of(dataset)
    for name in [*features, *dataset.names("reveal")]:
        role, first = roles.get(fold(name.text), ("", name))
        fix = f"Take it out of `{'features' if name in features else 'reveal'}`."
        if role not in ("", "protected", "a probability", "a model's output"):
            code = "label-as-feature" if role == "the label" else "conflict"
            message = f"{as_code(name.text)} is {role}, so it cannot be a feature."
            diagnostics.error(code, name.span, message, fix, see=(first.span, f"it is {role} here"))
        elif not role and fold(name.text) in answers:
            message = f"{as_code(name.text)} gives the label away through `derive`."
            diagnostics.error("label-as-feature", name.span, message, fix)
    if dataset.names("features") and not features:
        message, span = "`drop` leaves none of the `features`.", dataset.names("drop")[0].span
        diagnostics.error("conflict", span, message, "Remove one of the two clauses.")


def _check_reveal(dataset: Dataset, diagnostics: Diagnostics) -> None:
    dropped = {fold(name.text): name for name in dataset.names("drop")}
    for name in dataset.names("reveal"):
        if first := dropped.get(fold(name.text)):
            message = f"{as_code(name.text)} is both dropped and revealed."
            see = (first.span, "it is dropped here")
            diagnostics.error("conflict", name.span, message, "Keep one of the two.", see=see)


def _check_counts(dataset: Dataset, diagnostics: Diagnostics) -> None:
    label = dataset.first(Label)
    for name in dataset.names("frequency") if label and label.out_of else ():
        assert label
        message = "`out of` already says how many people each line stands for."
        see = (label.span, "the counts")
        diagnostics.error("conflict", name.span, message, "Remove `frequency`.", see=see)


def _check_sample(dataset: Dataset, diagnostics: Diagnostics) -> None:
    sample, label = dataset.first(Count, "sample"), dataset.first(Label)
    if sample and sample.balanced and (label is None or label.task == "regression"):
        message = "A balanced sample takes equally many rows of each class, and there are none."
        diagnostics.error("wrong-task", sample.span, message, "Remove `balanced`.")
