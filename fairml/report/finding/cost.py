"""What a mitigation cost, and who bore it."""

from fairml.report import words
from fairml.report.view import vocabulary
from fairml.report.view.estimate import Estimate
from fairml.report.view.metric import Measure, named
from fairml.report.view.study import Study
from fairml.report.view.variant import Variant, is_compared, rate_of
from fairml.results.measures import Group

# What a group's loss is measured in, by preference.
_LOSSES = ("mean_absolute_error", "mean_squared_error", "accuracy")
# A group whose loss is under this share of the greatest bears next to none.
_SLIGHT = 0.1


def change(study: Study, variant: Variant, measure: Measure) -> Estimate | None:
    """After less before, with the interval from resampling the same rows for both."""
    if study.rounds > 1:
        return None
    records = study.shown(variant, variant.tables["changes"])
    found = (record for record in records if study.measure(record) == measure)
    return next((Estimate.between(record, study.in_units) for record in found), None)


def _moves(measure: Measure, old: Estimate, new: Estimate) -> str:
    assert old.value is not None
    assert new.value is not None
    if old.text == new.text:
        return f"stays at {new.text}"
    size = abs(new.value - old.value)
    by = words.points(size) if measure.metric.is_share else words.number(size, fine=True)
    return f"{'rises' if new.value > old.value else 'falls'} by {by}, from {old.text} to {new.text}"


def performance(study: Study, variant: Variant) -> list[str]:
    baseline = study.baseline(variant)
    said = []
    for measure in study.performances:
        new = variant.estimate(measure, study.split)
        old = baseline.estimate(measure, study.split) if baseline else None
        if new is None:
            continue
        name = measure.metric.heading
        name += f", in {study.record['label']}," * (measure.metric.name == "mean_absolute_error")
        if old is None or old.value is None or new.value is None:
            said.append(f"{name} is {new.in_full}.")
            continue
        told = f"{name} {_moves(measure, old, new)}."
        paired = change(study, variant, measure)
        if (
            paired
            and paired.low is not None
            and paired.high is not None
            and paired.low < paired.high
        ):
            noise = ", so it may be chance" * (paired.low <= 0 <= paired.high)
            ends = paired.uncertainty
            if measure.metric.is_share:
                scaled = (
                    words.number(100 * end, [0], decimals=1) for end in (paired.low, paired.high)
                )
                ends = f"{' to '.join(scaled)} points"
            told += f" The 95% interval of that change is {ends}{noise}."
        said.append(told)
    return said + _against_the_best(study, variant)


def _against_the_best(study: Study, variant: Variant) -> list[str]:
    """The real alternative may be another classifier, left unmitigated."""
    if not (study.trains and study.performances):
        return []
    measure = study.performances[0]
    rivals = {
        one: measure.metric.distance(value)
        for one in study.ran
        if not one.is_mitigated and (value := one.value(measure, study.split)) is not None
    }
    best = min(rivals, key=lambda one: rivals[one], default=None)
    new = variant.estimate(measure, study.split)
    old = best.estimate(measure, study.split) if best else None
    if (
        best in (variant, study.baseline(variant))
        or not (best and old and new)
        or new.value is None
    ):
        return []
    return [
        f"Against the best unmitigated model, {best.label}, {measure.metric.title} "
        f"{_moves(measure, old, new)}."
    ]


def bearers(study: Study, variant: Variant) -> list[str]:
    baseline = study.baseline(variant)
    said = []
    for attribute in study.protect if baseline else ():
        assert baseline is not None
        before = {group["group"]: group for group in study.groups(baseline, attribute)}
        pairs = [
            (before[group["group"]], group)
            for group in study.groups(variant, attribute)
            if is_compared(group) and group["group"] in before
        ]
        told = [_fewer_favoured(study, variant, pairs), _more_errors(study, pairs)]
        opening = f"In round {study.shown_round(variant) + 1}: " * (study.rounds > 1)
        said += [opening + " ".join(filter(None, told))] * any(told)
    return said


def _who(study: Study, group: Group) -> str:
    return vocabulary.people(study, group["attribute"], [group["group"]])


def _fewer_favoured(study: Study, variant: Variant, pairs: list[tuple[Group, Group]]) -> str:
    moves = [
        (new - old, f"{words.percent(new)} of {_who(study, after)}", words.percent(old))
        for before, after in pairs
        if (old := before["selection_rate"]) is not None
        and (new := after["selection_rate"]) is not None
        and words.percent(old) != words.percent(new)
    ]
    if not moves:
        return ""
    verb = vocabulary.favourable(study, variant).plural
    ends = dict.fromkeys([min(moves), max(moves)])
    told = [f"{who} {verb}, {'up' if by > 0 else 'down'} from {old}" for by, who, old in ends]
    return f"{'; '.join(told)}." + " No group gains." * (max(moves)[0] < 0 and len(moves) > 1)


def _more_errors(study: Study, pairs: list[tuple[Group, Group]]) -> str:
    known = [name for name in _LOSSES if any(rate_of(g, name) is not None for _, g in pairs)]
    if not known or study.judges_labels:
        return ""
    metric = named(known[0])
    losses = sorted(
        (
            (metric.distance(new) - metric.distance(old), _who(study, after), old, new)
            for before, after in pairs
            if (old := rate_of(before, metric.name)) is not None
            and (new := rate_of(after, metric.name)) is not None
        ),
        reverse=True,
    )
    if len(losses) < 2 or losses[0][0] <= 0:
        return ""
    most, least = (
        f"from {words.number(old, fine=True)} to {words.number(new, fine=True)}"
        for _, _, old, new in (losses[0], losses[-1])
    )
    if metric.is_share:
        return (
            f"Accuracy, which is agreement with the recorded labels, falls most for "
            f"{losses[0][1]}: it goes {most} for them, and {least} for {losses[-1][1]}."
        )
    share = "the whole" if losses[1][0] <= 0 else "nearly the whole"
    share = share if losses[1][0] < _SLIGHT * losses[0][0] else "the highest"
    return (
        f"{words.capital(losses[0][1])} bear {share} cost in {metric.title}: it goes {most} for "
        f"them, and {least} for {losses[-1][1]}."
    )
