"""The mitigations that Fairlearn has, alone or with AIF360."""

from collections.abc import Mapping
from typing import Any

from fairml.catalog.parameters import choice, number, switch, whole
from fairml.catalog.schema import ANY_TASK, Mitigation, Task

_CONSTRAINT = choice(
    "constraint",
    "auto",
    "What to equalise. auto is demographic_parity, or bounded_group_loss for a continuous label.",
    "auto demographic_parity equalized_odds true_positive_rate_parity false_positive_rate_parity "
    "error_rate_parity bounded_group_loss",
)
_LOSS = choice(
    "loss", "square", "The loss of bounded_group_loss on a continuous label.", "square absolute"
)


def _reduction_conflict(arguments: Mapping[str, Any], task: Task) -> str | None:
    constraint = arguments["constraint"]
    if task == "regression" and constraint not in ("auto", "bounded_group_loss"):
        return f"A continuous label takes the constraint bounded_group_loss, not {constraint}."
    if task == "regression" or constraint == "bounded_group_loss":
        if arguments.get("ratio_bound") is not None:
            return "bounded_group_loss takes upper_bound, not ratio_bound."
    elif arguments.get("upper_bound") is not None:
        return "upper_bound applies only to the constraint bounded_group_loss."
    return None


def _threshold_conflict(arguments: Mapping[str, Any], task: Task) -> str | None:
    if arguments["constraint"] != "equalized_odds":
        return None
    if arguments["objective"] not in ("accuracy", "balanced_accuracy"):
        return "equalized_odds takes the objective accuracy or balanced_accuracy."
    return "equalized_odds takes no tolerance." if arguments["tolerance"] else None


ENTRIES = (
    Mitigation(
        name="ExponentiatedGradient",
        help="Refits the classifier on reweighted rows until a random mix of the fits meets a "
        "constraint (Agarwal et al. 2018).",
        stage="in",
        target="statistical_parity_difference",
        gives_scores=False,
        tasks=("binary", "regression"),
        emits_weights=True,
        conflict=_reduction_conflict,
        parameters=(
            _CONSTRAINT,
            number(
                "difference_bound",
                0.01,
                "How far a group's rate may lie from the overall rate, on train.",
                "[0, 1]",
            ),
            number(
                "ratio_bound",
                None,
                "Bound the ratio of a group's rate and the overall rate instead of the difference.",
                "(0, 1]",
            ),
            _LOSS,
            number(
                "upper_bound",
                None,
                "The largest mean loss of a group, for bounded_group_loss. By default the lowest "
                "that a short search reaches.",
                "(0, )",
            ),
            number(
                "eps",
                0.01,
                "Missing the bound by this much costs as much as a loss of 1.",
                "(0, 1]",
            ),
            whole("max_iter", 50, "The most iterations."),
            number("eta0", 2.0, "The first step size.", "(0, )"),
        ),
    ),
    Mitigation(
        name="GridSearch",
        help="Fits the classifier once for each point of a grid of group weights, and keeps the "
        "best trade of error against gap (Agarwal et al. 2018).",
        stage="in",
        target="statistical_parity_difference",
        tasks=("binary", "regression"),
        emits_weights=True,
        conflict=_reduction_conflict,
        parameters=(
            _CONSTRAINT,
            whole("grid_size", 21, "The number of fits.", 2, 10_000),
            number(
                "grid_limit",
                None,
                "The reach of the library's own grid. By default the grid runs from no correction "
                "to one that closes the gap.",
                "(0, )",
            ),
            number(
                "constraint_weight",
                0.5,
                "How much the gap counts against the error in choosing a fit.",
                "[0, 1]",
            ),
            _LOSS,
        ),
    ),
    Mitigation(
        name="EqualizedOdds",
        help="Changes decisions at random, by group, so that true and false positive rates match "
        "(Hardt et al. 2016).",
        stage="post",
        target="average_odds_difference",
        gives_scores=False,
        needs_validation=True,
        group_at_decision=True,
    ),
    Mitigation(
        name="ThresholdOptimizer",
        help="Gives each group its own randomised threshold on the score, so that a rate matches "
        "(Hardt et al. 2016).",
        stage="post",
        target="demographic_parity_difference",
        gives_scores=False,
        needs_validation=True,
        group_at_decision=True,
        conflict=_threshold_conflict,
        parameters=(
            choice(
                "constraint",
                "demographic_parity",
                "What to equalise.",
                "demographic_parity equalized_odds true_positive_rate_parity "
                "false_positive_rate_parity "
                "true_negative_rate_parity false_negative_rate_parity",
            ),
            choice(
                "objective",
                "accuracy",
                "What to maximise. equalized_odds takes the first two only.",
                "accuracy balanced_accuracy selection_rate true_positive_rate true_negative_rate",
            ),
            number(
                "tolerance",
                0.0,
                "The gap to allow on validation. Not for equalized_odds.",
                "[0, 1]",
            ),
            whole("grid_size", 1000, "The number of rates tried.", 1, 1_000_000),
            switch(
                "flip", False, "Allow favouring a group's lower scores, where that does better."
            ),
        ),
    ),
    Mitigation(
        name="CorrelationRemover",
        help="Subtracts from each feature the part that the group explains linearly.",
        stage="pre",
        target="demographic_parity_difference",
        tasks=ANY_TASK,
        changes_features=True,
        group_at_decision=True,
        parameters=(number("alpha", 1.0, "How much of that part to subtract.", "[0, 1]"),),
    ),
    Mitigation(
        name="LFR",
        help="Learns prototypes that keep the label and hide the group, and describes each row by "
        "them (Zemel et al. 2013).",
        stage="pre",
        target="statistical_parity_difference",
        takes_weights=False,
        changes_features=True,
        parameters=(
            whole("prototypes", 5, "The number of prototypes (k).", 2, 1000),
            number("reconstruction_weight", 0.01, "The weight of keeping the features (Ax)."),
            number("target_weight", 1.0, "The weight of predicting the label (Ay)."),
            number("fairness_weight", 2.0, "The weight of hiding the group (Az)."),
            whole("max_iter", 5000, "The most iterations."),
            whole(
                "max_rows",
                None,
                "Learn the prototypes from a seeded sample of this many rows. By default, all on "
                "AIF360 and 2,000 on Fairlearn.",
                10,
            ),
            switch(
                "own_predictions",
                False,
                "Decide by the prototypes' own scores, and leave the classifier out.",
            ),
        ),
    ),
    Mitigation(
        name="AdversarialDebiasing",
        help="Trains a neural network against an adversary that guesses the group from its output "
        "(Zhang et al. 2018).",
        stage="own",
        target="statistical_parity_difference",
        tasks=ANY_TASK,
        takes_weights=False,
        parameters=(
            choice(
                "constraint",
                "auto",
                "With equalized_odds the adversary sees the label too. auto is the library's own: "
                "equalized_odds on AIF360, demographic_parity on Fairlearn.",
                "auto demographic_parity equalized_odds",
            ),
            number(
                "adversary_weight",
                None,
                "How much beating the adversary counts. Each backend has its own default.",
            ),
            whole("epochs", None, "The passes over train. Each backend has its own default."),
            whole("batch_size", 128, "The rows in each step."),
            whole("hidden_units", 200, "The width of the hidden layer."),
            switch(
                "debias", True, "With false, the same network is trained without the adversary."
            ),
        ),
    ),
)
