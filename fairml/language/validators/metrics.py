"""Checks that each metric applies, and that `require`, `select` and `threshold` can be met."""

from math import inf

from fairml.catalog import METRICS, Metric
from fairml.language.diagnostics import Findings, Replacement
from fairml.language.expressions import Literal
from fairml.language.facts import Facts
from fairml.language.forms import FORMS
from fairml.language.model import Baseline, Call, Goal, Require, Select, Threshold
from fairml.language.validators.arguments import check_rising
from fairml.language.validators.columns import Columns
from fairml.language.validators.names import check_call, check_task
from fairml.language.validators.needs import require_classifier, require_sides, require_validation
from fairml.language.values import constant

# The nearest metric that needs no privileged side.
_WITHOUT_SIDES = {
    "statistical_parity_difference": "demographic_parity_difference",
    "disparate_impact": "demographic_parity_ratio",
    "equal_opportunity_difference": "equal_opportunity_gap",
    "average_odds_difference": "equalized_odds_difference",
}


def check_metrics(facts: Facts, columns: Columns, findings: Findings) -> None:
    study = facts.study

    def checked(call: Call, *, judged: bool = True) -> Metric | None:
        metric = check_call(call, METRICS, columns, findings)
        if metric and not findings.has_error_in(call.name.span):
            _check_applies(call, metric, facts, judged, findings)
        return metric

    for call in study.calls("metrics"):
        checked(call, judged=False)
    requirements, selections = study.all(Require), study.all(Select)
    for clause in [*selections, *requirements]:
        what = f"`{clause.keyword.text}`"
        has_classifier = require_classifier(facts, clause.keyword.span, what, findings)
        if has_classifier and clause is [*selections, *requirements][0]:
            require_validation(facts, clause.keyword.span, f"{what} picks a variant", findings)
    for requirement in requirements:
        _check_requirement(requirement, checked(requirement.metric), findings)
    searches = [threshold.goal for threshold in study.all(Threshold) if threshold.goal]
    for goal in [*(selection.goal for selection in selections), *searches]:
        for call in filter(None, (goal.metric, goal.gap)):
            if metric := checked(call):
                _check_goal(goal, call, metric, goal in searches, findings)


def _check_applies(
    call: Call, metric: Metric, facts: Facts, judged: bool, findings: Findings
) -> None:
    """A metric that is `judged` must have a value for every grouping in `protect`."""
    if not facts.certain or not check_task(call, metric, facts, findings):
        return
    lack, name = facts.lack(metric), f"`{metric.name}`"
    is_audit = facts.study.kind == "audit"
    if lack == "label":
        message = f"{name} needs the true outcomes, and the dataset has no label."
        fix = f"Add one, like `{FORMS['label']}`."
    elif lack in ("predictions", "scores") and not is_audit:
        if not judged:
            require_classifier(facts, call.name.span, name, findings)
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
            instead = _WITHOUT_SIDES.get(metric.name, "")
            require_sides(facts, call, facts.groupings, findings, instead)
        return
    findings.error("metric-not-applicable", call.name.span, message, fix)


def _check_requirement(clause: Require, metric: Metric | None, findings: Findings) -> None:
    operator = clause.operator
    if operator.text in ("<", ">"):
        message, edit = "A requirement includes its bound.", f"{operator.text}="
        findings.error("bad-requirement", operator.span, message, f"Write `{edit}`.", edit=edit)
    elif operator.text in ("==", "!="):
        message = "A measured value never equals a number exactly."
        fix = f"Give a range, like `{FORMS['require']}`."
        findings.error("bad-requirement", operator.span, message, fix)
    elif isinstance(clause.low, Literal) and isinstance(clause.high, Literal):
        check_rising(clause.low, clause.high, findings)
    last = clause.high or clause.low
    assert last
    span = operator.span.to(last.span)
    if metric is None or findings.has_error_in(span) or isinstance(last, Baseline):
        return
    low = constant(clause.low) if isinstance(clause.low, Literal) else -inf
    high = constant(clause.high) if isinstance(clause.high, Literal) else inf
    least, most = metric.bounds
    least, most = -inf if least is None else least, inf if most is None else most
    possible = f"`{metric.name}` lies between {least:g} and {most:g}".replace("inf", "infinity")
    fix = "Give a bound inside that range; 80% is `0.8`."
    if low > most or high < least:
        findings.error("bad-requirement", span, f"This is never met: {possible}.", fix)
    elif low <= least and high >= most:
        findings.warning("bad-requirement", span, f"This is always met: {possible}.", fix)
    elif metric.family == "two-sided" and metric.ideal == 0 and low == -inf and high > 0:
        edit = f"in -{last.span.text}..{last.span.text}"
        message = f"`{metric.name}` has a sign, so a gap of any size below zero would pass."
        findings.warning("bad-requirement", span, message, f"Write `{edit}`.", edit=edit)
    elif metric.per_grouping and metric.ideal is not None and not low <= metric.ideal <= high:
        message = f"Groups that are treated alike give {metric.ideal:g}, which would fail this."
        findings.warning("bad-requirement", span, message, "Check the direction of the bound.")


def _check_goal(
    goal: Goal, call: Call, metric: Metric, is_search: bool, findings: Findings
) -> None:
    word = goal.span._replace(end=goal.span.start + len(goal.direction))
    name, better = f"`{metric.name}`", "max" if metric.ideal else "min"
    if is_search and goal.direction == "closest":
        message = "A threshold is chosen by one metric."
        findings.error(
            "bad-goal", word, message, "Write it like `threshold max balanced_accuracy`."
        )
    elif is_search and (metric.needs_rows or metric.needs_labels > metric.needs_predictions):
        message = f"{name} does not count decisions, so it cannot pick a threshold."
        findings.error("bad-goal", call.name.span, message, "Use one such as `balanced_accuracy`.")
    elif goal.direction == "closest" and metric.ideal is None:
        message = f"{name} has no best value to come close to."
        fix = "Write it like `select closest accuracy, statistical_parity_difference`."
        findings.error("bad-goal", call.name.span, message, fix)
    elif goal.direction not in ("closest", better) and metric.ideal is not None:
        message = f"{name} is best at {metric.ideal:g}, so `{goal.direction}` picks the worst."
        fix = f"Write `{better}` for the value nearest to {metric.ideal:g}."
        findings.warning("bad-goal", word, message, fix, edit=Replacement(word, better))
