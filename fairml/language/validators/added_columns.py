"""Checks estimated groups, fitted models, free text and the markers of single columns."""

from collections.abc import Iterable
from pathlib import Path

from fairml.language.constants import write_text
from fairml.language.dataset_facts import derives_of, features_of, models_of, roles_of
from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Expression, Name, columns_in
from fairml.language.model import Dataset, Derive, FreeText, Missing, Protected, Where
from fairml.language.validators.blocks import repeats
from fairml.language.validators.columns import Columns
from fairml.language.wording import as_code, joined
from fairml.names import fold, select
from fairml.phrases import spell_value
from fairml.reading import is_url


def check_added_columns(dataset: Dataset, columns: Columns, diagnostics: Diagnostics) -> None:
    _check_new_names(dataset, columns, diagnostics)
    for clause in dataset.all(Protected):
        if clause.probabilities:
            _check_probabilities(clause, diagnostics)
    expressions = [clause.expression for clause in dataset.all(Derive)]
    expressions += [clause.condition for clause in dataset.all(Where)]
    check_not_estimated(dataset, expressions, diagnostics)
    visible = [*dataset.names("features", "reveal"), *dataset.names("categorical")]
    check_not_estimated(dataset, visible, diagnostics)
    _check_models(dataset, diagnostics)
    _check_texts(dataset, diagnostics)
    _check_markers(dataset, columns, diagnostics)


def check_not_estimated(
    dataset: Dataset, uses: Iterable[Expression], diagnostics: Diagnostics
) -> None:
    """An estimated group has a probability for each row, and no value."""
    estimated = {fold(c.column.text): c for c in dataset.all(Protected) if c.probabilities}
    for name in (name for use in uses for name in columns_in(use)) if estimated else ():
        if clause := estimated.get(fold(name.text)):
            message = f"{as_code(name.text)} is only estimated, so no row has a value for it."
            fix = (
                f"Use one of its probabilities, such as {as_code(clause.probabilities[0][1].text)}."
            )
            diagnostics.error(
                "conflict", name.span, message, fix, see=(clause.span, "declared here")
            )


def _check_new_names(dataset: Dataset, columns: Columns, diagnostics: Diagnostics) -> None:
    derives, models = derives_of(dataset), models_of(dataset)
    estimated = [clause.column for clause in dataset.all(Protected) if clause.probabilities]
    for name in [*(clause.column for clause in models.values()), *estimated]:
        key = fold(name.text)
        if derive := derives.get(key):
            message = f"A `derive` makes a column {as_code(name.text)} too."
            diagnostics.repeated(name.span, derive.column.span, message, "Rename one.")
        elif name not in estimated and (place := columns.in_files(name.text)):
            message = f"There is a column {as_code(name.text)} in {place} already."
            diagnostics.error("duplicate", name.span, message, "Give the model another name.")


def _check_probabilities(clause: Protected, diagnostics: Diagnostics) -> None:
    groups = [group for group, _ in clause.probabilities]
    for names, what in ((groups, "group"), ([name for _, name in clause.probabilities], "column")):
        for name, first in repeats((fold(name.text), name) for name in names):
            diagnostics.repeated(
                name.span, first.span, f"The {what} {as_code(name.text)} comes twice."
            )
    if len(groups) < 2:
        message = "The probabilities of a row add up to 1, so there are at least two."
        fix = "Add the other groups. `derive p_other = 1 - p` makes the rest into one."
        diagnostics.error("missing-argument", groups[0].span, message, fix)
        return
    known = [group.text for group in groups]
    for side in filter(None, (clause.privileged, clause.unprivileged)):
        fix = f"Name {joined(map(write_text, known), 'or')}."
        if side.operator not in ("in", "!="):
            diagnostics.error("wrong-type", side.span, "Estimated groups have only names.", fix)
            continue
        for value in (Name(literal.span, spell_value(literal.value)) for literal in side.values):
            if fold(value.text) not in map(fold, known):
                message = f"There is no probability for the group {write_text(value.text)}."
                diagnostics.unknown("absent-value", value, message, known, fix, write_text)


def _check_models(dataset: Dataset, diagnostics: Diagnostics) -> None:
    models = models_of(dataset)
    for name in dataset.names("features", "reveal"):
        if fold(name.text) in models:
            message = f"{as_code(name.text)} is a model's output, which is never a feature."
            fix = "Take it out. An experiment judges it with `prediction`."
            diagnostics.error("conflict", name.span, message, fix)
    for path in (clause.path for clause in models.values() if clause.path):
        if is_url(path.text) or not path.text or not path.text.isprintable():
            message = "A model is loaded from a file on this computer only, since that runs code."
            diagnostics.error("bad-source", path.span, message, "Copy it here and give its path.")
        elif not _exists(path):
            message = f"There is no file {as_code(path.text)}."
            fix = "Paths start from the folder of the file that holds them."
            diagnostics.warning("missing-file", path.span, message, fix)


def _exists(path: Name) -> bool:
    try:
        return (path.span.document.path.parent / Path(path.text).expanduser()).is_file()
    except (OSError, RuntimeError):
        return False


def _check_texts(dataset: Dataset, diagnostics: Diagnostics) -> None:
    jobs = {fold(name.text): (role, name) for role, name in roles_of(dataset)}
    jobs |= {key: ("a model's output", one.column) for key, one in models_of(dataset).items()}
    jobs |= {fold(name.text): ("categorical", name) for name in dataset.names("categorical")}
    features = [name.text for name in features_of(dataset)]
    for clause in dataset.all(FreeText):
        if clause.embed and (not clause.embed.text or is_url(clause.embed.text)):
            message = "`embed` takes the name of a published model, or a folder."
            fix = 'Write it like `embed "sentence-transformers/all-MiniLM-L6-v2"`.'
            diagnostics.error("bad-source", clause.embed.span, message, fix)
        for name in clause.columns:
            if fold(name.text) in jobs:
                job, first = jobs[fold(name.text)]
                message = f"{as_code(name.text)} cannot be both {job} and free text."
                see = (first.span, f"it is {job} here")
                diagnostics.error("conflict", name.span, message, "Give it one role.", see=see)
            elif features and not any(select(feature, [name.text]) for feature in features):
                message = f"{as_code(name.text)} is not among the `features`, so nothing reads it."
                diagnostics.warning("no-effect", name.span, message, "Add it to `features`.")


def _check_markers(dataset: Dataset, columns: Columns, diagnostics: Diagnostics) -> None:
    """Markers apply as a file is read."""
    estimated = (fold(c.column.text) for c in dataset.all(Protected) if c.probabilities)
    derived = (
        key
        for key, derive in derives_of(dataset).items()
        if all(fold(name.text) != key for name in columns_in(derive.expression))
    )
    made = {*estimated, *derived, *models_of(dataset)}
    for name in (name for clause in dataset.all(Missing) for name in clause.columns):
        if fold(name.text) in made:
            message = f"Markers apply as the data is read, and {as_code(name.text)} is made later."
            fix = "Name the column that it is made from, or derive `none` for that value."
            diagnostics.error("conflict", name.span, message, fix)
