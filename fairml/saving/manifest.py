"""`manifest.json`: what a saved variant is, and what it was fitted with."""

import hashlib
import json
from pathlib import Path
from typing import TypedDict

from fairml.errors import FairMLError
from fairml.process.versions import LIBRARIES, installed_versions
from fairml.results import Flag, VariantRecord

FORMAT = 2


class Manifest(TypedDict):
    format: int
    study: str
    variant: str
    cutoff: float | None
    needs_group: bool
    randomised: bool
    # Whether the study met its requirements; None where it has none.
    passed: bool | None
    flags: list[Flag]
    backend: str
    versions: dict[str, str]
    # Of the pickle.
    sha256: str
    # The command that fits the variant again.
    refit: str


_TYPES = {
    **dict.fromkeys(("study", "variant", "backend", "sha256", "refit"), (str,)),
    **dict.fromkeys(("needs_group", "randomised"), (bool,)),
    "cutoff": (float, int, type(None)),
    "passed": (bool, type(None)),
    "flags": (list,),
    "versions": (dict,),
}


def manifest_of(record: VariantRecord, pickled: bytes, backend: str, refit: str) -> Manifest:
    return {
        "format": FORMAT,
        "study": record["study"],
        "variant": record["variant"],
        "cutoff": record["cutoff"],
        "needs_group": record["needs_group"],
        "randomised": record["randomised"],
        "passed": record["passed"],
        "flags": record["flags"],
        "backend": backend,
        "versions": _versions_behind(pickled),
        "sha256": hashlib.sha256(pickled).hexdigest(),
        "refit": refit,
    }


def read_manifest(path: Path) -> Manifest:
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise FairMLError(f"{path} is damaged: {error}.") from error
    if not isinstance(manifest, dict) or type(manifest.get("format")) is not int:
        raise FairMLError(f"{path} is damaged: it names no format.")
    if not 1 <= manifest["format"] <= FORMAT:
        raise FairMLError(f"{path} has format {manifest['format']}, which needs a newer FairML.")
    wrong = [name for name, types in _TYPES.items() if type(manifest.get(name, ...)) not in types]
    if not wrong and not all(isinstance(f, dict) and "message" in f for f in manifest["flags"]):
        wrong = ["flags"]
    if wrong:
        raise FairMLError(f"{path} is damaged: `{wrong[0]}` is missing or not as it was written.")
    return manifest  # type: ignore[return-value]


def check_unchanged(manifest: Manifest, pickled: bytes, name: str) -> None:
    """Refuse other library versions than those that fitted it, and a changed pickle."""
    now, refit = _versions_now(), manifest["refit"]
    if changed := [
        f"{library} {version} (here: {now.get(library, 'none')})"
        for library, version in manifest["versions"].items()
        if now.get(library) != version
    ]:
        raise FairMLError(
            f"{name} was fitted with {', '.join(changed)}, and could decide differently now. "
            f"Install those versions, or refit it with: {refit}"
        )
    if hashlib.sha256(pickled).hexdigest() != manifest["sha256"]:
        raise FairMLError(f"The predictor of {name} is not the one saved. Refit it with: {refit}")


def _versions_now() -> dict[str, str]:
    versions = installed_versions()
    # The script's functions are saved as bytecode, which holds for one minor version of Python.
    return versions | {"python": versions["python"].rpartition(".")[0]}


def _versions_behind(pickled: bytes) -> dict[str, str]:
    """The versions of Python and of each library whose objects the pickle holds."""
    used = {names[0] for module, names in LIBRARIES.items() if f"{module}.".encode() in pickled}
    used |= {"python", "numpy", "pandas"}
    return {name: version for name, version in _versions_now().items() if name in used}
