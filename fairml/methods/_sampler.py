"""What the methods that redraw or relabel rows share."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fairml.methods._inputs import Array


def take(values: Any, positions: Array) -> Any:
    """Those rows, in the container that they came in."""
    if isinstance(values, pd.DataFrame | pd.Series):
        return values.iloc[positions]
    return values.tocsr()[positions] if sparse.issparse(values) else np.asarray(values)[positions]


def members(codes: Array, count: int) -> list[Array]:
    """The positions of each code from 0 to `count`, in order; negative codes are left out."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(count)))[1:]
