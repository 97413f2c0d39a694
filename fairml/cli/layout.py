"""The options that say how a data file is laid out, for the commands that read one directly."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from fairml.errors import FairMLError

_UNCLEAR = "For a file that leaves it unclear."
_OPTIONS: dict[str, dict[str, Any]] = {
    "skip": {"type": click.IntRange(0), "help": "Lines to pass over at the top."},
    "separator": {"metavar": "CHARACTER", "help": _UNCLEAR},
    "decimal": {"type": click.Choice([".", ","]), "help": _UNCLEAR},
    "date_order": {"type": click.Choice(["dmy", "mdy"]), "help": "How to read 01/02/2024."},
    "encoding": {"metavar": "NAME", "help": "For text that is not UTF-8, such as cp1252."},
    "sheet": {"metavar": "NAME", "help": "For a workbook with several tables."},
}
LAYOUT = tuple(_OPTIONS)
_CLAUSE = re.compile(r'source "…"\((\w+) = ("[^"]*"|\d+)\)')


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def layout_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, settings in reversed(_OPTIONS.items()):
        command = click.option(_flag(name), **settings)(command)
    return command


@contextmanager
def advising_options() -> Iterator[None]:
    """The readers advise a change to the `source` clause, but here there is none to change."""
    try:
        yield
    except FairMLError as error:
        error.args = (_CLAUSE.sub(lambda found: f"{_flag(found[1])} {found[2]}", str(error)),)
        raise
