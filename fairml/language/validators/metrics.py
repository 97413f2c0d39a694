"""Checks that each metric applies, and that `require`, `select` and `threshold` can be met."""

from fairml.catalog import METRICS, Metric
from fairml.language.diagnostics import Diagnostics, Replacement
from fairml.language.facts import Facts, gives_scores, is_score
from fairml.language.forms import FORMS
from fairml.language.model import Call, Goal, Require, Select, Threshold
from fairml.language.validators.columns import Columns
from fairml.language.validators.names import check_call, check_task
from fairml.language.validators.needs import (
    require_classifier,
    require_known_groups,
    require_sides,
    require_validation,
)
from fairml.language.validators.requirements import check_requirements
from fairml.language.wording import as_code


def check_metrics(facts: Facts, columns: Columns, diagnostics: Diagnostics) -> None:
    study = facts.study

    def checked(call: Call, *, judged: bool = True) -> Metric | None:
        metric = check_call(call, METRICS, columns, diagnostics)
        if metric and not diagnostics.has_error_in(call.name.span):
            _check_applies(call, metric, facts, judged, diagnostics)
        return metric

    for call in study.calls("metrics"):
        checked(call, judged=False)
    requirements, selections = study.all(Require), study.all(Select)
    for clause in [*selections, *requirements]:
        what = f"`{clause.keyword.text}`"
        has_classifier = require_classifier(facts, clause.keyword.span, what, diagnostics)
        if has_classifier and clause is [*selections, *requirements][0]:
            require_validation(facts, clause.keyword.span, f"{what} picks a variant", diagnostics)
    for requirement in requirements:
        checked(requirement.metric)
    check_requirements(facts, diagnostics)
    searches = [threshold.goal for threshold in study.all(Threshold) if threshold.goal]
    for goal in [*(selection.goal for selection in selections), *searches]:
        for call in filter(None, (goal.metric, goal.gap)):
            if metric := checked(call):
                _check_goal(goal, call, metric, goal in searches, diagnostics)
                if metric.needs_scores and goal not in searches and facts.has_scores:
                    _check_scores(call, facts, diagnostics)


def _check_scores(call: Call, facts: Facts, diagnostics: Diagnostics) -> None:
    """`select` may be left with any one variant, so each needs a value."""
    lasts = (chain[-1] for chain in facts.chains if not gives_scores(chain))
    plain = (clause.column for clause in facts.predictions if not is_score(clause))
    for name in [*(last.name for last in lasts), *plain][:1]:
        message = f"`{call.name.text}` needs scores, and {as_code(name.text)} gives only decisions."
        fix = "Select by a metric such as `balanced_accuracy`, or leave that variant out."
        diagnostics.error(
            "bad-goal", call.name.span, message, fix, see=(name.span, "no scores here")
        )


def _check_applies(
    call: Call, metric: Metric, facts: Facts, judged: bool, diagnostics: Diagnostics
) -> None:
    """A metric that is `judged` must have a value for every grouping in `protect`."""
    if not facts.certain or not check_task(call, metric, facts, diagnostics):
        return
    bins = [argument for argument in call.arguments if argument.name.text.lower() == "bins"]
    if bins and metric.parameter("bins") and facts.task != "regression":
        message = f"`bins` divides a continuous label, and this one is {facts.label_kind}."
        diagnostics.error("wrong-task", bins[0].span, message, "Remove the argument.")
    lack, name = facts.lack(metric), f"`{metric.name}`"
    is_audit = facts.study.kind == "audit"
    if lack == "label":
        message = f"{name} needs the true outcomes, and the dataset has no label."
        fix = f"Add one, like `{FORMS['label']}`."
    elif lack == "groups":
        require_known_groups(facts, call, diagnostics)
        return
    elif lack == "controls":
        message = f"{name} adjusts for legitimate factors, and the study names none."
        fix = f"Add a clause like `{FORMS['controls']}`."
    elif lack in ("predictions", "scores") and not (is_audit or facts.predictions):
        if not judged:
            require_classifier(facts, call.name.span, name, diagnostics)
        return
    elif lack == "predictions":
        message = f"{name} needs decisions, and this audit judges only the labels."
        fix = f"Add a clause like `{FORMS['prediction']}`."
    elif lack == "scores":
        message = f"{name} needs scores, and the predictions are plain decisions."
        fix = f"Give a score with a cut-off, like `{FORMS['prediction']}`."
    elif lack == "repair":
        message = f"{name} measures a repair of the features, and this study makes none."
        fix = "Use it in an experiment with a mitigation that changes the features."
    elif judged and metric.needs_repair:
        message = f"{name} is measured on the training rows only, so it cannot judge a variant."
        fix = "List it after `metrics`."
    else:
        if lack == "sides" or (judged and metric.needs_sides):
            instead = metric.without_sides or ""
            require_sides(facts, call, facts.groupings, diagnostics, instead)
        return
    diagnostics.error("metric-not-applicable", call.name.span, message, fix)


def _check_goal(
    goal: Goal, call: Call, metric: Metric, is_search: bool, diagnostics: Diagnostics
) -> None:
    word = goal.span._replace(end=goal.span.start + len(goal.direction))
    name, better = f"`{metric.name}`", "max" if metric.ideal else "min"
    if is_search and goal.direction == "closest":
        message = "A threshold is chosen by one metric."
        diagnostics.error(
            "bad-goal", word, message, "Write it like `threshold max balanced_accuracy`."
        )
    elif is_search and (metric.needs_rows or metric.needs_labels > metric.needs_predictions):
        message = f"{name} does not count decisions, so it cannot pick a threshold."
        diagnostics.error(
            "bad-goal", call.name.span, message, "Use one such as `balanced_accuracy`."
        )
    elif goal.direction == "closest" and metric.ideal is None:
        message = f"{name} has no best value to come close to."
        fix = "Write it like `select closest accuracy, statistical_parity_difference`."
        diagnostics.error("bad-goal", call.name.span, message, fix)
    elif goal.direction not in ("closest", better) and metric.ideal is not None:
        message = f"{name} is best at {metric.ideal:g}, so `{goal.direction}` picks the worst."
        fix = f"Write `{better}` for the value nearest to {metric.ideal:g}."
        diagnostics.warning("bad-goal", word, message, fix, edit=Replacement(word, better))
