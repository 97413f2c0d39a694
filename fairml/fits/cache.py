"""Fits kept between runs, so that a rerun or an interrupted study refits nothing."""

from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from fairml.fits.fitting import Fit, Inputs
from fairml.fits.script_code import ScriptCode, UnkeyableError
from fairml.fits.variants import Variant
from fairml.folders import fits_folder
from fairml.process.versions import installed_versions
from fairml.rows import Rows
from fairml.steps.learner import Goal

SIZE_LIMIT = "2G"


class FitCache:
    """The cache as one script sees it. A cache that cannot be written only costs time."""

    def __init__(self, script: str) -> None:
        self._code = ScriptCode(script)
        # Fits are made from people's data, and loading one runs code.
        fits_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        self._memory = joblib.Memory(fits_folder(), verbose=0)
        self._stored = self._memory.cache(_identity, ignore=["value"])

    def key(self, variant: Variant, inputs_key: str) -> str | None:
        """None for a variant whose code cannot be keyed safely."""
        try:
            steps = [self._code.key(step) for step in variant.steps]
        except UnkeyableError:
            return None
        return joblib.hash(repr([steps, inputs_key, installed_versions(), _own_files()]))

    def get(self, key: str, goal: Goal) -> Fit | None:
        for candidate in (key, _with_goal(key, goal)):
            if self._stored.check_call_in_cache(candidate, None):
                return self._stored(candidate, None)
        return None

    def put(self, key: str, goal: Goal, fit: Fit) -> None:
        if fit.failure is None:
            with suppress(OSError):
                self._stored.call(_with_goal(key, goal) if fit.read_goal else key, fit)

    def trim(self) -> None:
        """Drop the least recently used fits that do not fit in the limit."""
        self._memory.reduce_size(bytes_limit=SIZE_LIMIT)


def key_of_inputs(inputs: Inputs, goal: Goal) -> str:
    """What every fit depends on. The rest of the goal counts only for methods that read it."""
    held_out = inputs.validation
    return joblib.hash(
        [
            _contents(inputs.train),
            None if held_out is None else (held_out.label, held_out.weight),
            {split: _contents(rows) for split, rows in inputs.to_predict.items()},
            inputs.keep_repaired_features,
            repr(goal.ignore_below),
        ]
    )


def _contents(rows: Rows) -> dict[str, Any]:
    cells = pd.util.hash_pandas_object(rows.table).to_numpy()
    # A pickle of text varies with which strings are the same object; its repr does not.
    names = repr((list(rows.table), rows.columns, rows.group_names, rows.attributes, rows.task))
    arrays = (rows.features, rows.group, rows.side, rows.keys, rows.label, rows.weight, rows.unit)
    return {"cells": cells, "names": names, "arrays": arrays, "seed": rows.seed}


def _identity(key: str, value: Fit | None) -> Fit | None:
    return value


def _with_goal(key: str, goal: Goal) -> str:
    return f"{key} {goal!r}"


@cache
def _own_files() -> str:
    """FairML's own fitting code, which changes under one version number in a checkout."""
    packages = ("fairml", "fairml.generators")
    paths = sorted(path for name in packages for path in Path(str(files(name))).rglob("*.py"))
    return joblib.hash([path.read_bytes() for path in paths])
