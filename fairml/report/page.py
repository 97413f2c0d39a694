"""The report as HTML: a whole page for a file, or a fragment for a notebook."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from fairml.report import background, words
from fairml.report.blocks import SIGNS, Block, Finding, Section
from fairml.report.finding import finding
from fairml.report.records import Results
from fairml.report.sections import sections
from fairml.report.view import Study, studies

if TYPE_CHECKING:
    from jinja2 import Environment


@dataclass(frozen=True)
class Chapter:
    study: Study
    finding: Finding
    sections: Sequence[Section]

    @property
    def subject(self) -> str:
        record = self.study.record
        rows = words.count(record["rows"]["used"], "row")
        return f"{words.capital(record['kind'])} on {record['dataset']}, {rows}"


def chapter(study: Study) -> Chapter:
    return Chapter(study, finding(study), sections(study))


def html_report(results: Results) -> str:
    """The report as one page that needs no other file, no network and no script."""
    chapters = [chapter(study) for study in studies(results)]
    return render_page(results, chapters, [background.provenance(results)])


def pages(results: Results) -> dict[str, str]:
    """Every page that a run writes, by file name."""
    return {"report.html": html_report(results)}


def notebook_html(results: Results) -> str:
    """The report as a fragment of another page."""
    found = studies(results)
    fragment = _environment().get_template("inline.html.j2")
    return fragment.render(chapters=map(chapter, found), appendix=[_meanings(found)])


def show(results: Results) -> None:
    """Display the report in a notebook."""
    from IPython.display import display_html

    display_html(notebook_html(results), raw=True)  # type: ignore[no-untyped-call]


def render_page(results: Results, chapters: Sequence[Chapter], provenance: Sequence[Block]) -> str:
    model = results["provenance"].get("model") or {}
    return (
        _environment()
        .get_template("page.html.j2")
        .render(
            title=model.get("name") or words.listing([one.study.name for one in chapters]),
            backend=results["backend"],
            date=results["provenance"]["created"][:10],
            chapters=chapters,
            appendix=[
                _meanings([one.study for one in chapters]),
                Section("Provenance", provenance),
            ],
            source=_highlighted(model["text"]) if model.get("text") else None,
        )
    )


def _meanings(found: Sequence[Study]) -> Section:
    terms = [background.TERMS, *[background.TRAINING_TERMS] * any(s.trains for s in found)]
    return Section("What the terms mean", [*background.glossary(found), *terms])


def _highlighted(text: str) -> str:
    from markupsafe import Markup
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter

    from fairml.highlighting import FairMLLexer

    source = words.printable(text.replace("\r\n", "\n"), keep="\n\t")
    return Markup(highlight(source, FairMLLexer(), HtmlFormatter(nowrap=True)))


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("fairml.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Markup is a subclass of str, and is already safe.
        finalize=lambda value: words.printable(value) if type(value) is str else value,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.globals["SIGNS"] = SIGNS
    return environment
