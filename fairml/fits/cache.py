"""Fits kept between runs, so that a rerun or an interrupted study refits nothing."""

import hashlib
import pickle
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from fairml.fits.fitting import Fit, FitInputs
from fairml.fits.script_code import ScriptCode, UnkeyableError
from fairml.fits.variants import Variant
from fairml.folders import fits_folder
from fairml.process.versions import installed_versions
from fairml.rows import Rows
from fairml.steps.learner import Goal

SIZE_LIMIT = "2G"
DIGEST = hashlib.sha256().digest_size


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

    def get(self, key: str, goals: Sequence[Goal]) -> list[Fit] | None:
        for candidate in (key, _with_goals(key, goals)):
            if self._stored.check_call_in_cache(candidate, None):
                entry = self._stored(candidate, None)
                # A crash or a bad disk can leave bytes that still unpickle, as other numbers.
                if isinstance(entry, bytes) and entry[:DIGEST] == _digest(entry[DIGEST:]):
                    return pickle.loads(entry[DIGEST:])
        return None

    def put(self, key: str, goals: Sequence[Goal], fits: list[Fit]) -> None:
        if any(fit.failure for fit in fits):
            return
        pickled = pickle.dumps(fits, pickle.HIGHEST_PROTOCOL)
        with suppress(OSError):
            full_key = _with_goals(key, goals) if fits[0].read_goal else key
            self._stored.call(full_key, _digest(pickled) + pickled)

    def trim(self) -> None:
        """Drop the least recently used fits that do not fit in the limit."""
        self._memory.reduce_size(bytes_limit=SIZE_LIMIT)


def key_of_inputs(inputs: FitInputs) -> str:
    """What every fit depends on. The goal counts only for methods that read it."""
    held_out = (inputs.validation, inputs.unlabelled)
    return joblib.hash(
        [
            _contents(inputs.train),
            [None if rows is None else (rows.keys, rows.label, rows.weight) for rows in held_out],
            {split: _contents(rows) for split, rows in inputs.to_predict.items()},
            repr((inputs.keep_repaired_features, inputs.group_columns)),
            repr(inputs.label_codes),
        ],
        hash_name="sha1",
    )


def _contents(rows: Rows) -> dict[str, Any]:
    cells = pd.util.hash_pandas_object(rows.table).to_numpy()
    # A pickle of text varies with which strings are the same object; its repr does not.
    names: list[Any] = [
        list(rows.table),
        rows.columns,
        rows.group_names,
        rows.attributes,
        rows.task,
    ]
    names += [(groups.attributes, groups.names, groups.ignored) for groups in rows.groupings]
    matrix = rows.matrix
    arrays = [matrix.data, matrix.indices, matrix.indptr] if rows.is_sparse else [matrix]
    arrays += [rows.group, rows.side, rows.keys, rows.label, rows.weight, rows.unit]
    arrays += [(groups.codes, groups.side, groups.probabilities) for groups in rows.groupings]
    return {"cells": cells, "names": repr(names), "arrays": arrays, "seed": rows.seed}


def _identity(key: str, value: bytes | None) -> bytes | None:
    return value


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _with_goals(key: str, goals: Sequence[Goal]) -> str:
    return f"{key} {goals!r}"


@cache
def _own_files() -> str:
    """FairML's own fitting code, which changes under one version number in a checkout."""
    packages = ("fairml", "fairml.generators")
    paths = sorted(path for name in packages for path in Path(str(files(name))).rglob("*.py"))
    return joblib.hash([path.read_bytes() for path in paths])
