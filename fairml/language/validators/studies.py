"""Checks what a study needs of its dataset, and the clauses that name no method or metric."""

from fairml.language.clause_options import ABOUT
from fairml.language.constants import write_name
from fairml.language.dataset_facts import features_of
from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Literal, Name, Node
from fairml.language.facts import Facts
from fairml.language.forms import FORMS
from fairml.language.imports import KnownDatasets
from fairml.language.model import (
    About,
    Clause,
    Dataset,
    Label,
    Prediction,
    Protect,
    Protected,
    Threshold,
)
from fairml.language.validators.arguments import check_arguments, check_choices, check_series
from fairml.language.validators.blocks import repeats
from fairml.language.validators.columns import Columns
from fairml.language.validators.needs import require_classifier, require_validation
from fairml.language.values import constant, is_number
from fairml.language.wording import as_code, listed
from fairml.names import fold

SCALES = ("standard", "minmax", "maxabs", "none")


def check_study(
    facts: Facts, datasets: KnownDatasets, columns: Columns, diagnostics: Diagnostics
) -> None:
    study = facts.study
    _check_needs(study.dataset, facts.dataset, study.kind == "experiment", diagnostics)
    _check_protect(facts, diagnostics)
    if about := study.all(About):
        entries = [entry for clause in about for entry in clause.entries]
        check_arguments(about[0].keyword, entries, ABOUT, None, diagnostics)
    for name in study.names("scale"):
        if name.text.lower() not in SCALES:
            diagnostics.unknown(
                "unknown-option", name, f"There is no scale {as_code(name.text)}.", SCALES
            )
    for threshold in study.all(Threshold):
        _check_threshold(threshold, facts, diagnostics)
    _check_test_on(facts, datasets, diagnostics)
    if facts.certain and study.kind == "audit":
        _check_audit(facts, diagnostics)
    elif facts.certain:
        _check_experiment(facts, diagnostics)


def _check_needs(use: Name, dataset: Dataset, needs_label: bool, diagnostics: Diagnostics) -> None:
    for keyword in ("protected", *["label"] * needs_label):
        if dataset.complete and not dataset.all(Clause, keyword):
            message = f"The dataset {as_code(use.text)} has no `{keyword}` clause."
            fix = f"Add one, like `{FORMS[keyword]}`."
            see = (use.span, "this study needs it")
            diagnostics.error("missing-clause", dataset.name.span, message, fix, see=see)


def _check_protect(facts: Facts, diagnostics: Diagnostics) -> None:
    groupings = [names for clause in facts.study.all(Protect) for names in clause.groupings]
    known = [clause.column.text for clause in facts.protected.values()]
    for names in groupings:
        for name, first in repeats((fold(name.text), name) for name in names):
            diagnostics.repeated(
                name.span, first.span, f"{as_code(name.text)} is crossed with itself."
            )
        for name in names:
            if facts.dataset.complete and known and fold(name.text) not in facts.protected:
                message = f"{as_code(name.text)} is not protected in `{facts.dataset.name.text}`."
                fix = f"Add a `protected` clause for it there, or use {listed(known, 'or')}."
                diagnostics.unknown("not-protected", name, message, known, fix, write_name)
    whole = (
        (frozenset(fold(name.text) for name in names), Name(names[0].span.to(names[-1].span), ""))
        for names in groupings
    )
    for name, first in repeats(whole):
        diagnostics.repeated(name.span, first.span, "This grouping is listed twice.")


def _check_threshold(clause: Threshold, facts: Facts, diagnostics: Diagnostics) -> None:
    for node in check_choices(clause.rate, diagnostics) if clause.rate else ():
        _check_share(node, "A rate", diagnostics, strict=True)
    levels = check_choices(clause.value, diagnostics) if clause.value else []
    for node in [*levels, *(check_series(clause.over, diagnostics) if clause.over else ())]:
        _check_share(node, "A threshold", diagnostics, strict=False)
    if isinstance(clause.value, Literal) and clause.value.percent:
        edit = f"rate {clause.value.span.text}"
        message = "A percentage could mean a cut-off on the score or a share of the rows."
        fix = f"Write `{edit}` for a share, or `{constant(clause.value):g}` for a cut-off."
        diagnostics.error("wrong-type", clause.value.span, message, fix, edit=edit)
    if clause.value and clause.shared:
        message = "A fixed threshold is the same for every variant already."
        diagnostics.warning("no-effect", clause.span, message, "Remove `shared`.")
    span = clause.keyword.span
    if not require_classifier(facts, span, "`threshold`", diagnostics):
        return
    if facts.certain and facts.task != "binary":
        message = f"`threshold` is for a binary label, and this one is {facts.label_kind}."
        diagnostics.error("wrong-task", span, message, "Remove the clause.")
    elif not clause.value:
        require_validation(facts, span, "This threshold is fitted", diagnostics)
    if clause.shared and not clause.value and facts.certain and not facts.classifiers:
        message = "A shared threshold comes from the unmitigated classifier, and there is none."
        diagnostics.error("no-classifier", span, message, "Add a `classifier`, or remove `shared`.")


def _check_share(node: Node, what: str, diagnostics: Diagnostics, *, strict: bool) -> None:
    value = constant(node) if isinstance(node, Literal) else None
    if not is_number(value) or not (0 < value < 1 if strict else 0 <= value <= 1):
        message = f"{what} cannot be {as_code(node.span.text)}."
        fix = "Use a share such as `70%`." if strict else "Use a score from 0 to 1."
        diagnostics.error("out-of-range", node.span, message, fix)


def _check_test_on(facts: Facts, datasets: KnownDatasets, diagnostics: Diagnostics) -> None:
    names = facts.study.names("test")
    for name, first in repeats((name.text, name) for name in names):
        diagnostics.repeated(name.span, first.span, f"{as_code(name.text)} is tested on twice.")
    for name in names:
        other = datasets.find(name)
        if other is None or not other.complete:
            continue
        _check_needs(name, other, True, diagnostics)
        label = other.first(Label)
        theirs = {fold(clause.column.text) for clause in other.all(Protected)}
        lacking = [
            clause.column.text for key, clause in facts.protected.items() if key not in theirs
        ]
        fix = f"Let it extend the first: `dataset {name.text} extends {facts.dataset.name.text}`."
        if other is facts.dataset:
            message = "This would test the variants on the rows that they learnt from."
            diagnostics.error("conflict", name.span, message, "Name a dataset with other rows.")
        elif label and facts.label and label.task != facts.task:
            message = f"The label of `{name.text}` is not {facts.label_kind}."
            diagnostics.error("wrong-task", name.span, message, fix)
        elif theirs and lacking:
            message = f"`{name.text}` does not protect {listed(lacking)}."
            diagnostics.error("not-protected", name.span, message, fix)


def _check_audit(facts: Facts, diagnostics: Diagnostics) -> None:
    predictions = facts.study.all(Prediction)
    if not predictions and not facts.label:
        message = "The audit has nothing to judge: no predictions and no label."
        fix = f"Add a clause like `{FORMS['prediction']}`, or give the dataset a `label`."
        diagnostics.error("missing-clause", facts.study.name.span, message, fix)


def _check_experiment(facts: Facts, diagnostics: Diagnostics) -> None:
    study, name = facts.study, as_code(facts.dataset.name.text)
    fix = f"Give it a split like `{FORMS['split']}`."
    if "train" not in facts.parts and (facts.trains or not facts.predictions):
        diagnostics.error("bad-split", study.dataset.span, f"{name} has no rows to train on.", fix)
    elif facts.has_predictions and facts.parts == {"train"} and not study.names("test"):
        message = f"{name} holds no rows back, so the predictions cannot be judged."
        diagnostics.error("bad-split", study.dataset.span, message, fix)
    elif facts.has_predictions and "validation" in facts.parts and "test" not in facts.parts:
        for clause in study.all(Clause, "require")[:1]:
            message = f"Requirements are judged on the test part, and {name} has none."
            diagnostics.error("bad-split", clause.keyword.span, message, fix)
    for clause in study.all(Clause, "test"):
        require_classifier(facts, clause.keyword.span, "`test on`", diagnostics)
    visible = [*facts.dataset.names("reveal"), *features_of(facts.dataset)]
    seen = [name for name in visible if fold(name.text) in facts.protected]
    if seen and not facts.predictions and (forbid := study.forbids("protected")):
        message = f"Every variant reads {as_code(seen[0].text)}, so all would be ruled out."
        fix, see = "Keep it out of the features, or drop this clause.", (seen[0].span, "a feature")
        diagnostics.error("conflict", forbid.span, message, fix, see=see)
