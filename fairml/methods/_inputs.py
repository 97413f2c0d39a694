"""Turn the arguments that every method takes into checked arrays."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairml.errors import FairMLError

Array = NDArray[Any]

# The code of a missing value, and of a row on neither side.
MISSING = -1

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def same_rows(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Refuse pandas arguments whose indexes disagree, since rows are paired by position."""
    parameters = signature(method)

    @wraps(method)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        given = parameters.bind(*args, **kwargs).arguments.items()
        indexes = [(n, v.index) for n, v in given if isinstance(v, pd.Series | pd.DataFrame)]
        for name, index in indexes[1:]:
            first, expected = indexes[0]
            if len(index) == len(expected) and not index.equals(expected):
                raise FairMLError(
                    f"The index of {name} differs from that of {first}, so their rows may be "
                    f"different people's. Pass {name}.loc[{first}.index] to pair them by index, "
                    f"or {name}.to_numpy() to pair them by position."
                )
        return method(*args, **kwargs)

    return checked


def codes_of(values: Any, name: str, rows: int) -> tuple[Array, Array]:
    """Each value's position among the sorted distinct ones, or MISSING; and those values."""
    if np.ndim(values) != 1 or len(values) != rows:
        raise FairMLError(f"{name} must hold one value for each of the {rows} rows.")
    codes, distinct = pd.factorize(pd.Series(values), sort=True)
    return codes, np.asarray(distinct)


def classes_of(y: Any, rows: int) -> tuple[Array, Array]:
    codes, classes = codes_of(y, "y", rows)
    if rows == 0:
        raise FairMLError("There are no rows to fit on.")
    if (codes == MISSING).any():
        raise FairMLError(f"y is missing in row {np.argmin(codes)}.")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise FairMLError("y is continuous, but classes are needed; set `bins` where there is one.")
    return codes, classes


def favourable_of(y: Any, pos_label: Any, rows: int) -> tuple[Array, Array]:
    """1 where the label is the favourable one of two; and the labels, unfavourable first."""
    codes, classes = classes_of(y, rows)
    if len(classes) != 2 or pos_label not in classes.tolist():
        raise FairMLError(
            f"y must hold two labels, one of them pos_label = {pos_label!r}; "
            f"it holds {classes[:10].tolist()}."
        )
    return (codes, classes) if classes[1] == pos_label else (1 - codes, classes[::-1])


def sides_of(sensitive_features: Any, privileged: Any, rows: int) -> Array:
    """1 for the privileged value, 0 for every other and MISSING where there is none."""
    codes, values = codes_of(sensitive_features, "sensitive_features", rows)
    return np.array([*(value == privileged for value in values), MISSING], dtype=np.int64)[codes]


def require_both_sides(side: Array, weight: Array, privileged: Any) -> None:
    for code, name in enumerate(("unprivileged", "privileged")):
        if not weight[side == code].any():
            raise FairMLError(f"No training row is {name} (privileged = {privileged!r}).")


def weights_of(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    weight = np.asarray(sample_weight, dtype=np.float64)
    if weight.shape != (rows,):
        raise FairMLError(f"sample_weight must hold one value for each of the {rows} rows.")
    if not np.isfinite(weight).all() or (weight < 0).any() or not weight.any():
        raise FairMLError("sample_weight must be finite, never negative and not all zero.")
    return weight


def crosstab(first: Array, second: Array, weight: Array, shape: tuple[int, int]) -> Array:
    """The total weight of each pair of codes, leaving out rows where one is MISSING."""
    known = (first != MISSING) & (second != MISSING)
    cells = first[known] * shape[1] + second[known]
    return np.bincount(cells, weight[known], shape[0] * shape[1]).reshape(shape)


def share(part: Any, whole: Any) -> Array:
    """`part / whole`, and 0 where the whole is empty."""
    result = np.zeros(np.broadcast_shapes(np.shape(part), np.shape(whole)))
    return np.divide(part, whole, out=result, where=np.asarray(whole) > 0)
