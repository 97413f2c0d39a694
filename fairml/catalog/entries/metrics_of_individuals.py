"""Metrics that compare individuals, or those who are alike in one column."""

from fairml.catalog.metric_families import (
    DISTANCES,
    EXPLAINED_BY,
    IN_OWN_UNITS,
    MINUS,
    OUTCOMES_ALONE,
    REPAIR,
    ROWS_ALONE,
    SHARE,
    WITHIN,
    difference,
    individual,
)
from fairml.catalog.schema import Parameter

_INDIVIDUAL = (
    individual(
        "theil_index",
        "Inequality between individuals in benefit (decision minus label, plus one); 0 is none.",
    ),
    individual(
        "generalized_entropy_index",
        "Inequality between individuals in benefit; a larger alpha stresses unearned benefit.",
        parameters=(
            Parameter(
                "alpha",
                ("float",),
                "The order; 1 gives the Theil index.",
                default=2,
                minimum=0,
                exclusive_minimum=True,
                maximum=100,
            ),
            WITHIN,
        ),
    ),
    individual(
        "consistency",
        "The share of a row's nearest neighbours that have the same outcome.",
        1.0,
        parameters=(
            Parameter(
                "neighbors",
                ("int",),
                "How many rows to look at, the row itself among them.",
                default=5,
                minimum=2,
                maximum=100,
            ),
            WITHIN,
        ),
        bounds=SHARE,
        **ROWS_ALONE,
    ),
    *(individual(name, f"{text}.", **REPAIR) for name, text in DISTANCES.items()),
    *(
        difference(f"{name}_difference", f"{text}, {MINUS}.", name, **(IN_OWN_UNITS | REPAIR))
        for name, text in DISTANCES.items()
    ),
)

_CONDITIONAL = (
    difference(
        "explainable_discrimination",
        "The part of the gap in favourable outcomes, privileged minus unprivileged, that the "
        "sides' spread over the explanatory column accounts for.",
        "selection_rate",
        harms="above",
        family="conditional",
        parameters=(EXPLAINED_BY,),
        customary=None,
        **OUTCOMES_ALONE,
    ),
    difference(
        "illegal_discrimination",
        "The part of the gap in favourable outcomes, privileged minus unprivileged, that remains "
        "between rows alike in the explanatory column.",
        "selection_rate",
        harms="above",
        family="conditional",
        parameters=(EXPLAINED_BY,),
        **OUTCOMES_ALONE,
    ),
)

ENTRIES = _INDIVIDUAL + _CONDITIONAL
