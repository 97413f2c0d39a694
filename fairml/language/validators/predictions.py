"""Checks what a study judges and how it breaks that down: `prediction`, `controls` and `over`."""

from fairml.catalog import METRICS
from fairml.language.dataset_facts import models_of, roles_of
from fairml.language.diagnostics import Diagnostics
from fairml.language.facts import Facts
from fairml.language.forms import FORMS
from fairml.language.model import Call, FreeText, Over, Prediction
from fairml.language.validators.added_columns import check_not_estimated
from fairml.language.validators.blocks import among_key
from fairml.language.validators.columns import Columns
from fairml.language.validators.criteria import check_criterion
from fairml.language.validators.expressions import Typing
from fairml.language.values import entry_for
from fairml.language.wording import as_code
from fairml.names import fold


def check_predictions(facts: Facts, columns: Columns, diagnostics: Diagnostics) -> None:
    study = facts.study
    for clause in facts.predictions:
        if clause.favorable:
            columns.check_values(clause.column, clause.favorable.values)
            check_criterion(clause.favorable, diagnostics, ranks=True)
        if clause.among:
            Typing(columns.types, columns, diagnostics).check(clause.among, "a condition")
            check_not_estimated(facts.dataset, [clause.among], diagnostics)
        if facts.certain:
            _check_prediction(clause, facts, diagnostics)
        if study.kind == "experiment":
            _check_as_variant(clause, facts, diagnostics)
    others: list[Prediction | Over] = [*facts.predictions, *study.all(Over)]
    texts = {fold(name.text) for clause in facts.dataset.all(FreeText) for name in clause.columns}
    for name in [*(clause.column for clause in others), *study.names("controls")]:
        columns.check(name)
        check_not_estimated(facts.dataset, [name], diagnostics)
        if fold(name.text) in texts:
            message = f"{as_code(name.text)} is free text, which only a classifier can read."
            diagnostics.error("conflict", name.span, message, "Name another column.")
    _check_controls(facts, diagnostics)
    for over in study.all(Over):
        _check_over(over, facts, columns, diagnostics)


def _check_prediction(clause: Prediction, facts: Facts, diagnostics: Diagnostics) -> None:
    if clause.favorable and facts.task != "binary":
        message = f"`favorable` makes a yes or a no, but the label is {facts.label_kind}."
        fix = "Leave it out to judge the predictions as they are, or make the label binary."
        diagnostics.error("wrong-task", clause.favorable.span, message, fix)
    elif not clause.favorable and facts.task == "binary":
        message = "This does not say which predictions are favourable."
        fix = f"Write it like `{FORMS['prediction']}`, or give a label that is not binary."
        diagnostics.error("wrong-task", clause.span, message, fix)
    elif facts.label and fold(clause.column.text) == fold(facts.label.column.text):
        message = "This is the label's own column, so every prediction would be right."
        fix = "Remove `prediction` to judge the labels alone."
        if facts.label.out_of:
            message = "This column counts people, so it is no decision."
        report = diagnostics.error if facts.label.out_of else diagnostics.warning
        report("conflict", clause.column.span, message, fix)


def _check_as_variant(clause: Prediction, facts: Facts, diagnostics: Diagnostics) -> None:
    first = facts.predictions[0]
    if among_key(clause) != among_key(first):
        message = "The variants of an experiment are compared on the same rows."
        fix = "Give every `prediction` the same `among`, or judge the stages in an `audit`."
        see = (first.span, "the first is judged on other rows")
        diagnostics.error("conflict", clause.span, message, fix, see=see)
    key = fold(clause.column.text)
    for name in facts.dataset.names("features", "reveal"):
        if fold(name.text) == key and key not in models_of(facts.dataset):
            message = f"{as_code(name.text)} is judged as a prediction, so it is never a feature."
            fix, see = "Take it out of the features.", (name.span, "it is a feature here")
            diagnostics.error("conflict", clause.column.span, message, fix, see=see)


def _check_controls(facts: Facts, diagnostics: Diagnostics) -> None:
    controls = facts.study.names("controls")
    judged = set(facts.protected)
    judged |= {fold(name.text) for role, name in roles_of(facts.dataset) if role == "a probability"}
    outcomes = {fold(clause.column.text) for clause in facts.predictions}
    if facts.label:
        outcomes.add(fold(facts.label.column.text))
    for name in controls:
        if fold(name.text) in judged:
            message = f"{as_code(name.text)} is protected, so it is no legitimate factor."
            fix = "Take it out of `controls`. To compare within its groups, use `within`."
            diagnostics.error("conflict", name.span, message, fix)
        elif fold(name.text) in outcomes:
            message = f"{as_code(name.text)} is an outcome, and no factor that explains one."
            diagnostics.error("conflict", name.span, message, "Take it out of `controls`.")
    if controls and facts.certain and not _adjusts(facts):
        message = "No metric of this study is adjusted, so the controls would not be used."
        reasons = {
            "task": "Remove them: the adjusted metrics need a binary or continuous label.",
            "groups": "Remove them: the adjusted metrics need each row's own group.",
            "sides": "Name a `privileged` side in the dataset.",
        }
        lack = facts.lack(METRICS["adjusted_difference"])
        fix = reasons.get(lack or "", "Add `adjusted_difference` to `metrics`.")
        report = diagnostics.error if lack else diagnostics.warning
        report("no-effect", controls[0].span, message, fix)


def _adjusts(facts: Facts) -> bool:
    named = [entry_for(node, METRICS) for node in facts.study.walk() if isinstance(node, Call)]
    if not facts.study.calls("metrics"):
        named += [METRICS[name] for name in facts.default_metrics]
    return any(metric and metric.needs_controls for metric in named)


def _check_over(over: Over, facts: Facts, columns: Columns, diagnostics: Diagnostics) -> None:
    name = over.column
    derived = columns.types.get(fold(name.text))
    if over.period and derived not in (None, "a date"):
        message = f"`{over.period}` takes a date, but {as_code(name.text)} is derived as {derived}."
        edit = f"over {name.span.text}"
        diagnostics.error("wrong-type", over.span, message, f"Write {as_code(edit)}.", edit=edit)
    elif fold(name.text) in {fold(one.column.text) for group in facts.groupings for one in group}:
        message = f"{as_code(name.text)} is a group that is judged, so no period would have a gap."
        diagnostics.error("conflict", name.span, message, "Name the column of dates or periods.")
