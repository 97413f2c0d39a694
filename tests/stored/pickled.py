"""The names in FairML that a saved variant depends on, and the list of those that may not change.

Each line of `pickled_names.txt` is `module:name`, then the fields that its instances store.
"""

import io
import pickle
from pathlib import Path
from types import FunctionType, ModuleType

import cloudpickle

LIST = Path(__file__).with_name("pickled_names.txt")
MIGRATE = (
    "Variants that users have saved would no longer load as they were: this needs a migration in "
    f"fairml.saving and a new FORMAT there, before {LIST.name} is changed."
)


def listed_names():
    return {name: set(fields) for name, *fields in map(str.split, LIST.read_text().splitlines())}


def assert_listed(folder):
    """Fail unless the one variant saved in an output folder keeps to the list."""
    (path,) = Path(folder).glob("models/*/predictor.pkl")
    listed, found = listed_names(), names_in(path.read_bytes())
    unlisted = [_line(name, fields) for name, fields in found.items() if name not in listed]
    assert not unlisted, "\n".join(
        [
            f"A saved variant holds these names. Add any that are new to {LIST.name}:",
            *unlisted,
            f"If one was renamed or moved instead: {MIGRATE}",
        ]
    )
    for name, fields in found.items():
        assert fields == listed[name], f"The stored fields of {name} changed. {MIGRATE}"


def names_in(pickled):
    """FairML's classes and functions in a pickle, each with the fields that are stored for it."""
    found = {}

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            if _is_ours(module):
                found.setdefault(f"{module}:{name}", set())
            return super().find_class(module, name)

    class Walker(cloudpickle.Pickler):
        def persistent_id(self, value):
            kind = type(value)
            if _is_ours(kind.__module__):
                fields = getattr(kind, "_fields", None) or value.__getstate__() or ()
                found[f"{kind.__module__}:{kind.__qualname__}"].update(fields)
            elif kind is FunctionType and not _is_ours(value.__module__):
                found.update({name: set() for name in _called_by(value)})

    Walker(io.BytesIO()).dump(Reader(io.BytesIO(pickled)).load())
    return found


def _called_by(function):
    """The script's functions are saved as bytecode, which looks up `fm.bins` when it runs."""
    names = function.__code__.co_names
    for module in map(function.__globals__.get, names):
        if isinstance(module, ModuleType) and _is_ours(module.__name__):
            yield from (f"{module.__name__}:{name}" for name in names if name in module.__all__)


def _is_ours(module):
    return (module or "").partition(".")[0] == "fairml"


def _line(name, fields):
    return " ".join([name, *sorted(fields)])
