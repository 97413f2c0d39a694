"""Writes the reference part of docs/methods.md and docs/metrics.md from the catalog.

Run `python tools/reference.py` after changing the catalog. Text above the marker is kept.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fairml.catalog import Entry, Estimator, Mitigation, Parameter
from fairml.catalog.describing import accepted_by, default_of, facts_of, labels_of, needs_of
from fairml.cli.reference import backends_with, forms_of, sections

DOCS = Path(__file__).parents[1] / "docs"
MARKER = "<!-- The rest of this page is written by tools/reference.py, from the catalog. -->"


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    parts = {"methods.md": _methods(), "metrics.md": _metrics()}
    return {DOCS / name: _below_marker(DOCS / name, blocks) for name, blocks in parts.items()}


def _below_marker(path: Path, blocks: Iterable[str]) -> str:
    written = path.read_text(encoding="utf-8").partition(MARKER)[0]
    return written + "\n\n".join([MARKER, *blocks]) + "\n"


def _methods() -> Iterator[str]:
    parts = sections()
    yield "## Mitigations at a glance"
    yield table(
        ["Mitigation", "Stage", "Backends", "Labels", "Group at decision time"],
        [
            [
                f"[{entry.name}](#{entry.name.lower()})",
                entry.stage,
                ", ".join(backend.title for backend in backends_with(entry)),
                labels_of(entry.tasks),
                "needed" if entry.group_at_decision else "",
            ]
            for entries in parts["mitigations"].values()
            for entry in entries
            if isinstance(entry, Mitigation)
        ],
    )
    for part in ("mitigations", "analyses", "classifiers", "regressors"):
        for heading, entries in parts[part].items():
            yield f"## {heading}"
            from_libraries = [e for e in entries if isinstance(e, Estimator) and e.path]
            if from_libraries:
                yield "`fairml list NAME` gives the parameters of these, which are the library's."
                rows = [[e.name, e.help, ", ".join(needs_of(e))] for e in from_libraries]
                yield table(["Name", "What it is", "Needs"], rows)
            for entry in entries:
                if entry not in from_libraries:
                    yield from _in_detail(entry)


def _in_detail(entry: Entry) -> Iterator[str]:
    yield f"### {entry.name}"
    yield entry.help
    facts = {f"On {titles}": form for titles, form in forms_of(entry).items()} | facts_of(entry)
    yield "\n".join(f"- {heading}: {fact}" for heading, fact in facts.items())
    if entry.parameters:
        yield table(_PARAMETER_HEADINGS, map(_parameter_row, entry.parameters))


def _metrics() -> Iterator[str]:
    families = sections()["metrics"]
    headings = ["Labels", "Needs", "Ideal", "Customary range"]
    for heading, entries in families.items():
        yield f"## {heading}"
        rows = [
            [f"`{entry.name}`", entry.help, *(facts_of(entry).get(key, "") for key in headings)]
            for entry in entries
        ]
        yield table(["Metric", "Meaning", *headings], rows)
    metrics = [entry for entries in families.values() for entry in entries]
    parameters = dict.fromkeys(parameter for entry in metrics for parameter in entry.parameters)
    yield "## Parameters"
    yield table(
        [*_PARAMETER_HEADINGS, "Of"],
        [[*_parameter_row(parameter), _takers(parameter, metrics)] for parameter in parameters],
    )


def _takers(parameter: Parameter, metrics: list[Entry]) -> str:
    taking = [f"`{entry.name}`" for entry in metrics if parameter in entry.parameters]
    lacking = [f"`{entry.name}`" for entry in metrics if parameter not in entry.parameters]
    return ", ".join(taking) if len(taking) < len(lacking) else f"all but {', '.join(lacking)}"


_PARAMETER_HEADINGS = ["Parameter", "Default", "Takes", "Meaning"]


def _parameter_row(parameter: Parameter) -> list[str]:
    return [f"`{parameter.name}`", default_of(parameter), accepted_by(parameter), parameter.help]


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    cells = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def main() -> None:
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
