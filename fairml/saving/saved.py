"""The selected variant, saved whole, and decisions on new rows."""

import hashlib
import json
import os
import pickle
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle
import pandas as pd

from fairml.data import Encoder, Source
from fairml.errors import FairMLError
from fairml.files import safe_name
from fairml.predictors import Predictor
from fairml.process.quiet import quiet_imports
from fairml.process.threads import one_thread
from fairml.process.versions import LIBRARIES, installed_versions
from fairml.results import Record
from fairml.saving.unfamiliar import (
    UnfamiliarValuesWarning,
    unseen_categories,
    unseen_gaps,
    unseen_groups,
)

FORMAT = 1
FOLDER, MANIFEST, PICKLE = "models", "manifest.json", "predictor.pkl"
RECORDED = ("study", "variant", "cutoff", "needs_group", "randomised", "passed", "flags")


class DoubtfulVariantWarning(UserWarning):
    """The saved variant missed its requirements on the test rows, or was flagged."""


@dataclass(frozen=True, eq=False)
class SelectedVariant:
    encoder: Encoder
    predictor: Predictor
    record: Record

    def files(self, backend: str, refit: str) -> dict[str, bytes]:
        """Its files by their paths in an output folder. `refit` is the command that made it."""
        pickled = cloudpickle.dumps((self.encoder, self.predictor))
        manifest = {
            "format": FORMAT,
            **{name: self.record[name] for name in RECORDED},
            "backend": backend,
            "versions": _versions_behind(pickled),
            "sha256": hashlib.sha256(pickled).hexdigest(),
            "refit": refit,
        }
        folder = f"{FOLDER}/{safe_name(self.record['study'])}"
        text = json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"
        return {f"{folder}/{PICKLE}": pickled, f"{folder}/{MANIFEST}": text.encode()}


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A study's selected variant: its preparation, mitigation and threshold."""

    manifest: Record
    encoder: Encoder = field(repr=False)
    predictor: Predictor = field(repr=False)
    # Identical rows get draws of their own, also when they come in separate calls.
    _seen: Counter[int] = field(default_factory=Counter, repr=False)

    def predict(self, rows: pd.DataFrame | str | os.PathLike[str], **layout: Any) -> pd.DataFrame:
        """A row for each row of a table or file: its identifiers, `prediction` and any `score`.

        `layout` holds options of `source` for a file, such as `sheet` or `decimal`.
        """
        source = rows if isinstance(rows, pd.DataFrame) else Source(Path(rows), **layout)
        if self.manifest["needs_group"] and (absent := self.encoder.absent(source)):
            raise FairMLError(
                f"{self.manifest['variant']} needs the protected attribute to decide, and the new "
                f"rows have no column {', '.join(absent)}."
            )
        encoded = self.encoder.read(source, self._seen if self.manifest["randomised"] else None)
        groups = unseen_groups(encoded) if self.manifest["needs_group"] else ()
        gaps = unseen_gaps(encoded, self.encoder.imputed)
        for clause in (*unseen_categories(encoded), *gaps, *groups):
            warnings.warn(f"In the new rows, {clause}.", UnfamiliarValuesWarning, stacklevel=2)
        with warnings.catch_warnings(action="ignore"), one_thread():
            prediction = self.predictor.predict(encoded)
        table = self.encoder.identify(source)
        table = table.rename(columns={"prediction": "prediction_", "score": "score_"})
        table["prediction"] = self.encoder.decode(prediction.decision)
        if prediction.score is not None:
            table["score"] = prediction.score
        return table.set_axis(source.index) if isinstance(source, pd.DataFrame) else table


def load(folder: str | os.PathLike[str], study: str | None = None) -> SavedModel:
    """Open the variant that a run saved in `folder`. This runs code: trust the folder first."""
    place = _place_of(Path(folder), study)
    try:
        manifest = json.loads((place / MANIFEST).read_bytes())
        format_, versions, refit = manifest["format"], manifest["versions"], manifest["refit"]
    except (ValueError, KeyError, TypeError) as error:
        raise FairMLError(f"{place / MANIFEST} is damaged: {error}.") from error
    if format_ != FORMAT:
        raise FairMLError(f"{place} has format {format_}, which needs a newer FairML.")
    now = _versions_now()
    if changed := [
        f"{n} {v} (here: {now.get(n, 'none')})" for n, v in versions.items() if now.get(n) != v
    ]:
        raise FairMLError(
            f"{place} was fitted with {', '.join(changed)}, and could decide differently now. "
            f"Install those versions, or refit it with: {refit}"
        )
    pickled = (place / PICKLE).read_bytes()
    if hashlib.sha256(pickled).hexdigest() != manifest.get("sha256"):
        raise FairMLError(
            f"{place / PICKLE} is not the file that was saved. Refit it with: {refit}"
        )
    try:
        with quiet_imports():
            encoder, predictor = pickle.loads(pickled)
    except ImportError as error:
        raise FairMLError(f"{place} needs a module that is not installed: {error}.") from error
    for sentence in _doubts(manifest):
        warnings.warn(sentence, DoubtfulVariantWarning, stacklevel=2)
    return SavedModel(manifest, encoder, predictor)


def _doubts(manifest: Record) -> Iterator[str]:
    if manifest["passed"] is False:
        yield f"{manifest['variant']} did not meet its requirements on the test rows."
    for flag in manifest["flags"]:
        yield f"{manifest['variant']}: {flag['message']}"


def _place_of(folder: Path, study: str | None) -> Path:
    if (folder / MANIFEST).is_file() and study in (None, folder.name):
        return folder
    saved = {
        path.parent.name: path.parent for path in sorted(folder.glob(f"{FOLDER}/*/{MANIFEST}"))
    }
    if not saved:
        raise FairMLError(
            f"{folder} holds no saved variant. A run saves the one that an experiment selects, so "
            "the experiment needs `select` or `require`, and a variant that qualifies."
        )
    if study is None and len(saved) == 1:
        return next(iter(saved.values()))
    if study is None or safe_name(study) not in saved:
        raise FairMLError(f"Name one of the studies saved in {folder}: {', '.join(saved)}.")
    return saved[safe_name(study)]


def _versions_now() -> dict[str, Any]:
    versions = installed_versions()
    # The script's functions are saved as bytecode, which holds for one minor version of Python.
    return versions | {"python": versions["python"].rpartition(".")[0]}


def _versions_behind(pickled: bytes) -> dict[str, str]:
    """The versions of Python and of each library whose objects the pickle holds."""
    used = {names[0] for module, names in LIBRARIES.items() if f"{module}.".encode() in pickled}
    used |= {"python", "numpy", "pandas"}
    return {name: version for name, version in _versions_now().items() if name in used}
