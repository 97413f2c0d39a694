"""Checks classifiers, mitigation chains and analyses against each other and against the data."""

import keyword
from collections.abc import Sequence
from itertools import pairwise

from fairml.catalog import ANALYSES, ESTIMATORS, MITIGATIONS, Analysis, Estimator, Mitigation
from fairml.language.dataset_facts import models_of
from fairml.language.diagnostics import Diagnostics, Replacement
from fairml.language.facts import (
    Facts,
    brings_classifier,
    estimator_for,
    ignored_weights,
    is_auto,
    is_score,
)
from fairml.language.model import Call, Calls
from fairml.language.validators.arguments import check_arguments
from fairml.language.validators.columns import Columns
from fairml.language.validators.names import check_call, check_task
from fairml.language.validators.needs import (
    require_classifier,
    require_known_groups,
    require_no_text,
    require_sides,
    require_validation,
)
from fairml.language.wording import as_code
from fairml.names import fold

_Step = tuple[Call, Mitigation]
_RANKS = {"pre": 0, "in": 1, "own": 1, "post": 2}
_STAGE_NOUNS = {
    "pre": "repairs the data before training",
    "in": "wraps the training",
    "own": "is its own classifier",
    "post": "adjusts a trained classifier's decisions",
}


def check_steps(facts: Facts, columns: Columns, diagnostics: Diagnostics) -> None:
    study = facts.study
    for call in study.calls("analyze"):
        analysis = check_call(call, ANALYSES, columns, diagnostics)
        if analysis and check_task(call, analysis, facts, diagnostics):
            _check_analysis(call, analysis, facts, diagnostics)
    if study.kind == "audit":
        return
    for clause in study.all(Calls, "classifier", "regressor"):
        _check_estimator(clause, facts, columns, diagnostics)
    prepared = _check_mitigations(study.calls("prepare"), facts, columns, diagnostics)
    for call, entry in prepared:
        if entry.stage != "pre":
            message = f"`{entry.name}` {_STAGE_NOUNS[entry.stage]}, so it cannot prepare the data."
            diagnostics.error("stage-order", call.name.span, message, "Use it in a `mitigation`.")
    prepared = [step for step in prepared if step[1].stage == "pre"]
    _check_weights(prepared, facts, diagnostics)
    if facts.predictions and not facts.trains:
        _check_wrapped(prepared, facts, diagnostics)
    for chain in facts.chains:
        steps = _check_mitigations(chain, facts, columns, diagnostics)
        if _check_order(steps, diagnostics):
            _check_weights([*prepared, *steps], facts, diagnostics)
        _check_scores(steps, facts, diagnostics)
        if not brings_classifier(chain):
            _check_wrapped(steps, facts, diagnostics)
    _check_auto(facts, diagnostics)


def _check_analysis(call: Call, entry: Analysis, facts: Facts, diagnostics: Diagnostics) -> None:
    if not entry.takes_text:
        require_no_text(facts, call, diagnostics)
    if entry.needs_groups:
        require_known_groups(facts, call, diagnostics)
    if not entry.needs_predictor:
        return
    models = models_of(facts.dataset)
    plain = [one for one in facts.predictions if fold(one.column.text) not in models]
    if facts.trains or (entry.takes_fitted_model and facts.predictions and not plain):
        return
    if facts.study.kind == "audit" or facts.predictions:
        message = f"`{entry.name}` questions a classifier, and this study has only its decisions."
        fix = "Use it in an `experiment` with a `classifier`"
        fix += (
            ", or make each `prediction` the output of a `model`."
            if entry.takes_fitted_model
            else "."
        )
        diagnostics.error("no-classifier", call.name.span, message, fix)
    require_classifier(facts, call.name.span, f"`{entry.name}`", diagnostics)


def _check_estimator(
    clause: Calls, facts: Facts, columns: Columns, diagnostics: Diagnostics
) -> None:
    (call,) = clause.calls
    fitting = "regressor" if facts.task == "regression" else "classifier"
    if facts.certain and clause.keyword.text != fitting:
        message = f"The label is {facts.label_kind}, which takes a {fitting}."
        fix = f"Write `{fitting}`."
        diagnostics.error("wrong-task", clause.keyword.span, message, fix, edit=fitting)
    if "." in call.name.text:
        # The class is never imported here: checking a model must run none of its code.
        check_arguments(call.name, call.arguments, None, None, diagnostics, sweeps=True)
        for name in (call.name, *(argument.name for argument in call.arguments)):
            if not all(p.isidentifier() and not keyword.iskeyword(p) for p in name.text.split(".")):
                message = f"{as_code(name.text)} is not a name that Python accepts."
                diagnostics.error("bad-name", name.span, message, "Spell it as the class does.")
        return
    entry = check_call(call, ESTIMATORS, columns, diagnostics)
    if entry:
        _check_needs(call, entry, facts, diagnostics)


def _check_needs(
    call: Call, entry: Estimator | Mitigation, facts: Facts, diagnostics: Diagnostics
) -> None:
    if check_task(call, entry, facts, diagnostics):
        if entry.needs_sides:
            require_sides(facts, call, facts.groupings, diagnostics)
        if entry.needs_sides or (
            isinstance(entry, Mitigation) and not entry.takes_estimated_groups
        ):
            require_known_groups(facts, call, diagnostics)
        if not entry.takes_text:
            require_no_text(facts, call, diagnostics)
        if entry.needs_validation:
            require_validation(facts, call.name.span, f"`{entry.name}` is fitted", diagnostics)


def _check_mitigations(
    calls: Sequence[Call], facts: Facts, columns: Columns, diagnostics: Diagnostics
) -> list[_Step]:
    """The steps that the catalog knows."""
    steps = []
    for call in calls:
        if (entry := check_call(call, MITIGATIONS, columns, diagnostics)) is None:
            continue
        steps.append((call, entry))
        _check_needs(call, entry, facts, diagnostics)
    return steps


def _check_order(steps: Sequence[_Step], diagnostics: Diagnostics) -> bool:
    for (earlier_call, earlier), (call, entry) in pairwise(steps):
        if _RANKS[entry.stage] < _RANKS[earlier.stage]:
            ordered = sorted(steps, key=lambda step: _RANKS[step[1].stage])
            text = " then ".join(step.span.text for step, _ in ordered)
            message = (
                f"`{entry.name}` {_STAGE_NOUNS[entry.stage]}, so it cannot follow "
                f"`{earlier.name}`, which {_STAGE_NOUNS[earlier.stage]}."
            )
            edit = Replacement(steps[0][0].span.to(steps[-1][0].span), text)
            is_whole = edit.span.text.lower().split().count("then") == len(steps) - 1
            fix = f"Write {as_code(text)}."
            diagnostics.error(
                "stage-order", call.name.span, message, fix, edit=edit if is_whole else None
            )
            return False
        if _RANKS[entry.stage] == _RANKS[earlier.stage] == 1:
            message = f"`{earlier.name}` and `{entry.name}` would both take over the training."
            fix, see = (
                "Give each its own `mitigation` clause.",
                (earlier_call.name.span, "the first"),
            )
            diagnostics.error("stage-order", call.name.span, message, fix, see=see)
            return False
    return True


def _check_scores(steps: Sequence[_Step], facts: Facts, diagnostics: Diagnostics) -> None:
    """Chains of post-processors alone also run on each `prediction`."""
    on_predictions = facts.task == "binary" and all(entry.stage == "post" for _, entry in steps)
    without = [one.column for one in facts.predictions if on_predictions and not is_score(one)]
    for call, entry in steps:
        if entry.needs_scores and without:
            source = without[0]
            message = (
                f"`{entry.name}` needs scores, and {as_code(source.text)} gives only decisions."
            )
            fix = "Use `EqualizedOdds` or `auto`, which need none, or give it scores to work on."
            if any(source is earlier.name for earlier, _ in steps):
                fix = "Give each its own `mitigation` clause."
            see = (source.span, "no scores here")
            diagnostics.error("conflict", call.name.span, message, fix, see=see)
            return
        without += [call.name] * (not entry.gives_scores)


def _check_wrapped(steps: Sequence[_Step], facts: Facts, diagnostics: Diagnostics) -> None:
    for call, entry in steps:
        if entry.stage != "post" and facts.predictions and not facts.classifiers:
            message = f"`{entry.name}` {_STAGE_NOUNS[entry.stage]}, but nothing is trained here."
            fix = "Add a `classifier` or `regressor`, or use a post-processor."
            diagnostics.error("no-classifier", call.name.span, message, fix)
        elif entry.stage != "pre" and not facts.classifiers:
            require_classifier(facts, call.name.span, f"`{entry.name}`", diagnostics)
        for classifier in (
            facts.classifiers if entry.stage == "in" and not entry.aims_at_goal else ()
        ):
            inner = estimator_for(classifier)
            if inner and not inner.path:
                message = f"`{entry.name}` cannot refit `{inner.name}`: it wraps scikit-learn only."
                fix, see = (
                    "Put the two in separate experiments.",
                    (classifier.span, "the classifier"),
                )
                diagnostics.error("conflict", call.name.span, message, fix, see=see)


def _check_weights(steps: Sequence[_Step], facts: Facts, diagnostics: Diagnostics) -> None:
    column = next(iter(facts.dataset.names("weight")), None)
    entries = [entry for _, entry in steps]
    for classifier in [*facts.classifiers, None]:
        estimator = estimator_for(classifier) if classifier else None
        takers: list[tuple[Call, Estimator | Mitigation]] = [*steps]
        takers += [(classifier, estimator)] if classifier and estimator else []
        for giver, taker in ignored_weights(column is not None, entries, estimator):
            call, entry = takers[taker]
            ignores = f"`{entry.name}` takes no sample weights"
            if giver is not None:
                message = f"`{entries[giver].name}` works through sample weights, but {ignores}."
                fix = "Use a classifier that takes them, or put the two in separate experiments."
                fix = fix if taker == len(steps) else "Give each its own `mitigation` clause."
                span, see = steps[giver][0].name.span, (call.name.span, "this would ignore them")
                diagnostics.error("ignored-weights", span, message, fix, see=see)
            elif column and (taker < len(steps) or not any(e.emits_weights for e in entries)):
                message = f"{ignores}, so it would ignore the column {as_code(column.text)}."
                fix = "Use a method that takes them, or a dataset without `weight`."
                see = (column.span, "the weights")
                diagnostics.error("ignored-weights", call.name.span, message, fix, see=see)


def _check_auto(facts: Facts, diagnostics: Diagnostics) -> None:
    clauses = [c for c in facts.study.all(Calls, "mitigation") if any(map(is_auto, c.calls))]
    for clause in clauses:
        if clause.calls[1:] or clause.calls[0].arguments:
            message = "`auto` stands for whole chains, so it takes no arguments and no `then`."
            fix = "Write `mitigation auto` on its own; `prepare` puts a step in front of it."
            diagnostics.error("stage-order", clause.span, message, fix)
        elif clause is not clauses[0]:
            diagnostics.repeated(clause.span, clauses[0].span, "`mitigation auto` is given twice.")
        elif facts.certain and not (facts.classifiers or facts.predictions):
            message = "`auto` needs a classifier, a regressor or a prediction to work on."
            diagnostics.error("no-classifier", clause.calls[0].span, message, "Add one.")
        elif "validation" not in facts.parts:
            require_validation(facts, clause.calls[0].span, "`auto` searches", diagnostics)
        elif facts.certain and not facts.automatic_chains:
            message = "None of the mitigations that `auto` stands for suits this experiment."
            fix = "Add a `classifier` or `regressor`, or name the mitigations yourself."
            if facts.selects_by_score:
                message = "`auto` would decide without scores here, and `select` needs them."
                fix = "Select by a metric of decisions, such as `balanced_accuracy`."
            diagnostics.error("conflict", clause.calls[0].span, message, fix)
