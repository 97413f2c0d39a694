"""Performance against the gap: each variant's point, the Pareto front, and a short list."""

import math

from fairml.report.view.study import Study, remembered
from fairml.report.view.variant import Variant

# A table of more variants than this shows the notable ones, and folds the rest away.
MOST_ROWS = 24
# A longer front is thinned out.
_LONGEST_FRONT = 40


@remembered
def points(study: Study) -> dict[Variant, tuple[float, float]]:
    """Each variant's gap and performance, where it has both."""
    gap = study.gap()
    if not (gap and study.performances and study.trains):
        return {}
    return {
        variant: (x, y)
        for variant in study.ran
        if (x := variant.value(gap, study.split)) is not None
        and (y := variant.value(study.performances[0], study.split)) is not None
    }


@remembered
def front(study: Study) -> list[Variant]:
    """The variants that no other matches on both counts and beats on one, from the most even.

    Those that give nearly everyone the same decision take no part. Of equals, one is listed.
    """
    gap = study.gap()
    costs = {
        variant: (gap.metric.distance(x), study.performances[0].metric.distance(y))
        for variant, (x, y) in points(study).items()
        if gap and "trivial" not in variant.flags
    }
    best: list[Variant] = []
    for variant in sorted(costs, key=lambda one: (costs[one], one not in study.focus)):
        if not best or costs[variant][1] < costs[best[-1]][1]:
            best.append(variant)
    return best


def notable(study: Study) -> list[Variant]:
    """All variants if they are few; else those selected, the unmitigated, and the front."""
    if len(study.ran) <= MOST_ROWS:
        return study.ran
    unmitigated = [variant for variant in study.ran if not variant.is_mitigated]
    edge = front(study)[:: math.ceil(len(front(study)) / _LONGEST_FRONT) or 1]
    kept = {*study.focus_and_baselines, *study.choices.values(), *edge}
    kept.update(unmitigated if len(unmitigated) <= 4 else ())
    if not front(study):
        kept.update(study.ran[:: len(study.ran) // (MOST_ROWS // 2)])
    return sorted(kept, key=lambda variant: variant.number)
