"""Trees, forests and boosting: scikit-learn's, XGBoost's and LightGBM's."""

from fairml.catalog.parameters import also, choice, listing, number, switch, whole
from fairml.catalog.schema import Parameter
from fairml.catalog.scikit import (
    CLASS_WEIGHT,
    N_JOBS,
    SEED,
    VERBOSE,
    WARM_START,
    classifier,
    held_out,
    iterations,
    patience,
    regressor,
    tolerance,
)

_DEPTH = "The greatest depth of a tree."
_LEAVES = "The most leaves of a tree."
_TREES = "The number of trees."
_SHRINKAGE = "How much each tree counts."
_ROW_SHARE = "The share of rows that each tree sees."
_COLUMN_SHARE = "The share of features that each tree sees."
_L1 = "The L1 penalty on leaf values."
_L2 = "The L2 penalty on leaf values."
_SPLIT_GAIN = "The least gain that justifies a split."
_LEAF_WEIGHT = "The least total curvature in a leaf."
_QUALITY = "The measure of a split's quality."

_IMPURITY = choice("criterion", "gini", _QUALITY, "gini entropy log_loss")
_ERROR = choice("criterion", "squared_error", _QUALITY, "squared_error absolute_error poisson")
_DIRECTIONS = "Whether the prediction may only rise (1) or fall (-1) with a column: [income = 1]."
_MONOTONIC = also(listing("monotonic_cst", None, _DIRECTIONS), "by_column")
_FOREST_WEIGHT = also(CLASS_WEIGHT, options="balanced_subsample")


def _growth(
    max_depth: int | None = None, max_features: str | float | None = None
) -> tuple[Parameter, ...]:
    features = number(
        "max_features", max_features, "Features tried at a split: count or share.", "(0, )"
    )
    return (
        also(whole("max_depth", max_depth, _DEPTH), "none"),
        number("min_samples_split", 2, "The fewest rows to split: count or share.", "(0, )"),
        number("min_samples_leaf", 1, "The fewest rows in a leaf: count or share.", "(0, )"),
        number("min_weight_fraction_leaf", 0.0, "The least share of weight in a leaf.", "[0, 0.5]"),
        also(features, "none", options="sqrt log2"),
        whole("max_leaf_nodes", None, _LEAVES, 2),
        number("min_impurity_decrease", 0.0, _SPLIT_GAIN),
        number("ccp_alpha", 0.0, "The strength of pruning."),
        SEED,
    )


def _forest(bootstrap: bool, max_features: str | float) -> tuple[Parameter, ...]:
    return (
        whole("n_estimators", 100, _TREES),
        *_growth(max_features=max_features),
        switch("bootstrap", bootstrap, "Fit each tree on a resample."),
        number("max_samples", None, "The rows in each resample: count or share.", "(0, )"),
        switch("oob_score", False, "Score each row by the trees that did not see it."),
        _MONOTONIC,
        WARM_START,
        N_JOBS,
        VERBOSE,
    )


_TREE = (
    *_growth(),
    choice("splitter", "best", "How a split is chosen.", "best random"),
    _MONOTONIC,
)
_BOOSTING = (
    whole("n_estimators", 100, _TREES),
    number("learning_rate", 0.1, _SHRINKAGE),
    number("subsample", 1.0, _ROW_SHARE, "(0, 1]"),
    *_growth(max_depth=3),
    choice("init", None, "Start from zero instead of the labels' mean.", "zero"),
    held_out("(0, 1)"),
    patience(None),
    tolerance(1e-4),
    WARM_START,
    VERBOSE,
)
_HISTOGRAM = (
    iterations(100),
    number("learning_rate", 0.1, _SHRINKAGE, "(0, )"),
    also(whole("max_leaf_nodes", 31, _LEAVES, 2), "none"),
    whole("max_depth", None, _DEPTH),
    whole("min_samples_leaf", 20, "The fewest rows in a leaf."),
    number("l2_regularization", 0.0, _L2),
    number("max_features", 1.0, "The share of features tried at a split.", "(0, 1]"),
    whole("max_bins", 255, "The most bins for a feature.", 2, 255),
    also(
        listing(
            "categorical_features",
            "from_dtype",
            "Positions of encoded features to treat as categories.",
        ),
        "none",
        options="from_dtype",
    ),
    _MONOTONIC,
    also(
        listing("interaction_cst", None, "Which features may interact."),
        options="pairwise no_interactions",
    ),
    also(
        switch("early_stopping", "auto", "Stop early; auto does past 10,000 rows."), options="auto"
    ),
    Parameter("scoring", ("text", "none"), "The scikit-learn score for early stopping.", "loss"),
    also(held_out("(0, )"), "none"),
    patience(10),
    tolerance(1e-7),
    WARM_START,
    VERBOSE,
    SEED,
)
_OBJECTIVE = Parameter("objective", ("text", "none"), "The library's name for the loss.")
_XGBOOST = (
    whole("n_estimators", None, _TREES),
    number("learning_rate", None, _SHRINKAGE),
    whole("max_depth", None, _DEPTH, 0),
    whole("max_leaves", None, _LEAVES, 0),
    whole("max_bin", None, "The most bins for a feature.", 2),
    choice("grow_policy", None, "Which leaf is split next.", "depthwise lossguide"),
    choice("booster", None, "The kind of base learner.", "gbtree gblinear dart"),
    choice("tree_method", None, "How splits are searched.", "auto exact approx hist"),
    number("gamma", None, _SPLIT_GAIN),
    number("min_child_weight", None, _LEAF_WEIGHT),
    number("max_delta_step", None, "The largest step of a leaf value."),
    number("subsample", None, _ROW_SHARE, "(0, 1]"),
    choice("sampling_method", None, "How rows are sampled.", "uniform gradient_based"),
    number("colsample_bytree", None, _COLUMN_SHARE, "(0, 1]"),
    number("colsample_bylevel", None, "The share of features for each level.", "(0, 1]"),
    number("colsample_bynode", None, "The share of features for each split.", "(0, 1]"),
    number("reg_alpha", None, _L1),
    number("reg_lambda", None, _L2),
    number("scale_pos_weight", None, "The weight of favourable rows."),
    number("base_score", None, "The prediction before any tree.", "(, )"),
    whole("num_parallel_tree", None, "The trees in each round."),
    Parameter("monotone_constraints", ("by_column", "text", "none"), _DIRECTIONS),
    Parameter("interaction_constraints", ("text", "none"), 'What may interact: "[[0,1],[2]]".'),
    listing("feature_weights", None, "Each encoded feature's chance of being sampled."),
    choice(
        "multi_strategy",
        None,
        "How several classes share trees.",
        "one_output_per_tree multi_output_tree",
    ),
    Parameter("eval_metric", ("text", "none"), "The library's name for its progress metric."),
    Parameter("device", ("text", "none"), "Where to fit: cpu or cuda."),
    _OBJECTIVE,
    whole("verbosity", None, VERBOSE.help, 0, 3),
    N_JOBS,
    SEED,
)
_LIGHTGBM = (
    whole("n_estimators", 100, _TREES),
    number("learning_rate", 0.1, _SHRINKAGE, "(0, )"),
    whole("num_leaves", 31, _LEAVES, 2),
    whole("max_depth", -1, f"{_DEPTH} -1 sets no limit.", -1),
    choice("boosting_type", "gbdt", "The kind of boosting.", "gbdt dart rf"),
    whole("subsample_for_bin", 200_000, "The rows used to choose bins."),
    number("min_split_gain", 0.0, _SPLIT_GAIN),
    number("min_child_weight", 1e-3, _LEAF_WEIGHT),
    whole("min_child_samples", 20, "The fewest rows in a leaf.", 0),
    number("subsample", 1.0, _ROW_SHARE, "(0, 1]"),
    whole("subsample_freq", 0, "Sample rows anew after this many trees; 0 never samples.", 0),
    number("colsample_bytree", 1.0, _COLUMN_SHARE, "(0, 1]"),
    number("reg_alpha", 0.0, _L1),
    number("reg_lambda", 0.0, _L2),
    whole("max_bin", 255, "The most bins for a feature.", 2),
    also(listing("monotone_constraints", None, _DIRECTIONS), "by_column"),
    _OBJECTIVE,
    N_JOBS,
    SEED,
)
_ONE_THREAD = {"n_jobs": 1}
# LightGBM otherwise picks its histogram layout by timing both, which can change the sums.
_QUIET_AND_REPEATABLE = _ONE_THREAD | {"verbose": -1, "deterministic": True, "force_col_wise": True}

ENTRIES = (
    classifier(
        "sklearn.tree.DecisionTreeClassifier", "One decision tree.", *_TREE, _IMPURITY, CLASS_WEIGHT
    ),
    classifier(
        "sklearn.ensemble.RandomForestClassifier",
        "The vote of trees fitted on resamples.",
        *_forest(bootstrap=True, max_features="sqrt"),
        _IMPURITY,
        _FOREST_WEIGHT,
    ),
    classifier(
        "sklearn.ensemble.ExtraTreesClassifier",
        "The vote of trees with random splits.",
        *_forest(bootstrap=False, max_features="sqrt"),
        _IMPURITY,
        _FOREST_WEIGHT,
    ),
    classifier(
        "sklearn.ensemble.GradientBoostingClassifier",
        "Gradient-boosted trees.",
        *_BOOSTING,
        choice("loss", "log_loss", "The loss.", "log_loss exponential"),
    ),
    classifier(
        "sklearn.ensemble.HistGradientBoostingClassifier",
        "Gradient-boosted trees on binned features: fast, and often the most accurate.",
        *_HISTOGRAM,
        choice("loss", "log_loss", "The loss.", "log_loss"),
        CLASS_WEIGHT,
    ),
    classifier(
        "sklearn.ensemble.AdaBoostClassifier",
        "Boosted one-split trees.",
        whole("n_estimators", 50, _TREES),
        number("learning_rate", 1.0, _SHRINKAGE, "(0, )"),
        SEED,
    ),
    classifier(
        "xgboost.XGBClassifier",
        "XGBoost's boosted trees.",
        *_XGBOOST,
        extra="xgboost",
        presets=_ONE_THREAD,
    ),
    classifier(
        "lightgbm.LGBMClassifier",
        "LightGBM's boosted trees.",
        *_LIGHTGBM,
        CLASS_WEIGHT,
        number("scale_pos_weight", 1.0, "The weight of favourable rows.", "(0, )"),
        switch("is_unbalance", False, "Give both classes the same total weight."),
        extra="lightgbm",
        presets=_QUIET_AND_REPEATABLE,
    ),
    regressor("sklearn.tree.DecisionTreeRegressor", "One regression tree.", *_TREE, _ERROR),
    regressor(
        "sklearn.ensemble.RandomForestRegressor",
        "The mean of trees fitted on resamples.",
        *_forest(bootstrap=True, max_features=1.0),
        _ERROR,
    ),
    regressor(
        "sklearn.ensemble.ExtraTreesRegressor",
        "The mean of trees with random splits.",
        *_forest(bootstrap=False, max_features=1.0),
        _ERROR,
    ),
    regressor(
        "sklearn.ensemble.GradientBoostingRegressor",
        "Gradient-boosted trees.",
        *_BOOSTING,
        choice("loss", "squared_error", "The loss.", "squared_error absolute_error huber quantile"),
        number("alpha", 0.9, "The quantile of the huber and quantile losses.", "(0, 1)"),
    ),
    regressor(
        "sklearn.ensemble.HistGradientBoostingRegressor",
        "Gradient-boosted trees on binned features: fast, and often the most accurate.",
        *_HISTOGRAM,
        choice(
            "loss",
            "squared_error",
            "The loss.",
            "squared_error absolute_error gamma poisson quantile",
        ),
        number("quantile", None, "The quantile of the quantile loss.", "[0, 1]"),
    ),
    regressor(
        "xgboost.XGBRegressor",
        "XGBoost's boosted trees.",
        *_XGBOOST,
        extra="xgboost",
        presets=_ONE_THREAD,
    ),
    regressor(
        "lightgbm.LGBMRegressor",
        "LightGBM's boosted trees.",
        *_LIGHTGBM,
        extra="lightgbm",
        presets=_QUIET_AND_REPEATABLE,
    ),
)
