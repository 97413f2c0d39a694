"""The searches that aim at a study's `require` and `select`. They run on every backend."""

from fairml.catalog.schema import ANY_TASK, Mitigation, Parameter

_CONFIDENCE = Parameter(
    "confidence",
    ("float",),
    "How often all requirements should hold together on another sample as large as the "
    "validation part. For a single bound, 0.5 leaves next to no margin.",
    default=0.9,
    minimum=0.5,
    maximum=1,
    exclusive_maximum=True,
)

ENTRIES = (
    Mitigation(
        name="GroupShifts",
        help="Moves each group's cut-off or predictions just far enough to meet the requirements, "
        "with a margin for sampling error, at the least cost in performance. It needs the "
        "group at decision time.",
        stage="post",
        target="statistical_parity_difference",
        tasks=ANY_TASK,
        needs_validation=True,
        group_at_decision=True,
        aims_at_goal=True,
        parameters=(
            _CONFIDENCE,
            Parameter(
                "randomise",
                ("bool",),
                "Draw lots near the boundary where plain decisions miss a range or its margin, or "
                "cost over 0.005 more of the `select` metric. `forbid random decisions` rules it "
                "out too.",
                default=True,
            ),
        ),
    ),
    Mitigation(
        name="FairRefit",
        help="Trains the model anew so that it meets the requirements, with a margin for sampling "
        "error, at the least cost in performance. The result is one model that draws no lots, "
        "and neither reads nor estimates the group.",
        stage="in",
        target="statistical_parity_difference",
        tasks=ANY_TASK,
        needs_validation=True,
        aims_at_goal=True,
        parameters=(
            _CONFIDENCE,
            Parameter(
                "max_refits",
                ("int",),
                "The most refits. Each corrects for how far the last one strayed from the rule.",
                default=5,
                minimum=1,
                maximum=100,
            ),
        ),
    ),
    Mitigation(
        name="DropFeatures",
        help="Trains the model without one column after another, and keeps the best fit that meets "
        "the requirements. The report lists every set of columns tried.",
        stage="in",
        target="statistical_parity_difference",
        tasks=ANY_TASK,
        needs_validation=True,
        aims_at_goal=True,
        parameters=(
            Parameter("up_to", ("int",), "The most columns to drop.", default=3, minimum=1),
            Parameter(
                "width",
                ("int",),
                "How many of the best sets of one size each get one more column. Each costs a fit "
                "for every column.",
                default=1,
                minimum=1,
            ),
            _CONFIDENCE,
        ),
    ),
    Mitigation(
        name="OneThreshold",
        help="Moves one cut-off, the same for everyone, to where it performs best while meeting "
        "the requirements, with a margin for sampling error.",
        stage="post",
        target="statistical_parity_difference",
        needs_validation=True,
        needs_scores=True,
        aims_at_goal=True,
        parameters=(_CONFIDENCE,),
    ),
)
