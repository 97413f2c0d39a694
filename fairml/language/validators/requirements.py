"""Checks that each `require` can be met and can be missed, and guards the side that matters."""

from collections.abc import Sequence
from math import inf

from fairml import spec
from fairml.catalog import METRICS, Metric
from fairml.language.diagnostics import Diagnostics
from fairml.language.expressions import Literal
from fairml.language.facts import Facts
from fairml.language.forms import FORMS
from fairml.language.model import Baseline, Require
from fairml.language.spans import Span
from fairml.language.validators.arguments import check_rising
from fairml.language.values import choices, constant, entry_for, value_of
from fairml.names import fold
from fairml.spec.clauses import open_sides


def check_requirements(facts: Facts, diagnostics: Diagnostics) -> None:
    clauses = facts.study.all(Require)
    metrics = [entry_for(clause.metric, METRICS) for clause in clauses]
    bounds = [_bounds(clause, metric) for clause, metric in zip(clauses, metrics, strict=True)]
    # A clause that does not parse may hold the other bound.
    unguarded = open_sides(bounds) if facts.study.complete else []
    for clause, metric, own in zip(clauses, metrics, bounds, strict=True):
        _check_operator(clause, diagnostics)
        span = _bound_span(clause)
        if metric is None or diagnostics.has_error_in(span):
            continue
        if isinstance(bound := clause.low or clause.high, Baseline):
            _check_baseline(bound, facts, diagnostics)
        if own.metric in unguarded:
            _report_open_side(clause, metric, diagnostics)
        elif not isinstance(bound, Baseline):
            others = [other for other in bounds if other.metric == own.metric]
            _check_range(clause, metric, others, diagnostics)


def _bound_span(clause: Require) -> Span:
    last = clause.high or clause.low
    assert last
    return clause.operator.span.to(last.span)


def _bounds(clause: Require, metric: Metric | None) -> spec.Requirement:
    """Enough of the requirement to tell which sides of which metric it bounds."""
    defaults = {one.name: one.default for one in metric.parameters} if metric else {}
    given = {
        argument.name.text.lower(): fold(str([value_of(n) for n in choices(argument.value)][:1]))
        for argument in clause.metric.arguments
    }
    arguments = {name: value for name, value in given.items() if value != str([defaults.get(name)])}
    low, high = (_number(end) for end in (clause.low, clause.high))
    least, most = (
        spec.Baseline() if isinstance(e, Baseline) else None for e in (clause.low, clause.high)
    )
    named = spec.Metric(metric.name if metric else "", arguments)
    return spec.Requirement(named, low, high, at_least=least, at_most=most)


def _number(end: Literal | Baseline | None) -> float | None:
    return constant(end) if isinstance(end, Literal) else None


def _check_baseline(bound: Baseline, facts: Facts, diagnostics: Diagnostics) -> None:
    if bound.factor and constant(bound.factor) <= 0:
        message, fix = "This factor loses the baseline.", "Use a number above 0, such as `0.99`."
        diagnostics.error("out-of-range", bound.factor.span, message, fix)
    if not facts.certain:
        return
    if facts.study.kind == "audit" and len(facts.predictions) < 2:
        message = "`baseline` is the first `prediction`, and this audit has no other to compare."
        fix = "Give a number, or add the `prediction` to compare with it."
        diagnostics.error("no-baseline", bound.span, message, fix)
    elif (
        facts.study.kind == "experiment"
        and facts.trains
        and not (facts.predictions or facts.classifiers)
    ):
        message = "`baseline` is a `prediction` or an unmitigated classifier, and there is neither."
        diagnostics.error(
            "no-baseline", bound.span, message, "Add a `classifier`, or give a number."
        )


def _report_open_side(clause: Require, metric: Metric, diagnostics: Diagnostics) -> None:
    """The edit mirrors the one bound around the ideal value."""
    assert metric.ideal is not None
    end, edit = clause.high if metric.harms == "below" else clause.low, None
    if (
        isinstance(end, Literal)
        and (bound := constant(end)) != metric.ideal
        and _is_possible(bound, metric)
    ):
        mirrored = -bound if metric.ideal == 0 else 1 / bound if bound > 0 else None
        edit = mirrored and "in {:.3g}..{:.3g}".format(*sorted([bound, mirrored]))
    direction, operator = ("low", ">=") if metric.harms == "below" else ("high", "<=")
    message = (
        f"A {direction} `{metric.name}` harms the unprivileged, "
        f"and this would pass however {direction} it is."
    )
    fix = f"Write `{edit}`." if edit else f"Bound that side too, with `{operator}`."
    diagnostics.error("bad-requirement", _bound_span(clause), message, fix, edit=edit or None)


def _is_possible(value: float, metric: Metric) -> bool:
    least, most = metric.bounds
    return (least is None or least < value) and (most is None or value < most)


def _check_operator(clause: Require, diagnostics: Diagnostics) -> None:
    operator = clause.operator
    if operator.text in ("<", ">"):
        message, edit = "A requirement includes its bound.", f"{operator.text}="
        diagnostics.error("bad-requirement", operator.span, message, f"Write `{edit}`.", edit=edit)
    elif operator.text in ("==", "!="):
        message = "A measured value never equals a number exactly."
        fix = f"Give a range, like `{FORMS['require']}`."
        diagnostics.error("bad-requirement", operator.span, message, fix)
    elif isinstance(clause.low, Literal) and isinstance(clause.high, Literal):
        check_rising(clause.low, clause.high, diagnostics)


def _check_range(
    clause: Require, metric: Metric, alike: Sequence[spec.Requirement], diagnostics: Diagnostics
) -> None:
    """`alike` are all the study's requirements on this metric."""
    span = _bound_span(clause)
    low = constant(clause.low) if isinstance(clause.low, Literal) else -inf
    high = constant(clause.high) if isinstance(clause.high, Literal) else inf
    least, most = metric.bounds
    least, most = -inf if least is None else least, inf if most is None else most
    possible = f"`{metric.name}` lies between {least:g} and {most:g}".replace("inf", "infinity")
    fix = "Give a bound inside that range; 80% is `0.8`."
    is_open_below = all(other.low is None and not other.at_least for other in alike)
    if low > most or high < least:
        diagnostics.error("bad-requirement", span, f"This is never met: {possible}.", fix)
    elif any(other.high is not None and other.high < low for other in alike):
        message = f"Another requirement holds `{metric.name}` below this, so none could meet both."
        diagnostics.error("bad-requirement", span, message, "Change one of the two bounds.")
    elif low <= least and high >= most:
        diagnostics.error("bad-requirement", span, f"This is always met: {possible}.", fix)
    elif metric.family == "two-sided" and metric.ideal == 0 and is_open_below and high > 0:
        edit = f"in -{high:g}..{high:g}"
        message = f"`{metric.name}` has a sign, so a gap of any size below zero would pass."
        diagnostics.warning("bad-requirement", span, message, f"Write `{edit}`.", edit=edit)
    elif metric.per_grouping and metric.ideal is not None and not low <= metric.ideal <= high:
        message = f"Groups that are treated alike give {metric.ideal:g}, which would fail this."
        diagnostics.warning("bad-requirement", span, message, "Check the direction of the bound.")
