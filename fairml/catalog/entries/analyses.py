"""What `analyze` can add to the report."""

from fairml.catalog.entries.aif360_methods import SUBGROUP_CONSTRAINT
from fairml.catalog.parameters import also, choice, listing, number, whole
from fairml.catalog.schema import Analysis

ENTRIES = (
    Analysis(
        name="SubgroupScan",
        help="Searches all combinations of column values for the subgroup whose scores stray "
        "furthest from its labels, or, without scores, whose decisions stray furthest from those "
        "on other rows (MDSS; Zhang and Neill 2016).",
        parameters=(
            choice(
                "direction",
                "underpredicted",
                "Look for the subgroup that is treated worse than its labels warrant, or better.",
                "underpredicted overpredicted",
            ),
            also(
                listing(
                    "over",
                    None,
                    "The columns to combine. By default the features and the protected columns, "
                    "without those of more than 50 categories.",
                ),
                "column",
            ),
            number("penalty", 0.5, "What each value named in the subgroup costs its score."),
            whole("restarts", 10, "The number of searches, of which the best is kept.", 1, 1000),
        ),
    ),
    Analysis(
        name="SubgroupAudit",
        help="GerryFair's auditor: finds the union of groups whose gap from the overall rate, "
        "times its size, is largest (Kearns et al. 2018).",
        parameters=(SUBGROUP_CONSTRAINT,),
    ),
    Analysis(
        name="GapDrivers",
        help="Shows how much of a model's gap each column accounts for, beside what it adds to "
        "accuracy or R². The parts are Shapley values, and add up to the gap.",
        tasks=("binary", "regression"),
        needs_predictor=True,
        takes_fitted_model=True,
        parameters=(
            choice(
                "gap",
                "selection_rate",
                "The rate that the groups are compared by. For a regressor it is the mean.",
                "selection_rate true_positive_rate false_positive_rate",
            ),
            whole("samples", 20_000, "The number of rows drawn; more are more exact.", 100, 10**6),
        ),
    ),
    Analysis(
        name="Explain",
        help="Shows which of a row's values drive its score, by a linear model of similar rows "
        "(LIME; Ribeiro, Singh and Guestrin 2016). It puts those values in the report.",
        tasks=("binary", "regression"),
        needs_predictor=True,
        needs_groups=False,
        takes_text=False,
        parameters=(
            also(
                listing("rows", 0, "The rows to explain, counted from 0 in the test part."), "int"
            ),
            whole("features", 5, "The number of columns in each explanation."),
            number("kernel_width", 3.0, "How different a row may be and still count.", "(0, )"),
            whole("samples", 5000, "The number of similar rows drawn.", 10, 1_000_000),
        ),
    ),
)
