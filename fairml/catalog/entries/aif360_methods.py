"""The mitigations that only AIF360 has."""

from fairml.catalog import distortion_rules
from fairml.catalog.parameters import choice, listing, number, switch, whole
from fairml.catalog.schema import Mitigation

SUBGROUP_CONSTRAINT = choice(
    "constraint",
    "true_positive_rate_parity",
    "The rate that every union of groups should share.",
    "true_positive_rate_parity false_positive_rate_parity",
)

ENTRIES = (
    Mitigation(
        name="RejectOption",
        help="Within a band around the threshold, decides for the unprivileged side and against "
        "the privileged one. Takes the band with the best balanced accuracy that meets the bound "
        "(Kamiran, Karim and Zhang 2012).",
        stage="post",
        gives_scores=False,
        needs_scores=True,
        target="statistical_parity_difference",
        needs_sides=True,
        needs_validation=True,
        group_at_decision=True,
        conflict=lambda given, task: (
            "lowest must lie below highest." if given["lowest"] >= given["highest"] else None
        ),
        parameters=(
            choice(
                "metric",
                "statistical_parity_difference",
                "The gap to bound.",
                "statistical_parity_difference average_odds_difference "
                "equal_opportunity_difference",
            ),
            number("bound", 0.05, "How far from 0 the gap may lie, on validation.", "[0, 1]"),
            number("lowest", 0.01, "The lowest threshold tried.", "[0, 1)"),
            number("highest", 0.99, "The highest threshold tried.", "(0, 1]"),
            whole("thresholds", 100, "The number of thresholds tried.", 1, 1000),
            whole("margins", 50, "The number of band widths tried at each threshold.", 1, 1000),
        ),
    ),
    Mitigation(
        name="CalibratedEqualizedOdds",
        help="Gives a random share of the better-served side its base rate for a score, which "
        "evens out one error cost and keeps the scores calibrated. Other gaps often widen "
        "(Pleiss et al. 2017).",
        stage="post",
        needs_scores=True,
        target="generalized_false_negative_rate_difference",
        needs_sides=True,
        needs_validation=True,
        group_at_decision=True,
        parameters=(
            choice(
                "cost",
                "false_negatives",
                "The score-based error rate to even out; weighted mixes the two by the base rate.",
                "false_negatives false_positives weighted",
            ),
        ),
    ),
    Mitigation(
        name="DisparateImpactRemover",
        help="Moves each feature's values towards a distribution that both sides share, keeping "
        "their order within a side. Categories that both sides have stay as they are (Feldman et "
        "al. 2015).",
        stage="pre",
        target="statistical_parity_difference",
        needs_sides=True,
        changes_features=True,
        group_at_decision=True,
        parameters=(number("repair_level", 1.0, "How far to move them.", "[0, 1]"),),
    ),
    Mitigation(
        name="OptimizedPreprocessing",
        help="Changes training labels and the listed columns at random, until the sides' base "
        "rates are close, within limits on how much any row may change (Calmon et al. 2017).",
        stage="pre",
        target="statistical_parity_difference",
        needs_sides=True,
        takes_weights=False,
        changes_features=True,
        group_at_decision=True,
        conflict=distortion_rules.malformed,
        parameters=(
            listing(
                "costs",
                None,
                "The columns that may change, which must have few values. [column, cost] prices "
                "any change. [column, [values in order], up, down] prices moves along the order: "
                "a number is the cost of each step, and a list gives the cost of one step, of two "
                "and so on, the last for any more. Without down, it is the same as up.",
            ),
            number("promotion_cost", 1.0, "The cost of making a label favourable."),
            number("demotion_cost", 1.0, "The cost of making a label unfavourable."),
            choice("combine", "sum", "How the costs of one row's changes add up.", "sum max"),
            listing(
                "limits",
                None,
                "Pairs of a cost and the largest chance that a row's changes cost that or more. "
                "By default, the least chance of any change that can meet epsilon.",
            ),
            number("epsilon", 0.05, "The largest gap between the sides' base rates.", "[0, 1]"),
        ),
    ),
    Mitigation(
        name="PrejudiceRemover",
        help="Logistic regression for each side, with a penalty on what the score reveals about "
        "the side (Kamishima et al. 2012).",
        stage="own",
        target="statistical_parity_difference",
        needs_sides=True,
        group_at_decision=True,
        parameters=(
            number("eta", 25.0, "The weight of the penalty."),
            whole("max_iter", 100, "The most iterations."),
            switch(
                "exact_gradient",
                True,
                "With false, the search follows AIF360's inexact gradient and gives its numbers, "
                "which can lie far from the optimum.",
            ),
        ),
    ),
    Mitigation(
        name="MetaFairClassifier",
        help="Models features, label and side as one Gaussian, and shifts its decisions until the "
        "ratio of the sides' rates is high enough (Celis et al. 2019).",
        stage="own",
        target="statistical_parity_difference",
        needs_sides=True,
        takes_weights=False,
        parameters=(
            choice(
                "constraint",
                "demographic_parity",
                "The rate to even out.",
                "demographic_parity false_discovery_rate_parity",
            ),
            number("tau", 0.9, "The least ratio of the sides' rates, on train.", "[0, 1]"),
        ),
    ),
    Mitigation(
        name="GerryFair",
        help="A learner plays against an auditor that looks for the worst-served union of groups. "
        "Decides by a random mix of the learner's rounds (Kearns et al. 2018).",
        stage="own",
        target="equal_opportunity_gap",
        gives_scores=False,
        takes_weights=False,
        parameters=(
            SUBGROUP_CONSTRAINT,
            number(
                "gamma",
                0.001,
                "The largest violation on train: a subgroup's gap from the overall rate, times "
                "the share of all rows that its rate rests on.",
                "[0, 1]",
            ),
            number("C", 10.0, "How much a violation counts against the error.", "(0, )"),
            whole("max_iter", 50, "The most rounds.", 1, 100_000),
            choice(
                "oracle",
                "linear",
                "The learner's regression: linear, LinearSVR, a tree of depth 3, or RBF kernel "
                "ridge (at most 5,000 training rows).",
                "linear svr tree kernel",
            ),
        ),
    ),
)
