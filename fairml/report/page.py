"""The report as HTML: a whole page for a file, or a fragment for a notebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from fairml.report import words
from fairml.report.blocks import Finding, Section
from fairml.report.documents import documents
from fairml.report.finding.opening import finding
from fairml.report.finding.title import subject, title
from fairml.report.rendering import highlighted, render
from fairml.report.sections import sections
from fairml.report.tables import background
from fairml.report.view.building import studies
from fairml.report.view.study import Study
from fairml.results import Results, completed


@dataclass(frozen=True)
class Chapter:
    study: Study
    title: str
    subject: str
    finding: Finding
    sections: Sequence[Section]


def chapter(study: Study) -> Chapter:
    return Chapter(study, title(study), subject(study), finding(study), sections(study))


def html_report(results: Results) -> str:
    """The report as one page that needs no other file, no network and no script."""
    results = completed(results)
    return render_page([chapter(study) for study in studies(results)], [results])


def pages(results: Results) -> dict[str, str]:
    """The report, and the documents that these results allow, by file name."""
    results = completed(results)
    found = studies(results)
    report = render_page([chapter(study) for study in found], [results])
    return {"report.html": report, **documents(found, [results])}


def notebook_html(results: Results) -> str:
    """The report as a fragment of another page."""
    return render_fragment([chapter(study) for study in studies(completed(results))])


def show(results: Results) -> None:
    """Display the report in a notebook."""
    from IPython.display import display_html

    display_html(notebook_html(results), raw=True)  # type: ignore[no-untyped-call]


def render_fragment(chapters: Sequence[Chapter]) -> str:
    return render("inline", chapters=chapters, appendix=[_meanings([c.study for c in chapters])])


def render_page(chapters: Sequence[Chapter], runs: Sequence[Results]) -> str:
    source = runs[0]["provenance"]
    name, text = (source["model"]["name"], source["model"]["text"]) if source["model"] else ("", "")
    found = [one.study for one in chapters]
    datasets = [study.record["dataset"] for study in found]
    topic = PurePath(name).stem if name and len(set(datasets)) > 1 else words.listing(datasets, 3)
    return render(
        "page",
        title=chapters[0].title
        if len(chapters) == 1
        else f"Bias report on {topic.replace('_', ' ')}",
        masthead=" · ".join(filter(None, ["FairML report", name, source["created"][:10]])),
        chapters=chapters,
        appendix=[_meanings(found), Section("Where this came from", [background.provenance(runs)])],
        source=highlighted(text) if text else None,
    )


def _meanings(found: Sequence[Study]) -> Section:
    return Section("What the terms mean", [background.glossary(found)])
