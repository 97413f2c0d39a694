"""What to try when an experiment ends without a variant that meets its requirements."""

import math
from collections.abc import Mapping, Sequence

from fairml.report import words
from fairml.report.records import Record, Variant, describe
from fairml.report.requirement_sentences import checks_of, estimate_of, judged
from fairml.report.view import Study

TOPIC = "What to try"
# The methods that aim at a gap in decisions, of which `mitigation auto` always has one.
_DIRECT = ("GroupThresholds", "ExponentiatedGradient")
_STRONG_PROXY = 0.2

# Each variant's failed checks on the validation rows.
Misses = Mapping[Variant, Sequence[Record]]


def advice(study: Study) -> list[str]:
    if not (study.trains and study.record["select"]):
        return []
    for repeat in range(study.rounds):
        if repeat not in study.choices:
            return _none_qualifies(study, repeat)
    failed = [check for _, check in judged(study) if not check["met"]]
    if not failed:
        return []
    if all(check["value"] is None for check in failed):
        return [_too_few_rows("test")]
    margin = ["`with confidence` after the requirement selects only variants with a margin."]
    if any(one.get("with_confidence") for one in study.record["requirements"]):
        margin = ["Try a method that aims further inside the range."]
    return [
        *(_small_groups(failed) or _uncertain_groups(study, failed) or margin),
        "Do not pick another variant by its test values, which would then flatter it.",
    ]


def _none_qualifies(study: Study, repeat: int) -> list[str]:
    checks = {variant: checks_of(variant, "validation", repeat) for variant in study.ran}
    misses = {
        variant: [check for check in own if not check["met"]]
        for variant, own in checks.items()
        if own and "trivial" not in variant.flags
    }
    if all("trivial" in variant.flags for variant in study.ran):
        return [
            "Every variant gives nearly everyone the same decision. Try another classifier"
            + ", or `threshold max balanced_accuracy`" * (study.record["task"] == "binary")
            + "."
        ]
    if not misses:
        return []
    if all(any(check["value"] is None for check in own) for own in misses.values()):
        return [_too_few_rows("validation")]
    nearest = min(misses.values(), key=len)
    return [
        *_forbidden(misses),
        *_too_wide(study, misses),
        *(_small_groups(nearest) or _uncertain_groups(study, nearest)),
        _other_methods(study, misses),
    ]


def _too_few_rows(split: str) -> str:
    return (
        f"A required value is undefined on {words.split(split)}, most often because a group has "
        f"too few of them. Give that part a larger share in `split`, merge rare groups with "
        "`derive`, or change `ignore groups below`."
    )


def _forbidden(misses: Misses) -> list[str]:
    able = [v.label for v, own in misses.items() if not own and "ruled_out" in v.flags]
    if not able:
        return []
    return [
        f"{words.listing(able, 3)} would qualify without `forbid protected at decision`. "
        "Remove that only if the law lets the decision use the attribute."
    ]


def _too_wide(study: Study, misses: Misses) -> list[str]:
    by_text = {one["text"]: one for one in study.record["requirements"]}

    def in_range(check: Record) -> bool:
        estimate = estimate_of(by_text[check["requirement"]], check)
        return estimate.lies_in(estimate.range or (None, None))

    if not any(own and all(map(in_range, own)) for own in misses.values()):
        return []
    return [
        "Some values lie in the range, but their intervals are too wide for `with confidence`. "
        "More validation and test rows narrow them."
    ]


def _small_groups(failed: Sequence[Record]) -> list[str]:
    """The small groups in the failed checks, whose rates are mostly chance."""
    small: dict[str, int] = {}
    dispensable = True
    for check in failed:
        few = [group for group in check["groups"] if group.get("small")]
        concerned = [
            group
            for group in few
            if check["group"] in (None, group["group"]) or group["side"] == "privileged"
        ]
        small |= {words.quoted(group["group"]): group["rows"] for group in concerned}
        # Without the privileged side, or with one group left, there is nothing to compare.
        if concerned and (
            len(check["groups"]) - len(few) < 2 or any(g["side"] == "privileged" for g in few)
        ):
            dispensable = False
    if not small:
        return []
    sizes = [f"{name} has {words.count(rows, 'row')}" for name, rows in small.items()]
    cure = "Get more rows, draw the groups wider, or give that part a larger share in `split`."
    if dispensable:
        cure = "Merge rare groups with `derive`, or use `ignore groups below 30 rows`."
    among = words.split(failed[0]["split"])
    return [f"Among {among}, {words.listing(sizes, 4)}, too few to judge a rate by. {cure}"]


def _uncertain_groups(study: Study, failed: Sequence[Record]) -> list[str]:
    """The groups whose interval could not fit into the required range, whatever the method."""
    widths = {
        one["text"]: one["high"] - one["low"]
        for one in study.record["requirements"]
        if None not in (one["low"], one["high"])
    }
    names = [
        words.quoted(check["group"])
        for check in failed
        if check["group"] is not None
        and check["verdict"] == "inconclusive"
        and None not in (check["low"], check["high"])
        and check["high"] - check["low"] > widths.get(check["requirement"], math.inf)
    ]
    if not names:
        return []
    return [
        f"For {words.listing([*dict.fromkeys(names)], 4)} the interval is wider than the required "
        "range, so chance decides the outcome. Get more rows, or merge rare groups with `derive`."
    ]


def _other_methods(study: Study, misses: Misses) -> str:
    metrics = {check["metric"] for own in misses.values() for check in own}
    if metrics and not any(describe(metric).per_grouping for metric in metrics):
        return "Only overall performance falls short. Try other classifiers or more features."
    tried = " ".join(variant.family for variant in study.variants)
    if study.record["task"] == "binary" and not any(name in tried for name in _DIRECT):
        return "Add `mitigation auto`, which tries methods that aim at the required gap."
    proxies = [
        words.quoted(proxy["feature"])
        for proxy in sorted(study.proxies, key=lambda proxy: -proxy["strength"])
        if proxy["attribute"] in study.protect and proxy["strength"] >= _STRONG_PROXY
    ]
    drop = f", or `drop` what gives the group away: {words.listing(proxies[:3])}" * bool(proxies)
    return (
        "`sweep` the parameters of the mitigations (`fairml list NAME` shows them), try "
        f"`mitigation auto` or other classifiers{drop}."
    )
