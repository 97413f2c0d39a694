"""scikit-learn's linear, kernel, neighbour, Bayes and neural estimators."""

from fairml.catalog.parameters import also, choice, listing, number, switch, whole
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

_PENALTY = "The strength of the penalty."
_L1_SHARE = "The share of the penalty that is L1: 0 is ridge, 1 is lasso."
_PRIORS = "The classes' prior probabilities, unfavourable first."

_C = number("C", 1.0, "The inverse strength of the penalty.", "(0, )")
_ALPHA = number("alpha", 1.0, _PENALTY)
_INTERCEPT = switch("fit_intercept", True, "Fit a constant term.")
_SCALING = number("intercept_scaling", 1, "The size of liblinear's constant feature.", "(0, )")
_COPY = switch("copy_X", True, "Work on a copy of the features.")
_POSITIVE = switch("positive", False, "Keep the coefficients positive.")
_SHUFFLE = switch("shuffle", True, "Shuffle the rows in each pass.")
_EARLY_STOPPING = switch("early_stopping", False, "Stop when a held-out score no longer improves.")
_DUAL = also(switch("dual", "auto", "Solve the dual problem."), options="auto")
_MARGIN = "Errors below this cost nothing."

_RIDGE = (
    also(_ALPHA, "list"),
    _INTERCEPT,
    _COPY,
    iterations(None),
    tolerance(1e-4),
    choice("solver", "auto", "The optimiser.", "auto cholesky lbfgs lsqr sag saga sparse_cg svd"),
    _POSITIVE,
    SEED,
)
_LASSO = (
    _ALPHA,
    _INTERCEPT,
    switch("precompute", False, "Precompute the Gram matrix."),
    _COPY,
    iterations(1000),
    tolerance(1e-4),
    WARM_START,
    _POSITIVE,
    choice("selection", "cyclic", "The order of coefficient updates.", "cyclic random"),
    SEED,
)
_SVM = (
    _C,
    choice("kernel", "rbf", "The kernel.", "linear poly rbf sigmoid"),
    whole("degree", 3, "The degree of the poly kernel.", 0),
    also(number("gamma", "scale", "The kernel's coefficient."), options="scale auto"),
    number("coef0", 0.0, "The constant term of the poly and sigmoid kernels.", "(, )"),
    switch("shrinking", True, "Use the shrinking heuristic."),
    tolerance(1e-3, "(0, )"),
    number("cache_size", 200, "The kernel cache, in MB.", "(0, )"),
    iterations(-1, minimum=-1),
    VERBOSE,
)
_LINEAR_SVM = (
    _C,
    _DUAL,
    tolerance(1e-4, "(0, )"),
    _INTERCEPT,
    _SCALING,
    iterations(1000, minimum=0),
    VERBOSE,
    SEED,
)
_NEIGHBOURS = (
    whole("n_neighbors", 5, "How many neighbours vote."),
    choice("weights", "uniform", "How much each neighbour counts.", "uniform distance"),
    choice("algorithm", "auto", "How neighbours are found.", "auto ball_tree kd_tree brute"),
    whole("leaf_size", 30, "The leaf size of the search tree."),
    number("p", 2, "The power of the minkowski distance.", "(0, )"),
    choice(
        "metric",
        "minkowski",
        "The distance.",
        "minkowski euclidean manhattan chebyshev cosine braycurtis canberra cityblock correlation "
        "dice hamming jaccard l1 l2 rogerstanimoto russellrao sokalsneath sqeuclidean yule",
    ),
    N_JOBS,
)
_COUNTING_BAYES = (
    also(number("alpha", 1.0, "Additive smoothing."), "list"),
    switch("force_alpha", True, "Keep an alpha near 0 as it is."),
    switch("fit_prior", True, "Learn the classes' prior probabilities."),
    listing("class_prior", None, _PRIORS),
)
_PERCEPTRON = (
    also(whole("hidden_layer_sizes", (100,), "The units of each hidden layer."), "list"),
    choice("activation", "relu", "The hidden layers' activation.", "identity logistic relu tanh"),
    choice("solver", "adam", "The optimiser.", "adam lbfgs sgd"),
    number("alpha", 1e-4, _PENALTY),
    also(whole("batch_size", "auto", "The rows in each step."), options="auto"),
    choice("learning_rate", "constant", "The schedule of sgd.", "constant invscaling adaptive"),
    number("learning_rate_init", 1e-3, "The first step size.", "(0, )"),
    number("power_t", 0.5, "The exponent of invscaling."),
    iterations(200),
    _SHUFFLE,
    tolerance(1e-4),
    number("momentum", 0.9, "The momentum of sgd.", "[0, 1]"),
    switch("nesterovs_momentum", True, "Use Nesterov's momentum."),
    _EARLY_STOPPING,
    held_out("[0, 1)"),
    number("beta_1", 0.9, "The decay of adam's first moment.", "[0, 1)"),
    number("beta_2", 0.999, "The decay of adam's second moment.", "[0, 1)"),
    number("epsilon", 1e-8, "Adam's guard against dividing by zero.", "(0, )"),
    patience(10),
    whole("max_fun", 15000, "The most loss evaluations of lbfgs."),
    WARM_START,
    VERBOSE,
    SEED,
)

ENTRIES = (
    classifier(
        "sklearn.linear_model.LogisticRegression",
        "A linear model of the log odds.",
        _C,
        number("l1_ratio", 0.0, _L1_SHARE, "[0, 1]"),
        choice(
            "solver",
            "lbfgs",
            "The optimiser.",
            "lbfgs liblinear newton-cg newton-cholesky sag saga",
        ),
        iterations(100, minimum=0),
        tolerance(1e-4),
        CLASS_WEIGHT,
        _INTERCEPT,
        _SCALING,
        switch("dual", False, "Solve the dual problem (liblinear only)."),
        WARM_START,
        VERBOSE,
        SEED,
        fits_sparse_faster=True,
        # On sparse input these two move the intercept a hundred times more slowly.
        dense_with={"solver": ("sag", "saga")},
    ),
    classifier(
        "sklearn.linear_model.SGDClassifier",
        "A linear model fitted by stochastic gradient descent.",
        choice(
            "loss",
            "hinge",
            "The loss. log_loss and modified_huber give probabilities.",
            "hinge log_loss modified_huber squared_hinge perceptron squared_error huber "
            "epsilon_insensitive squared_epsilon_insensitive",
        ),
        also(choice("penalty", "l2", "The kind of penalty.", "l2 l1 elasticnet"), "none"),
        number("alpha", 1e-4, _PENALTY),
        also(number("l1_ratio", 0.15, _L1_SHARE, "[0, 1]"), "none"),
        _INTERCEPT,
        iterations(1000),
        also(tolerance(1e-3), "none"),
        _SHUFFLE,
        number("epsilon", 0.1, "The width of the huber and epsilon-insensitive losses."),
        choice(
            "learning_rate",
            "optimal",
            "The schedule of step sizes.",
            "optimal constant invscaling adaptive pa1 pa2",
        ),
        number("eta0", 0.01, "The first step size.", "(0, )"),
        number("power_t", 0.5, "The exponent of invscaling."),
        _EARLY_STOPPING,
        held_out("(0, 1)"),
        patience(5),
        CLASS_WEIGHT,
        also(whole("average", False, "Average the coefficients, from this many rows on."), "bool"),
        WARM_START,
        N_JOBS,
        VERBOSE,
        SEED,
    ),
    classifier(
        "sklearn.linear_model.RidgeClassifier",
        "Penalised least squares on the classes.",
        *_RIDGE,
        CLASS_WEIGHT,
    ),
    classifier(
        "sklearn.svm.SVC",
        "A support vector machine with a kernel. Slow past 20,000 rows.",
        *_SVM,
        CLASS_WEIGHT,
        choice("decision_function_shape", "ovr", "How several classes are scored.", "ovr ovo"),
        switch("break_ties", False, "Break ties between classes by their margins."),
        SEED,
    ),
    classifier(
        "sklearn.svm.LinearSVC",
        "A linear support vector machine.",
        *_LINEAR_SVM,
        choice("penalty", "l2", "The kind of penalty.", "l2 l1"),
        choice("loss", "squared_hinge", "The loss.", "squared_hinge hinge"),
        choice("multi_class", "ovr", "How several classes are fitted.", "ovr crammer_singer"),
        CLASS_WEIGHT,
    ),
    classifier(
        "sklearn.neighbors.KNeighborsClassifier",
        "The vote of the nearest training rows.",
        *_NEIGHBOURS,
        takes_weights=False,
    ),
    classifier(
        "sklearn.naive_bayes.GaussianNB",
        "Naive Bayes with normally distributed features.",
        listing("priors", None, _PRIORS),
        number("var_smoothing", 1e-9, "The share of the largest variance added to each."),
    ),
    classifier(
        "sklearn.naive_bayes.BernoulliNB",
        "Naive Bayes with yes-or-no features.",
        *_COUNTING_BAYES,
        also(number("binarize", 0.0, "A feature above this counts as yes."), "none"),
    ),
    classifier(
        "sklearn.naive_bayes.MultinomialNB",
        "Naive Bayes with counts. No feature may be negative: use `scale minmax`.",
        *_COUNTING_BAYES,
    ),
    classifier("sklearn.neural_network.MLPClassifier", "A small neural network.", *_PERCEPTRON),
    regressor(
        "sklearn.linear_model.LinearRegression",
        "Ordinary least squares.",
        _INTERCEPT,
        _COPY,
        tolerance(1e-6),
        _POSITIVE,
        N_JOBS,
    ),
    regressor("sklearn.linear_model.Ridge", "Least squares with an L2 penalty.", *_RIDGE),
    regressor("sklearn.linear_model.Lasso", "Least squares with an L1 penalty.", *_LASSO),
    regressor(
        "sklearn.linear_model.ElasticNet",
        "Least squares with L1 and L2 penalties.",
        *_LASSO,
        number("l1_ratio", 0.5, _L1_SHARE, "[0, 1]"),
    ),
    regressor(
        "sklearn.svm.SVR",
        "Support vector regression with a kernel. Slow past 20,000 rows.",
        *_SVM,
        number("epsilon", 0.1, _MARGIN),
    ),
    regressor(
        "sklearn.svm.LinearSVR",
        "Linear support vector regression.",
        *_LINEAR_SVM,
        number("epsilon", 0.0, _MARGIN),
        choice(
            "loss",
            "epsilon_insensitive",
            "The loss.",
            "epsilon_insensitive squared_epsilon_insensitive",
        ),
    ),
    regressor(
        "sklearn.neighbors.KNeighborsRegressor",
        "The mean of the nearest training rows.",
        *_NEIGHBOURS,
        takes_weights=False,
    ),
    regressor(
        "sklearn.neural_network.MLPRegressor",
        "A small neural network.",
        choice("loss", "squared_error", "The loss.", "squared_error poisson"),
        *_PERCEPTRON,
    ),
)
