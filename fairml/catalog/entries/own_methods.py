"""The methods of `fairml.methods`, which run on every backend."""

from fairml.catalog.schema import ANY_TASK, CLASSIFICATION, Estimator, Mitigation, Parameter

TARGET_BINS = Parameter(
    "bins",
    ("int",),
    "For a continuous label: how many quantile bins stand in for classes.",
    default=4,
    minimum=2,
    maximum=100,
)
_WITHIN = Parameter(
    "within",
    ("column", "none"),
    "A column that may explain part of the gap. Each of its values is repaired on its own, so "
    "that part stays. Without it the whole gap is closed.",
)
_BY_CLASS = Parameter(
    "by_class",
    ("bool",),
    "Remove only what tells the groups apart within a class. That aims at equal error rates, and "
    "costs far less accuracy where the groups' base rates differ.",
    default=False,
)
_BAYES = (
    Parameter(
        "bins",
        ("int",),
        "How many quantile bins each number is cut into.",
        default=4,
        minimum=2,
        maximum=100,
    ),
    Parameter(
        "smoothing",
        ("float",),
        "The count added to every value of every feature.",
        default=1.0,
        minimum=0,
        exclusive_minimum=True,
    ),
)

ENTRIES = (
    Mitigation(
        name="Reweighing",
        help="Weights the training rows so that label and group are independent. It changes no "
        "value, and takes any number of groups and classes (Kamiran and Calders 2012).",
        stage="pre",
        target="statistical_parity_difference",
        tasks=ANY_TASK,
        emits_weights=True,
        parameters=(
            Parameter(
                "balanced", ("bool",), "Also give every group the same total weight.", default=False
            ),
            TARGET_BINS,
        ),
    ),
    Mitigation(
        name="Resample",
        help="Redraws the training rows towards a uniform distribution over label, group or both. "
        "Sweep alpha to see how a result depends on the balance of the data (Han et al. 2022).",
        stage="pre",
        target="statistical_parity_difference",
        tasks=ANY_TASK,
        parameters=(
            Parameter(
                "balance",
                ("option",),
                "The distribution to make uniform; the complementary one is kept.",
                default="joint",
                options=("joint", "group", "label", "group_given_label", "label_given_group"),
            ),
            Parameter(
                "alpha",
                ("float",),
                "0 keeps the observed distribution and 1 makes it uniform. Values beyond either "
                "are allowed while no share turns negative.",
                default=1.0,
            ),
            Parameter(
                "size",
                ("int", "none"),
                "How many rows to draw; by default as many as there are. Rows of unknown group "
                "are kept on top of these.",
                minimum=1,
                maximum=100_000_000,
            ),
            Parameter(
                "repeats",
                ("bool",),
                "False only leaves rows out, and by default as few as it can. With balance = "
                "group_given_label, that is the downsampling (DS) of Han et al.",
                default=True,
            ),
            TARGET_BINS,
        ),
    ),
    Mitigation(
        name="LocalMassaging",
        help="Flips the most borderline training labels until both sides have the same favourable "
        "rate in each stratum, and lists those rows in a CSV file (Žliobaitė et al. 2011).",
        stage="pre",
        target="statistical_parity_difference",
        needs_sides=True,
        parameters=(_WITHIN,),
    ),
    Mitigation(
        name="LocalPreferentialSampling",
        help="Deletes and duplicates the most borderline training rows until both sides have the "
        "same favourable rate in each stratum, and lists those rows in a CSV file. It changes no "
        "label (Žliobaitė et al. 2011).",
        stage="pre",
        target="statistical_parity_difference",
        needs_sides=True,
        parameters=(_WITHIN,),
    ),
    Mitigation(
        name="FairFeatureSelection",
        help="Keeps the columns that say much about the label and little about the group. The "
        "report shows each column's scores.",
        stage="pre",
        target="statistical_parity_difference",
        tasks=ANY_TASK,
        changes_features=True,
        parameters=(
            Parameter(
                "method",
                ("option",),
                "mutual_information scores each column alone. shapley scores it over all subsets "
                "of columns (Khodadadian et al. 2021), and takes at most 12 columns, or 8 with "
                "more than two classes.",
                default="mutual_information",
                options=("mutual_information", "shapley"),
            ),
            Parameter(
                "keep",
                ("int", "none"),
                "How many columns to keep; by default those with a positive score, at least one.",
                minimum=1,
            ),
            Parameter(
                "penalty",
                ("float", "none"),
                "The score is relevance minus penalty times discrimination. The default is 1; for "
                "shapley, the value at which the two add up to the same over all columns.",
                minimum=0,
            ),
            Parameter(
                "bins",
                ("int",),
                "How many quantile bins each number, and a continuous label, is cut into.",
                default=4,
                minimum=2,
                maximum=100,
            ),
        ),
    ),
    Mitigation(
        name="NullspaceProjection",
        help="Repeatedly fits a linear predictor of the group and projects its direction out of "
        "the features. On embeddings, set by_class. A non-linear model may still recover the "
        "group (Ravfogel et al. 2020).",
        stage="pre",
        target="statistical_parity_difference",
        tasks=ANY_TASK,
        changes_features=True,
        parameters=(
            Parameter("rounds", ("int",), "The most directions to remove.", default=50, minimum=1),
            Parameter(
                "tolerance",
                ("float",),
                "Stop once the features explain at most this share of the group's variance, "
                "beyond what chance does.",
                default=0.001,
                minimum=0,
                maximum=1,
            ),
            _BY_CLASS,
            TARGET_BINS,
        ),
    ),
    Mitigation(
        name="LEACE",
        help="Gives every group the same mean features, by the least change that does so, in one "
        "step. On embeddings, set by_class. A non-linear model may still recover the group "
        "(Belrose et al. 2023).",
        stage="pre",
        target="statistical_parity_difference",
        tasks=ANY_TASK,
        changes_features=True,
        parameters=(_BY_CLASS, TARGET_BINS),
    ),
    Mitigation(
        name="GroupThresholds",
        help="Gives each group the cut-off that performs best while meeting the requirements, with "
        "a margin for sampling error. Where no requirement bounds a gap, it keeps the gap in "
        "selection rates within 0.05.",
        stage="post",
        target="statistical_parity_difference",
        needs_validation=True,
        needs_scores=True,
        group_at_decision=True,
        gives_scores=False,
        parameters=(
            Parameter(
                "confidence",
                ("float",),
                "How sure to be that each bound holds beyond the validation rows; 0.5 leaves no "
                "margin.",
                default=0.95,
                minimum=0.5,
                maximum=1,
                exclusive_maximum=True,
            ),
            Parameter(
                "split_ties",
                ("bool",),
                "Decide at random among many rows of one score, where plain thresholds miss a "
                "range or cost over 0.005 more of the `select` metric.",
                default=True,
            ),
        ),
    ),
    Estimator(
        name="NaiveBayes",
        help="Categorical naive Bayes, with numbers cut at their training quantiles. It is the "
        "baseline for the three discrimination-free forms.",
        tasks=CLASSIFICATION,
        takes_seed=False,
        parameters=_BAYES,
    ),
    Estimator(
        name="ModifiedNaiveBayes",
        help="Naive Bayes with a prior for each side, shifted until the privileged side is no "
        "longer favoured on the training rows. It needs the group at decision time (Calders and "
        "Verwer 2010).",
        takes_seed=False,
        needs_sides=True,
        parameters=_BAYES,
    ),
    Estimator(
        name="TwoNaiveBayes",
        help="One naive Bayes model for each side, with the priors shifted as in "
        "ModifiedNaiveBayes. It needs the group at decision time (Calders and Verwer 2010).",
        takes_seed=False,
        needs_sides=True,
        parameters=(
            Parameter(
                "balance", ("bool",), "Shift the priors; false only splits the model.", default=True
            ),
            *_BAYES,
        ),
    ),
    Estimator(
        name="LatentNaiveBayes",
        help="Naive Bayes that predicts a hidden label, independent of the side, of which the "
        "observed one is a biased copy; fitted by EM. It needs the group at decision time "
        "(Calders and Verwer 2010).",
        takes_seed=False,
        needs_sides=True,
        parameters=(
            Parameter(
                "stop_below",
                ("float",),
                "Stop once the gap in selection rates on the training rows is smaller than this.",
                default=0.01,
                minimum=0,
                maximum=1,
            ),
            Parameter(
                "max_iter", ("int",), "The most EM steps.", default=100, minimum=1, maximum=10_000
            ),
            *_BAYES,
        ),
    ),
)
