"""Any value of `fairml.spec` as the Python expression that builds it."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

from fairml import spec
from fairml.ranges import evenly_spaced

# The classes that read best with so many of their first arguments unnamed.
_POSITIONAL = {
    **dict.fromkeys([spec.Source, spec.Label, spec.Protected, spec.Folds, spec.Sample], 1),
    **dict.fromkeys([spec.Model, spec.Text, spec.Decisions, spec.Among, spec.Over], 1),
    **dict.fromkeys([spec.Compare, spec.Between, spec.Metric], 2),
    **dict.fromkeys([spec.Requirement, spec.ByColumn, spec.ByLabel], 1),
    spec.Select: 3,
}
_SHORTEST_RANGE = 4


@dataclass(frozen=True)
class Verbatim:
    """Python code, which is written as it is."""

    code: str


class DeclarationWriter:
    def __init__(self, here: Path | None = None) -> None:
        """`here` is the script's folder, which it calls `HERE`."""
        self.here = here

    def write(self, value: Any) -> str:
        match value:
            case Verbatim():
                return value.code
            case Path():
                return self._path(value)
            case spec.Sweep():
                return self._sweep(value)
            case spec.OneOf():
                negated = ["negated=True"] * value.negated
                return f"fm.OneOf({', '.join([*map(repr, value.values), *negated])})"
            case spec.Split():
                order = [f"order={value.order!r}"] * (value.order not in ("shuffled", "by"))
                by = [f"by={value.by!r}"] * bool(value.by)
                return f"fm.Split({', '.join([*map(self.write, value.stages), *order, *by])})"
            case Mapping():
                return "{" + ", ".join(f"{k!r}: {self.write(v)}" for k, v in value.items()) + "}"
            case list() | tuple():
                return "[" + ", ".join(map(self.write, value)) + "]"
            case _ if is_dataclass(value):
                return self.construction(value)
        return repr(value)

    def construction(self, value: Any) -> str:
        return f"fm.{type(value).__name__}({', '.join(self._arguments(value))})"

    def _arguments(self, value: Any) -> Iterator[str]:
        for index, field in enumerate(fields(value)):
            given = getattr(value, field.name)
            factory = field.default_factory
            default = field.default if factory is MISSING else factory()
            # The split is shown even where it is the default one, since it is the first edit.
            is_default = given in ([], ()) if default == () else repr(given) == repr(default)
            if is_default and not self._shows(value, given):
                continue
            code = repr(list(given)) if field.name == "protect" else self.write(given)
            unnamed = index < _POSITIONAL.get(type(value), 0)
            yield code if unnamed else f"{field.name}={code}"

    def _shows(self, owner: Any, value: Any) -> bool:
        return isinstance(value, spec.Split) and not any(one.part for one in owner.sources)

    def _path(self, path: Path) -> str:
        here = self.here and self.here.resolve()
        # A script and data that share no folder will not be moved together.
        if here is None or path.parts[:2] != here.parts[:2]:
            return repr(path.as_posix())
        return f"HERE / {Path(os.path.relpath(path, here)).as_posix()!r}"

    def _sweep(self, sweep: spec.Sweep) -> str:
        values = tuple(sweep.values)
        if len(values) >= _SHORTEST_RANGE and all(type(one) in (int, float) for one in values):
            first, last, count = values[0], values[-1], len(values)
            if repr(evenly_spaced(first, last, count)) == repr(values):
                return f"fm.Sweep.evenly({first!r}, {last!r}, count={count})"
        return f"fm.Sweep({self.write(values)})"
