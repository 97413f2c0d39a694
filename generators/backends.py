"""Backends, found by entry point, and the methods that their templates give them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import entry_points
from importlib.resources import files
from typing import Any

from jinja2 import (
    ChoiceLoader,
    Environment,
    FileSystemBytecodeCache,
    FileSystemLoader,
    PackageLoader,
    PrefixLoader,
    StrictUndefined,
    TemplateNotFound,
)

from fairml.catalog import ANALYSES, ESTIMATORS, MITIGATIONS, PLUG_INS, Entry
from fairml.errors import FairMLError

ENTRY_POINT_GROUP = "fairml.backends"


@dataclass(frozen=True)
class Method:
    """A method as one backend writes it."""

    function: str
    code: str
    algorithm: str
    extras: Sequence[str]
    # The option values that this backend has, where it lacks some of the catalog's.
    only: Mapping[str, Sequence[Any]]
    tasks: Sequence[str]
    needs_sides: bool


@dataclass(frozen=True)
class Backend:
    name: str
    title: str
    # The package that holds its `templates` folder.
    package: str
    # An import that must run before the library's own.
    first_import: str = ""
    _methods: dict[str, Method | None] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @cached_property
    def templates(self) -> Environment:
        """Its own templates, the shared ones (also named by `shared/`), then the plug-ins'."""
        shared = PackageLoader(__package__)
        loaders = [PackageLoader(self.package), shared, PrefixLoader({"shared": shared})]
        loaders.append(FileSystemLoader([str(files(name) / "templates") for name in PLUG_INS]))
        environment = Environment(
            loader=ChoiceLoader(loaders),
            # Compiling the templates would take a tenth of the time of generating.
            bytecode_cache=FileSystemBytecodeCache(),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters["py"] = repr
        return environment

    def method(self, name: str) -> Method | None:
        """The method of this catalog name, if a template writes it."""
        if name not in self._methods:
            self._methods[name] = self._render_method(name)
        return self._methods[name]

    def _render_method(self, name: str) -> Method | None:
        entry = method_entry(name)
        if entry is None or not entry.needs_template:
            return None
        function = snake_case(name)
        try:
            template = self.templates.get_template(f"methods/{function}.py.j2")
        except TemplateNotFound:
            return None
        module = template.make_module({"definition": _definition(entry)})
        return Method(
            function=function,
            code=str(module),
            algorithm=getattr(module, "algorithm", f"FairML's {name}"),
            extras=getattr(module, "extras", ()),
            only=getattr(module, "only", {}),
            tasks=getattr(module, "tasks", entry.tasks),
            needs_sides=getattr(module, "needs_sides", False),
        )


@cache
def all_backends() -> dict[str, Backend]:
    """The installed backends by name, in alphabetical order."""
    found = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name)
    return {point.name: point.load() for point in found}


def backend_named(name: str) -> Backend:
    backends = all_backends()
    if name.lower() not in backends:
        raise FairMLError(f"There is no backend {name!r}. Choose from: {', '.join(backends)}.")
    return backends[name.lower()]


def method_entry(name: str) -> Entry | None:
    return MITIGATIONS.get(name) or ANALYSES.get(name) or ESTIMATORS.get(name)


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _definition(entry: Entry) -> str:
    inputs = ["subject"] if entry.name in ANALYSES else ["learner", "train", "validation"]
    required = [parameter.name for parameter in entry.parameters if parameter.required]
    defaults = {p.name: p.default for p in entry.parameters if not p.required}
    optional = [
        f"{name}={tuple(default) if isinstance(default, list) else default!r}"
        for name, default in defaults.items()
    ]
    return f"def {snake_case(entry.name)}({', '.join(inputs + required + optional)}):"
