"""Format 2: a pickle that names FairML's classes by their kind and not by their place."""

import copyreg
import io
import pickle
import pkgutil
from dataclasses import is_dataclass
from functools import cached_property
from types import FunctionType
from typing import Any

import cloudpickle

from fairml.errors import FairMLError
from fairml.saving.kinds import KINDS


def dumps(value: Any) -> bytes:
    file = io.BytesIO()
    Writer(file).dump(value)
    return file.getvalue()


def loads(pickled: bytes) -> Any:
    return _Reader(io.BytesIO(pickled)).load()


def resolve(kind: str, member: str = "") -> Any:
    """The class of this kind, or one of its methods."""
    if kind not in KINDS:
        raise FairMLError(f"It holds a {kind}, which needs a newer FairML.")
    module, name = KINDS[kind]
    return pkgutil.resolve_name(f"{module}:{name}" + f".{member}" * bool(member))


def kind_of(value: type | FunctionType) -> tuple[str, str] | None:
    """The kind of a class, or that of a method's class with the method's name."""
    name, _, member = value.__qualname__.partition(".")
    for kind, (module, known) in KINDS.items():
        if known == name and f"{value.__module__}.".startswith(f"{module}."):
            return kind, member
    return None


class Writer(cloudpickle.Pickler):
    def persistent_id(self, value: Any) -> tuple[str, str] | None:
        return kind_of(value) if isinstance(value, type | FunctionType) else None

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if not (is_dataclass(kind) and kind.__module__.startswith("fairml.")):
            return super().reducer_override(value)
        state = {
            name: field
            for name, field in vars(value).items()
            if not isinstance(getattr(kind, name, None), cached_property)
        }
        return copyreg.__newobj__, (kind,), state  # type: ignore[attr-defined]


class _Reader(pickle.Unpickler):
    def persistent_load(self, named: tuple[str, str]) -> Any:
        return resolve(*named)
