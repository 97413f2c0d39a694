"""Blocks to HTML, through the templates."""

import re
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from fairml.report import words

if TYPE_CHECKING:
    from jinja2 import Environment

_CODE = re.compile(r"`([^`]+)`")


def render(template: str, **values: object) -> str:
    return _environment().get_template(f"{template}.html.j2").render(**values)


def highlighted(text: str) -> str:
    from markupsafe import Markup
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter

    from fairml.highlighting import FairMLLexer

    source = words.printable(text.replace("\r\n", "\n"), keep="\n\t")
    return Markup(highlight(source, FairMLLexer(), HtmlFormatter(nowrap=True)))


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
    from markupsafe import Markup, escape

    def prose(text: str) -> Markup:
        """Messages put the language's words in backticks."""
        return Markup(_CODE.sub(r"<code>\1</code>", str(escape(words.printable(text)))))

    environment = Environment(
        loader=PackageLoader("fairml.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=FileSystemBytecodeCache(),
        # Markup is a subclass of str, and is already safe.
        finalize=lambda value: words.printable(value) if type(value) is str else value,
    )
    environment.filters["prose"] = prose
    style = files("fairml.report").joinpath("templates", "report.css").read_text(encoding="utf-8")
    environment.globals["style"] = Markup(style)
    return environment
