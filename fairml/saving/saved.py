"""The selected variant as files in an output folder."""

import json
import os
import warnings
from dataclasses import dataclass
from pathlib import Path

from fairml.data.encoder import Encoder
from fairml.errors import FairMLError
from fairml.files import safe_name
from fairml.predictors import Predictor
from fairml.results import VariantRecord
from fairml.saving import pickling
from fairml.saving.manifest import manifest_of, read_manifest
from fairml.saving.model import DoubtfulVariantWarning, SavedModel

__all__ = ["SavedModel", "SelectedVariant", "load"]

FOLDER, MANIFEST, PICKLE = "models", "manifest.json", "predictor.pkl"


@dataclass(frozen=True, eq=False)
class SelectedVariant:
    encoder: Encoder
    predictor: Predictor
    record: VariantRecord

    def model(self, backend: str, refit: str = "fairml.run") -> SavedModel:
        """As `load` would give it. `refit` is the command that made it."""
        pickled = pickling.dumps((self.encoder, self.predictor))
        return SavedModel(manifest_of(self.record, pickled, backend, refit), pickled)

    def files(self, backend: str, refit: str) -> dict[str, bytes]:
        """Its files by their paths in an output folder."""
        model = self.model(backend, refit)
        folder = f"{FOLDER}/{safe_name(self.record['study'])}"
        text = json.dumps(model.manifest, indent=2, ensure_ascii=False) + "\n"
        return {f"{folder}/{PICKLE}": model.pickled, f"{folder}/{MANIFEST}": text.encode()}


def load(folder: str | os.PathLike[str], study: str | None = None) -> SavedModel:
    """Open the variant that a run saved in `folder`. This runs code: trust the folder first."""
    place = _place_of(Path(folder), study)
    manifest = read_manifest(place / MANIFEST)
    if not (place / PICKLE).is_file():
        raise FairMLError(f"{place / PICKLE} is missing. Refit it with: {manifest['refit']}")
    model = SavedModel(manifest, (place / PICKLE).read_bytes())
    model.open(str(place))
    for flag in manifest["flags"]:
        sentence = f"{manifest['variant']}: {flag['message']}"
        warnings.warn(sentence, DoubtfulVariantWarning, stacklevel=3)
    return model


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
