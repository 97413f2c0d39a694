"""What the entries of scikit-learn-style estimators share."""

from typing import Any

from fairml.catalog.fit_rules import conflict_in
from fairml.catalog.parameters import also, choice, number, switch, whole
from fairml.catalog.schema import CLASSIFICATION, Estimator, Parameter

_WEIGHTS = 'The same total for each class, or a weight by value of the label: ["yes" = 3].'
CLASS_WEIGHT = also(choice("class_weight", None, _WEIGHTS, "balanced"), "by_label")
N_JOBS = whole("n_jobs", None, "Threads for one fit. Variants already run in parallel.", None)
SEED = whole("random_state", None, "A seed of its own, in place of the study's.", 0, 2**32 - 1)
VERBOSE = also(whole("verbose", 0, "How much progress the library prints.", 0), "bool")
WARM_START = switch("warm_start", False, "Start a second fit from the first one's result.")


def tolerance(default: float, within: str = "[0, )") -> Parameter:
    return number("tol", default, "Stop when progress falls below this.", within)


def iterations(default: int | None, minimum: int = 1) -> Parameter:
    return whole("max_iter", default, "The most iterations.", minimum)


def patience(default: int | None) -> Parameter:
    return whole("n_iter_no_change", default, "Stop after this many iterations without progress.")


def held_out(within: str) -> Parameter:
    return number("validation_fraction", 0.1, "The share of train kept for early stopping.", within)


def classifier(path: str, help: str, *parameters: Parameter, **traits: Any) -> Estimator:
    return _estimator(path, help, parameters, tasks=CLASSIFICATION, **traits)


def regressor(path: str, help: str, *parameters: Parameter, **traits: Any) -> Estimator:
    return _estimator(path, help, parameters, tasks=("regression",), **traits)


def _estimator(path: str, help: str, parameters: tuple[Parameter, ...], **traits: Any) -> Estimator:
    return Estimator(
        name=path.rpartition(".")[2],
        path=path,
        help=help,
        parameters=parameters,
        conflict=conflict_in(path),
        takes_seed=SEED in parameters,
        **traits,
    )
