"""Which checks a study's headline is about."""

from dataclasses import dataclass

from fairml.report.view import checks
from fairml.report.view.checks import Check, worst
from fairml.report.view.study import Study, remembered


@dataclass(frozen=True)
class Story:
    # What the headline is about.
    lead: Check | None
    # The worst gap between groups, which is the lead unless that is a matter of performance.
    gap: Check | None
    # The worst of all that no requirement gates.
    other: Check | None


@remembered
def story(study: Study) -> Story:
    everything, deciding = checks.judged(study), checks.deciding(study)
    all_gaps = [c for c in everything if c.attribute in study.protect and c.split == study.split]
    own = study.gap()
    # A gap without a range has no verdict, so it leads only where no other gives cause for concern.
    ranged = [c for c in all_gaps if c.estimate.range or c.measure == own]
    gap = worst(c for c in deciding if c.attribute) or worst(ranged or all_gaps)
    lead = worst(c for c in deciding if c.unmet) or gap
    rest = [
        check
        for check in everything
        if check is not lead
        and (not check.requirement or check.split != study.split or not study.choices)
        and not (check.requirement and study.is_audit)
    ]
    # Of equally grave ones, a gap in a judged grouping matters more than a side effect.
    other = max(
        checks.worst_first(rest),
        key=lambda check: (check.gravity, check.attribute in study.protect),
        default=None,
    )
    return Story(lead, lead if lead and lead.attribute else gap, other)
