"""`fairml list`."""

import click
from rich.console import Console
from rich.padding import Padding
from rich.table import Table

from fairml.catalog import Entry
from fairml.catalog.describing import accepted_by, default_of, facts_of
from fairml.cli.reference import backends_with, forms_of, sections
from fairml.errors import FairMLError
from fairml.generators.backends import all_backends
from fairml.language.values import spelling
from fairml.language.wording import joined, nearest


@click.command("list")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """Show the catalog, one part of it, or one entry in detail.

    NAME is mitigations, classifiers, regressors, analyses, metrics, or a name from those lists.
    """
    console = Console(markup=False, highlight=False, emoji=False)
    parts = sections()
    headed = {heading: listed for part in parts.values() for heading, listed in part.items()}
    entries = {entry.name: (head, entry) for head, listed in headed.items() for entry in listed}
    if name is None:
        _show_names(console, headed)
    elif part := spelling(name, parts):
        _show_summaries(console, parts[part])
    elif found := spelling(name, entries):
        _show_entry(console, *entries[found])
    else:
        guess = nearest(name, [*parts, *entries])
        advice = f"Did you mean {guess}?" if guess else f"Try {joined(parts, 'or')}."
        raise FairMLError(f"The catalog has nothing called {name!r}. {advice}")


def _show_names(console: Console, headed: dict[str, list[Entry]]) -> None:
    for heading, entries in headed.items():
        console.print(heading, style="bold")
        console.print(Padding(", ".join(map(_marked, entries)), (0, 0, 1, 2), expand=False))
    console.print(
        "For descriptions: fairml list mitigations (or classifiers, regressors, analyses, metrics)."
        "\nFor one entry and its parameters: fairml list Reweighing"
    )


def _show_summaries(console: Console, headed: dict[str, list[Entry]]) -> None:
    for heading, entries in headed.items():
        console.print(heading, style="bold")
        for entry in entries:
            _show_item(console, _marked(entry), entry.help)
        console.print()


def _show_entry(console: Console, heading: str, entry: Entry) -> None:
    console.print(entry.name, style="bold")
    console.print(entry.help, end="\n\n")
    facts = Table.grid(padding=(0, 2))
    forms = {f"On {titles}": form for titles, form in forms_of(entry).items()}
    titles = ", ".join(backend.title for backend in backends_with(entry))
    for row in ({"Among": heading, "Backends": titles} | forms | facts_of(entry)).items():
        facts.add_row(*row)
    console.print(facts)
    if entry.parameters:
        console.print("\nParameters, with their defaults", style="bold")
    for parameter in entry.parameters:
        title = f"{parameter.name} = {default_of(parameter)}"
        _show_item(console, title, f"{parameter.help}\nTakes {accepted_by(parameter)}.")


def _show_item(console: Console, title: str, text: str) -> None:
    console.print(f"  {title}", style="cyan")
    console.print(Padding(text, (0, 0, 0, 6), expand=False))


def _marked(entry: Entry) -> str:
    backends = backends_with(entry)
    if len(backends) == len(all_backends()):
        return entry.name
    return f"{entry.name} ({', '.join(backend.title for backend in backends)})"
