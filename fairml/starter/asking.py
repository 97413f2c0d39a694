"""Puts a question, until the answer can be used."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import click

from fairml.errors import FairMLError
from fairml.names import quoted
from fairml.reading.delimited import EncodingError

T = TypeVar("T")

_CODE_PAGES = {
    "cp1252": "Western European, Windows",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1254": "Turkish",
    "mac-roman": "Western European, old Macs",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
}


@dataclass
class Asker:
    # Questions that have a default are asked only of someone who is there.
    attended: bool
    # It is called before the first question.
    introduce: Callable[[], None] | None = None

    def offer(
        self,
        given: str | None,
        flag: str,
        question: str,
        read: Callable[[str], T],
        default: str | None,
    ) -> T:
        """A question whose default, if it has one, holds when nobody is there."""
        if given is None and default is not None and not self.attended:
            return read(default)
        return self.get(given, flag, question, read, default)

    def choose(
        self,
        given: str | None,
        flag: str,
        question: str,
        options: Mapping[Any, str],
        default: str,
        read: Callable[[str], T],
    ) -> T:
        menu = "".join(f"\n  {name:<12} {meaning}" for name, meaning in options.items())
        return self.offer(given, flag, question + menu, read, default)

    def get(
        self,
        given: str | None,
        flag: str,
        question: str,
        read: Callable[[str], T],
        default: str | None = None,
    ) -> T:
        if given is not None:
            return read(given)
        if self.introduce:
            self.introduce()
            self.introduce = None
        click.echo(f"\n{question}")
        self.attended = True
        while True:
            try:
                return read(
                    click.prompt("", default, prompt_suffix="> ", show_default=bool(default))
                )
            except FairMLError as error:
                click.echo(str(error))
            except click.Abort as abort:
                if not isinstance(abort.__context__, EOFError):
                    raise
                click.echo()
                raise FairMLError(f"No answer was given. Give one with {flag}.") from None


def ask_encoding(error: EncodingError) -> str:
    """The file's first letter outside ASCII, as each code page reads it, lets the user tell."""
    click.echo(f"{str(error).partition(' text.')[0]} text. Which encoding is it in?")
    for name, region in _CODE_PAGES.items():
        shown = quoted(error.cell.decode(name, "replace")) if error.cell else ""
        click.echo(f"  {name:<10} {region:<28} {shown}".rstrip())
    try:
        return str(click.prompt("", prompt_suffix="> ")).strip()
    except click.Abort as abort:
        if not isinstance(abort.__context__, EOFError):
            raise
        click.echo()
        raise error from None
