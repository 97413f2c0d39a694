"""The network of Han et al. (2022) and the debiasing methods on it, which need PyTorch."""

from fairml.catalog.entries.own_methods import TARGET_BINS
from fairml.catalog.parameters import choice, number, switch, whole
from fairml.catalog.schema import ANY_TASK, Estimator, Mitigation, Parameter

_NETWORK = (
    whole("hidden_units", 300, "The width of each hidden layer.", maximum=8192),
    whole("hidden_layers", 2, "The number of hidden layers.", maximum=16),
    whole("epochs", 50, "The most passes over the training rows.", maximum=100_000),
    whole("patience", 10, "Stop after so many epochs without a better one on validation."),
    whole("batch_size", None, "By default a thirtieth of the training rows, from 64 to 1,024."),
    number("learning_rate", 0.003, "Adam's step size.", "(0, )"),
    TARGET_BINS,
    choice("device", "cpu", "Where to train. Results on a GPU may not repeat exactly.", "cpu gpu"),
)
_ADVERSARY = (
    number("strength", 1.0, "The weight of the adversary's loss (λ)."),
    switch(
        "by_class",
        False,
        "Tell the adversary the class. That aims at equal error rates, and needs more strength.",
    ),
)
_GAP_STRENGTH = number(
    "strength",
    0.1,
    "The weight of the gaps in loss (λ). Lower it for many groups or classes: it should stay near "
    "the smallest share of the rows that a group has in one class.",
)


def _method(name: str, help: str, target: str, *parameters: Parameter) -> Mitigation:
    return Mitigation(
        name=name,
        help=help,
        stage="own",
        target=target,
        tasks=ANY_TASK,
        needs_validation=True,
        parameters=(*parameters, *_NETWORK),
    )


ENTRIES = (
    Estimator(
        name="NeuralNetwork",
        help="Layers of tanh units, trained with PyTorch. It keeps the epoch nearest to no error "
        "and no rms_tpr_gap on validation. It is the baseline of Adv, DAdv, FairBatch, EO_CLA, "
        "EO_GLB and INLP (Han et al. 2022).",
        tasks=ANY_TASK,
        takes_seed=False,
        needs_validation=True,
        parameters=_NETWORK,
    ),
    _method(
        "Adv",
        "Trains NeuralNetwork against an adversary that guesses the group from its last hidden "
        "layer (Li et al. 2018).",
        "statistical_parity_difference",
        *_ADVERSARY,
    ),
    _method(
        "DAdv",
        "Adv with several adversaries, which are pushed to learn different things (Han et al. "
        "2021).",
        "statistical_parity_difference",
        *_ADVERSARY,
        whole("adversaries", 3, "How many there are.", minimum=2, maximum=32),
        number("diversity", 0.1, "The weight of the overlap between their hidden layers."),
    ),
    _method(
        "FairBatch",
        "Trains NeuralNetwork on batches that hold, within each class, more and more rows of the "
        "group with the highest loss (Roh et al. 2021).",
        "rms_tpr_gap",
        number("step", 0.1, "How far a group's share moves after each epoch (α).", "[0, 1]"),
    ),
    _method(
        "EO_CLA",
        "Trains NeuralNetwork with a loss that pulls each group's loss in a class towards that "
        "class's loss (Shen et al. 2022).",
        "rms_tpr_gap",
        _GAP_STRENGTH,
    ),
    _method(
        "EO_GLB",
        "Trains NeuralNetwork with a loss that pulls each group's loss in a class towards the "
        "overall loss (Shen et al. 2022).",
        "rms_tpr_gap",
        _GAP_STRENGTH,
    ),
    _method(
        "INLP",
        "Trains NeuralNetwork, applies NullspaceProjection to its last hidden layer, and fits a "
        "new linear output (Ravfogel et al. 2020).",
        "rms_tpr_gap",
        whole("rounds", 50, "The most directions to remove. The number is chosen on validation."),
        switch("by_class", True, "Remove only what tells the groups apart within a class."),
    ),
)
