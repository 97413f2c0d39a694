"""Short ways to write the parameters of catalog entries."""

from dataclasses import replace
from typing import Any

from fairml.catalog.schema import Kind, Parameter


def whole(
    name: str, default: Any, help: str, minimum: int | None = 1, maximum: int | None = None
) -> Parameter:
    return Parameter(name, _kinds("int", default), help, default, minimum=minimum, maximum=maximum)


def number(name: str, default: Any, help: str, within: str = "[0, )") -> Parameter:
    """`within` is an interval such as "(0, 1]", with a blank for an end that is unbounded."""
    low, high = (float(end) if end.strip() else None for end in within[1:-1].split(","))
    return Parameter(
        name,
        _kinds("float", default),
        help,
        default,
        minimum=low,
        maximum=high,
        exclusive_minimum=low is not None and within[0] == "(",
        exclusive_maximum=high is not None and within[-1] == ")",
    )


def switch(name: str, default: Any, help: str) -> Parameter:
    return Parameter(name, ("bool",), help, default)


def choice(name: str, default: Any, help: str, options: str) -> Parameter:
    """`options` are separated by spaces."""
    return Parameter(name, _kinds("option", default), help, default, options=tuple(options.split()))


def listing(name: str, default: Any, help: str) -> Parameter:
    return Parameter(name, _kinds("list", default), help, default)


def also(parameter: Parameter, *kinds: Kind, options: str = "") -> Parameter:
    """The parameter, accepting these kinds of value and these option words too."""
    more: tuple[Kind, ...] = (*kinds, "option") if options else kinds
    return replace(
        parameter,
        kinds=tuple(dict.fromkeys((*parameter.kinds, *more))),
        options=(*parameter.options, *options.split()),
    )


def _kinds(kind: Kind, default: Any) -> tuple[Kind, ...]:
    return (kind, "none") if default is None else (kind,)
