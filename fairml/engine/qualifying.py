"""Which variants may be selected, and why the others lose. Only validation has a say in that."""

from collections.abc import Sequence

import numpy as np

from fairml.catalog.auto import can_aim_at
from fairml.engine.overview import select_clause
from fairml.engine.recording import Judged
from fairml.engine.rounds import Round
from fairml.measure import entry_of
from fairml.measure.selection import THIN_MARGIN, choose, is_safe, rate_leeway
from fairml.results import ROUNDING, Cause, Loss, VariantRecord, flag
from fairml.results.measures import RequirementCheck
from fairml.spec import Experiment, Requirement

_FLAG_OF: dict[Cause, str] = {
    "trivial": "trivial",
    "needs_group": "ruled_out",
    "randomised": "draws_lots",
}


def qualify(judged: Judged, experiment: Experiment, round_: Round, rates: Sequence[float]) -> None:
    """Flag the variant and say whether it qualifies. It must reach one of `rates`, if any."""
    record, select = judged.record, experiment.select
    if record["status"] != "ok":
        record["lost"] = Loss(cause=record["status"], missed=[]) if select else None
        return
    validation, test = judged.measured.get("validation"), judged.measured.get("test")
    first = validation or test
    off_rate = bool(validation and rates) and _flag_if_off_rate(judged, round_, rates)
    # A small share that the study itself asks for is a budget, and no way round a requirement.
    budgeted = bool(validation and rates) and not off_rate
    bars: dict[Cause, bool] = {
        "needs_group": record["needs_group"] and experiment.forbid_protected_at_decision,
        "randomised": record["randomised"] and experiment.forbid_random_decisions,
        "trivial": bool(first and first.trivial) and not budgeted,
        "off_rate": off_rate,
    }
    for cause, code in _FLAG_OF.items():
        if bars[cause]:
            flag(record, code)
    if experiment.requirements:
        record["passed"] = bool(test and test.met)
    if validation is None or select is None:
        return
    record["objective"] = objective = [
        validation.value(each) for each in (select.metric, select.gap) if each
    ]
    bars |= {"requirements": validation.met is False, "no_objective": None in objective}
    checks = validation.tables["requirements"]
    if causes := [cause for cause, barred in bars.items() if barred]:
        missed = dict.fromkeys(check["requirement"] for check in checks if not check["met"])
        record["lost"] = Loss(cause=causes[0], missed=list(missed))
        return
    record["qualifies"] = True
    if experiment.requirements:
        record["safe"] = _is_safe(judged, checks, experiment.requirements)


def _is_safe(
    judged: Judged, checks: Sequence[RequirementCheck], required: Sequence[Requirement]
) -> bool:
    if not judged.variant.aims_at_goal:
        return is_safe(checks, required)
    # It was fitted to these very rows, so only the method knows what margin it left.
    codes = {each["code"] for each in judged.record["flags"]}
    unaimed = {str(r) for r in required if r.metric.arguments or not can_aim_at(entry_of(r.metric))}
    # No search aims at the latest period, whose few rows err more than the whole.
    rest = [check for check in checks if check["period"] or check["requirement"] in unaimed]
    return codes.isdisjoint({THIN_MARGIN, "missed_bound"}) and is_safe(rest, required)


def select_from(field: Sequence[Judged], experiment: Experiment) -> Judged | None:
    """Mark the best variant as selected, and say why each other one that qualifies is not."""
    if experiment.select is None:
        return None
    best = choose(select_clause(experiment.select), [each.record for each in field])
    if best is None:
        return None
    best["selected"] = True
    for record in (each.record for each in field):
        if record["qualifies"] and record is not best:
            at_edge = record["safe"] is False and not _is_outscored(record, best, experiment)
            record["lost"] = Loss(cause="at_edge" if at_edge else "outscored", missed=[])
    return next(each for each in field if each.record is best)


def _is_outscored(record: VariantRecord, best: VariantRecord, experiment: Experiment) -> bool:
    """Whether it would lose even if it were as safe as the best."""
    assert experiment.select is not None
    pair: list[VariantRecord] = [{**each, "safe": True} for each in (best, record)]
    return choose(select_clause(experiment.select), pair) is pair[0]


def _flag_if_off_rate(judged: Judged, round_: Round, rates: Sequence[float]) -> bool:
    prediction, rows = judged.predictions["validation"], round_.parts["validation"].rows
    # The luck of a randomised variant's draws says nothing about its rate.
    favoured = prediction.decision if prediction.chance is None else prediction.chance
    reached = float(np.average(favoured, weights=rows.weight))
    nearest = min(rates, key=lambda rate: abs(rate - reached))
    if abs(reached - nearest) <= rate_leeway(nearest, len(rows)) + ROUNDING:
        return False
    sentence = (
        f"It gives {reached:.1%} of the validation rows the favourable outcome, where "
        f"`threshold rate` asks for {nearest:.1%}, so it cannot be compared with those that do."
    )
    flag(judged.record, "off_rate", sentence)
    return True
