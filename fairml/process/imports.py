"""Public names whose modules are slow to import."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def imported_on_use(package: str, **modules: str) -> Callable[[str], Any]:
    """A `__getattr__` for the package, which takes each name from its module."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(modules[name]), name)

    return find
