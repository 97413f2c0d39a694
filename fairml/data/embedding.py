"""Free text as the vectors of a pretrained sentence-transformers model."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from fairml.data.table import Data
from fairml.data.vector_cache import VectorCache
from fairml.data.words import texts_of
from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.phrases import how_to_install
from fairml.process.quiet import quiet_imports
from fairml.rows import Array, Feature

# Vectors are stored after so many texts, so that an interrupted run keeps most of its work.
RUN = 4096


@dataclass(frozen=True)
class TextModel:
    """A model on the Hugging Face Hub, or in a folder."""

    name: str
    # The Hub's commit, or a digest of the folder's files.
    revision: str
    is_folder: bool

    @classmethod
    def named(cls, name: str | Path) -> Self:
        """The model as it is now. This does not load it, which a cached run never needs."""
        _require_extra()
        if isinstance(name, Path) or Path(name).is_dir():
            folder = Path(name).resolve()
            return cls(str(folder), _digest_of(folder), is_folder=True)
        return cls(name, _hub_revision(name), is_folder=False)

    def embed(self, texts: Sequence[str]) -> Array:
        """Only texts of as many tokens share a batch: padding would change the last digits."""
        model = _loaded(self)
        lengths = np.concatenate(
            [_token_counts(model, texts[at : at + RUN]) for at in range(0, len(texts), RUN)]
        )
        vectors = np.empty((len(texts), model.get_embedding_dimension()), np.float32)
        for length in np.unique(lengths):
            alike = np.flatnonzero(lengths == length).tolist()
            vectors[alike] = model.encode([texts[at] for at in alike], show_progress_bar=False)
        return vectors

    def embed_cached(self, texts: Sequence[str]) -> Array:
        with VectorCache.open(self.revision) as stored:
            found = stored.get(texts)
            # Texts of like length fill their batches.
            lacking = sorted((text for text in texts if text not in found), key=len)
            for start in range(0, len(lacking), RUN):
                run = lacking[start : start + RUN]
                fresh = dict(zip(run, self.embed(run), strict=True))
                stored.put(fresh)
                found |= fresh
        return np.array([found[text] for text in texts])

    def vectors(self, column: pd.Series, cached: bool = False) -> Array:
        """A vector for each row. A text that repeats is embedded once."""
        codes, texts = pd.factorize(np.array(texts_of(column), object))
        return np.asarray((self.embed_cached if cached else self.embed)(texts.tolist())[codes])


@dataclass(frozen=True)
class Embedding:
    source: str
    model: TextModel
    width: int

    @classmethod
    def of(cls, data: Data, source: str, name: str | Path, cached: bool) -> Self:
        models = _MODELS.setdefault(data, {})
        if name not in models:
            models[name] = TextModel.named(name)
        return cls(source, models[name], _vectors_of(data, source, models[name], cached).shape[1])

    @property
    def columns(self) -> tuple[Feature, ...]:
        return tuple(Feature(f"{self.source}[{at}]", self.source) for at in range(self.width))

    def encode(self, column: pd.Series) -> Array:
        """The vectors of new rows, which leave nothing in the cache."""
        return self.model.vectors(column) if len(column) else np.zeros((0, self.width))

    def of_rows(self, data: Data, positions: Array, cached: bool) -> Array:
        return np.asarray(_vectors_of(data, self.source, self.model, cached)[positions])


# All the rounds and parts of a study share one look-up of the model, and one pass through it.
_MODELS: WeakKeyDictionary[Data, dict[str | Path, TextModel]] = WeakKeyDictionary()
_VECTORS: WeakKeyDictionary[Data, dict[tuple[str, TextModel], Array]] = WeakKeyDictionary()


def _vectors_of(data: Data, source: str, model: TextModel, cached: bool) -> Array:
    known = _VECTORS.setdefault(data, {})
    if (source, model) not in known:
        known[source, model] = model.vectors(data.column(source), cached)
    return known[source, model]


def _token_counts(model: Any, texts: Sequence[str]) -> Array:
    """A model that pads nothing has no mask."""
    mask = model.preprocess(list(texts)).get("attention_mask")
    return np.zeros(len(texts)) if mask is None else np.asarray(mask.sum(dim=1))


@cache
def _require_extra() -> None:
    if find_spec("sentence_transformers") is None:
        raise FairMLError(f"`embed` needs sentence-transformers. {how_to_install('embed')}")


def _hub_revision(name: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        # The Hub's cache keeps each commit's files in a folder of its name.
        with quiet_imports():
            return Path(hf_hub_download(name, "config.json")).parent.name
    except (OSError, ValueError) as error:
        raise FairMLError(
            f"{quoted(name)} is no folder, and no model of that name could be fetched from the "
            "Hugging Face Hub. A name starts with its owner, as `sentence-transformers/` does. "
            f"The Hub's client said: {str(error).strip().splitlines()[0]}"
        ) from error


def _digest_of(folder: Path) -> str:
    if not any((folder / name).is_file() for name in ("modules.json", "config.json")):
        raise FairMLError(f"{folder} is not the folder of a sentence-transformers model.")
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        inner = path.relative_to(folder)
        if path.is_file() and not any(part.startswith(".") for part in inner.parts):
            with path.open("rb") as file:
                digest.update(inner.as_posix().encode())
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


@lru_cache(maxsize=2)
def _loaded(model: TextModel) -> Any:
    _require_extra()
    if model.is_folder and _digest_of(Path(model.name)) != model.revision:
        raise FairMLError(
            f"The model in {model.name} has changed since the variant was fitted on its vectors. "
            "Put the earlier files back, or fit the variant again."
        )
    with quiet_imports():
        from sentence_transformers import SentenceTransformer

        revision = None if model.is_folder else model.revision
        try:
            return SentenceTransformer(model.name, revision=revision)
        except (OSError, ValueError) as error:
            reason = str(error).strip().splitlines()[0]
            raise FairMLError(f"{quoted(model.name)} could not be loaded: {reason}") from error
